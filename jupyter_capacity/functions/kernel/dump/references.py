"""Gives an object that the pickler met the path that a user would write for it."""

from __future__ import annotations

import argparse
import collections
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial, partialmethod
from types import (
    BuiltinMethodType,
    FunctionType,
    MappingProxyType,
    MethodType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any

from ...origins import is_users_class, is_users_function
from ...report import shorten
from .kinds import known_kind
from .recording import Recording
from .search import HolderSearch
from .steps import SELF, Step, is_object_array, steps_from

_LONGEST_PATH = 600
# Installed types that hold only what the user put in them.
_CONTAINERS = (
    *(dict, list, tuple, set, frozenset, MappingProxyType, SimpleNamespace, argparse.Namespace),
    *(collections.deque, collections.ChainMap, collections.UserDict, collections.UserList),
    *(partial, partialmethod, property, classmethod, staticmethod),
    *(MethodType, BuiltinMethodType, ModuleType, type, BaseException),
)


@dataclass(frozen=True)
class Reference:
    """An object, and one path by which the function reaches it."""

    obj: Any
    path: str
    step: Step
    functions: tuple[str, ...] = ()
    """The functions on the way here. The last one uses the path's first name."""
    note: str = ""
    enclosing: Reference | None = None
    """The library's object that this is a part of, such as a queue around its lock."""
    instance: Reference | None = None
    """For a class, the object that brought it along."""

    @property
    def shown(self) -> Reference:
        """What a report names: the parts of a library's object mean nothing to the user."""
        return self.enclosing or self


class Locator:
    def __init__(self, recording: Recording, name: str, namespace: Mapping[str, Any]) -> None:
        self.name = name
        self.recording = recording
        self.root = Reference(recording.root, name, Step(name, is_name=True))
        self._variables = variable_names(namespace)

    def variable_for(self, obj: object) -> str | None:
        return self._variables.get(id(obj))

    def locate(self, objects: Iterable[object]) -> dict[int, list[Reference]]:
        """By `id`, the references to each object, nearest first.

        Where a user could write no path to the object, they lead to its nearest holder.
        """
        goals = {id(each): each for each in objects}
        search = HolderSearch(self.recording, goals.values())
        on_the_way = {id(self.root.obj): self.root.obj}
        for holders in search.holders.values():
            for obj in holders:
                while id(obj) not in on_the_way:
                    on_the_way[id(obj)] = obj
                    obj = search.parent(obj)
        walk = _Walk(self, search, {*on_the_way, *goals})
        return {
            key: [walk.advance(walk.reference(each), obj) for each in search.holders.get(key, ())]
            or [self.root]
            for key, obj in goals.items()
        }

    def nearest(self, objects: Sequence[object]) -> list[Reference]:
        """The shortest reference to each object."""
        located = self.locate(objects) if objects else {}
        return [located[id(each)][0] for each in objects]

    def along(self, chain: list[Any]) -> list[Reference]:
        """The references along a chain of objects that starts at the function."""
        walk = _Walk(self, HolderSearch(self.recording, ()), set(map(id, chain)))
        references = [self.root]
        for obj in chain[1:]:
            if (reference := walk.advance(references[-1], obj)) is not references[-1]:
                references.append(reference)
        return references


class _Walk:
    """Follows chains of holders from the function, writing the path as it goes."""

    def __init__(self, locator: Locator, search: HolderSearch, wanted: set[int]) -> None:
        self._locator = locator
        self._search = search
        self._wanted = wanted
        self._references = {id(locator.root.obj): locator.root}
        self._steps: dict[int, dict[int, Step]] = {}

    def reference(self, obj: object) -> Reference:
        pending = []
        while id(obj) not in self._references:
            pending.append(obj)
            obj = self._search.parent(obj)
        reference = self._references[id(obj)]
        for each in reversed(pending):
            reference = self._references[id(each)] = self.advance(reference, each)
        return reference

    def advance(self, origin: Reference, obj: object) -> Reference:
        """The reference to `obj` through `origin`, or `origin` if no step leads there."""
        if id(origin.obj) not in self._steps:
            self._steps[id(origin.obj)] = steps_from(origin.obj, self._wanted)
        step = self._steps[id(origin.obj)].get(id(obj))
        if step is None:
            return origin
        if step is SELF:
            step = Step(self._name_of_self(origin, obj), is_name=True)
        functions = origin.functions
        if type(origin.obj) is FunctionType and step.is_name:
            functions = (*functions[-4:], origin.obj.__qualname__.rpartition("<locals>.")[2])
        path = step.text if step.is_name else shorten(origin.path + step.text, _LONGEST_PATH)
        note = step.note or ("" if step.is_name else origin.note)
        instance = origin if type(origin.obj) is obj else None
        return Reference(obj, path, step, functions, note, _enclosing(origin, step, obj), instance)

    def _name_of_self(self, method: Reference, obj: object) -> str:
        if variable := self._locator.variable_for(obj):
            return variable
        holder, dot, name = method.path.rpartition(".")
        if dot and not method.functions and name == getattr(method.obj, "__name__", None):
            return holder
        return f"{method.path}.__self__"


def _enclosing(origin: Reference, step: Step, obj: object) -> Reference | None:
    enclosing = origin.enclosing
    if enclosing is None and _is_opaque(origin.obj, step):
        enclosing = origin
    # The user's own objects count again inside a library's, such as a pipeline's steps.
    return None if enclosing and not known_kind(enclosing.obj) and _is_users(obj) else enclosing


def _is_opaque(obj: Any, step: Step) -> bool:
    if _is_users(obj):
        return step.text.startswith("._") and known_kind(obj) is not None
    if known_kind(obj) is not None:
        return True
    return not (issubclass(type(obj), _CONTAINERS) or is_object_array(obj))


def _is_users(obj: Any) -> bool:
    return is_users_function(obj) if type(obj) is FunctionType else is_users_class(type(obj))


def variable_names(namespace: Mapping[str, Any]) -> dict[int, str]:
    return {
        id(value): name
        for name, value in reversed(list(namespace.items()))
        if isinstance(name, str) and not name.startswith("_")
    }
