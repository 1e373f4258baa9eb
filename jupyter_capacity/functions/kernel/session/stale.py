"""Tells whether the UDF that Spark sends is still the one in the kernel."""

from __future__ import annotations

import io
import pickle
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import takewhile
from typing import Any

from ...report import Finding
from ..cell.usage import FunctionUsage
from ..dump.recording import Recording
from ..engines import behind_proxy, is_spark_udf, unwrap
from ..spark.udf_internals import kept_pickle, pickle_now, registered_pickle

_LARGEST_BYTES = 64 * 2**20
# These change when a cell is run again as it was, or when a module is imported.
_IGNORED_KEYS = {"_cloudpickle_submodules", "__slotnames__", "__firstlineno__", "__doc__"}
_ATOMS = (type(None), bool, int, float, str, bytes, bytearray)
_LAMBDA = re.compile(r"\blambda\b")
_CLASS_ID = re.compile("[0-9a-f]{32}")


def stale_udfs(
    name: str, fn: Any, usage: FunctionUsage, recording: Recording
) -> Iterator[tuple[bool, Finding]]:
    """For each UDF of `fn` that Spark sends as it was earlier: whether code has changed since."""
    if recording.payload.size_bytes > _LARGEST_BYTES or recording.has_stand_ins:
        return
    function, sent = recording.root, {}
    own_name = getattr(function, "__qualname__", None)
    for variable, udf in ({name: fn} if is_spark_udf(fn) else usage.made).items():
        held = unwrap(udf).function
        if getattr(held, "__qualname__", None) == own_name:
            kept = kept_pickle(behind_proxy(udf))
            sent[variable] = kept or (None if held is function else pickle_now(held))
    if usage.registered and not any(sent.values()):
        sent[usage.registered] = registered_pickle(usage.registered)
    for variable, earlier in sent.items():
        changes = _changes(earlier, pickle_now(function), name) if earlier else []
        # A lambda that is typed into the check is compiled anew, and not quite as the cell's was.
        if changes := [each for each in changes if each[1] != name or not _LAMBDA.search(name)]:
            is_code, changed = max(changes)
            verb = "registers" if variable == usage.registered else "makes"
            message = (
                f"`{changed}` has changed, but Spark still sends the UDF `{variable}` as it was "
                "before."
            )
            fix = f"Run the cell that {verb} the UDF `{variable}` again, then those that use it."
            yield is_code, Finding(variable, message, fix)


class _Object:
    """Takes the place of each object in a pickle, since loading one would change its classes."""

    name = ""
    parts: list[Any]

    def __new__(cls, *arguments: Any, **keywords: Any) -> Any:
        if cls.name.endswith("_setstate"):
            arguments[0].parts.append(arguments[1])
        # The pickle may make instances of a class, or call a type, that a call has returned.
        is_a_type = "skeleton" in cls.name or cls.name.endswith("_builtin_type")
        name = arguments[0] if cls.name.endswith("_builtin_type") else ""
        made: Any = type("_", (_Object,), {"name": name}) if is_a_type else object.__new__(cls)
        made.parts = [cls, *arguments, keywords]
        return made

    def __setstate__(self, state: Any) -> None:
        self.parts.append(state)

    def __setitem__(self, key: Any, value: Any) -> None:
        self.parts += key, value

    append = extend = add = __setstate__


class _Reader(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        return type("_", (_Object,), {"name": name, "parts": [module, name]})


def _changes(earlier: bytes | None, now: bytes | None, name: str) -> list[tuple[bool, str]]:
    """For each difference: whether it is in code, and the global that it is in."""
    changes = []
    with suppress(Exception):  # A pickle that cannot be read in this way shows no change.
        before, after = (_Reader(io.BytesIO(each or b"")).load() for each in (earlier, now))
        # A UDF is sent together with its type.
        pending, seen = [(before[0] if type(before) is tuple else before, after, name)], {}
        while pending:
            one, other, where = pending.pop()
            if type(one) in _ATOMS or type(other) in _ATOMS:
                if (type(one), one) != (type(other), other) and repr(one) != repr(other):
                    changes.append((False, where))
            elif (id(one), id(other)) not in seen:
                seen[id(one), id(other)] = one, other
                parts, others = _parts(one), _parts(other)
                if getattr(one, "name", None) == "CodeType":
                    changes += [(True, where)] if _code(one) != _code(other) else []
                elif parts.keys() != others.keys():
                    changes.append((False, where))
                else:
                    for key, part in parts.items():
                        if key == "__globals__":
                            pending += [(v, others[key].get(k), k) for k, v in part.items()]
                        else:
                            pending.append((part, others[key], where))
    return changes


def _parts(value: Any) -> dict[Any, Any]:
    if type(value) is dict and all(type(key) in _ATOMS for key in value):
        return {key: each for key, each in value.items() if key not in _IGNORED_KEYS}
    if type(value) in (set, frozenset):
        return {each: None for each in value if type(each) in _ATOMS}
    parts = [*value, *value.values()] if type(value) is dict else getattr(value, "parts", value)
    return {at: e for at, e in enumerate(parts) if not (type(e) is str and _CLASS_ID.fullmatch(e))}


def _code(value: Any) -> Any:
    """Up to its file's name, after which come the positions in that file."""
    if getattr(value, "name", None) == "CodeType":
        return [_code(each) for each in takewhile(lambda e: type(e) is not str, value.parts[1:])]
    if type(value) is tuple:
        return [_code(each) for each in value]
    return [type(value), value] if type(value) in (*_ATOMS, frozenset) else None
