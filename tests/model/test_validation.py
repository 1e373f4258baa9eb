from functools import reduce
from typing import Annotated, Literal

import pytest
from msgspec import Meta, Struct

from jupyter_capacity.model.errors import InvalidInput
from jupyter_capacity.model.validation import read_fields

DEEP = reduce(lambda inner, _: [inner], range(100_000), [])


class Body(Struct):
    expression: Annotated[str, Meta(max_length=1000)]
    run: bool = False
    provided: Annotated[list[str], Meta(max_length=3)] = []
    cursor: int | None = None
    retries: Annotated[int, Meta(ge=0, le=1000)] = 0
    seconds: float = 1
    speed: Literal["fast", "slow"] = "fast"
    either: int | str = 0
    source: str = ""


class Closed(Struct, forbid_unknown_fields=True):
    colour: str = ""


def test_null_is_absent_and_unknown_keys_are_ignored():
    data = {"expression": "f", "run": None, "provided": ["a"], "source": "x", "other": DEEP}
    assert read_fields(data, Body) == Body("f", provided=["a"], source="x")


@pytest.mark.parametrize(
    ("name", "value", "said"),
    [
        ("expression", None, "is required."),
        ("expression", " \n", "is required."),
        ("expression", 3, "must be text, not 3."),
        ("expression", "x" * 1001, "must be at most 1,000 characters."),
        ("run", "true", "must be true or false, not 'true'."),
        ("run", DEEP, "must be true or false, not a list."),
        ("provided", "a", "must be a list of strings, not 'a'."),
        ("provided", DEEP, "must be a list of strings, not one that holds a list."),
        ("provided", ["a"] * 4, "has 4 entries; the limit is 3."),
        ("provided", ["a", 2], "must be a list of strings, not one that holds 2."),
        ("cursor", True, "must be a whole number, not true."),
        ("retries", 10**30, "must be a whole number from 0 to 1,000, not a number that large."),
        ("seconds", float("nan"), "must be a number, not nan."),
        ("seconds", 10**400, "must be a number, not a number that large."),
        ("speed", "\ud800", "must be fast or slow, not '\\ud800'."),
        ("either", [], "must be a whole number or text, not a list."),
        ("source", {}, "must be text, not an object."),
    ],
    ids=lambda _: "",
)
def test_a_fault_names_its_field_and_cause(name, value, said):
    with pytest.raises(InvalidInput) as raised:
        read_fields({"expression": "f", name: value}, Body)
    assert (raised.value.field, raised.value.message) == (name, f"{name} {said}")


@pytest.mark.parametrize(
    ("data", "said"),
    [
        ([], "A request must be an object, not a list."),
        ({"Color": None}, "A request has no field 'Color'. Did you mean colour?"),
        ({"\ud800": 1}, "A request has no field '\\ud800'. The fields are colour."),
    ],
)
def test_a_body_of_the_wrong_shape_is_refused(data, said):
    with pytest.raises(InvalidInput) as raised:
        read_fields(data, Closed)
    assert raised.value.message == said
