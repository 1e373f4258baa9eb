"""The routes and fields of an OpenAPI file as text, with a line for each request and reply.

python -m tests.released.routes < jupyter_capacity/server/openapi.yaml > tests/released/VERSION.txt
"""

import re
import sys

import yaml


def routes(document):
    """The words of each line: `.field`, and in a request also `.field=value` and `.required!`."""

    def fields(schema, is_request, path=""):
        if "$ref" in schema:
            schema = document["components"]["schemas"][schema["$ref"].rpartition("/")[2]]
        for variant in (*schema.get("anyOf", ()), *schema.get("oneOf", ())):
            yield from fields(variant, is_request, path)
        for name, member in schema.get("properties", {}).items():
            yield f"{path}.{name}"
            yield from fields(member, is_request, f"{path}.{name}")
        if "items" in schema:
            yield from fields(schema["items"], is_request, f"{path}[]")
        if is_request:
            yield from (f"{path}={value}" for value in schema.get("enum", ()))
            yield from (f"{path}.{name}!" for name in schema.get("required", ()))

    def parameter(name, schema, required=False, **_):
        """Each field of an object is a parameter of its own in the URL."""
        members = set(fields(schema, is_request=False))
        alone = {"properties": {name: schema}, "required": [name] if required else []}
        return fields(schema if members else alone, is_request=True)

    found = {}
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            route = f"{method.upper()} {re.sub('{[^}]+}', '{}', path)}"
            named = [each for each in operation.get("parameters", ()) if each["in"] != "path"]
            found[route] = {word for each in named for word in parameter(**each)}
            messages = {"body": operation.get("requestBody", {}), **operation["responses"]}
            for part, message in messages.items():
                schema = message.get("content", {}).get("application/json", {}).get("schema", {})
                headers = message.get("headers", ())
                found[f"{route} {part}"] = {*fields(schema, part == "body"), *headers}
    return found


if __name__ == "__main__":
    for line, words in sorted(routes(yaml.safe_load(sys.stdin)).items()):
        print(f"{line}:", *sorted(words))
