"""Serves a route inside Jupyter Server, with its authentication and its Authorizer."""

import os
from inspect import isawaitable
from typing import Any

from jupyter_server.base.handlers import APIHandler

from jupyter_capacity.admission.interface import Caller, Inquiry
from jupyter_capacity.model.errors import Forbidden, NotFound
from jupyter_capacity.model.wording import quoted
from jupyter_capacity.queues.owners import Owner
from jupyter_capacity.server.applications.owners import Owners
from jupyter_capacity.server.inquiries import Inquiries
from jupyter_capacity.server.jupyter_internals import describe_start, start_without_kernelspec
from jupyter_capacity.spark.request import Request
from jupyter_capacity.web.handler import JsonHandler


class ServerHandler(JsonHandler, APIHandler):
    """Checks every request before its method runs, so that no route can forget to."""

    auth_resource = "capacity"
    inquiries: Inquiries
    """Only for the routes that judge a pick."""
    owners: Owners
    """Only for the routes about holders."""

    async def prepare(self) -> None:  # type: ignore[override]
        await super().prepare()
        method = self.request.method or ""
        if self._finished or method == "OPTIONS":
            return
        if not self.current_user:
            raise Forbidden("forbidden", "Log in to this Jupyter server first.")
        action = self.auth_actions.get(method, "read" if method in ("GET", "HEAD") else "write")
        if not await self.is_authorized(action):
            message = f"You are not authorized to {action} {self.auth_resource}."
            raise Forbidden("forbidden", message)

    async def is_authorized(self, action: str, resource: str | None = None) -> bool:
        answer = self.authorizer.is_authorized(
            self, self.current_user, action, resource or self.auth_resource
        )
        return bool(await answer if isawaitable(answer) else answer)

    async def require_execution(self) -> None:
        if not await self.is_authorized("execute", "kernels"):
            raise Forbidden("forbidden", "You are not authorized to execute kernels.")

    def update_api_activity(self) -> None:
        if self.reads_are_activity or self.request.method != "GET":
            super().update_api_activity()

    def send(self, body: bytes, media_type: str = "application/json") -> None:
        self.finish(body, set_content_type=media_type)

    def caller(self) -> Caller:
        return start_without_kernelspec(self.kernel_manager).caller()

    def owner(self) -> Owner:
        hub_user = getattr(self.current_user, "hub_user", None) or {}
        is_guest = hub_user.get("name") != os.environ.get("JUPYTERHUB_USER")
        return self.owners.of(self.caller().account, is_guest=is_guest)

    async def inquiry(
        self, request: Request, kernel_name: str, replaces_kernel: str
    ) -> tuple[Caller, Inquiry]:
        kernels = self.kernel_manager
        start = kernel_name and await describe_start(kernels, kernel_name, None, is_poll=True)
        start = start or start_without_kernelspec(kernels)
        layers = await self.inquiries.layers(start)
        return start.caller(), await self.inquiries.of(start, layers, request, replaces_kernel)

    def running_kernel(self, kernel_id: str) -> Any:
        if kernel_id not in self.kernel_manager:
            raise NotFound("no_such_kernel", f"There is no running kernel {quoted(kernel_id)}.")
        return self.kernel_manager.get_kernel(kernel_id)


def route(handler: type[JsonHandler], **collaborators: object) -> tuple[str, type, dict[str, Any]]:
    """An entry of Tornado's table. A handler from `web/` gets this server's checks mixed in."""
    if not issubclass(handler, ServerHandler):
        handler = type(handler.__name__, (handler, ServerHandler), {})
    return handler.pattern(), handler, collaborators
