"""What the gate, the routes and the command line may ask of admission."""

import uuid
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, Protocol

from msgspec import Struct

from jupyter_capacity.admission.view import View
from jupyter_capacity.model.errors import Conflict
from jupyter_capacity.model.verdict import Judgement, Verdict
from jupyter_capacity.policy.document import Document
from jupyter_capacity.policy.rules import Policy
from jupyter_capacity.records.decisions import Moment
from jupyter_capacity.records.replay import PastWeek
from jupyter_capacity.spark.layers.job import Job

WaitState = Literal["waiting", "ready", "refused"]


@dataclass(frozen=True, slots=True)
class Caller:
    """Who is asking, as the server has authenticated them."""

    name: str
    """Owns its waits and claims, which nobody else can end. Empty where there is one caller."""
    account: str | None
    """Who will submit to YARN; None when that cannot be known."""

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


def new_tag() -> str:
    return f"jupyter-{uuid.uuid4().hex}"


@dataclass(frozen=True, slots=True)
class Inquiry:
    """A job, with what the kernel's environment adds to it."""

    job: Job
    kernel_name: str = ""
    threshold_percent: float | None = None
    """Can only tighten the policy's."""
    wait_seconds: float | None = None
    """Replaces the policy's."""
    moment: Moment = "start"
    is_submitted: bool = False
    """Spark has gone ahead, so the session can no longer be refused."""
    own: Own = NOTHING_OWN
    tag: str | None = None
    """The admission's tag, where the job already has one."""
    id: str | None = None
    """For its wait and its decision. A service that was given up on may act on it all the same,
    and that must not make two of either."""


def policy_for(inquiry: Inquiry, policy: Policy) -> Policy:
    if inquiry.threshold_percent is not None:
        policy = replace(policy, threshold_ceiling=inquiry.threshold_percent)
    if inquiry.moment == "session":
        policy = replace(policy, session_mode="warn" if inquiry.is_submitted else "enforce")
    return policy


@dataclass(frozen=True, slots=True)
class Admission:
    tag: str
    """Names the claim, and marks the YARN applications that use it up."""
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
    """Place in line from 1; 0 when not in a line."""
    waited_seconds: float
    limit_seconds: float | None
    """When the start will be refused; null in a line, which has no limit."""
    verdict: Verdict
    """`message` names the binding limit; see also `applications_ahead`."""


class Refused(Conflict):
    def __init__(self, verdict: Verdict) -> None:
        # Jupyter's own dialogs and other clients show only this message.
        parts = (verdict.message, verdict.note, verdict.contact_url)
        super().__init__(verdict.code, " ".join(filter(None, parts)))
        self.verdict = verdict


class Admissions(Protocol):
    """The one place that judges a start and reserves its room. It records each decision once."""

    async def admit(
        self,
        caller: Caller,
        inquiry: Inquiry,
        *,
        replaces: str | None = None,
        has_gone: Callable[[], bool] = ...,
    ) -> Admission:
        """Judge and reserve in one step, trying for the policy's time. Raises `Refused`.

        `replaces` is the id of the caller's own wait, or the tag of their own admission. Its room
        counts as free, and is given up if this start is admitted.
        """

    async def admit_without_pick(
        self, caller: Caller, kernel_name: str, *, is_ahead: bool = False
    ) -> Verdict | None:
        """Raises `Refused`, or gives a warning, if the policy wants a queue for this kernel.

        `is_ahead` of the start itself, only a refusal is a decision.
        """

    async def release(self, caller: Caller, tag: str) -> None:
        """Give back an admission's room, if it is still held."""

    async def join(self, caller: Caller, inquiry: Inquiry, *, in_line: bool) -> Wait:
        """Wait for room: in a line and for as long as it takes, or else as `admit` would."""

    async def poll(self, caller: Caller, wait_id: str, *, hold: bool = False) -> Wait:
        """Keep a wait alive, or raise `NotFound`. `hold` pauses first, while it still waits."""

    async def leave(self, caller: Caller, wait_id: str) -> None:
        """End a wait, if it has not ended."""

    async def verdict(self, caller: Caller, inquiry: Inquiry) -> Verdict:
        """What `admit` would find now. Reserves nothing, and is not a decision."""

    async def view(
        self, caller: Caller, *, check_access: bool = False, own: Own = NOTHING_OWN
    ) -> View:
        """`check_access` asks about every queue's access list, instead of using what is known."""

    async def past_week(self, draft: Document) -> PastWeek | None:
        """None where the caller may not know, or the record cannot be reached."""

    async def close(self) -> None: ...
