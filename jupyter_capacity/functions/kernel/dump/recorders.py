"""One pass of the real pickler that carries on past failures and notes what it ships."""

from __future__ import annotations

import io
import logging
import os
import pickle
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from types import FunctionType, ModuleType
from typing import Any

from ... import markers
from ...origins import package_of
from ..serializers import Serializer
from .payload import Payload, is_large_array, saves_without_copy
from .recording import ATOMS, SEQUENCES, Recording

_BUILT_IN = ATOMS | SEQUENCES | {dict}
_NOTABLE = (FunctionType, type, ModuleType, logging.Logger, io.IOBase, type(threading.RLock()))
_UNUSUAL_HOOKS = frozenset({"__class__", "__getstate__", "__getnewargs__", "__getnewargs_ex__"})
_PLACEHOLDER = (bool, ())  # Saved for an object that failed, so that the pass goes on.
# A RecursionError under fewer holders than this comes from an object's reducer, not from nesting.
_SHALLOW = 40
# Under a higher recursion limit, deep nesting would crash the kernel.
_HIGHEST_SAFE_LIMIT = 10_000
# A reducer may return new objects for ever, so a search needs limits.
_DEEPEST_SEARCH = 20_000
_WIDEST_SEARCH = 1_000_000
_MOST_OVERFLOWS = 50


def record(
    root: object, serializer: Serializer, provided: frozenset[str], payload: Payload
) -> Recording:
    base = serializer.pickler_class(provided)
    limit = min(sys.getrecursionlimit(), _HIGHEST_SAFE_LIMIT)
    with _recursion_limit(limit):
        if serializer.name != "dill":
            return _record_cloudpickle(root, base, payload)
        recording = _record_dill(root, base, payload)
        if not recording.too_deep or recording.failures or not _dumps(base, root):
            return recording
    payload.restart()
    # dill alone can dump it, so it was the recorder's extra frames that reached the limit.
    with _recursion_limit(limit * 3 // 2):
        return _record_dill(root, base, payload)


@contextmanager
def _recursion_limit(limit: int) -> Iterator[None]:
    before = sys.getrecursionlimit()
    sys.setrecursionlimit(limit)
    try:
        yield
    finally:
        sys.setrecursionlimit(before)


def _dumps(pickler_class: Any, obj: object) -> bool:
    with suppress(Exception), open(os.devnull, "wb") as nowhere:
        pickler_class(nowhere).dump(obj)
        return True
    return False


def _delivered(obj: Any, recording: Recording) -> tuple[Any, ...] | None:
    """A marker for a value that the engine delivers. Pickling it would register it there."""
    kind = type(obj)
    if kind.__name__ == "Broadcast" and package_of(kind) == "pyspark":
        recording.broadcasts.append(obj)
        return markers.broadcast, (len(recording.broadcasts) - 1,)
    if kind.__name__ == "Accumulator" and package_of(kind) == "pyspark":
        recording.accumulators.append(obj)
    if kind.__name__ in ("ObjectRef", "ActorHandle") and package_of(kind) == "ray":
        recording.has_stand_ins = True
        return markers.provided, (f"ray.{kind.__name__}",)
    recording.has_stand_ins |= kind is markers.Marker and obj.function is markers.provided
    return None


def _is_plain(kind: Any) -> bool:
    """Whether instances reduce in the default way, whose result needs no checking."""
    return (
        kind.__reduce_ex__ is object.__reduce_ex__
        and kind.__reduce__ is object.__reduce__
        and kind.__getattribute__ is object.__getattribute__
        and not issubclass(kind, (list, dict, *_NOTABLE))
        and all(_UNUSUAL_HOOKS.isdisjoint(vars(each)) for each in kind.__mro__[:-1])
    )


@contextmanager
def _position_kept(file: io.TextIOWrapper) -> Iterator[None]:
    """cloudpickle reads a text file to its end, and does not go back if that fails."""
    position = None
    with suppress(OSError, ValueError):
        position = file.tell() if file.readable() else None
    try:
        yield
    except Exception:
        if position is not None:
            file.seek(position)
        raise


def _record_cloudpickle(root: object, base: Any, payload: Payload) -> Recording:
    recording = Recording(root, payload)
    shipped = recording.shipped
    examined: set[type] = set()
    plain: set[type] = set()

    class Recorder(base):  # type: ignore[misc]
        def reducer_override(self, obj: Any) -> Any:
            try:
                if type(obj) in plain:
                    reduction = obj.__reduce_ex__(pickle.HIGHEST_PROTOCOL)
                    # Only the state is new: the class was recorded with its first instance.
                    state = reduction[2]
                    shipped[id(obj)] = state.values() if type(state) is dict else (state,)
                    return reduction
                return self._checked(obj, self._reduce(obj))
            except RecursionError:
                raise
            except (Exception, SystemExit) as error:
                recording.fail(obj, error)
                return _PLACEHOLDER

        def _reduce(self, obj: Any) -> Any:
            kind = type(obj)
            if issubclass(kind, _NOTABLE):
                recording.notable.append(obj)
            reduction = super().reducer_override(obj)
            if reduction is not NotImplemented or issubclass(kind, (type, FunctionType)):
                return reduction
            if delivered := _delivered(obj, recording):
                return delivered
            if kind is io.TextIOWrapper:
                with _position_kept(obj):
                    return self.dispatch_table[kind](obj)
            if kind in self.dispatch_table:
                return self.dispatch_table[kind](obj)
            if is_large_array(obj) and not saves_without_copy(obj):
                return payload.reduce_array(obj)
            if kind not in examined:
                examined.add(kind)
                plain.update([kind] if _is_plain(kind) else [])
            return obj.__reduce_ex__(pickle.HIGHEST_PROTOCOL)

        def _checked(self, obj: Any, reduction: Any) -> Any:
            """Raises here what the pickler would raise after this hook, ending the pass."""
            if reduction is NotImplemented:
                return reduction
            if isinstance(reduction, str):
                base(io.BytesIO()).dump(obj)
                return reduction
            _require_valid(obj, reduction)
            parts = [*reduction[:3], *(each and list(each) for each in reduction[3:5])]
            shipped[id(obj)] = parts
            items = (None if each is None else iter(each) for each in parts[3:])
            return (*reduction[:3], *items, *reduction[5:])

    recording.pickler = Recorder(payload)
    try:
        recording.pickler.dump(root)
    except Exception as error:
        payload.storing = False
        if RecursionError in (type(error), type(error.__cause__)):
            _explore(recording)
        if not (recording.failures or recording.too_deep):
            recording.fail(root, error)
    return recording


def _require_valid(obj: Any, reduction: Any) -> None:
    if not (
        isinstance(reduction, tuple)
        and 2 <= len(reduction) <= 6
        and callable(reduction[0])
        and isinstance(reduction[1], tuple)
        and all(each is None or isinstance(each, Iterator) for each in reduction[3:5])
    ):
        raise pickle.PicklingError("__reduce__ must return a callable and a tuple of arguments")
    is_new = getattr(reduction[0], "__name__", "") == "__newobj__"
    if is_new and not (reduction[1] and reduction[1][0] is obj.__class__):
        raise pickle.PicklingError("__reduce__ gives __newobj__ the wrong class")


def _explore(recording: Recording) -> None:
    """Finishes, without recursion, a pass that ran out of stack."""
    seen: dict[int, Any] = {}
    chain: list[Any] = []
    pending = [iter([recording.root])]
    deepest = _SHALLOW
    while pending and len(seen) < _WIDEST_SEARCH:
        for obj in pending[-1]:
            if type(obj) in ATOMS or id(obj) in seen or len(chain) >= _DEEPEST_SEARCH:
                continue
            seen[id(obj)] = obj
            if type(obj) not in _BUILT_IN and id(obj) not in recording.shipped:
                try:
                    recording.pickler.reducer_override(obj)
                except RecursionError as error:
                    recording.fail(obj, error)
            chain.append(obj)
            pending.append(iter(recording.children(obj)))
            break
        else:
            if len(chain) > deepest:
                deepest, recording.too_deep = len(chain), chain.copy()
            pending.pop()
            del chain[-1:]
    recording.notable.append(seen)  # Keeps them alive, so that their ids stay valid.


def _record_dill(root: object, base: Any, payload: Payload) -> Recording:
    recording = Recording(root, payload)
    chain: list[Any] = []

    class Recorder(base):  # type: ignore[misc]
        overflows = 0

        def save(self, obj: Any, save_persistent_id: bool = True) -> None:
            kind = type(obj)
            if chain and type(chain[-1]) not in _BUILT_IN:
                recording.shipped.setdefault(id(chain[-1]), []).append(obj)
            if id(obj) in recording.failures or self.overflows > _MOST_OVERFLOWS:
                return
            if issubclass(kind, _NOTABLE) and id(obj) not in self.memo:
                recording.notable.append(obj)
            chain.append(obj)
            try:
                super().save(obj, save_persistent_id)
            except (Exception, SystemExit) as error:
                self._postproc.pop(id(obj), None)
                if isinstance(error, RecursionError) and len(chain) > _SHALLOW:
                    recording.too_deep = recording.too_deep or chain.copy()
                    self.overflows += 1
                    payload.storing = False
                else:
                    recording.fail(obj, error)
            finally:
                chain.pop()

        def reducer_override(self, obj: Any) -> Any:
            if type(obj) in _BUILT_IN:
                return NotImplemented
            if delivered := _delivered(obj, recording):
                return delivered
            if is_large_array(obj):
                rebuild = sys.modules["dill._dill"]._create_array
                return rebuild, (*payload.reduce_array(obj), getattr(obj, "__dict__", None))
            return NotImplemented

    recording.pickler = Recorder(payload)
    recording.pickler.dump(root)
    return recording
