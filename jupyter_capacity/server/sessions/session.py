"""One Spark session of a kernel, from its verdict until it has all its executors."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Literal

from msgspec import Struct, structs

from jupyter_capacity.admission.interface import Admissions, Inquiry, NotAdmitted, Own
from jupyter_capacity.concurrency import shared_task
from jupyter_capacity.model.application import Application
from jupyter_capacity.model.errors import CapacityError, TooMany
from jupyter_capacity.model.experience import Experience, experience_of
from jupyter_capacity.model.verdict import Verdict
from jupyter_capacity.server.applications.listing import Listings
from jupyter_capacity.server.kernels import KernelRecord
from jupyter_capacity.server.sessions import offers, wording
from jupyter_capacity.server.sessions.request import SessionRequest
from jupyter_capacity.spark.containers import initial_executors, needed_executors
from jupyter_capacity.spark.settings import FIELD_SETTINGS
from jupyter_capacity.spark.tags import session_prefix
from jupyter_capacity.spark.versions import unsupported

State = Literal["judging", "held", "refused", "submitted", "running", "moving", "stopped", "ended"]
OPEN_TO_CHOICE = ("held", "refused", "submitted")


class SessionStatus(Struct):
    id: str
    replaces: tuple[str, ...]
    """The sessions that were withdrawn by a choice on the way to this one."""
    state: State
    """`held`: the policy makes it wait before Spark submits. `refused`: by the policy, or by Spark
    or YARN as the verdict foresaw. `submitted`: it lacks its ApplicationMaster or some executors.
    `moving`: it is being withdrawn after a choice. `stopped`: that is done, and its cell has to run
    again."""
    message: str
    verdict: Verdict | None
    """The latest, in which the session's own application counts as free. Once it is submitted,
    `alternatives` are only those that would give it more than it gets here."""
    cell_waits: bool
    """Its cell has not got past `getOrCreate()`, so a choice stops nothing and repeats nothing."""
    fewer_executors: int | None
    """The number of executors to offer in place of those that it asks for."""
    application: str | None
    """Its id, once the cluster has listed it."""


class SparkSession:
    def __init__(
        self,
        session_id: str,
        asked: SessionRequest,
        record: KernelRecord,
        admissions: Admissions,
        listings: Listings,
        access: Experience,
    ) -> None:
        """`access` is what its kernel was told when it asked the cluster."""
        self.id = session_id
        self.asked = asked
        self.state: State = "judging"
        self.message = wording.MESSAGE_BY_STATE["judging"]
        self.verdict: Verdict | None = None
        self.application: Application | None = None
        self.changes: Mapping[str, str | None] = asked.changes
        """What the kernel must change in Spark's settings."""
        self.needs_note = False
        self.has_note = False
        """Its kernel has been told to show one."""
        self.is_submitted = False
        self.is_built = False
        """Its cell no longer waits for it."""
        self.is_judged = asyncio.Event()
        self._record = record
        self._admissions = admissions
        self._listings = listings
        self._is_silent = False
        self._has_landed = False
        self._fewer_executors: int | None = None
        self._remark = "" if record.session_verdicts else unsupported(asked.spark_version)
        """Only a kernel's first session makes it."""
        self.tag = session_prefix(record.tag) + session_id
        self._caller = replace(record.caller, account=asked.user or record.caller.account)
        start = record.start
        self._inquiry = Inquiry(
            asked.job, start.kernel_name, start.threshold_percent(), moment="session", tag=self.tag
        )
        self._admitting = shared_task(self._admit(access))

    @property
    def status(self) -> SessionStatus:
        cell_waits = self.state in ("judging", "held", "submitted") and not self.is_built
        return SessionStatus(
            self.id,
            self.asked.replaces,
            self.state,
            self.message,
            self.verdict,
            cell_waits,
            self._fewer_executors if self.state in OPEN_TO_CHOICE else None,
            self.application.id if self.application else None,
        )

    @property
    def note_ids(self) -> tuple[str, ...]:
        """The ids that its note may bear, its own first, while that note matters."""
        is_current = self.has_note and self.state not in ("running", "stopped", "ended")
        return (self.id, *self.asked.replaces) if is_current else ()

    @property
    def is_admitted(self) -> bool:
        return self.tag in self._record.session_verdicts

    @property
    def _has_lost_executors(self) -> bool:
        """It has run, and now has fewer than it would ever keep by itself."""
        request = self.asked.job.request
        started = self.application.executors if self.application else None
        is_dynamic = request.dynamic_allocation
        least = (request.min_executors or 1) if is_dynamic else needed_executors(request)
        return self.state == "running" and started is not None and started < least

    async def close(self, state: State, message: str | None = None) -> None:
        """Releases its reservation."""
        self.state, self.message = state, message or wording.MESSAGE_BY_STATE[state]
        self.is_judged.set()
        await self._admissions.release(self._caller, self.tag)

    async def fail(self, *, was_denied: bool) -> None:
        """Spark has raised. If the verdict explains that, the user may choose another way."""
        verdict = self.verdict
        await self.close("ended")
        if was_denied and verdict and verdict.code != "access_denied":
            await self._admissions.learn(self._caller, Experience(frozenset([verdict.queue])))
            verdict = await self._admissions.verdict(self._caller, self._as_it_stands())
        if verdict and (verdict.outcome == "never" or verdict.code == "unknown_queue"):
            self._enter("refused", verdict)

    async def refresh(self, *, is_urgent: bool = False) -> None:
        if self.state in ("submitted", "running") and not self._is_silent:
            listing = await self._listings.recent(self._record, is_urgent=is_urgent)
            found = (each for each in listing.applications if self.tag in each.tags)
            self.application = next(found, self.application)
            await self._learn_landing()
        has_finished = self.application and self.application.finished
        if has_finished and self.state in ("submitted", "running"):
            await self.close("ended")
        if not (self.state in OPEN_TO_CHOICE or self._has_lost_executors) or self._is_silent:
            return
        ids = frozenset([self.application.id] if self.application else [])
        with suppress(TooMany):  # The next refresh will do.
            verdict = await self._admissions.verdict(self._caller, self._as_it_stands(ids))
            if self._has_lost_executors and verdict.outcome in ("wait", "partial"):
                self.state = "submitted"
            if self.state in OPEN_TO_CHOICE:
                self._describe(verdict)

    async def live_application(self) -> Application | None:
        """Raises `ClusterError`."""
        listing = await self._listings.recent(self._record, is_urgent=True)
        if listing.error:
            raise listing.error
        own = (each for each in listing.applications if self.tag in each.tags)
        return next((each for each in own if not each.finished), None)

    async def _learn_landing(self) -> None:
        if self.application and not self._has_landed:
            name = self.changes.get(FIELD_SETTINGS["queue"]) or self.asked.job.request.queue
            told = experience_of(self.application, name)
            if told.landings or told.denied_queues:
                self._has_landed = True
                await self._admissions.learn(self._caller, told)

    def _as_it_stands(self, applications: frozenset[str] = frozenset()) -> Inquiry:
        own = Own(self._record.claim, self.tag, applications)
        is_submitted = self.is_submitted or self.state == "submitted"
        return replace(self._inquiry, own=own, is_submitted=is_submitted)

    async def _admit(self, access: Experience) -> None:
        try:
            if access.denied_queues or access.admitting_queues:
                await self._admissions.learn(self._caller, access)
            await self._ask_admission()
        except CapacityError as error:
            self.needs_note = True
            await self.close("ended", f"This session was not checked. {error.message}")

    async def _ask_admission(self) -> None:
        """The verdict comes first, so that the note can show it while the policy waits."""
        verdict = await self._admissions.verdict(self._caller, self._as_it_stands())
        if self.state != "judging":
            return
        if not (verdict.allowed or self.is_submitted):
            self._enter("held", verdict)
        try:
            admission = await self._admissions.admit(
                self._caller,
                self._as_it_stands(),
                has_gone=lambda: self.state not in ("judging", "held"),
            )
        except NotAdmitted as refusal:
            if self.state in ("judging", "held"):
                self._enter("submitted" if self.is_submitted else "refused", refusal.verdict)
            return
        self._record.claim, self._is_silent = admission.tag, admission.is_silent
        self._record.session_verdicts[self.tag] = admission.verdict
        if (key := FIELD_SETTINGS["queue"]) in self.changes:
            name = admission.judgement.submit_name or admission.verdict.queue
            self.changes = {**self.changes, key: name}
        if self.state in ("judging", "held"):
            self._enter("submitted", admission.verdict)

    def _enter(self, state: State, verdict: Verdict) -> None:
        self.state = state
        self._describe(verdict)
        is_well = verdict.allowed and not (verdict.warning or self.asked.is_chosen or self._remark)
        self.needs_note |= not (is_well or self._is_silent)
        self.is_judged.set()

    def _describe(self, verdict: Verdict) -> None:
        self.verdict, application = verdict, self.application
        request = self.asked.job.request
        self._fewer_executors = offers.fewer_executors(verdict, application, self._fewer_executors)
        if self.state == "submitted":
            better = offers.better_places(verdict, application)
            self.verdict = structs.replace(verdict, alternatives=better)
        if self.state != "submitted":
            self.message = wording.not_started(verdict, self.state == "held", self.is_submitted)
        elif application and application.is_running and self._has_all(application, verdict):
            self.state, self.message = "running", wording.running(verdict, application, request)
        else:
            self.message = wording.under_way(verdict, application, needed_executors(request))
            # Others may have taken the room since the verdict.
            is_stuck = verdict.outcome in ("wait", "partial") or wording.why_yarn_holds(application)
            self.needs_note |= bool(application and is_stuck)
        if self.asked.is_chosen and self.state in ("submitted", "running"):
            self.message += f" {wording.AS_CHOSEN}"
        self.message = f"{self.message} {self._remark}".rstrip()

    def _has_all(self, application: Application, verdict: Verdict) -> bool:
        request = self.asked.job.request
        if (application.executors or 0) >= needed_executors(request):
            return True
        # Dynamic allocation holds no executors that it has no work for.
        may_hold_fewer = request.dynamic_allocation or application.executors is None
        has_asked = self.is_built or not initial_executors(request)
        return bool(may_hold_fewer and has_asked and verdict.outcome == "fits")
