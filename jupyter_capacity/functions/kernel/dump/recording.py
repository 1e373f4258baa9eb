"""What one pass of the pickler shipped, and what it could not."""

from __future__ import annotations

import itertools
import pickle
from collections.abc import Iterable
from types import FunctionType
from typing import Any

from ...report import error_text
from .payload import Payload

ATOMS = frozenset({type(None), bool, int, float, str, bytes, bytearray, pickle.PickleBuffer})
SEQUENCES = frozenset({tuple, list, set, frozenset})


class Recording:
    """Tables are keyed by `id`; the pickler's memo keeps the objects alive."""

    def __init__(self, root: object, payload: Payload) -> None:
        self.root = root
        self.payload = payload
        self.pickler: Any = None
        self.shipped: dict[int, Any] = {}
        """The parts that each object was reduced to. Empty or absent if it ships by name."""
        self.notable: list[Any] = []
        """The functions, classes, modules, loggers, files and locks that the pickler met."""
        self.broadcasts: list[Any] = []
        self.accumulators: list[Any] = []
        self.has_stand_ins = False
        self.failures: dict[int, tuple[Any, str]] = {}
        self.too_deep: list[Any] = []
        """The chain of objects that exhausted the stack."""

    def fail(self, obj: object, error: BaseException) -> None:
        self.failures.setdefault(id(obj), (obj, error_text(error)))
        self.payload.storing = False

    def children(self, obj: Any) -> Iterable[Any]:
        kind = type(obj)
        if kind is dict:
            return itertools.chain(obj, obj.values())
        return obj if kind in SEQUENCES else self.shipped.get(id(obj), ())  # type: ignore[no-any-return]

    def instances(self, kind: Any) -> list[Any]:
        return [each for each in self.notable if issubclass(type(each), kind)]

    def functions_by_value(self) -> list[FunctionType]:
        # dill records parts for a function that ships by name too, so look for its code.
        return [
            function
            for function in self.instances(FunctionType)
            if any(
                type(part) is tuple and part and part[0] is function.__code__
                for part in self.children(function)
            )
        ]

    def by_memo_index(self) -> dict[int, Any]:
        """The loader knows an object only by its index in the pickle's memo."""
        return dict(self.pickler.memo.copy().values())
