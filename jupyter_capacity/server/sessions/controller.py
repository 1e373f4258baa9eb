"""Answers one kernel's questions about Spark, and applies the choices made in a cell's note."""

import asyncio
from dataclasses import dataclass, replace
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct, structs

from jupyter_capacity.admission.interface import Admissions, Inquiry, NotAdmitted, Own, for_program
from jupyter_capacity.concurrency import shared_task
from jupyter_capacity.model.application import Application
from jupyter_capacity.model.errors import CapacityError, Conflict
from jupyter_capacity.model.experience import Experience
from jupyter_capacity.model.log import Log
from jupyter_capacity.model.verdict import Verdict
from jupyter_capacity.server.applications.clean_up import CleanUp
from jupyter_capacity.server.applications.listing import Listings
from jupyter_capacity.server.channel.hook import KernelHook
from jupyter_capacity.server.inquiries import Inquiries
from jupyter_capacity.server.kernels import KernelRecord
from jupyter_capacity.server.sessions import wording
from jupyter_capacity.server.sessions.request import SessionRequest
from jupyter_capacity.server.sessions.session import OPEN_TO_CHOICE, SparkSession
from jupyter_capacity.spark.layers.job import Job
from jupyter_capacity.spark.layers.stack import Layers
from jupyter_capacity.spark.request import Request, parse_request

_SECONDS_TO_STOP_BY_ITSELF = 3
_REFRESH_TIMEOUT_SECONDS = 0.4
_Text = Annotated[str, Meta(max_length=10_000)]


class _SessionQuestion(Struct):
    id: Annotated[str, Meta(pattern="^[0-9a-f]{1,32}$")]
    stage: Literal["asking", "submitting", "built", "failed", "interrupted"]
    settings: Annotated[dict[str, _Text], Meta(max_length=100)]
    spark_version: _Text
    user: _Text | None
    access: Annotated[dict[_Text, bool], Meta(max_length=100_000)] = {}
    """Whether each queue admits the user, if the cluster has told the kernel in time."""
    was_denied: bool = False


class _SessionAnswer(Struct):
    message: str
    needs_note: bool
    hold: bool
    withdraw: bool
    refusal: Verdict | None
    changes: dict[str, str | None]


class _JobQuestion(Struct):
    job: Job
    user: _Text | None
    waits: bool
    timeout: float | None


@dataclass(frozen=True)
class Services:
    admissions: Admissions
    inquiries: Inquiries
    listings: Listings
    clean_up: CleanUp
    log: Log


class SessionController:
    def __init__(self, record: KernelRecord, hook: KernelHook, services: Services) -> None:
        self.session: SparkSession | None = None
        """The latest."""
        self.hook = hook
        hook.questions.handlers.update(session=self._answer, job=self._answer)
        self._record = record
        self._services = services
        self._chosen: SessionRequest | None = None
        self._opening = asyncio.Lock()
        self._stopping: asyncio.Task[object] | None = None

    def waiting_session(self, session_id: str) -> SparkSession:
        session = self.session
        if not session or session.id != session_id or session.state not in OPEN_TO_CHOICE:
            message = "This session no longer waits, so nothing was changed."
            raise Conflict("session_not_waiting", message)
        return session

    async def choose(self, session_id: str, choice: Request) -> SparkSession:
        session = self.waiting_session(session_id)
        self._chosen = session.asked.after_choice(session_id, choice)
        await session.close("stopped" if session.state == "refused" else "moving")
        if session.is_built:
            self._stopping = shared_task(self._stop_in_kernel(session))
        return session

    async def release(self, application: Application) -> bool:
        """Asks the kernel to stop its session if that is `application`. True if it did in time.

        A busy kernel stops it later, so that `getOrCreate` does not return a killed session.
        """
        session = self.session
        if not (session and session.tag in application.tags):
            return False
        stopping = self._stopping = shared_task(self._call_stop(session))
        await asyncio.wait([stopping], timeout=_SECONDS_TO_STOP_BY_ITSELF)
        return stopping.done() and (stopping.cancelled() or stopping.result())

    async def reset(self) -> None:
        """The kernel's process is gone."""
        self.hook.stopped()
        if self._stopping:
            self._stopping.cancel()
        session, self.session, self._chosen = self.session, None, None
        if session:
            await session.close("ended")

    async def _stop_in_kernel(self, session: SparkSession) -> None:
        """A cell that waits for executors keeps the kernel busy until the application is gone."""
        stopping = asyncio.ensure_future(self._call_stop(session))
        try:
            await asyncio.wait([stopping], timeout=_SECONDS_TO_STOP_BY_ITSELF)
            if not (stopping.done() and stopping.result()):
                session.message = wording.STILL_BUSY
                if session.application:
                    reason = "Withdrawn from its notebook."
                    await self._services.clean_up.kill(self._record, session.application, reason)
            await stopping
        finally:
            stopping.cancel()
        await session.close("stopped")

    async def _call_stop(self, session: SparkSession) -> bool:
        try:
            await self.hook.call("session", "stop_session", session.id)
        except CapacityError:
            return False
        return True

    async def _answer(self, kind: str, body: object) -> object:
        try:
            if kind == "session":
                answer: Struct = await self._about_session(msgspec.convert(body, _SessionQuestion))
            else:
                answer = await self._about_job(msgspec.convert(body, _JobQuestion))
            return msgspec.to_builtins(answer)
        except (CapacityError, msgspec.ValidationError) as error:
            return {"error": str(error)}
        except Exception:
            self._services.log.exception("A kernel's question could not be answered.")
            return {"error": "The Jupyter server failed to answer. Its log has the cause."}

    async def _about_session(self, question: _SessionQuestion) -> _SessionAnswer:
        session, stage = await self._session_of(question), question.stage
        session.is_submitted |= stage in ("submitting", "built")
        if stage == "asking":
            await session.is_judged.wait()
        elif stage == "interrupted":
            self._chosen = None
            await session.close("ended", wording.INTERRUPTED if session.is_submitted else None)
        elif stage == "failed":
            await session.fail(was_denied=question.was_denied)
        if stage in ("asking", "submitting", "built"):
            # The kernel waits for this answer, so a slow refresh is reported in the next one.
            if stage != "asking" or session.state == "held":
                refreshing = shared_task(session.refresh(is_urgent=stage == "built"))
                await asyncio.wait([refreshing], timeout=_REFRESH_TIMEOUT_SECONDS)
            session.is_built = stage == "built" and session.state != "moving"
        session.has_note |= session.needs_note
        return _SessionAnswer(
            session.message,
            session.needs_note,
            hold=session.state == "held",
            withdraw=session.state == "moving",
            refusal=session.verdict if session.state == "refused" else None,
            changes=dict(session.changes),
        )

    async def _session_of(self, question: _SessionQuestion) -> SparkSession:
        record, services = self._record, self._services
        async with self._opening:
            if self.session and self.session.id == question.id:
                return self.session
            if not record.is_tagging:
                services.log.info(
                    "Kernel %s tags its applications %s.", record.kernel_id, record.tag
                )
            record.is_tagging = True
            record.accounts.update(filter(None, [question.user]))
            chosen, self._chosen = self._chosen, None
            if not (chosen and chosen.settings == question.settings and question.stage == "asking"):
                if self.session:
                    await self.session.close("ended")
                chosen = SessionRequest(
                    question.settings,
                    question.spark_version,
                    question.user,
                    await self._layers_at_launch(),
                    bool(record.route and record.route.is_default_partition),
                )
            admitting = frozenset(name for name, admits in question.access.items() if admits)
            access = Experience(frozenset(question.access) - admitting, admitting)
            self.session = SparkSession(
                question.id, chosen, record, services.admissions, services.listings, access
            )
            return self.session

    async def _about_job(self, question: _JobQuestion) -> Verdict:
        record, admissions = self._record, self._services.admissions
        layers, job = await self._layers_at_launch(), question.job
        # The kernel attributes its whole environment to the site. Restore each true source.
        settings = tuple(
            structs.replace(each, source=layers.given[each.key].source)
            if each.source == "site" and layers.text(each.key) == each.value
            else each
            for each in job.settings
        )
        job = replace(job, request=parse_request(job.request.to_dict()), settings=settings)
        start, own = record.start, Own(record.claim)
        inquiry = Inquiry(job, start.kernel_name, start.threshold_percent(), own=own)
        caller = replace(record.caller, account=question.user or record.caller.account)
        if not question.waits:
            return await admissions.verdict(caller, inquiry)
        try:
            admission = await admissions.admit(caller, for_program(inquiry, question.timeout))
        except NotAdmitted as refusal:
            return refusal.verdict
        record.claim = admission.tag
        return admission.verdict

    async def _layers_at_launch(self) -> Layers:
        if route := self._record.route:
            return route.below.with_settings(route.picked, "pick")
        return await self._services.inquiries.layers(self._record.start)
