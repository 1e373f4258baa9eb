"""Keeps the loading of a pickle from emptying the user's files."""

from __future__ import annotations

import _io
import builtins
import io
import itertools
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


class FileGuard:
    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._count = itertools.count()
        self._loading = False

    def _scratch_file(self) -> str:
        return os.path.join(self._folder, f"scratch-{next(self._count)}")

    def reopen_for_dill(self, name: Any, mode: str, *rest: Any) -> Any:
        """Takes the place of the function by which dill reopens a file handle."""
        from dill import HANDLE_FMODE, _dill

        position, closed, opener, strict, _, contents = rest
        is_stream = name in ("<stdin>", "<stdout>", "<stderr>")
        if not is_stream and (isinstance(name, int) or set(mode) & set("wax+")):
            name = self._scratch_file()
        return _dill._create_filehandle(
            name, mode, position, closed, opener, strict, HANDLE_FMODE, contents
        )

    @contextmanager
    def loading(self) -> Iterator[None]:
        """In this block, opening an existing file with "w" opens a scratch file instead."""
        real_open = builtins.open

        def guarded_open(file: Any, mode: str = "r", *args: Any, **kwargs: Any) -> Any:
            if self._loading and "w" in mode and not isinstance(file, int) and os.path.isfile(file):
                is_ours = os.path.realpath(os.fsdecode(file)).startswith(self._folder + os.sep)
                file = file if is_ours else self._scratch_file()
            return real_open(file, mode, *args, **kwargs)

        self._loading = True
        builtins.open = io.open = _io.open = guarded_open  # A pickle may name any of them.
        try:
            yield
        finally:
            self._loading = False
            builtins.open = io.open = _io.open = real_open
