"""Serves a route inside Jupyter Server, with its authentication and its Authorizer."""

import getpass
import os
import re
from contextlib import suppress
from inspect import isawaitable
from typing import Any, NamedTuple

from jupyter_server.base.handlers import APIHandler
from tornado import web

from jupyter_capacity.admission.interface import Caller, Inquiry
from jupyter_capacity.model.errors import Forbidden, NotFound
from jupyter_capacity.model.wording import quoted
from jupyter_capacity.policy.settings import LOCKED, ONLY_ADMINISTRATORS, PolicySettings
from jupyter_capacity.queues.owners import Owner
from jupyter_capacity.server.applications.owners import Owners
from jupyter_capacity.server.inquiries import Inquiries
from jupyter_capacity.server.jupyter_internals import describe_start, start_without_kernelspec
from jupyter_capacity.spark.request import Request
from jupyter_capacity.web.handler import JsonHandler
from jupyter_capacity.web.route import Route

POLICY_RESOURCE = "capacity_policy"


class ServerContext(NamedTuple):
    """What a handler needs to tell who is asking, and for what."""

    settings: PolicySettings
    inquiries: Inquiries
    owners: Owners


class ServerHandler(JsonHandler, APIHandler):
    """Checks every request before its route runs, so that no route can forget to."""

    get = post = put = delete = web.authenticated(JsonHandler.serve)

    def initialize(self, route: Route, context: ServerContext) -> None:
        self.route, self._context = route, context

    async def prepare(self) -> None:  # type: ignore[override]
        await super().prepare()
        method = self.request.method or ""
        if self._finished or method == "OPTIONS":
            return
        if not self.current_user:
            raise Forbidden("forbidden", "Log in to this Jupyter server first.")
        action = self.route.auth_actions.get(
            method, "read" if method in ("GET", "HEAD") else "write"
        )
        if not await self.is_authorized(action):
            message = f"You are not authorized to {action} {self.route.auth_resource}."
            raise Forbidden("forbidden", message)

    async def is_authorized(self, action: str, resource: str | None = None) -> bool:
        answer = self.authorizer.is_authorized(
            self, self.current_user, action, resource or self.route.auth_resource
        )
        return bool(await answer if isawaitable(answer) else answer)

    async def require_execution(self) -> None:
        if not await self.is_authorized("execute", "kernels"):
            raise Forbidden("forbidden", "You are not authorized to execute kernels.")

    def update_api_activity(self) -> None:
        if self.route.reads_are_activity or self.request.method != "GET":
            super().update_api_activity()

    def send(self, body: bytes, media_type: str = "application/json") -> None:
        self.finish(body, set_content_type=media_type)

    def caller(self) -> Caller:
        """Without the account, which takes a look at the disk."""
        return Caller("", None)

    async def owner(self) -> Owner:
        hub_user = getattr(self.current_user, "hub_user", None) or {}
        is_guest = hub_user.get("name") != os.environ.get("JUPYTERHUB_USER")
        caller = await self._context.inquiries.caller(start_without_kernelspec(self.kernel_manager))
        return self._context.owners.of(caller.account, is_guest=is_guest)

    async def inquiry(
        self, request: Request, kernel_name: str, replaces_kernel: str
    ) -> tuple[Caller, Inquiry]:
        kernels, inquiries = self.kernel_manager, self._context.inquiries
        start = kernel_name and await describe_start(kernels, kernel_name, None, is_poll=True)
        start = start or start_without_kernelspec(kernels)
        layers = await inquiries.layers(start)
        return await inquiries.caller(start), await inquiries.of(
            start, layers, request, replaces_kernel
        )

    def running_kernel(self, kernel_id: str) -> Any:
        if kernel_id not in self.kernel_manager:
            raise NotFound("no_such_kernel", f"There is no running kernel {quoted(kernel_id)}.")
        return self.kernel_manager.get_kernel(kernel_id)

    def editor(self) -> str:
        """Token authentication makes up a random name; the server's account says more."""
        name: str = self.current_user.username
        if re.fullmatch("[0-9a-f]{32}", name) and not hasattr(self.current_user, "hub_user"):
            with suppress(KeyError, OSError):  # A container's user may have no name.
                return getpass.getuser()
        return name

    async def why_read_only(self) -> str | None:
        """JupyterHub's own Authorizer allows everything, so it cannot say who is an admin."""
        hub_user = getattr(self.current_user, "hub_user", None)
        is_admin = hub_user is None or self._context.settings.is_administrator(hub_user)
        return await self.why_barred() or (None if is_admin else ONLY_ADMINISTRATORS)

    async def why_barred(self) -> str | None:
        """What keeps even an administrator from changing the policy."""
        if self._context.settings.policy_locked:
            return LOCKED
        if reason := self.why_not_owner():
            return reason
        for resource in (self.route.auth_resource, POLICY_RESOURCE):
            if not await self.is_authorized("write", resource):
                return "You are not authorized to change the policy."
        return None

    def why_not_owner(self) -> str | None:
        """A visitor's token stays with the server's owner, who could use it as their own."""
        hub_user = getattr(self.current_user, "hub_user", None)
        if hub_user is None:
            if "JUPYTERHUB_SERVICE_PREFIX" in os.environ:
                return "JupyterHub does not tell this server who its administrators are."
        elif hub_user.get("name") != os.environ.get("JUPYTERHUB_USER", hub_user.get("name")):
            return "Only an administrator may change the policy, and only from their own server."
        return None
