"""Turns a route through the pickler's own tuples and dicts into a path as a user writes it."""

from __future__ import annotations

import argparse
import collections
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial, partialmethod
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
from .search import Routes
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
class Place:
    obj: Any
    path: str
    step: Step
    users: tuple[str, ...] = ()
    """The functions passed on the way, of which the last one uses the path's first name."""
    note: str = ""
    cut: Place | None = None
    """The library object that this is inside of. Its insides mean nothing to the user."""
    instance: Place | None = None
    """For a class, the object that brought it along."""

    @property
    def shown(self) -> Place:
        return self.cut or self


class Locator:
    def __init__(self, recording: Recording, name: str, namespace: Mapping[str, Any]) -> None:
        self.name = name
        self._recording = recording
        self._root = Place(recording.root, name, Step(name, is_name=True))
        self._namespace = namespace

    @cached_property
    def _variables(self) -> dict[int, str]:
        return variable_names(self._namespace)

    def variable_for(self, obj: object) -> str | None:
        return self._variables.get(id(obj))

    def locate(self, objects: Iterable[object]) -> dict[int, list[Place]]:
        """For each object, its places, nearest first: its own, or the last one in plain sight."""
        goals = {id(each): each for each in objects}
        routes = Routes(self._recording, goals.values())
        on_routes = {id(self._root.obj): self._root.obj}
        for holders in routes.holders.values():
            for obj in holders:
                while id(obj) not in on_routes:
                    on_routes[id(obj)] = obj
                    obj = routes.parent(obj)
        walk = _Walk(self, self._root, routes, {*on_routes, *goals})
        return {
            key: [walk.advance(walk.place(each), obj) for each in routes.holders.get(key, ())]
            or [self._root]
            for key, obj in goals.items()
        }

    def along(self, chain: list[Any]) -> list[Place]:
        """The places on a chain of objects that starts at the function."""
        walk = _Walk(self, self._root, Routes(self._recording, ()), set(map(id, chain)))
        places = [self._root]
        for obj in chain[1:]:
            if (place := walk.advance(places[-1], obj)) is not places[-1]:
                places.append(place)
        return places


class _Walk:
    def __init__(self, locator: Locator, root: Place, routes: Routes, wanted: set[int]) -> None:
        self._locator = locator
        self._routes = routes
        self._wanted = wanted
        self._places = {id(root.obj): root}
        self._steps: dict[int, dict[int, Step]] = {}

    def place(self, obj: object) -> Place:
        pending = []
        while id(obj) not in self._places:
            pending.append(obj)
            obj = self._routes.parent(obj)
        place = self._places[id(obj)]
        for each in reversed(pending):
            place = self._places[id(each)] = self.advance(place, each)
        return place

    def advance(self, origin: Place, obj: object) -> Place:
        """The place of `obj` if it is in plain sight from `origin`; otherwise still `origin`."""
        if id(origin.obj) not in self._steps:
            self._steps[id(origin.obj)] = steps_from(origin.obj, self._wanted)
        step = self._steps[id(origin.obj)].get(id(obj))
        if step is None:
            return origin
        if step is SELF:
            step = Step(self._name_of_self(origin, obj), is_name=True)
        users = origin.users
        if type(origin.obj) is FunctionType and step.is_name:
            users = (*users[-4:], origin.obj.__qualname__.rpartition("<locals>.")[2])
        path = step.text if step.is_name else shorten(origin.path + step.text, _LONGEST_PATH)
        note = step.note or ("" if step.is_name else origin.note)
        instance = origin if type(origin.obj) is obj else None
        return Place(obj, path, step, users, note, _cut(origin, step, obj), instance)

    def _name_of_self(self, method: Place, obj: object) -> str:
        if variable := self._locator.variable_for(obj):
            return variable
        holder, dot, name = method.path.rpartition(".")
        if dot and not method.users and name == getattr(method.obj, "__name__", None):
            return holder
        return f"{method.path}.__self__"


def _cut(origin: Place, step: Step, obj: object) -> Place | None:
    cut = origin.cut
    if cut is None and _hides(origin.obj, step):
        cut = origin
    # The user's own objects count again inside a library's, such as a pipeline's steps.
    return None if cut and not known_kind(cut.obj) and _is_users(obj) else cut


def _hides(obj: Any, step: Step) -> bool:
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
