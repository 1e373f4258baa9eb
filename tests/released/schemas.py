"""The facts in an OpenAPI document or a JSON Schema, the same however it is factored or named."""

import json
import re
from functools import reduce
from itertools import chain, product
from operator import getitem

METHODS = {"get", "post", "put", "patch", "delete"}
JSON_TYPES = {
    type(None): "null",
    bool: "boolean",
    int: "integer",
    float: "number",
    str: "string",
    list: "array",
    dict: "object",
}


class Document:
    def __init__(self, root):
        self.root = root

    def routes(self):
        for path, item in self.root["paths"].items():
            for method in METHODS & item.keys():
                subject = f"route {method.upper()} {re.sub(r'{[^}]+}', '{}', path)}"
                operation = item[method]
                parameters = [*item.get("parameters", []), *operation.get("parameters", [])]
                yield subject, []
                yield from self._parameters(subject, path, parameters)
                body = self._resolve(operation.get("requestBody", {}))
                yield subject, ["needs a body"] if body.get("required") else []
                yield from self._content(f"{subject} > body", body, is_reply=False)
                for status, reply in operation["responses"].items():
                    yield from self._reply(f"{subject} > {status}", self._resolve(reply))

    def fields(self, subject, schema, *, is_reply):
        variants = self._variants(schema)
        types = set().union(*map(_types, variants))
        yield subject, [f"{'gives' if is_reply else 'takes'} {name}" for name in types]
        for part in chain(*variants):
            yield subject, [f"has value {json.dumps(value)}" for value in _values(part)]
        required = _required(variants)
        if not is_reply:
            yield subject, [f"needs {name}" for name in required]
        for name, member in _members(variants).items():
            yield from self.fields(f"{subject} > {name}", member, is_reply=is_reply)
            if is_reply and name in required:
                yield f"{subject} > {name}", ["always present"]

    def _parameters(self, subject, path, parameters):
        # An operation's parameter replaces the path's of the same name.
        unique = {(each["in"], each["name"]): each for each in map(self._resolve, parameters)}
        for (place, name), parameter in unique.items():
            schema = parameter["schema"]
            if place == "path":
                position = re.findall(r"{([^}]+)}", path).index(name) + 1
                yield from self.fields(f"{subject} > path {position}", schema, is_reply=False)
                continue
            variants = self._variants(schema)
            if any(_types(parts) == {"object"} for parts in variants):
                # Each field of an object is a parameter of its own in the URL.
                members, required = _members(variants), _required(variants)
            else:
                members = {name.lower() if place == "header" else name: schema}
                required = members if parameter.get("required") else []
            yield subject, [f"needs {place} {name}" for name in required]
            for name, member in members.items():
                yield from self.fields(f"{subject} > {place} {name}", member, is_reply=False)

    def _reply(self, subject, reply):
        yield subject, []
        yield from self._content(subject, reply, is_reply=True)
        for name, header in reply.get("headers", {}).items():
            schema = self._resolve(header)["schema"]
            yield from self.fields(f"{subject} > header {name.lower()}", schema, is_reply=True)

    def _content(self, subject, message, *, is_reply):
        if content := message.get("content", {}).get("application/json"):
            yield from self.fields(subject, content["schema"], is_reply=is_reply)

    def _target(self, reference):
        return reduce(getitem, reference.split("/")[1:], self.root)

    def _resolve(self, node):
        return self._resolve(self._target(node["$ref"])) if "$ref" in node else node

    def _variants(self, schema):
        """The shapes that a value may have. Each is a list of schemas that all apply."""
        choices = [[part] for part in schema.get("allOf", [])]
        choices += [schema[key] for key in ("anyOf", "oneOf") if key in schema]
        if "$ref" in schema:
            choices.append([self._target(schema["$ref"])])
        expanded = [list(chain(*map(self._variants, options))) for options in choices]
        return [[schema, *chain(*chosen)] for chosen in product(*expanded)]


def _values(schema):
    return [schema["const"]] if "const" in schema else schema.get("enum", [])


def _types(parts):
    types = set(JSON_TYPES.values())
    for part in parts:
        named = part.get("type") or [JSON_TYPES[type(value)] for value in _values(part)] or types
        named = {named} if isinstance(named, str) else set(named)
        types &= named | ({"integer"} if "number" in named else set())
    return types


def _required(variants):
    """The fields that the value has whenever it is an object."""
    objects = [parts for parts in variants if "object" in _types(parts)]
    names = [{name for part in parts for name in part.get("required", [])} for parts in objects]
    return set.intersection(*names) if names else set()


def _members(variants):
    """The schema of each field, of an array's items ("[]") and of a mapping's values ("*")."""
    members = {}
    for parts in variants:
        schemas = {}
        for part in parts:
            unnamed = {"[]": part.get("items"), "*": part.get("additionalProperties")}
            for name, schema in (part.get("properties", {}) | unnamed).items():
                if isinstance(schema, dict):
                    schemas.setdefault(name, []).append(schema)
        for name, all_of in schemas.items():
            members.setdefault(name, {"anyOf": []})["anyOf"].append({"allOf": all_of})
    return members
