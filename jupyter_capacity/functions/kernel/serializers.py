"""The kernel's picklers, taught to leave out provided globals.

This is the one file that relies on how cloudpickle and dill lay out a function.
"""

from __future__ import annotations

import importlib
import pickle
import sys
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from types import FunctionType, ModuleType
from typing import Any

from .. import markers
from ..constants import SERIALIZER_MODULES
from ..report import CheckError, shorten
from .bytecode import global_names


@dataclass(frozen=True)
class Serializer:
    name: str
    module: ModuleType

    def pickler_class(self, provided: frozenset[str]) -> Any:
        """A class whose instances take a file."""
        if self.name == "dill":
            return _dill_pickler(self.module.Pickler, provided)
        return _cloud_pickler(self.module.CloudPickler, provided)


def serializer_name(name: object) -> str:
    if isinstance(name, str) and name in SERIALIZER_MODULES:
        return name
    choices = ", ".join(SERIALIZER_MODULES)
    message = f"There is no serializer {shorten(repr(name), 60)}. Choose from {choices}."
    raise CheckError("unknown_serializer", message)


def find_serializer(name: str) -> Serializer:
    name = serializer_name(name)
    # A Spark kernel may have no cloudpickle but PySpark's.
    for candidate in (name, "pyspark") if name == "cloudpickle" else (name,):
        with suppress(ImportError):
            return Serializer(candidate, _import_quietly(SERIALIZER_MODULES[candidate]))
    raise CheckError(
        "serializer_missing",
        f"{name} is not installed in {sys.executable}, where the function is defined. "
        "Install it there, or choose another serializer.",
    )


def _import_quietly(module: str) -> ModuleType:
    """Importing dill adds its reducers to the standard pickler, which a check must not do."""
    dispatch = pickle._Pickler.dispatch
    before = dict(dispatch)
    try:
        return importlib.import_module(module)
    finally:
        for added in dispatch.keys() - before.keys():
            del dispatch[added]
        dispatch.update(before)


def provided_names(names: Iterable[str]) -> frozenset[str]:
    listed = [names] if isinstance(names, str) else list(names)
    for name in listed:
        if not (isinstance(name, str) and name.isidentifier()):
            raise CheckError(
                "invalid_request",
                f"provided takes the names of globals, and {shorten(repr(name), 60)} is not one.",
            )
    return frozenset(listed)


def _bind(function: FunctionType, shipped: dict[str, Any], provided: frozenset[str]) -> None:
    for name in sorted(provided & global_names(function.__code__)):
        shipped[name] = markers.Marker(markers.provided, name)


def _cloud_pickler(base: Any, provided: frozenset[str]) -> Any:
    class Pickler(base):  # type: ignore[misc]
        def reducer_override(self, obj: Any) -> Any:
            reduction = super().reducer_override(obj)
            if type(obj) is FunctionType and reduction is not NotImplemented:
                _, slots = reduction[2]
                _bind(obj, slots["__globals__"], provided)
            return reduction

    return Pickler if provided else base


def _dill_pickler(base: Any, provided: frozenset[str]) -> Any:
    class Recursing(base):  # type: ignore[misc]
        def __init__(self, file: Any) -> None:
            # Without `recurse`, dill ships none of a notebook function's globals.
            super().__init__(file, protocol=base.settings["protocol"], recurse=True)

    class Pickler(Recursing):
        def save_reduce(self, func: Any, args: Any, *rest: Any, **keywords: Any) -> None:
            function = keywords.get("obj")
            if type(function) is FunctionType and len(args) > 2:
                self._leave_out(function, args[1])
            super().save_reduce(func, args, *rest, **keywords)

        def _leave_out(self, function: FunctionType, empty_globals: dict[str, Any]) -> None:
            """dill saves the globals empty, and queues a step that fills them."""
            for steps in self._postproc.values():
                for _, arguments in steps:
                    if arguments and arguments[0] is empty_globals:
                        shipped = arguments[1]
                        if not provided.isdisjoint(shipped):
                            # dill also ships the globals of helpers, even provided ones.
                            for name in shipped.keys() - global_names(function.__code__):
                                del shipped[name]
                        _bind(function, shipped, provided)

    return Pickler if provided else Recursing
