"""What the shipped functions will ask for when they are called."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from types import FunctionType, MethodType, ModuleType
from typing import Any

from ...origins import is_users_function
from ..bytecode import Reach, Use, uses

_DYNAMIC = ("globals", "exec")
# What Spark calls on a table function's class.
_TABLE_METHODS = ("eval", "terminate")


@dataclass(frozen=True)
class Need:
    """A name or an import that a function uses."""

    use: Use
    user: FunctionType
    reach: Reach
    """Certain if no call of the checked function can succeed without it."""

    @property
    def certain(self) -> bool:
        return self.reach is Reach.CERTAIN

    @property
    def function(self) -> str:
        return self.user.__name__

    @property
    def value(self) -> object:
        """What the global or the closure's variable holds here."""
        free, use = self.user.__code__.co_freevars, self.use
        if use.kind == "variable" and use.name in free and self.user.__closure__:
            with suppress(ValueError):
                return self.user.__closure__[free.index(use.name)].cell_contents
        return self.user.__globals__.get(use.name) if use.kind == "global" else None


class ShippedCode:
    """The functions that ship as bytecode, and not by name."""

    def __init__(self, root: object, functions: list[FunctionType], is_table: bool) -> None:
        self.functions = functions
        self._uses = {each: uses(each.__code__, len(each.__defaults__ or ())) for each in functions}
        methods = [getattr(root, name, None) for name in _TABLE_METHODS if is_table]
        self._reached = self._reach_of_functions([root, *methods])
        self.imports = _strongest(self.needs("import"))

    def names(self, kind: str) -> set[str]:
        return {use.name for found in self._uses.values() for use in found if use.kind == kind}

    def undefined_globals(self, defined: set[str]) -> list[Need]:
        defined = defined | self.names("assigned")
        is_static = self.names("global").isdisjoint(_DYNAMIC)
        return _strongest(
            need if is_static else replace(need, reach=Reach.POSSIBLE)
            for need in self.needs("global")
            if need.use.name not in defined and need.use.name not in need.user.__globals__
        )

    def module_attributes(self) -> list[Need]:
        """Each `module.a.b` that the code reads, as a use under the module's own name."""
        found = list(self.needs("imported"))
        for need in self.needs("global", "variable"):
            if type(module := need.value) is ModuleType:
                name = str(vars(module).get("__name__"))
                found.append(replace(need, use=Use("imported", name, need.use.members)))
        is_set = self.names("set attribute")
        looks_first = not self.names("global").isdisjoint(("hasattr", "setattr"))
        return _strongest(
            replace(need, reach=min(need.reach, Reach.POSSIBLE)) if looks_first else need
            for need in found
            if need.reach and need.use.members and is_set.isdisjoint(need.use.members)
        )

    def only_comes_along(self, function: FunctionType) -> bool:
        """A class ships with all of its methods, and some are meant for the driver."""
        return _is_method(function) and function not in self._reached

    def needs(self, *kinds: str) -> Iterator[Need]:
        for function, found in self._uses.items():
            for use, reach in found.items():
                need = Need(use, function, min(reach, self._reached.get(function, Reach.POSSIBLE)))
                # In a library's code, what only some calls reach is taken to be optional.
                if use.kind in kinds and (need.certain or is_users_function(function)):
                    yield need

    def _reach_of_functions(self, roots: list[object]) -> dict[FunctionType, Reach]:
        methods: dict[str, list[FunctionType]] = {}
        for function in self._uses:
            if _is_method(function):
                methods.setdefault(function.__name__, []).append(function)
        reached: dict[FunctionType, Reach] = {}
        pending = [(entry_point(root), Reach.CERTAIN) for root in roots]
        while pending:
            entry, reach = pending.pop()
            if entry is None or entry not in self._uses or reached.get(entry, -1) >= reach:
                continue
            reached[entry] = reach
            for use, inner in self._uses[entry].items():
                if use.kind != "attribute":
                    called = entry_point(Need(use, entry, inner).value)
                    pending.append((called, min(reach, inner)))
                elif len(methods.get(use.name, ())) == 1:
                    pending.append((methods[use.name][0], min(reach, inner)))
        return reached


def _is_method(function: FunctionType) -> bool:
    return "." in function.__qualname__.rpartition("<locals>.")[2]


def entry_point(obj: Any) -> FunctionType | None:
    """The function that runs first when `obj` is called."""
    while type(obj) in (partial, MethodType):
        obj = obj.func if type(obj) is partial else obj.__func__
    if type(obj) is not FunctionType:
        kind, name = (obj, "__init__") if issubclass(type(obj), type) else (type(obj), "__call__")
        obj = next((vars(each)[name] for each in kind.__mro__ if name in vars(each)), None)
    return obj if type(obj) is FunctionType else None


def _strongest(needs: Iterable[Need]) -> list[Need]:
    """One need for each use: a certain one, if there is any."""
    by_use: dict[Use, Need] = {}
    for need in needs:
        if need.use not in by_use or need.reach > by_use[need.use].reach:
            by_use[need.use] = need
    return list(by_use.values())
