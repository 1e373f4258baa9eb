"""A server's waits, which keep their ids and places while the service comes and goes."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass, field, replace

from msgspec import structs

from jupyter_capacity.admission.interface import Caller, Inquiry, Wait
from jupyter_capacity.admission.lines import PLACE_KEPT_SECONDS
from jupyter_capacity.admission.local import RECHECK_SECONDS
from jupyter_capacity.hub.client.fallback import Fallback
from jupyter_capacity.hub.client.link import ServiceDown, ServiceLink
from jupyter_capacity.hub.messages import Asking, Naming, Nothing
from jupyter_capacity.model.errors import NotFound, TooMany

# Each server alone would start its own waiter into the same room. So a line waits out a restart,
# and only then goes by the server's own reading.
LINE_PATIENCE_SECONDS = 120


@dataclass
class Ticket:
    caller: Caller
    inquiry: Inquiry
    """Its id is the wait's, in the service and in the fallback alike."""
    in_line: bool
    last: Wait
    is_local: bool = False
    seen_at: float = field(default_factory=time.monotonic)

    @property
    def waited_seconds(self) -> float:
        return self.last.waited_seconds + time.monotonic() - self.seen_at


class RemoteWaits:
    def __init__(self, link: ServiceLink, fallback: Fallback) -> None:
        self._link = link
        self._fallback = fallback
        self._tickets: dict[str, Ticket] = {}

    def ticket(self, wait_id: str | None) -> Ticket | None:
        return self._tickets.get(wait_id or "")

    def note(self, ticket: Ticket) -> None:
        oldest = time.monotonic() - PLACE_KEPT_SECONDS
        self._tickets = {key: each for key, each in self._tickets.items() if each.seen_at > oldest}
        self._tickets[ticket.last.id] = ticket

    async def join(self, caller: Caller, inquiry: Inquiry, in_line: bool) -> Wait:
        try:
            wait = await self._join_service(caller, inquiry, in_line)
            self.note(Ticket(caller, inquiry, in_line, wait))
        except ServiceDown as outage:
            local = self._fallback.because_of(outage)
            wait = await local.join(self._fallback.caller(caller), inquiry, in_line=in_line)
            self.note(Ticket(caller, inquiry, in_line, wait, is_local=True))
        return wait

    async def poll(self, wait_id: str, hold: bool) -> Wait:
        if (ticket := self.ticket(wait_id)) is None:  # It may be from before this server restarted.
            return await self._link.call("poll", Naming(wait_id, hold), Wait)
        try:
            wait = await self._poll(ticket, hold)
        except ServiceDown as outage:
            wait = await self._without_service(ticket, hold, outage)
        except TooMany:
            wait = await _unchanged(ticket, hold)
        ticket.last, ticket.seen_at = wait, time.monotonic()
        return wait

    async def leave(self, wait_id: str) -> None:
        with suppress(ServiceDown, TooMany):  # It ends by itself, unwatched.
            await self._link.call("leave", Naming(wait_id), Nothing)
        await self.forget(wait_id)

    async def forget(self, wait_id: str | None) -> None:
        if (ticket := self._tickets.pop(wait_id or "", None)) and ticket.is_local:
            await self._fallback.local.leave(ticket.caller, ticket.last.id)

    async def _join_service(self, caller: Caller, inquiry: Inquiry, in_line: bool) -> Wait:
        """One that is already there keeps its place."""
        return await self._link.call("join", Asking(inquiry, caller.account, None, in_line), Wait)

    async def _poll(self, ticket: Ticket, hold: bool) -> Wait:
        local, wait_id = self._fallback.local, ticket.last.id
        if not ticket.is_local:
            return await self._link.call("poll", Naming(wait_id, hold), Wait)
        if not (ticket.in_line and ticket.last.state == "waiting"):
            return await local.poll(ticket.caller, wait_id, hold=hold)
        wait = await self._join_service(ticket.caller, ticket.inquiry, in_line=True)
        ticket.is_local = False
        await local.leave(ticket.caller, wait_id)
        return wait

    async def _without_service(self, ticket: Ticket, hold: bool, outage: ServiceDown) -> Wait:
        local = self._fallback.because_of(outage)
        if ticket.is_local:
            with suppress(NotFound):
                return await local.poll(ticket.caller, ticket.last.id, hold=hold)
        if ticket.last.state != "waiting":
            return ticket.last
        if ticket.is_local or self._is_out_of_patience(ticket):
            caller, inquiry = self._fallback.caller(ticket.caller), ticket.inquiry
            ticket.is_local = True
            return await local.join(
                caller, replace(inquiry, wait_seconds=0), in_line=ticket.in_line
            )
        wait, message = await _unchanged(ticket, hold), f"{outage.message} Your place is kept."
        verdict = structs.replace(
            wait.verdict, outcome="unknown", code=outage.code, message=message
        )
        return structs.replace(wait, verdict=verdict)

    def _is_out_of_patience(self, ticket: Ticket) -> bool:
        if not ticket.in_line:
            return ticket.waited_seconds >= (ticket.last.limit_seconds or 0)
        down_seconds = time.monotonic() - self._link.down_since if self._link.outage else 0
        return self._fallback.reads_cluster and down_seconds >= LINE_PATIENCE_SECONDS


async def _unchanged(ticket: Ticket, hold: bool) -> Wait:
    await asyncio.sleep(RECHECK_SECONDS if hold else 0)
    return structs.replace(ticket.last, waited_seconds=round(ticket.waited_seconds, 1))
