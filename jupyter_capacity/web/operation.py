"""Declares what a route takes and gives. The OpenAPI file is generated from this."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import wraps
from typing import Any, Literal, NamedTuple

from msgspec import Struct
from tornado import web

from jupyter_capacity.model.errors import CapacityError

_Method = Callable[..., Awaitable[Struct | None]]


class Parameter(NamedTuple):
    name: str
    location: Literal["path", "query", "header"]
    shape: object
    """A Struct stands for one query parameter per field."""
    description: str
    required: bool = False


@dataclass(frozen=True)
class operation:
    """Decorates a handler's method, and sends the Struct that it returns; None is a 204.

    The method's docstring describes the route, and its return type the reply.
    """

    body: object = None
    parameters: Sequence[Parameter] = ()
    """One in the path need be listed only if it is not just any text."""
    status: int = 200
    reply_headers: Sequence[Parameter] = ()
    raises: Sequence[type[CapacityError]] = ()
    """Besides `InvalidInput`, `Forbidden`, `TooMany` and `Unavailable`, which every route may."""
    cached_reply: type[Struct] | None = None
    """For a method that sends encoded bytes, or a 304, by itself."""
    media_type: str | None = None
    """For a method that sends something other than JSON."""

    def __call__(self, method: _Method) -> Callable[..., Any]:
        @wraps(method)
        async def serve(handler: Any, **path_arguments: str) -> None:
            reply = await method(handler, **path_arguments)
            if not (self.cached_reply or self.media_type):
                handler.reply(reply, 204 if reply is None else self.status)

        vars(serve)["operation"] = self
        return web.authenticated(serve)
