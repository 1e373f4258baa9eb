"""Reads input into a Struct. msgspec checks each value against its annotation; we word the fault.

Values are checked one at a time, because msgspec stops at the first fault and names its place only
inside a sentence for programmers.
"""

import math
from collections.abc import Callable, Collection, Mapping
from difflib import get_close_matches
from functools import cache
from typing import Any, TypeVar

import msgspec
from msgspec import Meta, Struct, inspect, structs

from jupyter_capacity.model.errors import InvalidInput
from jupyter_capacity.model.wording import listing, quoted

S = TypeVar("S", bound=Struct)

_NOUNS: dict[type[inspect.Type], tuple[str, str]] = {
    inspect.BoolType: ("true or false", "true or false values"),
    inspect.IntType: ("a whole number", "whole numbers"),
    inspect.FloatType: ("a number", "numbers"),
    inspect.StrType: ("text", "strings"),
    inspect.ListType: ("a list", "lists"),
}
_OTHER_NOUN = ("an object", "objects")
_REFUSED = object()


def reading(
    *,
    prepare: Callable[[object], object] | None = None,
    clean: Callable[[str, Any], object] | None = None,
    expected: str | None = None,
) -> Meta:
    """For `Annotated`: what a field needs beyond its type and bounds.

    `prepare` turns a looser spelling into the annotated type, before the check. `clean` gets the
    field's name and the checked value, and returns what to keep or raises `InvalidInput`.
    `expected` completes "x must be ...", where the type alone would say too little. Where an
    annotation has one of these twice, the later wins.
    """
    given = {"prepare": prepare, "clean": clean, "expected": expected}
    return Meta(extra={key: value for key, value in given.items() if value})


def about(description: str) -> Meta:
    """For `Annotated`: what a field means, for its JSON schema and for help texts."""
    return Meta(description=description)


def must_be(name: str, expected: str, shown: str) -> InvalidInput:
    return InvalidInput(f"{name} must be {expected}, not {shown}.", field=name)


class Field:
    def __init__(self, name: str, annotation: Any) -> None:
        self.name = name
        self.kind, notes = _unwrap(inspect.type_info(annotation))
        """The type and its bounds, without `None`."""
        self.description: str = notes.get("description", "")
        self._expected = notes.get("expected") or _expected(self.kind)
        self._prepare = notes.get("prepare", lambda value: value)
        self._clean = notes.get("clean", lambda _, value: value)
        # msgspec would analyse a bare annotation again at every call.
        self._holder = msgspec.defstruct("Holder", [("value", annotation)], array_like=True)

    def read(self, given: object, show: Callable[[object], str] = quoted) -> Any:
        """The value to keep. Raises `InvalidInput`, in which `show` writes the given value."""
        value = self._converted(self._prepare(given))
        if value is _REFUSED:
            raise self._fault(given, show)
        return self._clean(self.name, value)

    def _converted(self, given: object) -> object:
        try:
            (value,) = structs.astuple(msgspec.convert([given], self._holder))
        # msgspec 0.19 raises SystemError for a whole number too large for a float.
        except (msgspec.ValidationError, UnicodeError, OverflowError, RecursionError, SystemError):
            return _REFUSED
        return _REFUSED if isinstance(value, float) and not math.isfinite(value) else value

    def _fault(self, given: object, show: Callable[[object], str]) -> InvalidInput:
        subject, kind, shown = self.name, self.kind, show(given)
        if isinstance(kind, inspect.CollectionType) and isinstance(given, list) and given:
            if kind.max_length and len(given) > kind.max_length:
                message = f"{subject} has {len(given):,} entries; the limit is {kind.max_length:,}."
                return InvalidInput(message, field=self.name)
            given = next((each for each in given if self._converted([each]) is _REFUSED), given)
            subject, kind = f"Each entry of {subject}", _unwrap(kind.item_type)[0]
            shown = f"one that holds {show(given)}"
        limit = kind.max_length if isinstance(kind, inspect.StrType) else None
        if limit and isinstance(given, str) and len(given) > limit:
            return InvalidInput(f"{subject} must be at most {limit:,} characters.", field=self.name)
        return must_be(self.name, self._expected, shown)


@cache
def _declared(shape: type[Struct]) -> dict[str, structs.FieldInfo]:
    return {each.name: each for each in structs.fields(shape)}


@cache
def _required(shape: type[Struct]) -> list[str]:
    return [name for name, each in _declared(shape).items() if each.required]


@cache
def _field(shape: type[Struct], name: str) -> Field:
    """Made on first use, since a request names few of its fields."""
    return Field(name, _declared(shape)[name].type)


def fields_of(shape: type[Struct]) -> dict[str, Field]:
    """In the order of the definition."""
    return {name: _field(shape, name) for name in _declared(shape)}


def read_fields(data: object, shape: type[S]) -> S:
    """Null counts as absent, and so does blank text in a required field. Raises `InvalidInput`."""
    if not isinstance(data, Mapping):
        raise InvalidInput(f"A request must be an object, not {quoted(data)}.")
    declared, required, values = _declared(shape), _required(shape), {}
    for name, given in data.items():
        if name not in declared:
            if shape.__struct_config__.forbid_unknown_fields:
                hint = suggestion(name, declared, "fields")
                raise InvalidInput(f"A request has no field {quoted(name)}. {hint}")
        elif given is not None and not (name in required and _is_blank(given)):
            values[name] = _field(shape, name).read(given)
    if missing := [name for name in required if name not in values]:
        raise InvalidInput(f"{missing[0]} is required.", field=missing[0])
    return shape(**values)


def suggestion(unknown: object, known: Collection[str], plural: str) -> str:
    """A sentence with the known name nearest to `unknown`, or else with them all."""
    typed = unknown[:60].lower() if isinstance(unknown, str) else ""
    nearest = get_close_matches(typed, known, n=1) or [name for name in known if typed in name]
    if typed and nearest:
        return f"Did you mean {nearest[0]}?"
    return f"The {plural} are {', '.join(known)}."


def _is_blank(value: object) -> bool:
    return isinstance(value, str) and not value.strip()


def _unwrap(kind: inspect.Type) -> tuple[inspect.Type, dict[str, Any]]:
    """The type inside `Annotated` and `| None`, and all that its `Meta`s say."""
    if isinstance(kind, inspect.Metadata):
        inner, notes = _unwrap(kind.type)
        return inner, notes | (kind.extra_json_schema or {}) | (kind.extra or {})
    if isinstance(kind, inspect.UnionType):
        others = [each for each in kind.types if not isinstance(each, inspect.NoneType)]
        if len(others) == 1:
            return _unwrap(others[0])
    return kind, {}


def _expected(kind: inspect.Type) -> str:
    noun = _NOUNS.get(type(kind), _OTHER_NOUN)[0]
    match kind:
        case inspect.UnionType(types=kinds):
            others = [_unwrap(each)[0] for each in kinds if not isinstance(each, inspect.NoneType)]
            return listing([_expected(each) for each in others], "or")
        case inspect.LiteralType(values=values):
            return listing([str(value) for value in values], "or")
        case inspect.CollectionType(item_type=item):
            return f"a list of {_NOUNS.get(type(_unwrap(item)[0]), _OTHER_NOUN)[1]}"
        case inspect.IntType(ge=least, le=most) | inspect.FloatType(ge=least, le=most):
            lower = "" if least is None else f" from {least:,}"
            upper = "" if most is None else f" {'to' if lower else 'up to'} {most:,}"
            return noun + lower + upper
    return noun
