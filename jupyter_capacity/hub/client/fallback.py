"""What a server does by itself while the service is down, and tells it afterwards."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass, replace

from msgspec import structs

from jupyter_capacity.admission.decisions import record
from jupyter_capacity.admission.interface import Caller, Inquiry, Wait
from jupyter_capacity.admission.local import LocalAdmissions
from jupyter_capacity.clusters.base import Cluster
from jupyter_capacity.concurrency import SingleFlight
from jupyter_capacity.hub.client.link import ServiceDown, ServiceLink
from jupyter_capacity.hub.messages import DECISIONS_AT_ONCE, DecisionList, Nothing, WaitEnd
from jupyter_capacity.model.errors import CapacityError, TooMany
from jupyter_capacity.model.verdict import Judgement, Verdict
from jupyter_capacity.policy.rules import Policy
from jupyter_capacity.records.decisions import DecisionFilter
from jupyter_capacity.records.state import State

# Each server alone would start its own waiter into the same room. So a place in the service's line
# waits out a restart, and only then goes by the server's own reading.
OUTAGE_WAITED_SECONDS = 120
_PAUSE_WHEN_LIMITED_SECONDS = 5


@dataclass
class Ticket:
    """What a server remembers of a wait, so that it can answer for it without the service."""

    inquiry: Inquiry
    began_at: float
    last: Wait | None = None
    is_joined: bool = False
    """It has a place in the service's line."""
    judged: Verdict | None = None
    """The service's last verdict, once an outage has replaced it in `last`."""


class Fallback:
    def __init__(
        self, link: ServiceLink, cluster: Cluster, state: State, reservation_seconds: float
    ) -> None:
        self.local = LocalAdmissions(cluster, self._policy, state, reservation_seconds)
        self.ended_waits: list[WaitEnd] = []
        """Those that the service has not heard of."""
        self._link = link
        self._handing_over = SingleFlight()
        link.on_contact.append(self._hand_over_soon)
        # A request can fail without an outage, whose end would hand its decision over.
        state.decisions.observers.append(lambda _: self._hand_over_soon())

    def because_of(self, outage: ServiceDown) -> LocalAdmissions:
        """Its answers say what has happened."""
        self.local.ledger.service_outage = outage
        return self.local

    def caller(self, caller: Caller) -> Caller:
        """With the account that the service would use."""
        profile = self._link.profile
        return replace(caller, account=profile.account) if profile else caller

    async def poll(self, caller: Caller, ticket: Ticket, outage: ServiceDown) -> Wait:
        """It holds no room, and keeps no order among this server's waits."""
        local, caller = self.because_of(outage), self.caller(caller)
        inquiry, last, waited = ticket.inquiry, ticket.last, time.monotonic() - ticket.began_at
        if last and last.state != "waiting" and (ticket.is_joined or last.state == "refused"):
            return last
        verdict = await local.verdict(caller, inquiry)
        limit = last.limit_seconds if last else inquiry.limit_seconds(self._link.policy, verdict)
        has_time, is_outage = limit is None or waited < limit, bool(local.ledger.reading.error)
        down_seconds = time.monotonic() - self._link.down_since if self._link.outage else 0
        is_brief = down_seconds < OUTAGE_WAITED_SECONDS
        if last and ticket.is_joined and (is_brief or (is_outage and has_time)):
            # Keep the line's order during an outage: the service's last verdict stands.
            if ticket.judged is None or last.verdict.code != outage.code:
                ticket.judged = last.verdict
            if has_time:
                message = f"{outage.message} Your place is kept."
                verdict = structs.replace(
                    last.verdict, outcome="unknown", code=outage.code, message=message
                )
                return structs.replace(last, waited_seconds=round(waited, 1), verdict=verdict)
            verdict = structs.replace(
                ticket.judged, message=f"{ticket.judged.message} {outage.message}"
            )
        elif last and is_outage:
            queue, partition = last.verdict.place
            verdict = structs.replace(verdict, queue=queue, partition=partition)
        state = inquiry.state_after(verdict, has_time=has_time, is_outage=is_outage)
        if state == "refused":
            record(local.state.decisions, caller, inquiry, Judgement(verdict), waited)
            await local.state.database.flush()
        position = int(state == "waiting")
        return Wait(inquiry.id or "", state, position, round(waited, 1), limit, verdict)

    async def close(self) -> None:
        self._handing_over.cancel()
        await self.local.close()

    def _hand_over_soon(self) -> None:
        self._handing_over.start(self._hand_over)

    async def _policy(self) -> Policy:
        return self._link.policy

    async def _hand_over(self) -> None:
        """Whatever a failure leaves here goes at the next contact."""
        log = self.local.state.decisions
        with suppress(CapacityError):
            while self.ended_waits:
                await self._link.call("leave", self.ended_waits[0], Nothing)
                del self.ended_waits[0]
            while decisions := await log.find(DecisionFilter(), DECISIONS_AT_ONCE):
                try:
                    await self._link.call("decisions", DecisionList(decisions), Nothing)
                except TooMany:
                    await asyncio.sleep(_PAUSE_WHEN_LIMITED_SECONDS)
                else:
                    log.forget(decisions)
                    await asyncio.sleep(1)  # Leaves the user's rate of requests to the user.
