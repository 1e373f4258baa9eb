"""What the gate, the routes and the command line may ask of admission."""

import asyncio
import math
import time
import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

from msgspec import Struct

from jupyter_capacity.admission.view import View
from jupyter_capacity.clusters.base import Cluster
from jupyter_capacity.model.errors import Conflict
from jupyter_capacity.model.experience import Experience
from jupyter_capacity.model.verdict import Judgement, Verdict
from jupyter_capacity.policy.document import Document
from jupyter_capacity.policy.rules import Policy
from jupyter_capacity.records.decisions import Moment
from jupyter_capacity.records.replay import PastWeek
from jupyter_capacity.spark.layers.job import Job

POLL_SECONDS = 1

WaitState = Literal["waiting", "ready", "refused"]


@dataclass(frozen=True, slots=True)
class Caller:
    """Who is asking, as the server has authenticated them."""

    name: str
    """Owns its waits and claims, which nobody else can end. Empty where there is one caller."""
    account: str | None
    """Who will submit; None when that cannot be known."""

    @property
    def user(self) -> str | None:
        """What an administrator knows them by."""
        return self.name or self.account


@dataclass(frozen=True, slots=True)
class Own:
    """What the caller holds and the job would take the place of. It counts as free."""

    claim: str | None = None
    """The tag of an admission, which is given up if the job is admitted."""
    tag: str = ""
    applications: frozenset[str] = frozenset()
    """The ids of applications that carry `tag`."""


NOTHING_OWN = Own()


def new_id() -> str:
    return uuid.uuid4().hex


def new_tag() -> str:
    return f"jupyter-{new_id()}"


@dataclass(frozen=True, slots=True)
class Inquiry:
    """A job, with what the kernel's environment adds to it."""

    job: Job
    kernel_name: str = ""
    threshold_percent: float | None = None
    """Can only tighten the policy's."""
    wait_seconds: float | None = None
    """Replaces the policy's. Infinity is no limit."""
    moment: Moment = "start"
    is_submitted: bool = False
    """Spark has gone ahead, so the session can no longer be refused."""
    own: Own = NOTHING_OWN
    tag: str | None = None
    """The admission's tag, where the job already has one."""
    id: str | None = None
    """Idempotency key for its wait and its decision."""

    def limit_seconds(self, policy: Policy, verdict: Verdict) -> float | None:
        """How long it may wait. None is no limit."""
        if self.wait_seconds is None:
            return policy.for_queue(*verdict.place).wait_seconds
        return None if self.wait_seconds == math.inf else self.wait_seconds

    def state_after(self, verdict: Verdict, *, has_time: bool, is_outage: bool) -> WaitState:
        """What becomes of it on this verdict. `is_outage`: the cluster cannot be read."""
        is_program = self.moment == "wait"
        if has_time and is_outage and (is_program or self.wait_seconds == math.inf):
            return "waiting"
        # A program has asked for room, so it waits even where the policy would only warn.
        if has_time and verdict.waiting_may_help and (is_program or not verdict.allowed):
            return "waiting"
        return "ready" if verdict.allowed else "refused"


def policy_for(inquiry: Inquiry, policy: Policy) -> Policy:
    if inquiry.threshold_percent is not None:
        policy = replace(policy, threshold_ceiling=inquiry.threshold_percent)
    if inquiry.moment == "session":
        policy = replace(policy, session_mode="warn" if inquiry.is_submitted else "enforce")
    return policy


@dataclass(frozen=True, slots=True)
class Admission:
    tag: str
    """Names the claim, and marks the applications that use it up."""
    judgement: Judgement
    waited_seconds: float
    is_silent: bool
    """The policy is off here, so the user is told nothing."""

    @property
    def verdict(self) -> Verdict:
        return self.judgement.verdict


class Wait(Struct):
    id: str
    state: WaitState
    """`ready`: room is held for the start. `refused`: waiting cannot help, or the time is up."""
    position: int
    """Place in line from 1; 0 unless it is waiting."""
    waited_seconds: float
    limit_seconds: float | None
    """When the start will be refused; null if there is no limit."""
    verdict: Verdict
    """`message` names the binding limit; see also `applications_ahead`."""

    async def pause(self) -> None:
        """Until it is worth polling again."""
        limit = math.inf if self.limit_seconds is None else self.limit_seconds
        await asyncio.sleep(min(POLL_SECONDS, max(limit - self.waited_seconds, 0.1)))


class NotAdmitted(Conflict):
    def __init__(self, verdict: Verdict) -> None:
        # Jupyter's own dialogs and other clients show only this message.
        parts = (verdict.message, verdict.note, verdict.contact_url)
        super().__init__(verdict.code, " ".join(filter(None, parts)))
        self.verdict = verdict


class Admissions(ABC):
    """The one place that judges a start and reserves its room. It records each decision once."""

    cluster: Cluster

    async def admit(
        self,
        caller: Caller,
        inquiry: Inquiry,
        *,
        wait_id: str | None = None,
        has_gone: Callable[[], bool] = lambda: False,
    ) -> Admission:
        """Start, after waiting for as long as the inquiry may. Raises `NotAdmitted`.

        `wait_id` names a wait that the caller has begun with `join`.
        """
        inquiry = replace(inquiry, id=new_id(), tag=inquiry.tag or new_tag())
        began, answer = time.monotonic(), await self.start(caller, inquiry, wait_id)
        if isinstance(answer, Admission):
            return answer
        wait = answer
        if wait.id == wait_id and wait.limit_seconds is None:
            raise NotAdmitted(wait.verdict)  # Its owner goes on polling it, and keeps their place.
        try:
            while wait.state != "refused" and not has_gone():
                if wait.state == "waiting":
                    await wait.pause()
                    wait = await self.poll(caller, wait.id)
                    continue
                answer = await self.start(caller, replace(inquiry, id=wait.id), wait.id)
                if isinstance(answer, Admission):
                    return replace(answer, waited_seconds=time.monotonic() - began)
                wait = answer
            raise NotAdmitted(wait.verdict)
        finally:
            if wait.state != "refused" and not isinstance(answer, Admission):
                await self.leave(caller, wait.id)

    @abstractmethod
    async def start(
        self, caller: Caller, inquiry: Inquiry, wait_id: str | None
    ) -> Admission | Wait:
        """Judge and reserve in one step. A start that cannot go now waits, or is `refused`."""

    @abstractmethod
    async def join(self, caller: Caller, inquiry: Inquiry) -> Wait:
        """Begin to wait ahead of a start. A caller who repeats an id keeps their place."""

    @abstractmethod
    async def poll(self, caller: Caller, wait_id: str) -> Wait:
        """Keep a wait alive, or raise `NotFound`."""

    @abstractmethod
    async def leave(self, caller: Caller, wait_id: str) -> None:
        """End a wait, if it has not ended."""

    @abstractmethod
    async def release(self, caller: Caller, tag: str) -> None:
        """End an admission's reservation, if it has not ended."""

    @abstractmethod
    async def admit_without_pick(
        self, caller: Caller, kernel_name: str, *, is_ahead: bool = False
    ) -> Verdict | None:
        """Raises `NotAdmitted`, or gives a warning, if the policy wants a queue for this kernel.

        `is_ahead` of the start itself, only a refusal is a decision.
        """

    @abstractmethod
    async def verdict(self, caller: Caller, inquiry: Inquiry) -> Verdict:
        """What `start` would find now. Reserves nothing, and is not a decision."""

    @abstractmethod
    async def view(
        self, caller: Caller, *, check_access: bool = False, own: Own = NOTHING_OWN
    ) -> View:
        """`check_access` asks about every queue's access list, instead of using what is known."""

    @abstractmethod
    async def learn(self, caller: Caller, told: Experience) -> None:
        """Lets the caller's later verdicts go by what one of their kernels has found out."""

    @abstractmethod
    async def past_week(self, draft: Document) -> PastWeek | None:
        """None where the caller may not know, or the record cannot be reached."""

    @abstractmethod
    async def close(self) -> None:
        """Also closes the cluster."""


def for_program(inquiry: Inquiry, timeout_seconds: float | None) -> Inquiry:
    """It waits for room whatever the policy's mode. When its time is up, the policy decides."""
    seconds = math.inf if timeout_seconds is None else timeout_seconds
    return replace(inquiry, moment="wait", wait_seconds=seconds)
