"""`Admissions` in the service. It knows the caller by their token, whatever they pass here."""

import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from jupyter_capacity.admission.interface import (
    NOTHING_OWN,
    Admission,
    Caller,
    Inquiry,
    Own,
    Refused,
    Wait,
    new_tag,
)
from jupyter_capacity.admission.settings import AdmissionSettings
from jupyter_capacity.admission.view import View
from jupyter_capacity.clusters.yarn.connection.client import ResourceManagerClient
from jupyter_capacity.hub.client.fallback import Fallback
from jupyter_capacity.hub.client.link import ServiceDown, ServiceLink
from jupyter_capacity.hub.client.views import RemoteViews
from jupyter_capacity.hub.client.waits import RemoteWaits, Ticket
from jupyter_capacity.hub.messages import (
    AdmissionOrWait,
    Asking,
    Naming,
    Nothing,
    Replayed,
    Replaying,
    Unpicked,
    Warned,
)
from jupyter_capacity.model.errors import TooMany
from jupyter_capacity.model.verdict import Verdict
from jupyter_capacity.policy.document import Document
from jupyter_capacity.records.replay import PastWeek
from jupyter_capacity.records.state import State


class RemoteAdmissions:
    def __init__(
        self,
        client: ResourceManagerClient | None,
        state: State,
        settings: AdmissionSettings,
        token: str | None = None,
    ) -> None:
        """`client` is this server's own way to the cluster, which is used only as a fallback."""
        self.link = ServiceLink(settings.service_url, state.database, settings.log, token)
        self._fallback = Fallback(self.link, client, state, settings)
        self._waits = RemoteWaits(self.link, self._fallback)
        self._views = RemoteViews(self.link)

    async def admit(
        self,
        caller: Caller,
        inquiry: Inquiry,
        *,
        replaces: str | None = None,
        has_gone: Callable[[], bool] = lambda: False,
    ) -> Admission:
        began, ticket = time.monotonic(), self._waits.ticket(replaces)
        # The policy's wait and the start that follows it are one decision.
        is_same = ticket and not ticket.in_line and ticket.last.state != "refused"
        inquiry = replace(
            inquiry, id=replaces if is_same else _new_id(), tag=inquiry.tag or new_tag()
        )
        answer = await self._try_start(caller, inquiry, replaces, has_gone)
        while isinstance(wait := answer, Wait):
            self._waits.note(Ticket(caller, inquiry, False, wait))
            while wait.state == "waiting" and not has_gone():
                wait = await self._waits.poll(wait.id, hold=True)
            if wait.state != "ready":
                await self._waits.leave(wait.id)
                raise Refused(wait.verdict)
            answer = await self._try_start(caller, inquiry, wait.id, has_gone)
            if isinstance(answer, Admission):
                answer = replace(answer, waited_seconds=time.monotonic() - began)
        assert isinstance(answer, Admission)
        return answer

    async def admit_without_pick(
        self, caller: Caller, kernel_name: str, *, is_ahead: bool = False
    ) -> Verdict | None:
        """Most such kernels have nothing to do with the cluster, so the service delays none."""
        is_prompt = await self.link.refresh_policy()
        if not self.link.policy.needs_pick(kernel_name):
            return None
        if is_prompt:
            with suppress(ServiceDown, TooMany):
                unpicked = Unpicked(kernel_name, is_ahead)
                return (await self.link.call("admit-without-pick", unpicked, Warned)).verdict
        local, caller = self._fallback.local, self._fallback.caller(caller)
        return await local.admit_without_pick(caller, kernel_name, is_ahead=is_ahead)

    async def release(self, caller: Caller, tag: str) -> None:
        await self._fallback.local.release(caller, tag)
        with suppress(ServiceDown, TooMany):  # It runs out by itself.
            await self.link.call("release", Naming(tag), Nothing)

    async def join(self, caller: Caller, inquiry: Inquiry, *, in_line: bool) -> Wait:
        return await self._waits.join(caller, replace(inquiry, id=_new_id()), in_line)

    async def poll(self, caller: Caller, wait_id: str, *, hold: bool = False) -> Wait:
        return await self._waits.poll(wait_id, hold)

    async def leave(self, caller: Caller, wait_id: str) -> None:
        await self._waits.leave(wait_id)

    async def verdict(self, caller: Caller, inquiry: Inquiry) -> Verdict:
        try:
            return await self.link.call("verdict", Asking(inquiry, caller.account), Verdict)
        except ServiceDown as outage:
            local = self._fallback.because_of(outage)
            return await local.verdict(self._fallback.caller(caller), inquiry)

    async def view(
        self, caller: Caller, *, check_access: bool = False, own: Own = NOTHING_OWN
    ) -> View:
        try:
            return await self._views.get(check_access, own)
        except ServiceDown as outage:
            local = self._fallback.because_of(outage)
            view = await local.view(
                self._fallback.caller(caller), check_access=check_access, own=own
            )
        if view.reading.snapshot is None:
            return replace(view, reading=replace(self._views.latest, error=view.reading.error))
        return view

    async def past_week(self, draft: Document) -> PastWeek | None:
        with suppress(ServiceDown):
            return (await self.link.call("past-week", Replaying(draft), Replayed)).past_week
        return None

    async def close(self) -> None:
        await self.link.close()
        await self._fallback.close()

    async def _try_start(
        self, caller: Caller, inquiry: Inquiry, replaces: str | None, has_gone: Callable[[], bool]
    ) -> Admission | Wait:
        ticket, asking = self._waits.ticket(replaces), Asking(inquiry, caller.account, replaces)
        is_timed, answer = ticket and not ticket.in_line, None
        try:
            reply = await self.link.call("admit", asking, AdmissionOrWait)
            answer = reply.admission or reply.wait
        except ServiceDown as outage:
            answer = await self._fallback.because_of(outage).admit(
                self._fallback.caller(caller),
                replace(inquiry, wait_seconds=0) if is_timed else inquiry,
                replaces=replaces,
                has_gone=has_gone,
            )
        finally:
            if is_timed or isinstance(answer, Admission):
                await self._waits.forget(replaces)
        assert answer is not None
        return answer


def _new_id() -> str:
    return uuid.uuid4().hex
