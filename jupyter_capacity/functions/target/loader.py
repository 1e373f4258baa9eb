"""Loads the function, looks for what it needs, and calls it if asked.

It imports little: if it imported `email.mime`, a function that forgot to would still pass.
"""

from __future__ import annotations

import builtins
import faulthandler
import json
import os
import signal
import sys
from collections.abc import Collection
from contextlib import suppress
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any, BinaryIO

from ..markers import ReplacingUnpickler
from ..origins import module_attribute, module_location
from .errors import describe
from .file_guard import FileGuard
from .lookups import missing_attribute, missing_import
from .stand_in import StandIn, Uses
from .tolerant_unpickler import TolerantUnpickler


class _Lender:
    """Finds the kernel's copy of a package, and hides those that the real workers lack."""

    def __init__(self, folders: dict[str, str], absent: Collection[str] = ()) -> None:
        self._folders = folders
        self._absent = absent
        self.lent: list[str] = []

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name in self._absent:
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        if name not in self._folders:
            return None
        self.lent.append(name)
        return PathFinder.find_spec(name, [self._folders[name]])


class _Loader:
    def __init__(self, plan: dict[str, Any], folder: str) -> None:
        self._plan = plan
        self._folder = folder
        self._pid = os.getpid()
        self._guard = FileGuard(os.path.realpath(folder))
        self._uses = Uses()
        self._broadcasts: dict[int, Any] = {}

    def run(self) -> None:
        plan = self._plan
        # The function may yet put one that is not here on the path.
        absent = [name for name in plan["absent"] if module_location(name)]
        sys.meta_path.insert(0, _Lender(plan["delivered"], absent))
        if plan["worker"]:
            from .worker import become_worker

            become_worker(plan["worker"], self._stand_in)
        locations = {name: module_location(name) for name in plan["packages"]}
        lacking = [name for name in plan["requires"] if module_location(name) is None]
        self._emit(builtins=dir(builtins), locations=locations, lacking=lacking)
        lender = _Lender(plan["lend"])
        sys.meta_path.append(lender)
        with self._guard.loading():
            function, failures = self._load()
            broadcast_failures = self._load_broadcasts()
        self._emit(
            load_failures=failures,
            broadcast_failures=broadcast_failures,
            borrowed=lender.lent[:1],
            missing_imports=[missing_import(*each) for each in plan["imports"]],
            versions={name: _version(name) for name in plan["packages"]},
        )
        if plan["call"] and not (failures or lender.lent or lacking):
            self._call(function)
        # This comes last, because it may import what the function forgot to.
        self._emit(missing_attributes=[missing_attribute(*each) for each in plan["attributes"]])

    def _emit(self, **event: Any) -> None:
        if os.getpid() == self._pid:  # The function may have forked.
            with open(os.path.join(self._folder, "events"), "a") as file:
                file.write(json.dumps(event) + "\n")

    def _open(self, name: str) -> BinaryIO:
        descriptor = self._plan["files"][name]
        os.lseek(descriptor, 0, os.SEEK_SET)
        return open(descriptor, "rb", closefd=False)

    def _load(self) -> tuple[Any, list[dict[str, Any]]]:
        try:
            return self._unpickler(ReplacingUnpickler, "pickle").load(), []
        except BaseException as error:
            first = {**describe(error), "index": -1}
        return None, self._unpickler(TolerantUnpickler, "pickle").diagnose() or [first]

    def _load_broadcasts(self) -> dict[int, dict[str, Any]]:
        failures = {}
        for index, broadcast in self._broadcasts.items():
            try:
                _ = broadcast.value
            except BaseException as error:
                failures[index] = describe(error)
        return failures

    def _unpickler(self, kind: Any, name: str) -> Any:
        unpickler = kind(self._open(name))
        unpickler.replacements = {
            (self._plan["markers"], "provided"): self._stand_in,
            (self._plan["markers"], "broadcast"): self._broadcast,
            (self._plan["markers"], "array_bytes"): self._array_bytes,
            ("dill._dill", "_create_filehandle"): self._guard.reopen_for_dill,
        }
        return unpickler

    def _stand_in(self, label: str) -> StandIn:
        return StandIn(label, self._uses)

    def _broadcast(self, index: int) -> Any:
        broadcast = self._plan["broadcasts"][index]
        if broadcast["file"] is None:
            return self._stand_in(broadcast["name"])
        from pyspark import Broadcast

        return self._broadcasts.setdefault(index, Broadcast(path=broadcast["file"]))

    def _array_bytes(self, offset: int, size_bytes: int) -> bytes:
        with self._open("arrays") as file:
            file.seek(offset)
            return file.read(size_bytes)

    def _call(self, function: Any) -> None:
        from .calls import Calls

        try:
            trial = self._unpickler(ReplacingUnpickler, "data").load()
        except BaseException as error:
            self._emit(call={"unloadable": describe(error)["error"]})
            return
        self._uses.labels, self._uses.made_up = set(), False
        progress = os.open(os.path.join(self._folder, "row"), os.O_WRONLY)
        calls = Calls(function, trial, self._uses, progress, self._plan["timeout_seconds"])
        for outcome in calls.outcomes():
            self._emit(call=outcome)


def _version(package: str) -> str | None:
    version = module_attribute(package, "__version__")
    return version if isinstance(version, str) else None


def main(plan: dict[str, Any], folder: str) -> None:
    # A pickle may name things in `__main__`, and must not find the launcher's.
    launcher, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
    sys.modules["_function_check.launcher"] = launcher
    sys.argv[1:] = []
    faulthandler.enable()
    faulthandler.register(signal.SIGUSR1, all_threads=False, chain=True)
    _Loader(plan, folder).run()
    for stream in (sys.stdout, sys.stderr):
        with suppress(Exception):
            stream.flush()
    os._exit(0)  # Without waiting for threads that the function started.
