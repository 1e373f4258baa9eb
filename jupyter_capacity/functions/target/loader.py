"""Loads the function, looks for what it needs, and calls it if asked.

It imports little: if it imported `email.mime`, a function that forgot to would still pass.
"""

from __future__ import annotations

import builtins
import faulthandler
import importlib
import json
import os
import signal
import sys
import traceback
from contextlib import suppress
from importlib.machinery import ModuleSpec, PathFinder
from types import CoroutineType, GeneratorType, ModuleType
from typing import Any

from ..markers import ReplacingUnpickler
from ..origins import module_attribute, module_location
from .file_guard import FileGuard
from .stand_in import StandIn
from .tolerant_unpickler import TolerantUnpickler

_OWN_FOLDER = os.path.dirname(os.path.dirname(__file__))
_LONGEST_TEXT = 20_000


class _Lender:
    """Finds the kernel's copy of a package that the target lacks."""

    def __init__(self, folders: dict[str, str]) -> None:
        self._folders = folders
        self.lent: list[str] = []

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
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
        self._stand_ins_used: set[str] = set()

    def run(self) -> None:
        plan = self._plan
        locations = {name: module_location(name) for name in plan["packages"]}
        self._emit(builtins=dir(builtins), locations=locations)
        lender = _Lender(plan["lend"])
        sys.meta_path.append(lender)
        with self._guard.loading():
            function, failures = self._load()
        borrowed = sorted(set(lender.lent) & set(plan["needs_own"]))
        self._emit(
            load_failures=failures,
            borrowed=borrowed,
            missing_imports=[_missing(module, members) for module, members in plan["imports"]],
            versions={name: _version(name) for name in plan["packages"]},
        )
        if plan["run"] and not (failures or borrowed):
            self._stand_ins_used.clear()
            self._emit(call=_call(function), stand_ins=sorted(self._stand_ins_used))

    def _emit(self, **event: Any) -> None:
        if os.getpid() == self._pid:  # The function may have forked.
            with open(os.path.join(self._folder, "events"), "a") as file:
                file.write(json.dumps(event) + "\n")

    def _load(self) -> tuple[Any, list[dict[str, Any]]]:
        with open(os.path.join(self._folder, "pickle"), "rb") as file:
            try:
                return self._unpickler(ReplacingUnpickler, file).load(), []
            except BaseException as error:
                first = {**_describe(error), "index": -1}
            file.seek(0)
            return None, self._unpickler(TolerantUnpickler, file).diagnose(_describe) or [first]

    def _unpickler(self, kind: Any, file: Any) -> Any:
        unpickler = kind(file)
        unpickler.replacements = {
            (self._plan["markers"], "provided"): lambda name: StandIn(name, self._stand_ins_used),
            (self._plan["markers"], "array_bytes"): self._array_bytes,
            ("dill._dill", "_create_filehandle"): self._guard.reopen_for_dill,
        }
        return unpickler

    def _array_bytes(self, offset: int, size_bytes: int) -> bytes:
        with open(os.path.join(self._folder, "arrays"), "rb") as file:
            file.seek(offset)
            return file.read(size_bytes)


def _version(package: str) -> str | None:
    version = module_attribute(package, "__version__")
    return version if isinstance(version, str) else None


def _missing(module: str, members: list[str]) -> str | None:
    """What an import statement would not find. Packages are imported only to confirm a miss."""
    package, *parts = module.split(".")
    location = module_location(package)
    if location is None and package not in sys.modules:
        return package
    folders = [location or ""]
    for part in parts:
        spec = PathFinder.find_spec(part, folders)
        if spec is None and not _imports(module):
            return module
        folders = [os.path.join(folders[0], part)]
    if module in sys.modules:
        for member in members:
            if not hasattr(sys.modules[module], member) and not _imports(f"{module}.{member}"):
                return f"{module}.{member}"
    return None


def _imports(module: str) -> bool:
    try:
        importlib.import_module(module)
    except (Exception, SystemExit):
        return False
    return True


def _call(function: Any) -> dict[str, Any]:
    if arguments := _required_arguments(function):
        return {"needs": arguments}
    try:
        result = function()
        # A coroutine or a generator has not run any of its code yet.
        if type(result) is CoroutineType:
            importlib.import_module("asyncio").run(result)
        elif type(result) is GeneratorType:
            next(result, None)
    except BaseException as error:
        return _describe(error)
    return {}


def _required_arguments(function: Any) -> list[str]:
    import inspect

    try:
        signature = inspect.signature(function, follow_wrapped=False)
        if all(_is_variadic(each) for each in signature.parameters.values()):
            signature = inspect.signature(function)
    except Exception:
        return []
    parameters = signature.parameters.values()
    return [e.name for e in parameters if e.default is e.empty and not _is_variadic(e)]


def _is_variadic(parameter: Any) -> bool:
    return parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)


def _describe(error: BaseException) -> dict[str, Any]:
    summary = traceback.TracebackException.from_exception(error)
    machinery = (_OWN_FOLDER, "<frozen importlib", str(module_attribute("pickle", "__file__")))
    summary.stack[:] = [each for each in summary.stack if not each.filename.startswith(machinery)]
    text = "".join(summary.format())
    return {
        "error": f"{type(error).__name__}: {str(summary)[:2000]}".rstrip(": "),
        "traceback": text[: _LONGEST_TEXT // 2] + text[_LONGEST_TEXT // 2 :][-_LONGEST_TEXT:],
        "has_frames": bool(summary.stack),
        "module": error.name if isinstance(error, ModuleNotFoundError) else None,
    }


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
