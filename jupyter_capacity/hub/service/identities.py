"""Who a Hub token belongs to, and what it may do here."""

import traceback
from dataclasses import dataclass
from typing import Any

from jupyterhub.services.auth import HubAuth
from tornado.web import HTTPError

from jupyter_capacity.admission.interface import Caller
from jupyter_capacity.hub.configuration import Configuration
from jupyter_capacity.model.errors import Forbidden, Unavailable

_SERVER_ACCESS = "access:servers"


@dataclass(frozen=True, slots=True)
class Identity:
    caller: Caller
    why_not_admin: str | None


class HubIdentities:
    def __init__(self, settings: Configuration, service_name: str) -> None:
        self._settings = settings
        self._auth = HubAuth()
        self._access_scope = f"access:services!service={service_name}"
        self._logged: set[str] = set()

    async def holder(self, token: str, *, use_cache: bool = True) -> dict[str, Any]:
        """The Hub's model of a user or a service that may use this service."""
        try:
            model = token and await self._auth.user_for_token(token, use_cache, sync=False)
        except HTTPError:
            raise Unavailable("hub_unavailable", "It cannot ask the Hub who is calling.") from None
        if not model:
            raise Forbidden("unknown_token", "The Hub does not know its token. Restart the server.")
        # The Hub identifies any valid token, whatever that was issued for.
        if not self._auth.check_scopes(self._access_scope, model):
            message = (
                f"Its token lacks the scope {self._access_scope}. Add that to the user role and to "
                "Spawner.server_token_scopes, then restart the Hub and the server."
            )
            raise Forbidden("missing_scope", message)
        return dict(model)

    async def user(self, token: str, *, use_cache: bool) -> Identity:
        model = await self.holder(token, use_cache=use_cache)
        if model.get("kind") != "user":
            raise Forbidden("not_a_user", "Its token belongs to a service, not to a user.")
        name, scopes = model["name"], [e for e in model["scopes"] if e.startswith(_SERVER_ACCESS)]
        is_for_own_server = any(_covers_a_server_of(name, scope) for scope in scopes)
        if scopes and not is_for_own_server:
            raise Forbidden("visitors_token", "Its token was left by a visit to another's server.")
        caller = Caller(name, self._yarn_user(name))
        if is_for_own_server and self._settings.is_administrator(model):
            return Identity(caller, None)
        why_not = (
            "That takes a Hub admin, a member of CapacityApp.admin_groups, or the scope "
            f"{self._settings.admin_scope} in a role and in Spawner.server_token_scopes."
        )
        return Identity(caller, why_not)

    def _yarn_user(self, name: str) -> str:
        try:
            return self._settings.yarn_user(name)
        except Exception as error:
            # The error's own text may hold a password.
            message = (
                f"The service's CapacityApp.yarn_users raised {type(error).__name__} for {name}."
            )
            if message not in self._logged:
                self._logged.add(message)
                frames = traceback.extract_tb(error.__traceback__)
                places = ", ".join(f"{each.filename}:{each.lineno}" for each in frames)
                self._settings.log.error("%s At %s.", message, places)
            raise Forbidden("bad_configuration", f"{message} Its log says where.") from None


def _covers_a_server_of(user: str, scope: str) -> bool:
    narrowing = scope.removeprefix(_SERVER_ACCESS)
    return narrowing in ("", f"!user={user}") or narrowing.startswith(f"!server={user}/")
