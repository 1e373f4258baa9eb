"""Where the records are: in the state file, else in a fallback file beside it, else in memory.

A file that cannot be used is never changed. What can be read of it is copied to the next place,
and everything moves back once it works again or has been removed.
"""

import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import TypeVar

from jupyter_capacity.admission.records.files import (
    FILE_ERRORS,
    OwnedByService,
    open_file,
    open_memory,
    prepare,
    storable,
    verify,
    version_of,
)
from jupyter_capacity.admission.records.salvage import KeptRows, copy_history, read_kept
from jupyter_capacity.model.log import Log

T = TypeVar("T")


class Storage:
    """Its methods block, and only one may run at a time."""

    def __init__(self, path: Path | None, log: Log, is_shared: bool) -> None:
        """None keeps everything in memory."""
        self.problem: str | None = None
        self.kept: KeptRows = {}
        """What the table `kept` should hold, so that damage to it loses nothing while we run."""
        self._path = self._current = path
        self._memory = None if path else open_memory()
        self._log = log
        self._is_shared = is_shared

    @property
    def is_in_memory(self) -> bool:
        return self._memory is not None

    def size_mib(self) -> int:
        try:
            return self._path.stat().st_size >> 20 if self._path else 0
        except OSError:
            return 0

    def open(self) -> None:
        """Fills `kept` first, since verifying a large file takes seconds."""
        for path in (_fallback_of(self._path), self._path) if self._path else ():
            with self._source(path) as source:
                if source:
                    self.kept.update(read_kept(source))
                    break
        self.check()

    def run(self, work: Callable[[sqlite3.Connection], T]) -> T:
        """In one transaction, which is repeated in the next place if it fails in a file."""
        while self._current:
            try:
                with open_file(self._current, self._is_shared) as connection, connection:
                    return work(connection)
            except FILE_ERRORS as error:
                self._fall_back(error, may_use_file=self._current == self._path)
        assert self._memory
        with self._memory:
            return work(self._memory)

    def check(self) -> None:
        """Verifies the state file, and leaves it or returns to it."""
        if self._path is None:
            return
        try:
            self._move_to(self._path)
        except FILE_ERRORS as error:
            self._fall_back(error, may_use_file=not isinstance(error, OwnedByService))
        else:
            if self.problem:
                self._log.info("The state file %s is in use again.", self._path)
            self.problem = None

    def close(self) -> None:
        if self._memory:
            self._memory.close()

    def _fall_back(self, error: Exception, *, may_use_file: bool) -> None:
        assert self._path
        fallback, meanwhile = _fallback_of(self._path), None
        if may_use_file:
            with suppress(*FILE_ERRORS):
                if self._current != fallback:
                    self._move_to(fallback)
                meanwhile = (
                    f"Records go to {fallback.name} meanwhile, with those that could be read. "
                    "They move back once the file is repaired or moved away."
                )
        if meanwhile is None:
            self._move_to_memory([self._path, fallback])
            meanwhile = "Records are in memory until it can be written, so a restart loses them."
        problem = f"{_unusable(self._path, error)} It is left as it is. {meanwhile}"
        if problem != self.problem:
            self._log.error("%s", problem)
        self.problem = problem

    def _move_to(self, path: Path) -> None:
        assert self._path
        if not os.path.exists(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(mode=0o600)  # It says who ran what.
        is_home = path == self._path
        other = _fallback_of(path) if is_home else self._path
        with open_file(path, self._is_shared) as target, target:
            verify(target)
            target.execute("BEGIN IMMEDIATE")  # Two servers may start at once.
            is_new = version_of(target) == 0
            prepare(target, self._is_shared)
            # A fallback file that was there before is newer than the state file.
            has_copied = (is_home or is_new) and self._copy(other, target)
            if self._memory:
                copy_history(self._memory, target)
            if has_copied or is_new or path != self._current:
                self._write_kept(target)
        self.close()
        self._current, self._memory = path, None
        with suppress(OSError):
            if is_home and (has_copied or other.stat().st_size == 0):
                other.unlink()

    def _move_to_memory(self, sources: list[Path]) -> None:
        if self._memory is None:
            with (memory := open_memory()):
                for path in sources:
                    self._copy(path, memory)
            self._current, self._memory = None, memory

    def _copy(self, path: Path, target: sqlite3.Connection) -> bool:
        with self._source(path) as source:
            if source:
                copy_history(source, target)
            return source is not None

    def _write_kept(self, target: sqlite3.Connection) -> None:
        rows = [(kind, storable(key), body) for (kind, key), body in self.kept.copy().items()]
        target.execute("DELETE FROM kept")
        target.executemany("REPLACE INTO kept VALUES (?, ?, ?)", rows)

    @contextmanager
    def _source(self, path: Path) -> Iterator[sqlite3.Connection | None]:
        """None if nothing in it can be read, or is ours to read."""
        with ExitStack() as stack:
            try:
                source = stack.enter_context(open_file(path, self._is_shared, to_salvage=True))
                source.execute("BEGIN")
                is_readable = version_of(source) > 0
            except FILE_ERRORS:
                is_readable = False
            yield source if is_readable else None


def diagnose(path: Path) -> str | None:
    """Why a server could not use this state file. It creates and changes nothing."""
    try:
        if os.path.exists(path):
            with open_file(path, is_shared=False) as connection:
                verify(connection)
        else:
            folder = next(filter(os.path.exists, path.absolute().parents))
            with TemporaryFile(dir=folder, buffering=0) as trial:
                trial.write(b"\0")
    except FILE_ERRORS as error:
        return _unusable(path, error)
    return None


def _unusable(path: Path, error: Exception) -> str:
    return f"The state file {path} cannot be used: {getattr(error, 'strerror', None) or error}."


def _fallback_of(path: Path) -> Path:
    return Path(f"{path}.fallback")
