"""What the shipped functions will ask for when they are called."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from types import FunctionType, MethodType
from typing import Any

from ...origins import is_users_function
from ..bytecode import Use, uses

_DYNAMIC = (Use("global", "globals"), Use("global", "exec"))


@dataclass(frozen=True)
class Need:
    """A global or an import that a function uses."""

    use: Use
    function: str
    certain: bool
    """No call of the checked function can succeed without it."""


class ShippedCode:
    """The functions that ship as bytecode, and not by name."""

    def __init__(self, root: object, functions: list[FunctionType]) -> None:
        self._uses = {function: uses(function.__code__) for function in functions}
        self._certain = self._certainly_called(root)

    def imports(self) -> list[Need]:
        return _strongest(need for need, _ in self._needs("import"))

    def global_names(self) -> set[str]:
        return {use.name for found in self._uses.values() for use in found if use.kind == "global"}

    def undefined_globals(self, defined: set[str]) -> list[Need]:
        everything = {use for found in self._uses.values() for use in found}
        defined = defined | {use.name for use in everything if use.kind == "assigned"}
        is_static = everything.isdisjoint(_DYNAMIC)
        return _strongest(
            Need(need.use, need.function, need.certain and is_static)
            for need, function in self._needs("global")
            if need.use.name not in defined and need.use.name not in function.__globals__
        )

    def _needs(self, kind: str) -> Iterator[tuple[Need, FunctionType]]:
        for function, found in self._uses.items():
            for use, is_certain in found.items():
                certain = is_certain and function in self._certain
                # In a library's code, what only some calls reach is taken to be optional.
                if use.kind == kind and (certain or is_users_function(function)):
                    yield Need(use, function.__name__, certain), function

    def _certainly_called(self, root: object) -> set[FunctionType]:
        methods: dict[str, list[FunctionType]] = {}
        for function in self._uses:
            if "." in function.__qualname__.rpartition("<locals>.")[2]:
                methods.setdefault(function.__name__, []).append(function)
        called: set[FunctionType] = set()
        pending = [_entry_point(root)]
        while pending:
            entry = pending.pop()
            if entry is None or entry in called or entry not in self._uses:
                continue
            called.add(entry)
            for use in (use for use, certain in self._uses[entry].items() if certain):
                if use.kind != "attribute":
                    pending.append(_entry_point(_value_of(entry, use)))
                elif len(methods.get(use.name, ())) == 1:
                    pending += methods[use.name]
        return called


def _value_of(function: FunctionType, use: Use) -> object:
    free = function.__code__.co_freevars
    if use.kind == "variable" and use.name in free and function.__closure__:
        with suppress(ValueError):
            return function.__closure__[free.index(use.name)].cell_contents
    return function.__globals__.get(use.name) if use.kind == "global" else None


def _entry_point(obj: Any) -> FunctionType | None:
    """The function that runs first when `obj` is called."""
    while type(obj) in (partial, MethodType):
        obj = obj.func if type(obj) is partial else obj.__func__
    if type(obj) is not FunctionType:
        kind, name = (obj, "__init__") if issubclass(type(obj), type) else (type(obj), "__call__")
        obj = next((vars(each)[name] for each in kind.__mro__ if name in vars(each)), None)
    return obj if type(obj) is FunctionType else None


def _strongest(needs: Iterator[Need]) -> list[Need]:
    """One need for each use: a certain one, if there is any."""
    by_use: dict[Use, Need] = {}
    for need in needs:
        if need.use not in by_use or need.certain > by_use[need.use].certain:
            by_use[need.use] = need
    return list(by_use.values())
