"""How a user would write the way from an object to the objects that it holds.

Nothing here runs the user's code: no property, `__getattr__` or `__repr__`.
"""

from __future__ import annotations

import enum
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import compress
from types import (
    BuiltinMethodType,
    FunctionType,
    MappingProxyType,
    MemberDescriptorType,
    MethodType,
    MethodWrapperType,
)
from typing import Any, NamedTuple

from ...origins import is_users_class
from ...report import shorten
from ..bytecode import global_names

_METHODS = (MethodType, BuiltinMethodType, MethodWrapperType)


class Step(NamedTuple):
    text: str
    is_name: bool = False
    """The text is a variable's or a class's name, so it starts a new path."""
    note: str = ""


SELF = Step("self", is_name=True)
Steps = Iterator[tuple[Any, Step]]


def steps_from(obj: Any, wanted: set[int]) -> dict[int, Step]:
    """The step to each of the `wanted` objects that `obj` holds, where a user could write one."""
    found: dict[int, Step] = {}
    for child, step in _steps(obj, wanted):
        if id(child) in wanted:
            found.setdefault(id(child), step)
    return found


def _steps(obj: Any, wanted: set[int]) -> Steps:
    kind = type(obj)
    if kind is FunctionType:
        yield from _function_steps(obj)
    elif kind in _METHODS:
        yield obj.__self__, SELF
        if kind is MethodType:
            yield obj.__func__, Step("")
    else:
        yield from _items(obj, wanted)
        yield from _attributes(obj)
        for each in obj.__mro__[1:] if issubclass(kind, type) else kind.__mro__:
            if is_users_class(each):
                yield each, Step(each.__name__, is_name=True)


def _function_steps(function: FunctionType) -> Steps:
    code, name = function.__code__, function.__name__
    used = global_names(code)
    namespace = function.__globals__
    for variable in sorted(used & namespace.keys()):
        yield namespace[variable], Step(variable, is_name=True)
    for variable, cell in zip(code.co_freevars, function.__closure__ or ()):
        with suppress(ValueError):
            yield cell.cell_contents, Step(variable, True, f"a variable that `{name}` closes over")
    positional = reversed(code.co_varnames[: code.co_argcount])
    defaults = dict(zip(positional, reversed(function.__defaults__ or ())))
    for variable, value in {**defaults, **(function.__kwdefaults__ or {})}.items():
        yield value, Step(variable, True, f"a default argument of `{name}`")
    for attribute, value in vars(function).items():
        yield value, Step(f".{attribute}")
    with suppress(Exception):  # From Python 3.14, annotations are evaluated here.
        for variable, value in function.__annotations__.items():
            yield value, Step(f".__annotations__[{variable!r}]")
    # dill also ships the globals of the function's helpers with it.
    for variable, value in list(namespace.items()):
        if isinstance(variable, str) and not variable.startswith("_"):
            yield value, Step(variable, is_name=True)


def _attributes(obj: Any) -> Steps:
    kind = type(obj)
    attributes: Any = {}
    with suppress(Exception):
        attributes = (type if issubclass(kind, type) else object).__getattribute__(obj, "__dict__")
    for name, value in list(attributes.items()):
        is_plain = isinstance(name, str) and name.isidentifier()
        yield value, Step(f".{name}" if is_plain else f".__dict__[{_key_text(name)}]")
    if issubclass(kind, type):
        return
    for each in kind.__mro__:
        for name, slot in vars(each).items():
            is_looked_into = name == "__dict__" or (each is partial and name == "args")
            if type(slot) is MemberDescriptorType and not is_looked_into:
                with suppress(AttributeError):
                    yield slot.__get__(obj), Step(f".{name}")
    if issubclass(kind, BaseException):
        yield obj.args, Step(".args")


def _items(obj: Any, wanted: set[int]) -> Steps:
    def among(items: Iterable[Any], values: Iterable[Any]) -> Iterator[Any]:
        return compress(items, map(wanted.__contains__, map(id, values)))

    kind = type(obj)
    if issubclass(kind, (dict, MappingProxyType)):
        mapping: Any = dict if issubclass(kind, dict) else kind
        for key, value in among(mapping.items(obj), mapping.values(obj)):
            yield value, Step(f"[{_key_text(key)}]")
        for key in among(mapping.keys(obj), mapping.keys(obj)):
            yield key, Step(".<key>")
    elif issubclass(kind, (set, frozenset)):
        for member in among(obj, obj):
            yield member, Step(".<member>")
    elif issubclass(kind, (list, tuple, deque)):
        base: Any = next(each for each in (list, tuple, deque) if issubclass(kind, each))
        fields = getattr(kind, "_fields", ()) if base is tuple else ()
        for index, item in among(enumerate(base.__iter__(obj)), base.__iter__(obj)):
            yield item, Step(f".{fields[index]}" if index < len(fields) else f"[{index}]")
    elif kind is partial:
        yield from _partial_arguments(obj)
    elif is_object_array(obj):
        for index, item in sys.modules["numpy"].ndenumerate(obj):
            if id(item) in wanted:
                yield item, Step(f"[{', '.join(map(str, index)) or '()'}]")


def _partial_arguments(obj: partial[Any]) -> Steps:
    """Goes straight to each positional argument, to say which parameter it fills."""
    names: tuple[str, ...] = ()
    if type(obj.func) is FunctionType:
        names = obj.func.__code__.co_varnames[: obj.func.__code__.co_argcount]
    for index, value in enumerate(obj.args):
        note = f"the argument `{names[index]}`" if index < len(names) else ""
        yield value, Step(f".args[{index}]", note=note)


def is_object_array(obj: Any) -> bool:
    return type(obj) is getattr(sys.modules.get("numpy"), "ndarray", None) and obj.dtype == object


def _key_text(key: Any) -> str:
    if _is_literal(key):
        return shorten(repr(key), 120)
    if issubclass(type(key), enum.Enum):
        return f"{type(key).__name__}.{key._name_}"
    if issubclass(type(key), type):
        return str(key.__name__)
    return f"<{type(key).__name__}>"


def _is_literal(key: object, depth: int = 0) -> bool:
    if type(key) is tuple:
        return depth < 4 and all(_is_literal(each, depth + 1) for each in key)
    if type(key) is int:
        return key.bit_length() < 256
    is_standard_value = type(key).__module__ in ("datetime", "decimal", "pathlib", "uuid", "numpy")
    return is_standard_value or type(key) in (str, bytes, float, bool, type(None))
