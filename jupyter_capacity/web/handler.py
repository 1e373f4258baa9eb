"""What every route shares: JSON bodies and errors. Each server adds its own authentication."""

import json
from collections.abc import Callable
from http import HTTPStatus
from typing import Any, Literal, NamedTuple, TypeVar

import msgspec
from tornado import web

from jupyter_capacity.admission.interface import Caller
from jupyter_capacity.model.errors import CapacityError, InvalidInput
from jupyter_capacity.queues.owners import Owner
from jupyter_capacity.web.errors import Failure, reply_to, status_of
from jupyter_capacity.web.route import Route

MAX_BODY_BYTES = 1024 * 1024

S = TypeVar("S", bound=msgspec.Struct)


class Audience(NamedTuple):
    """What a request may be shown."""

    scope: Literal["server", "own", "everyone"] = "server"
    name: str = ""
    sees_names: bool = True

    def name_of(self, user: str | None) -> str | None:
        return user if self.sees_names or user == self.name else None


def encode(reply: msgspec.Struct) -> str:
    # msgspec's encoder fails on a lone surrogate, which a user's text or a traceback may hold.
    return json.dumps(msgspec.to_builtins(reply))


def _reject_constant(name: str) -> None:
    raise ValueError(f"{name} is not a JSON number")


class JsonHandler(web.RequestHandler):
    route = Route()
    on_close: Callable[[], object] | None = None
    """Called if the client goes before it has its reply."""
    is_abandoned = False

    async def serve(self, **path_arguments: str) -> None:
        method = getattr(self.route, (self.request.method or "").lower(), None)
        if method is None:
            raise web.HTTPError(HTTPStatus.METHOD_NOT_ALLOWED)
        reply = await method(self, **path_arguments)
        if not self._finished:
            self.reply(reply, 204 if reply is None else method.operation.status)

    def on_connection_close(self) -> None:
        super().on_connection_close()
        self.is_abandoned = True
        if self.on_close:
            self.on_close()

    def caller(self) -> Caller:
        raise NotImplementedError

    def editor(self) -> str:
        """The name for the policy's history."""
        return self.caller().name

    async def why_read_only(self) -> str | None:
        """None if the user making this request may change the policy."""
        raise NotImplementedError

    def audience(self) -> Audience:
        return Audience()

    async def owner(self) -> Owner:
        """Which applications are the caller's, and whose names they may see."""
        raise NotImplementedError

    def query(self, shape: type[S]) -> S:
        """An empty parameter counts as absent."""
        given = {name: self.get_query_argument(name, "") for name in shape.__struct_fields__}
        try:
            return msgspec.convert({k: v for k, v in given.items() if v}, shape, strict=False)
        except msgspec.ValidationError as error:
            raise InvalidInput(f"The query cannot be read: {str(error)[:200]}.") from None

    def check_size(self) -> None:
        if len(self.request.body) > MAX_BODY_BYTES:
            message = f"The request is larger than the limit of {MAX_BODY_BYTES:,} bytes."
            raise InvalidInput(message, code="too_large")

    def json_object(self) -> dict[str, Any]:
        """The request's body, which must be a JSON object."""
        self.check_size()
        try:
            body = json.loads(self.request.body, parse_constant=_reject_constant)
        except RecursionError:
            raise InvalidInput("The request is nested too deeply.") from None
        except ValueError as error:
            raise InvalidInput(f"The request is not valid JSON: {error}.") from None
        if not isinstance(body, dict):
            raise InvalidInput("The request must be a JSON object.")
        return body

    def reply(self, body: msgspec.Struct | None, status: int) -> None:
        self.set_status(status)
        if body is None:
            self.finish()
        else:
            self.send(encode(body).encode())

    def send(self, body: bytes, media_type: str = "application/json") -> None:
        self.set_header("Content-Type", media_type)
        self.finish(body)

    def describe(self, error: CapacityError) -> msgspec.Struct:
        return reply_to(error)

    def log_exception(self, typ: Any, value: BaseException | None, tb: Any) -> None:
        if not isinstance(value, CapacityError):
            super().log_exception(typ, value, tb)

    def write_error(self, status_code: int, **kwargs: Any) -> None:
        error = kwargs["exc_info"][1] if "exc_info" in kwargs else None
        if isinstance(error, CapacityError):
            self.reply(self.describe(error), status_of(type(error)))
            return
        phrase = HTTPStatus(status_code).phrase
        if isinstance(error, web.HTTPError):
            message = error.log_message % error.args if error.log_message else phrase
        else:
            message = "The server failed to answer. Its log has the cause."
        self.reply(Failure(message, phrase.lower().replace(" ", "_")), status_code)
