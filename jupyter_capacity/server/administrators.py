"""Who may change the policy. JupyterHub's own Authorizer allows everything, so it cannot say."""

import getpass
import os
import re
from contextlib import suppress
from dataclasses import dataclass

from jupyter_capacity.policy.settings import LOCKED, ONLY_ADMINISTRATORS, PolicySettings
from jupyter_capacity.server.handler import ServerHandler

POLICY_RESOURCE = "capacity_policy"


@dataclass(frozen=True)
class ServerAdministrators:
    settings: PolicySettings

    def name_of(self, handler: ServerHandler) -> str:
        """Token authentication makes up a random name; the server's account says more."""
        name: str = handler.current_user.username
        if re.fullmatch("[0-9a-f]{32}", name) and not hasattr(handler.current_user, "hub_user"):
            with suppress(KeyError, OSError):  # A container's user may have no name.
                return getpass.getuser()
        return name

    async def why_forbidden(self, handler: ServerHandler) -> str | None:
        hub_user = getattr(handler.current_user, "hub_user", None)
        is_admin = hub_user is None or self.settings.is_administrator(hub_user)
        return await self.why_barred(handler) or (None if is_admin else ONLY_ADMINISTRATORS)

    async def why_barred(self, handler: ServerHandler) -> str | None:
        """What stops even an administrator."""
        if self.settings.policy_locked:
            return LOCKED
        if reason := self.why_not_owner(handler):
            return reason
        for resource in (handler.auth_resource, POLICY_RESOURCE):
            if not await handler.is_authorized("write", resource):
                return "You are not authorized to change the policy."
        return None

    def why_not_owner(self, handler: ServerHandler) -> str | None:
        """A visitor's token stays with the server's owner, who could use it as their own."""
        hub_user = getattr(handler.current_user, "hub_user", None)
        if hub_user is None:
            if "JUPYTERHUB_SERVICE_PREFIX" in os.environ:
                return "JupyterHub does not tell this server who its administrators are."
        elif hub_user.get("name") != os.environ.get("JUPYTERHUB_USER", hub_user.get("name")):
            return "Only an administrator may change the policy, and only from their own server."
        return None
