"""Declares a route, and what it takes and gives. The OpenAPI file is generated from this."""

import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal, NamedTuple, TypeVar

from msgspec import Struct

from jupyter_capacity.model.errors import CapacityError

PREFIX = "/capacity/v1/"

M = TypeVar("M", bound=Callable[..., Awaitable[Struct | None]])


class Route(Struct):
    """Its fields are its collaborators. Its methods are named for HTTP's, and take the handler."""

    path: ClassVar[str] = "other"
    """Below the prefix. A `{name}` becomes an argument of the methods."""
    auth_resource: ClassVar[str] = "capacity"
    auth_actions: ClassVar[dict[str, str]] = {}
    """The action to authorize per HTTP method; by default GET reads and the others write."""
    reads_are_activity: ClassVar[bool] = False
    """A page that only polls must not keep an idle server from being culled."""
    cost: ClassVar[int] = 1
    """How many requests this counts as, against a user's rate in the service."""

    @classmethod
    def pattern(cls) -> str:
        return PREFIX + re.sub(r"{(\w+)}", r"(?P<\1>[^/]+)", cls.path)


class Parameter(NamedTuple):
    name: str
    location: Literal["path", "query", "header"]
    shape: object
    """A Struct stands for one query parameter per field."""
    description: str
    required: bool = False


@dataclass(frozen=True)
class operation:
    """Decorates a route's method. The Struct that it returns is sent; None is a 204.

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

    def __call__(self, method: M) -> M:
        vars(method)["operation"] = self
        return method
