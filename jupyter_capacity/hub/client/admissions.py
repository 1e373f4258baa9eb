"""`Admissions` in the service. It knows the caller by their token, whatever they pass here."""

import time
from contextlib import suppress
from dataclasses import replace

from cachetools import TTLCache

from jupyter_capacity.admission.interface import (
    NOTHING_OWN,
    Admission,
    Admissions,
    Caller,
    Inquiry,
    Own,
    Wait,
    new_id,
)
from jupyter_capacity.admission.lines import PLACE_KEPT_SECONDS
from jupyter_capacity.admission.view import View
from jupyter_capacity.clusters.base import Cluster
from jupyter_capacity.hub import messages
from jupyter_capacity.hub.client.fallback import Fallback, Ticket
from jupyter_capacity.hub.client.link import ServiceDown, ServiceLink
from jupyter_capacity.hub.client.views import RemoteViews
from jupyter_capacity.hub.messages import Nothing, StartRequest
from jupyter_capacity.hub.settings import CapacitySettings
from jupyter_capacity.model.application import Application
from jupyter_capacity.model.errors import CapacityError, ClusterError, TooMany
from jupyter_capacity.model.experience import Experience
from jupyter_capacity.model.verdict import Verdict
from jupyter_capacity.policy.document import Document
from jupyter_capacity.queues.holders import Holders
from jupyter_capacity.queues.owners import Owner
from jupyter_capacity.records.replay import PastWeek
from jupyter_capacity.records.state import State

_MAX_TICKETS = 1000


class RemoteAdmissions(Admissions):
    def __init__(
        self, cluster: Cluster, state: State, settings: CapacitySettings, token: str | None = None
    ) -> None:
        """`cluster` is this server's own way there. It is read only while the service is down."""
        link = self.link = ServiceLink(settings.service_url, state.database, settings.log, token)
        self.cluster = cluster
        # The service kills nothing, so a server does that with its own credentials.
        cluster.use_addresses(lambda: link.profile.resource_managers if link.profile else [])
        self._fallback = Fallback(link, cluster, state, settings.reservation_seconds)
        self._views = RemoteViews(link, cluster.scheduler)
        self._tickets: TTLCache[str, Ticket] = TTLCache(_MAX_TICKETS, PLACE_KEPT_SECONDS)

    async def start(
        self, caller: Caller, inquiry: Inquiry, wait_id: str | None
    ) -> Admission | Wait:
        ticket = self._tickets.get(wait_id or "")
        if not (ticket and ticket.last and ticket.last.state != "refused"):
            ticket = Ticket(inquiry, time.monotonic())
        try:
            request = StartRequest.of(inquiry, caller.account, wait_id)
            reply = await self.link.call("start", request, messages.StartReply)
            answer = reply.admitted.load() if reply.admitted else reply.wait
            ticket.is_joined = True
        except ServiceDown as outage:
            answer = await self._fallback.poll(caller, ticket, outage)
            if answer.state == "ready":
                decision_id = inquiry.id if answer.limit_seconds is None else answer.id
                at_once = replace(inquiry, wait_seconds=0, id=decision_id)
                answer = await self._fallback.local.start(
                    self._fallback.caller(caller), at_once, None, answer.waited_seconds
                )
                if isinstance(answer, Wait):
                    return answer
                if wait_id and ticket.is_joined:
                    self._fallback.ended_waits.append(messages.WaitEnd(wait_id, was_used=True))
        assert answer is not None
        self._tickets.pop(wait_id or "", None)
        return answer if isinstance(answer, Admission) else self._remember(ticket, answer)

    async def join(self, caller: Caller, inquiry: Inquiry) -> Wait:
        return await self._poll(caller, Ticket(replace(inquiry, id=new_id()), time.monotonic()))

    async def poll(self, caller: Caller, wait_id: str) -> Wait:
        if ticket := self._tickets.get(wait_id):
            return await self._poll(caller, ticket)
        # It may be from before this server restarted.
        return await self.link.call("poll", messages.WaitId(wait_id), Wait)

    async def leave(self, caller: Caller, wait_id: str) -> None:
        self._tickets.pop(wait_id, None)
        try:
            await self.link.call("leave", messages.WaitEnd(wait_id), Nothing)
        except (ServiceDown, TooMany):
            self._fallback.ended_waits.append(messages.WaitEnd(wait_id))

    async def release(self, caller: Caller, tag: str) -> None:
        await self._fallback.local.release(caller, tag)
        with suppress(ServiceDown, TooMany):  # It runs out by itself.
            await self.link.call("release", messages.KernelTag(tag), Nothing)

    async def admit_without_pick(
        self, caller: Caller, kernel_name: str, *, is_ahead: bool = False
    ) -> Verdict | None:
        """Most such kernels have nothing to do with the cluster, so the service delays none."""
        is_prompt = await self.link.refresh_policy()
        if not self.link.policy.needs_pick(kernel_name):
            return None
        if is_prompt:
            with suppress(ServiceDown, TooMany):
                start = messages.StartWithoutPick(kernel_name, is_ahead)
                reply = await self.link.call("admit-without-pick", start, messages.WarningReply)
                return reply.verdict
        local, caller = self._fallback.local, self._fallback.caller(caller)
        return await local.admit_without_pick(caller, kernel_name, is_ahead=is_ahead)

    async def verdict(self, caller: Caller, inquiry: Inquiry) -> Verdict:
        try:
            return await self.link.call(
                "verdict", StartRequest.of(inquiry, caller.account), Verdict
            )
        except ServiceDown as outage:
            local = self._fallback.because_of(outage)
            return await local.verdict(self._fallback.caller(caller), inquiry)

    async def view(
        self, caller: Caller, *, check_access: bool = False, own: Own = NOTHING_OWN
    ) -> View:
        try:
            return await self._views.get(caller.account, check_access, own)
        except ServiceDown as outage:
            local, caller = self._fallback.because_of(outage), self._fallback.caller(caller)
            view = await local.view(caller, check_access=check_access, own=own)
        if view.index is None and (last := self._views.latest):
            reading = replace(last.reading, error=view.reading.error)
            return replace(view, reading=reading, index=last.index)
        return view

    async def learn(self, caller: Caller, told: Experience) -> None:
        with suppress(CapacityError):  # The next session finds it out again.
            await self.link.call("learn", messages.Learned(told, caller.account), Nothing)

    async def past_week(self, draft: Document) -> PastWeek | None:
        with suppress(ServiceDown):
            request = messages.PastWeekRequest(draft)
            return (await self.link.call("past-week", request, messages.PastWeekReply)).past_week
        return None

    async def tagged_applications(self, tag: str) -> list[Application]:
        """The service gives only the user's own. Raises `ClusterError`."""
        if self.cluster.is_configured:
            return await self.cluster.tagged_applications(tag)
        try:
            reply = await self.link.call(
                "applications", messages.KernelTag(tag), messages.ApplicationList
            )
        except TooMany as error:
            raise ClusterError(error.code, error.message) from None
        return [await self._as_its_owner_sees(each) for each in reply.applications]

    async def _as_its_owner_sees(self, application: Application) -> Application:
        if not (application.is_viewable or application.finished):
            with suppress(CapacityError):
                return await self.cluster.application(application.id)
        return application

    async def holders(self, queue: str, partition: str | None, owner: Owner) -> Holders:
        """The service decides for itself whose names it shows."""
        request = messages.HoldersRequest(queue, partition, list(owner.kernels))
        guest = {} if owner.sees_names else {messages.GUEST_HEADER: "true"}
        return await self.link.call("holders", request, Holders, guest)

    async def close(self) -> None:
        await self.link.close()
        await self._fallback.close()

    async def _poll(self, caller: Caller, ticket: Ticket) -> Wait:
        last, inquiry = ticket.last, ticket.inquiry
        try:
            if last and ticket.is_joined:
                wait = await self.link.call("poll", messages.WaitId(last.id), Wait)
            elif last and last.state != "waiting":
                wait = last
            else:
                if last and last.limit_seconds is not None:  # It began during an outage.
                    left = max(last.limit_seconds - last.waited_seconds, 0)
                    inquiry = replace(inquiry, wait_seconds=left)
                wait = await self.link.call("join", StartRequest.of(inquiry, caller.account), Wait)
                ticket.is_joined = True
        except ServiceDown as outage:
            wait = await self._fallback.poll(caller, ticket, outage)
        except TooMany as error:
            if last is None or error.code != "too_many_requests":
                raise
            wait = last
        return self._remember(ticket, wait)

    def _remember(self, ticket: Ticket, wait: Wait) -> Wait:
        ticket.last, self._tickets[wait.id] = wait, ticket
        return wait
