"""What a server does by itself while the service is down, and tells it afterwards."""

import asyncio
from contextlib import suppress
from dataclasses import replace

from jupyter_capacity.admission.interface import Caller
from jupyter_capacity.admission.local import LocalAdmissions
from jupyter_capacity.admission.settings import AdmissionSettings
from jupyter_capacity.clusters.yarn.connection.client import (
    MisconfiguredClient,
    ResourceManagerClient,
)
from jupyter_capacity.concurrency import shared_task
from jupyter_capacity.hub.client.link import ServiceDown, ServiceLink
from jupyter_capacity.hub.messages import DECISIONS_AT_ONCE, HandedOver, Nothing
from jupyter_capacity.model.errors import CapacityError, ClusterError, TooMany
from jupyter_capacity.policy.rules import Policy
from jupyter_capacity.records.decisions import DecisionFilter
from jupyter_capacity.records.state import State

_PAUSE_WHEN_LIMITED_SECONDS = 5
_OWN_READING = "This server judges alone meanwhile, without others' reservations and waits."


class Fallback:
    def __init__(
        self,
        link: ServiceLink,
        client: ResourceManagerClient | None,
        state: State,
        settings: AdmissionSettings,
    ) -> None:
        self.reads_cluster = client is not None
        self._link = link
        self._no_client = MisconfiguredClient(ClusterError("service_unavailable", ""))
        self.local = LocalAdmissions(client or self._no_client, self._policy, state, settings)
        self._handing_over: asyncio.Task[None] | None = None
        link.on_contact.append(self._hand_over_soon)
        # A request can fail without an outage, whose end would hand its decision over.
        state.decisions.observers.append(lambda _: self._hand_over_soon())

    def because_of(self, outage: ServiceDown) -> LocalAdmissions:
        """Its answers say what has happened."""
        self._no_client.error = outage
        if self.reads_cluster:
            self.local.ledger.caveat = f"{outage.message} {_OWN_READING}"
        return self.local

    def caller(self, caller: Caller) -> Caller:
        """With the name in YARN that the service would use."""
        profile = self._link.profile
        return replace(caller, account=profile.account) if profile else caller

    async def close(self) -> None:
        if self._handing_over:
            self._handing_over.cancel()
        await self.local.close()

    def _hand_over_soon(self) -> None:
        if self._handing_over is None or self._handing_over.done():
            self._handing_over = shared_task(self._hand_over())

    async def _policy(self) -> Policy:
        return self._link.policy

    async def _hand_over(self) -> None:
        """Whatever a failure leaves here goes at the next contact."""
        log = self.local.decision_log
        with suppress(CapacityError):
            while decisions := await log.find(DecisionFilter(), DECISIONS_AT_ONCE):
                try:
                    await self._link.call("decisions", HandedOver(decisions), Nothing)
                except TooMany:
                    await asyncio.sleep(_PAUSE_WHEN_LIMITED_SECONDS)
                else:
                    log.forget(decisions)
                    await asyncio.sleep(1)  # Leaves the user's rate of requests to the user.
