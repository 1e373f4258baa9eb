"""msgspec's JSON schemas, which describe what it would accept, adjusted to what we also send."""

import ast
import inspect
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from typing import Any

import msgspec
from msgspec.inspect import StructType

Json = dict[str, Any]

NULL = {"type": "null"}


class Schemas:
    """Gives the schema of a type, and collects the components that it refers to."""

    def __init__(self) -> None:
        self.components: Json = {}

    def of_input(self, shape: object) -> Json:
        return self._add(shape, "Input")

    def of_reply(self, shape: object) -> Json:
        return self._add(shape, "")

    def _add(self, shape: object, suffix: str) -> Json:
        template = "#/components/schemas/{name}" + suffix
        [schema], components = msgspec.json.schema_components([shape], ref_template=template)
        for struct in structs_in(msgspec.inspect.type_info(shape)):
            name = struct.__name__ + suffix
            component = tidied(components[struct.__name__], struct, is_reply=not suffix)
            assert self.components.setdefault(name, component) == component, f"Two are named {name}"
        return schema


def structs_in(node: object) -> Iterator[type[msgspec.Struct]]:
    if isinstance(node, StructType):
        yield node.cls
    if isinstance(node, msgspec.Struct | tuple):
        for child in node if isinstance(node, tuple) else msgspec.structs.astuple(node):
            yield from structs_in(child)


def tidied(schema: Json, struct: type[msgspec.Struct], *, is_reply: bool) -> Json:
    properties, descriptions = {}, attribute_docstrings(struct)
    omits_defaults = struct.__struct_config__.omit_defaults
    for name, field in schema["properties"].items():
        field = {key: value for key, value in field.items() if not (is_reply and key == "default")}
        if is_reply and omits_defaults and NULL in field.get("anyOf", []):
            [kind] = [each for each in field.pop("anyOf") if each != NULL]
            field = kind | field
        properties[name] = field | descriptions.get(name, {})
    tidy = {**schema, "properties": properties}
    del tidy["title"]
    if is_reply:
        tidy.pop("additionalProperties", None)  # A later release may add some.
    if is_reply and not omits_defaults:
        fields = msgspec.structs.fields(struct)
        tidy["required"] = [each.name for each in fields if each.default is not msgspec.UNSET]
    return tidy


def attribute_docstrings(struct: type) -> dict[str, Json]:
    statements: list[ast.stmt] = []
    for owner in struct.__mro__:
        with suppress(OSError, TypeError):  # Built in, or made by `defstruct`.
            [definition] = ast.parse(inspect.getsource(owner)).body
            statements += getattr(definition, "body", [])
    descriptions = {}
    for pair in pairwise(statements):
        match pair:
            case ast.AnnAssign(target=ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                descriptions[name] = {"description": " ".join(text.split())}
    return descriptions
