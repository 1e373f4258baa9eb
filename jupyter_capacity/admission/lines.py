"""The lines for "Start when free": one per queue and partition, served in order."""

import time
import uuid
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from jupyter_capacity.model.errors import CapacityError
from jupyter_capacity.model.verdict import Claim, Verdict
from jupyter_capacity.policy.rules import Policy
from jupyter_capacity.spark.request import Request

IN_LINE = "waiting_in_line"
MAX_WAITERS = 100
LEASE_SECONDS = 20

Place = tuple[str, str | None]
"""A queue's full path and a partition."""


class LineIsFull(CapacityError):
    pass


@dataclass(frozen=True, slots=True)
class Inquiry:
    """A request, with what the kernel's environment adds to it."""

    request: Request
    user: str | None
    threshold_percent: float | None = None


@dataclass(eq=False, slots=True)
class Waiter:
    inquiry: Inquiry
    verdict: Verdict
    state: Literal["waiting", "ready", "refused"] = "waiting"
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    joined_at: float = field(default_factory=time.monotonic)
    seen_at: float = field(default_factory=time.monotonic)

    @property
    def place(self) -> Place:
        return place_of(self.verdict)

    @property
    def waited_seconds(self) -> float:
        return time.monotonic() - self.joined_at


def place_of(verdict: Verdict) -> Place:
    return verdict.queue, verdict.partition


def keeps_order(policy: Policy, place: Place) -> bool:
    queue, partition = place
    return policy.for_queue(queue, partition or "").mode == "enforce"


class WaitingLines:
    """Keeps order and leases. The waiters' own polls move the lines, so none runs unwatched."""

    def __init__(self) -> None:
        self._waiters: dict[str, Waiter] = {}

    def __iter__(self) -> Iterator[Waiter]:
        """In order of arrival, without those whose client has gone."""
        cutoff = time.monotonic() - LEASE_SECONDS
        self._waiters = {key: each for key, each in self._waiters.items() if each.seen_at > cutoff}
        return iter(list(self._waiters.values()))

    def join(self, inquiry: Inquiry, verdict: Verdict) -> Waiter:
        if len(list(self)) >= MAX_WAITERS:
            message = f"{MAX_WAITERS} kernels already wait on this server. Cancel one first."
            raise LineIsFull("too_many_waiting", message)
        waiter = Waiter(inquiry, verdict)
        self._waiters[waiter.id] = waiter
        return waiter

    def renew(self, waiter_id: str) -> Waiter | None:
        """A waiter whose turn has come gets one lease to start in, so it cannot hoard the room."""
        waiter = next((each for each in self if each.id == waiter_id), None)
        if waiter and waiter.state != "ready":
            waiter.seen_at = time.monotonic()
        return waiter

    def leave(self, waiter_id: str) -> None:
        self._waiters.pop(waiter_id, None)

    def lengths(self, before: Waiter | None = None) -> Counter[Place]:
        lengths: Counter[Place] = Counter()
        for waiter in self:
            if waiter is before:
                break
            if waiter.state == "waiting":
                lengths[waiter.place] += 1
        return lengths

    def position(self, waiter: Waiter) -> int:
        return self.lengths(waiter)[waiter.place] + 1 if waiter.state == "waiting" else 0

    def held_claims(self, without: Waiter | None = None) -> tuple[Claim, ...]:
        return tuple(
            waiter.verdict.claim
            for waiter in self
            if waiter.state == "ready" and waiter is not without and waiter.verdict.claim
        )
