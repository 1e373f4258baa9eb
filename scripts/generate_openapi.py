"""Prints the OpenAPI file, from the routes' `operation`s and the Structs that they name."""

import inspect
import re
from collections.abc import Iterator, Sequence
from http import HTTPStatus
from typing import Any, get_args, get_type_hints

import yaml
from json_schemas import Json, Schemas
from msgspec import Struct

import jupyter_capacity.server.app  # noqa: F401 (defines every route)
from jupyter_capacity.admission.interface import NotAdmitted
from jupyter_capacity.model.errors import (
    CapacityError,
    Forbidden,
    InvalidInput,
    TooMany,
    Unavailable,
)
from jupyter_capacity.policy.document import InvalidPolicy
from jupyter_capacity.spark.request import Request
from jupyter_capacity.web.errors import Failure, PolicyFailure, Refusal, status_of
from jupyter_capacity.web.route import PREFIX, Parameter, Route, operation

HEADER = "# Written by `make generate`. To change it, edit the routes and their Structs."
INFO = {
    "title": "jupyter-capacity",
    "version": "1",
    "description": "Every route is under the Jupyter server's base URL and needs its "
    "authentication. Later releases may add fields to any reply.",
}
RETRY_AFTER = Parameter("Retry-After", "header", int, "From Jupyter's routes, if waiting may help.")


class Capacity(Request, frozen=True):
    """A pick. It needs `queue`, unless it has only `wait_id` and the kernelspec names a queue."""

    wait_id: str | None = None
    """The wait whose turn this start takes."""


class KernelStart(Struct):
    name: str | None = None
    capacity: Capacity | None = None


class Session(Struct):
    kernel: KernelStart | None = None


JUPYTER_ROUTES = [
    ("/api/kernels", "post", KernelStart, 201, "with the request in `capacity`"),
    ("/api/sessions", "post", Session, 201, "with the request in `kernel.capacity`"),
    ("/api/sessions/{session_id}", "patch", Session, 200, "where a refusal keeps the old kernel"),
]

schemas = Schemas()


def as_json(schema: Json) -> Json:
    return {"content": {"application/json": {"schema": schema}}}


def response(status: int, shape: object = None, headers: Sequence[Parameter] = ()) -> Json:
    described: Json = {"description": HTTPStatus(status).phrase}
    if headers:
        described["headers"] = {
            each.name: {"description": each.description, "schema": schemas.of_reply(each.shape)}
            for each in headers
        }
    return described | (as_json(schemas.of_reply(shape)) if shape else {})


def failures(*kinds: type[CapacityError]) -> dict[int, Json]:
    responses = {status_of(kind): response(status_of(kind), Failure) for kind in kinds}
    if InvalidPolicy in kinds:
        responses[400] = response(400, PolicyFailure)
    if NotAdmitted in kinds:
        responses[409] = response(409, Refusal, [RETRY_AFTER])
    return responses


def parameter(given: Parameter) -> Json:
    return {
        "name": given.name,
        "in": given.location,
        "description": given.description,
        "required": given.required,
        "schema": schemas.of_input(given.shape),
    }


def describe(path: str, text: str, parameters: list[Json], responses: dict[int, Json]) -> Json:
    summary, _, description = (" ".join(part.split()) for part in text.partition("\n\n"))
    in_path = [
        {"name": name, "in": "path", "required": True, "schema": {"type": "string"}}
        for name in re.findall(r"{(\w+)}", path)
        if name not in [each["name"] for each in parameters]
    ]
    parts = {
        "summary": summary,
        "description": description,
        "parameters": in_path + parameters,
        "responses": {str(status): responses[status] for status in sorted(responses)},
    }
    return {name: part for name, part in parts.items() if part}


def our_route(path: str, method: Any) -> Json:
    declared: operation = method.operation
    responses = failures(InvalidInput, Forbidden, TooMany, Unavailable, *declared.raises)
    headers = declared.reply_headers
    returned = declared.cached_reply or get_type_hints(method)["return"]
    for shape in get_args(returned) or [returned]:
        if declared.media_type:
            content = {declared.media_type: {"schema": {"type": "string"}}}
            responses[declared.status] = response(declared.status) | {"content": content}
        elif shape is type(None):
            responses[204] = response(204)
        else:
            responses[declared.status] = response(declared.status, shape, headers)
    if declared.cached_reply:
        responses[304] = response(304, None, headers)
    parameters = [parameter(each) for each in declared.parameters]
    route = describe(path, inspect.getdoc(method) or "", parameters, responses)
    if declared.body:
        route["requestBody"] = {"required": True, **as_json(schemas.of_input(declared.body))}
    return route


def routes(base: type[Route] = Route) -> Iterator[type[Route]]:
    for route in base.__subclasses__():
        if "path" in vars(route):
            yield route
        yield from routes(route)


def document() -> Json:
    paths: Json = {}
    for kind in sorted(routes(), key=lambda each: each.path):
        paths[PREFIX + kind.path] = {
            name: our_route(kind.path, method)
            for name, method in vars(kind).items()
            if hasattr(method, "operation")
        }
    for path, method, body, status, remark in JUPYTER_ROUTES:
        responses = {status: response(status), **failures(InvalidInput, NotAdmitted, TooMany)}
        route = describe(path, f"Jupyter's own route, {remark}.", [], responses)
        paths[path] = {method: route | {"requestBody": as_json(schemas.of_input(body))}}
    return {
        "openapi": "3.1.0",
        "info": INFO,
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "securitySchemes": {
                "token": {"type": "apiKey", "in": "header", "name": "Authorization"}
            },
            "schemas": dict(sorted(schemas.components.items())),
        },
    }


if __name__ == "__main__":
    print(HEADER)
    print(yaml.safe_dump(document(), sort_keys=False, default_flow_style=None, width=100), end="")
