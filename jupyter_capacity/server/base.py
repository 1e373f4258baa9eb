"""What every route shares: authentication, authorization, JSON bodies and errors."""

from __future__ import annotations

import json
from http import HTTPStatus
from inspect import isawaitable
from typing import TYPE_CHECKING, Any, ClassVar

from jupyter_server.base.handlers import APIHandler
from tornado import web

from jupyter_capacity.model.errors import CapacityError, InvalidInput
from jupyter_capacity.web.statuses import status_of

if TYPE_CHECKING:
    from jupyter_capacity.server.app import CapacityApp

Route = tuple[str, type["CapacityHandler"]]
"""A pattern below `capacity/v1/` and its handler. Each feature has `routes(app) -> list[Route]`."""

MAX_BODY_BYTES = 1024 * 1024


class HttpFailure(CapacityError):
    """An error with a status of its own; `details` are added to the reply's body."""

    def __init__(self, status: int, code: str, message: str, **details: Any) -> None:
        super().__init__(code, message)
        self.status = status
        self.details = details


def describe_error(error: CapacityError) -> tuple[int, dict[str, Any]]:
    """The status and body that tell a client about `error`."""
    body: dict[str, Any] = {"message": error.message, "code": error.code}
    if isinstance(error, HttpFailure):
        return error.status, body | error.details
    if isinstance(error, InvalidInput) and error.field:
        body["field"] = error.field
    return status_of(type(error)), body


def _reject_constant(name: str) -> None:
    raise ValueError(f"{name} is not a JSON number")


class CapacityHandler(APIHandler):
    """Checks every request before its method runs, so that no route can forget to."""

    auth_resource = "capacity"
    auth_actions: ClassVar[dict[str, str]] = {}
    """The authorizer's action per HTTP method; by default GET reads and the others write."""
    max_body_bytes = MAX_BODY_BYTES
    reads_are_activity = False
    """A page that only polls must not keep an idle server from being culled."""

    def __init_subclass__(cls) -> None:
        # The server warns about handlers that lack Tornado's decorator.
        for name in ("get", "post", "put", "patch", "delete"):
            if name in vars(cls):
                setattr(cls, name, web.authenticated(vars(cls)[name]))

    @property
    def app(self) -> CapacityApp:
        app: CapacityApp = self.settings["capacity_app"]
        return app

    async def prepare(self) -> None:  # type: ignore[override]
        await super().prepare()
        method = self.request.method or ""
        if self._finished or method == "OPTIONS":
            return
        if not self.current_user:
            raise HttpFailure(403, "forbidden", "Log in to this Jupyter server first.")
        action = self.auth_actions.get(method, "read" if method in ("GET", "HEAD") else "write")
        if not await self.is_authorized(action):
            message = f"You are not authorized to {action} {self.auth_resource}."
            raise HttpFailure(403, "forbidden", message)

    async def is_authorized(self, action: str, resource: str | None = None) -> bool:
        answer = self.authorizer.is_authorized(
            self, self.current_user, action, resource or self.auth_resource
        )
        return bool(await answer if isawaitable(answer) else answer)

    def update_api_activity(self) -> None:
        if self.reads_are_activity or self.request.method != "GET":
            super().update_api_activity()

    def json_object(self) -> dict[str, Any]:
        """The request's body, which must be a JSON object."""
        if len(self.request.body) > self.max_body_bytes:
            message = f"The request is larger than the limit of {self.max_body_bytes:,} bytes."
            raise InvalidInput(message, code="too_large")
        try:
            body = json.loads(self.request.body, parse_constant=_reject_constant)
        except RecursionError:
            raise InvalidInput("The request is nested too deeply.") from None
        except ValueError as error:
            raise InvalidInput(f"The request is not valid JSON: {error}.") from None
        if not isinstance(body, dict):
            raise InvalidInput("The request must be a JSON object.")
        return body

    def reply(self, body: object, status: int = 200) -> None:
        self.set_status(status)
        self.finish(json.dumps(body))

    def log_exception(self, typ: Any, value: BaseException | None, tb: Any) -> None:
        if not isinstance(value, CapacityError):
            super().log_exception(typ, value, tb)

    def write_error(self, status_code: int, **kwargs: Any) -> None:
        error = kwargs["exc_info"][1] if "exc_info" in kwargs else None
        if isinstance(error, CapacityError):
            status, body = describe_error(error)
            self.reply(body, status)
            return
        phrase = HTTPStatus(status_code).phrase
        if isinstance(error, web.HTTPError):
            message = error.log_message % error.args if error.log_message else phrase
        else:
            message = "The server failed to answer. Its log has the cause."
        self.reply({"message": message, "code": phrase.lower().replace(" ", "_")}, status_code)
