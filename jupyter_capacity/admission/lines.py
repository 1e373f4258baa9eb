"""Starts that wait for room. Only `WaitingLines` changes a waiter, and it never awaits.

"Start when free" waits in a line, one per queue and partition, served in order. A start that only
has the policy's time stands in no line, and holds nobody up.
"""

import time
import uuid
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from msgspec import structs

from jupyter_capacity.admission.decisions import DecisionLog
from jupyter_capacity.admission.interface import Caller, Inquiry, Wait, WaitState
from jupyter_capacity.model.errors import TooMany
from jupyter_capacity.model.snapshot import Place
from jupyter_capacity.model.verdict import Claim, Judgement

MAX_WAITERS = 100
LEASE_SECONDS = 20


@dataclass(eq=False, slots=True)
class Waiter:
    caller: Caller
    inquiry: Inquiry
    judgement: Judgement
    limit_seconds: float | None
    """None in a line."""
    state: WaitState = "waiting"
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    joined_at: float = field(default_factory=time.monotonic)
    seen_at: float = field(default_factory=time.monotonic)
    """When its lease began. It is renewed only while waiting, so held room cannot be hoarded."""

    @property
    def place(self) -> Place:
        return self.judgement.verdict.place

    @property
    def is_in_line(self) -> bool:
        return self.state == "waiting" and self.limit_seconds is None

    @property
    def waited_seconds(self) -> float:
        return self.seen_at - self.joined_at


class WaitingLines:
    """There is no timer: the lines move whenever someone asks about the cluster."""

    def __init__(self, decisions: DecisionLog) -> None:
        self._decisions = decisions
        self._waiters: dict[str, Waiter] = {}

    def join(
        self, caller: Caller, inquiry: Inquiry, judgement: Judgement, limit_seconds: float | None
    ) -> Waiter:
        if len(self._present()) >= MAX_WAITERS:
            message = f"{MAX_WAITERS} kernels already wait on this server. Cancel one first."
            raise TooMany("too_many_waiting", message)
        waiter = Waiter(caller, inquiry, judgement, limit_seconds)
        self._waiters[waiter.id] = waiter
        return waiter

    def renew(self, caller: Caller, wait_id: str | None) -> Waiter | None:
        """The caller's own waiter, if it is still there."""
        self.drop_unwatched()
        waiter = self._waiters.get(wait_id or "")
        if waiter is None or waiter.caller.name != caller.name:
            return None
        if waiter.state == "waiting":
            waiter.seen_at = time.monotonic()
        return waiter

    def leave(self, waiter: Waiter) -> None:
        """A start that gives up for lack of room counts as refused. One in a line already was."""
        if waiter.state == "waiting" and not waiter.is_in_line:
            self._end(waiter, "refused")
        self.remove(waiter)

    def remove(self, waiter: Waiter) -> None:
        self._waiters.pop(waiter.id, None)

    def drop_unwatched(self) -> None:
        cutoff = time.monotonic() - LEASE_SECONDS
        for waiter in [each for each in self._waiters.values() if each.seen_at <= cutoff]:
            self.leave(waiter)

    def advance(self, judge: Callable[[Waiter], Judgement]) -> None:
        """Hold room for the first of each line as soon as there is some."""
        blocked: set[Place] = set()
        for waiter in self._present():
            if not waiter.is_in_line or waiter.place in blocked:
                continue
            waiter.judgement = judge(waiter)
            # One that joined by a short name during an outage has only now found its line.
            if waiter.place not in blocked:
                self._end_if_decided(waiter)
                if waiter.is_in_line:
                    blocked.add(waiter.place)

    def update(self, waiter: Waiter, judgement: Judgement) -> None:
        """Give a waiter its latest judgement, which decides for one that is in no line."""
        if waiter.state != "waiting":
            return
        verdict, before = judgement.verdict, waiter.judgement.verdict
        if waiter.is_in_line and verdict.outcome == "unknown":
            # An outage leaves the queue's name as it was typed, which would be another line.
            verdict = structs.replace(verdict, queue=before.queue, partition=before.partition)
        waiter.judgement = judgement._replace(verdict=verdict)
        if not waiter.is_in_line:
            self._end_if_decided(waiter)

    def lose_turn(self, waiter: Waiter, judgement: Judgement) -> None:
        """Its start was refused, and recorded, after all. In a line it keeps its place."""
        keeps_place = waiter.limit_seconds is None and judgement.verdict.waiting_may_help
        waiter.state = "waiting" if keeps_place else "refused"
        waiter.judgement, waiter.seen_at = judgement, time.monotonic()

    def lengths(self, before: Waiter | None = None) -> Counter[Place]:
        lengths: Counter[Place] = Counter()
        for waiter in self._present():
            if waiter is before:
                break
            if waiter.is_in_line:
                lengths[waiter.place] += 1
        return lengths

    def held_claims(self, without: Waiter | None = None) -> tuple[Claim, ...]:
        return tuple(
            waiter.judgement.claim
            for waiter in self._present()
            if waiter.state == "ready" and waiter is not without and waiter.judgement.claim
        )

    def describe(self, waiter: Waiter) -> Wait:
        position = self.lengths(waiter)[waiter.place] + 1 if waiter.is_in_line else 0
        waited, verdict = round(waiter.waited_seconds, 1), waiter.judgement.verdict
        return Wait(waiter.id, waiter.state, position, waited, waiter.limit_seconds, verdict)

    def _present(self) -> list[Waiter]:
        """In order of arrival."""
        self.drop_unwatched()
        return list(self._waiters.values())

    def _end_if_decided(self, waiter: Waiter) -> None:
        verdict, limit = waiter.judgement.verdict, waiter.limit_seconds
        is_late = limit is not None and waiter.waited_seconds >= limit
        if verdict.allowed or is_late or not verdict.waiting_may_help:
            waiter.seen_at = time.monotonic()
            self._end(waiter, "ready" if verdict.allowed else "refused")

    def _end(self, waiter: Waiter, state: WaitState) -> None:
        """A ready waiter is recorded later, when its kernel starts."""
        waiter.state = state
        if state == "refused":
            self._decisions.record(
                waiter.caller.account,
                waiter.inquiry.kernel_name,
                waiter.judgement.verdict,
                waiter.waited_seconds,
                waiter.inquiry.moment,
            )
