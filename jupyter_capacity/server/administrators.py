"""Who may change the policy. JupyterHub's own Authorizer allows everything, so it cannot say."""

import getpass
import os
import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass

from jupyter_capacity.server.handler import ServerHandler

POLICY_RESOURCE = "capacity_policy"


@dataclass(frozen=True)
class ServerAdministrators:
    is_locked: bool
    hub_groups: Collection[str]
    hub_scope: str

    def name_of(self, handler: ServerHandler) -> str:
        """Token authentication makes up a random name; the server's account says more."""
        name: str = handler.current_user.username
        if re.fullmatch("[0-9a-f]{32}", name) and not hasattr(handler.current_user, "hub_user"):
            with suppress(KeyError, OSError):  # A container's user may have no name.
                return getpass.getuser()
        return name

    async def why_forbidden(self, handler: ServerHandler) -> str | None:
        if self.is_locked:
            return "This server's configuration locks the policy."
        hub_user = getattr(handler.current_user, "hub_user", None)
        if hub_user is not None:
            if not (
                hub_user.get("admin") is True
                or set(hub_user.get("groups") or ()) & set(self.hub_groups)
                or self.hub_scope in (hub_user.get("scopes") or ())
            ):
                return "Only an administrator may change the policy."
        elif "JUPYTERHUB_SERVICE_PREFIX" in os.environ:
            # Taking the owner for an admin here would make every user of the Hub one.
            return "JupyterHub does not tell this server who its administrators are."
        for resource in (handler.auth_resource, POLICY_RESOURCE):
            if not await handler.is_authorized("write", resource):
                return "You are not authorized to change the policy."
        return None
