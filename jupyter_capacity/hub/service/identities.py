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
    is_mapped: bool
    """The operator has set their account."""


class HubIdentities:
    def __init__(self, settings: Configuration, service_name: str) -> None:
        self._settings = settings
        self._auth = HubAuth()
        self._access_scope = f"access:services!service={service_name}"
        self._logged: set[str] = set()
        self._accounts: set[str] = set()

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
                f"Its token lacks the scope {self._access_scope}. Add that to the roles user and "
                "server, or to Spawner.server_token_scopes if that is set, then restart the Hub "
                "and the server."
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
        mapped = self._mapped_user(name)
        caller = Caller(name, mapped or name)
        self._accounts.add(mapped or name)
        if is_for_own_server and self._settings.is_administrator(model):
            return Identity(caller, None, bool(mapped))
        why_not = (
            "That takes a Hub admin, a member of CapacityApp.admin_groups, or the scope "
            f"{self._settings.admin_scope} in a role of yours and in your server's token."
        )
        return Identity(caller, why_not, bool(mapped))

    def may_be(self, identity: Identity, account: str) -> bool:
        """Only a user's server can see which account their kernels have. It is believed unless
        the operator has said otherwise, or the account is that of another of the Hub's users."""
        is_free = not (identity.is_mapped or account in self._accounts)
        return is_free or account == identity.caller.account

    def _mapped_user(self, name: str) -> str:
        try:
            return self._settings.mapped_user(name)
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
