"""Loads a pickle again, past every failure, to find the objects at fault."""

from __future__ import annotations

import gc
import pickle
from types import FunctionType, ModuleType
from typing import Any, ClassVar

from ..markers import Replacing
from .errors import describe
from .stand_in import StandIn

_MOST_FAILURES = 5000
_NEARBY_OBJECTS = 500
# How many items each instruction takes from the stack to make one object.
_CONSTRUCTORS = {pickle.REDUCE[0]: 2, pickle.NEWOBJ[0]: 2, pickle.NEWOBJ_EX[0]: 3}
_FILLERS = {pickle.BUILD[0]: 2, pickle.APPEND[0]: 2, pickle.SETITEM[0]: 3}
_BATCH_FILLERS = (pickle.APPENDS[0], pickle.SETITEMS[0], pickle.ADDITEMS[0])


class TolerantUnpickler(Replacing, pickle._Unpickler):
    """The standard library's unpickler in Python, whose instructions can be wrapped."""

    dispatch: ClassVar[dict[int, Any]] = dict(pickle._Unpickler.dispatch)
    stack: list[Any]
    metastack: list[list[Any]]
    memo: dict[int, Any]

    def diagnose(self) -> list[dict[str, Any]]:
        """Each failure, with the memo index by which the kernel knows its object."""
        self._failures: list[tuple[list[Any], dict[str, Any]]] = []
        self._broken: dict[int, Any] = {}
        try:
            self.load()
        except BaseException as error:
            if not self._failures:
                self._fail([], error)
        index_of = {id(obj): index for index, obj in self.memo.items()}
        return [
            {**failure, "index": next((index_of[id(s)] for s in subjects if id(s) in index_of), -1)}
            for subjects, failure in self._failures
        ]

    def find_class(self, module: str, name: str) -> Any:
        try:
            return super().find_class(module, name)
        except (Exception, SystemExit) as error:
            stand_in = StandIn()
            self._fail([stand_in], error, name=[module, name])
            return stand_in

    def _fail(self, subjects: list[Any], error: BaseException, **details: Any) -> None:
        self._broken.update((id(each), each) for each in subjects[:1])
        if len(self._failures) < _MOST_FAILURES:
            self._failures.append((subjects, {**describe(error), **details}))

    def _blame(self, subjects: list[Any], inputs: list[Any], error: BaseException) -> None:
        if self._follows_from_a_failure(inputs):
            self._broken[id(subjects[0])] = subjects[0]
        else:
            self._fail(subjects, error)

    def _follows_from_a_failure(self, inputs: list[Any]) -> bool:
        nearby = list(inputs)
        for obj in nearby:
            if id(obj) in self._broken:
                return True
            is_shared = issubclass(type(obj), (type, ModuleType, FunctionType))
            if len(nearby) < _NEARBY_OBJECTS and not is_shared:
                nearby += gc.get_referents(obj)[:_NEARBY_OBJECTS]
        return False


def _on_stack(step: Any, count: int, constructs: bool) -> Any:
    def tolerant(self: TolerantUnpickler) -> None:
        start = len(self.stack) - count
        inputs = self.stack[start:]
        try:
            step(self)
        except (Exception, SystemExit) as error:
            # A call that sets an object's state has that object as its first argument.
            subjects = [StandIn(), *inputs[1][:1]] if constructs else inputs[:1]
            self.stack[start:] = subjects[:1]
            self._blame(subjects, inputs, error)

    return tolerant


def _fill_batch(step: Any) -> Any:
    def tolerant(self: TolerantUnpickler) -> None:
        container, items = self.metastack[-1][-1], self.stack
        try:
            step(self)
        except (Exception, SystemExit) as error:
            self._blame([container], [container, *items], error)

    return tolerant


_steps = TolerantUnpickler.dispatch
_steps.update({code: _on_stack(_steps[code], n, True) for code, n in _CONSTRUCTORS.items()})
_steps.update({code: _on_stack(_steps[code], n, False) for code, n in _FILLERS.items()})
_steps.update({code: _fill_batch(_steps[code]) for code in _BATCH_FILLERS})
