"""Serves a route in the service: for the token's user, within their rate of requests."""

import re
from dataclasses import dataclass
from typing import Any

from jupyter_capacity.admission.interface import Caller
from jupyter_capacity.admission.local import LocalAdmissions
from jupyter_capacity.hub.configuration import Configuration
from jupyter_capacity.hub.messages import (
    GUEST_HEADER,
    POLICY_HEADER,
    PROTOCOL,
    PROTOCOL_HEADER,
    READ_ONLY_HEADER,
    release_mismatch,
)
from jupyter_capacity.hub.service.identities import HubIdentities, Identity
from jupyter_capacity.hub.service.packed import PackedSnapshots
from jupyter_capacity.hub.service.rates import RateLimit
from jupyter_capacity.model.errors import Conflict
from jupyter_capacity.policy.settings import LOCKED, ONLY_ADMINISTRATORS
from jupyter_capacity.policy.store import PolicyStore
from jupyter_capacity.queues.holders import HolderLists
from jupyter_capacity.queues.owners import Owner
from jupyter_capacity.web.handler import Audience, JsonHandler
from jupyter_capacity.web.route import Route


@dataclass(frozen=True)
class ServiceContext:
    settings: Configuration
    identities: HubIdentities
    rates: RateLimit
    policies: PolicyStore
    admissions: LocalAdmissions
    holders: HolderLists
    packed: PackedSnapshots


def token_of(handler: JsonHandler) -> str:
    """Never from a cookie or the address, so that no page can make a browser call the service."""
    found = re.fullmatch(
        r"(?i:token|bearer) +([!-~]+)", handler.request.headers.get("Authorization", "")
    )
    return found[1] if found else ""


class ServiceHandler(JsonHandler):
    current_user: Identity
    trusts_cache = False
    """Whether a POST or PUT may go by what the Hub said up to five minutes ago."""
    needs_protocol = False
    _is_accepted = False

    get = post = put = delete = JsonHandler.serve

    def initialize(self, context: ServiceContext, route: Route) -> None:
        self.context, self.route = context, route

    async def prepare(self) -> None:
        use_cache = self.trusts_cache or self.request.method == "GET"
        identities, token = self.context.identities, token_of(self)
        self.current_user = await identities.user(token, use_cache=True)
        if (
            self.needs_protocol
            and (theirs := self.request.headers.get(PROTOCOL_HEADER, "1")) != PROTOCOL
        ):
            raise Conflict("release_mismatch", release_mismatch(theirs, PROTOCOL))
        self._is_accepted = True
        self.context.rates.charge(self.caller().name, self.route.cost)
        if not use_cache:
            self.current_user = await identities.user(token, use_cache=False)

    def finish(self, chunk: Any = None) -> Any:
        if self._is_accepted:
            self.set_header(POLICY_HEADER, self.context.policies.etag)
            self.set_header(PROTOCOL_HEADER, PROTOCOL)
        return super().finish(chunk)

    def compute_etag(self) -> None:
        return None

    def caller(self, submits_as: str | None = None) -> Caller:
        caller = self.current_user.caller
        if not submits_as or self.current_user.is_mapped:
            return caller
        return Caller(caller.name, submits_as if self.may_be(submits_as) else None)

    def may_be(self, account: str) -> bool:
        return self.context.identities.may_be(self.current_user, account)

    @property
    def is_admin(self) -> bool:
        return not (self.current_user.why_not_admin or GUEST_HEADER in self.request.headers)

    def audience(self) -> Audience:
        sees_names = self.is_admin or bool(self.context.settings.share_names)
        return Audience("everyone" if self.is_admin else "own", self.caller().name, sees_names)

    async def owner(self) -> Owner:
        name, account = self.caller().name, self.caller().account or ""
        accounts = [account] if self.context.settings.has_own_account(name) else []
        return Owner(frozenset(accounts), [], account, self.audience().sees_names, name)

    async def why_read_only(self) -> str | None:
        if self.context.settings.policy_locked:
            return LOCKED
        barred = self.request.headers.get(READ_ONLY_HEADER)
        return barred or (None if self.is_admin else ONLY_ADMINISTRATORS)
