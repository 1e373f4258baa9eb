"""Starts that wait for room. Only `WaitingLines` changes a waiter, and it never awaits.

"Start when free" waits in a line, one per queue and partition, served in order. A start that only
has the policy's time stands in no line: it has its chance in order too, but holds nobody up.
"""

import time
import uuid
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import takewhile

from msgspec import Struct, structs

from jupyter_capacity.admission.interface import Caller, Inquiry, Wait, WaitState
from jupyter_capacity.admission.limits import OVER_LIMIT
from jupyter_capacity.admission.recording import record
from jupyter_capacity.model.errors import TooMany
from jupyter_capacity.model.snapshot import Place
from jupyter_capacity.model.verdict import Judgement, Verdict
from jupyter_capacity.records.database import Database
from jupyter_capacity.records.decisions import DecisionLog
from jupyter_capacity.records.kept import Kept

MAX_WAITERS = 100
LEASE_SECONDS = 20
PLACE_KEPT_SECONDS = 3600
HOPE_SECONDS = 900
# What a job that had only to wait is told when workers leave the cluster.
FOR_WANT_OF_WORKERS = (
    *("no_nodes", "no_capacity", "no_gpus", "unknown_partition"),
    *("container_too_large", "request_too_large"),
)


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
    knows_its_end: bool = False
    is_away: bool = False
    """Its lease has run out. It keeps its place, and holds nobody up."""
    could_run_at: float = field(default_factory=time.monotonic)
    """When the cluster last had the workers for it."""

    @property
    def found_no_room(self) -> bool:
        verdict = self.judgement.verdict
        return self.state == "waiting" and not verdict.allowed and verdict.waiting_may_help

    @property
    def has_lost_hope(self) -> bool:
        is_stranded = self.judgement.verdict.outcome == "never"
        return is_stranded and time.monotonic() - self.could_run_at >= HOPE_SECONDS

    @property
    def holds_others_up(self) -> bool:
        verdict = self.judgement.verdict
        return self.is_in_line and verdict.code != OVER_LIMIT and verdict.outcome != "never"

    @property
    def place(self) -> Place:
        return self.judgement.verdict.place

    @property
    def is_in_line(self) -> bool:
        return self.state == "waiting" and self.limit_seconds is None

    @property
    def waited_seconds(self) -> float:
        return self.seen_at - self.joined_at

    def take(self, judgement: Judgement) -> None:
        if self.judgement.verdict.outcome != "never":
            self.could_run_at = time.monotonic()
        self.judgement = judgement


def hoping_for_workers(judgement: Judgement) -> Judgement:
    """Workers restart, and spot instances are replaced, so their absence ends no wait at once."""
    verdict = judgement.verdict
    if verdict.allowed or verdict.code not in FOR_WANT_OF_WORKERS:
        return judgement
    message = f"{verdict.message} This is new, and may pass if workers come back."
    verdict = structs.replace(verdict, waiting_may_help=True, message=message)
    return judgement._replace(verdict=verdict)


class _KeptWaiter(Struct):
    id: str
    caller: Caller
    inquiry: Inquiry
    verdict: Verdict
    limit_seconds: float | None
    joined_at: float
    """Seconds since the epoch."""


class WaitingLines:
    """There is no timer: the lines move whenever someone asks about the cluster."""

    def __init__(
        self, decisions: DecisionLog, database: Database | None, most_each: int | None
    ) -> None:
        """With a database, a place outlasts a restart, and a while in which nobody gets through."""
        self.changes = 0
        """Counts those that may let another waiter start."""
        self._decisions = decisions
        self._most_each = most_each
        self._keeps_places = database is not None
        self._kept = Kept(database, "wait", _KeptWaiter)
        self._waiters: dict[str, Waiter] = {}
        self._restore()

    def join(
        self, caller: Caller, inquiry: Inquiry, judgement: Judgement, limit_seconds: float | None
    ) -> Waiter:
        """A caller who joins again with the same id keeps their place."""
        if known := self.renew(caller, inquiry.id):
            return known
        self.drop_unwatched()
        own = [each for each in self._waiters.values() if each.caller.name == caller.name]
        if len(own) >= (most := self._most_each or MAX_WAITERS):
            spare = next((each for each in own if each.is_away or each.state == "refused"), None)
            if spare is None:
                message = f"You already have {most} waits, which is the limit. Cancel one first."
                raise TooMany("too_many_waiting", message)
            self.remove(spare)
        waiter = Waiter(caller, inquiry, judgement, limit_seconds)
        if inquiry.id and inquiry.id not in self._waiters:
            waiter.id = inquiry.id
        self._waiters[waiter.id] = waiter
        self.changes += 1
        kept = waiter.id, caller, inquiry, judgement.verdict, limit_seconds, time.time()
        self._kept.put(waiter.id, _KeptWaiter(*kept))
        return waiter

    def renew(self, caller: Caller, wait_id: str | None) -> Waiter | None:
        """The caller's own waiter, if it is still there."""
        if wait_id is None:
            return None
        self.drop_unwatched()
        waiter = self._waiters.get(wait_id)
        if waiter is None or waiter.caller.name != caller.name:
            return None
        if waiter.is_away:
            self._recall_those_cut_off_with(waiter.seen_at)
        if waiter.state == "waiting":
            waiter.seen_at = time.monotonic()
        return waiter

    def leave(self, waiter: Waiter) -> None:
        """A start that gives up for lack of room counts as refused. One in a line already was."""
        if waiter.state == "waiting" and not waiter.is_in_line:
            self._end(waiter, "refused")
        self.remove(waiter)

    def remove(self, waiter: Waiter) -> None:
        if self._waiters.pop(waiter.id, None):
            self._kept.drop(waiter.id)
            self.changes += 1

    def drop_unwatched(self) -> None:
        self._restore()
        now = time.monotonic()
        for waiter in [e for e in self._waiters.values() if e.seen_at <= now - LEASE_SECONDS]:
            is_over = waiter.knows_its_end or waiter.state == "refused"
            is_kept = self._keeps_places and waiter.limit_seconds is None and not is_over
            if not is_kept or waiter.seen_at <= now - PLACE_KEPT_SECONDS:
                self.leave(waiter)
            elif not waiter.is_away:
                waiter.is_away, waiter.state = True, "waiting"
                self.changes += 1

    def advance(self, judge: Callable[[Waiter], Judgement]) -> None:
        """Hold room for each waiter as soon as there is some, and nobody is ahead in its line."""
        blocked: set[Place] = set()
        for waiter in self.present():
            if waiter.state != "waiting" or waiter.place in blocked:
                continue
            judgement = judge(waiter)
            if not (waiter.is_in_line or judgement.verdict.allowed):
                continue  # Its next poll tells whether its time is up.
            waiter.take(judgement)
            # One that joined by a short name during an outage has only now found its line.
            if waiter.place not in blocked:
                self._end_if_decided(waiter)
                if waiter.holds_others_up:
                    blocked.add(waiter.place)

    def update(self, waiter: Waiter, judgement: Judgement) -> None:
        """Give a waiter its latest judgement, which decides for one that is in no line."""
        if waiter.state != "waiting":
            return
        verdict, before = judgement.verdict, waiter.judgement.verdict
        if waiter.is_in_line and verdict.outcome == "unknown":
            # An outage leaves the queue's name as it was typed, which would be another line.
            verdict = structs.replace(verdict, queue=before.queue, partition=before.partition)
        waiter.take(judgement._replace(verdict=verdict))
        if not waiter.is_in_line:
            self._end_if_decided(waiter)

    def lose_turn(self, waiter: Waiter, judgement: Judgement) -> None:
        """Its start was refused, and recorded, after all. In a line it keeps its place."""
        keeps_place = waiter.limit_seconds is None and judgement.verdict.waiting_may_help
        waiter.state = "waiting" if keeps_place else "refused"
        waiter.judgement, waiter.seen_at = judgement, time.monotonic()
        waiter.knows_its_end = not keeps_place
        self.changes += 1
        if not keeps_place:
            self._kept.drop(waiter.id)

    def lengths(self, before: Waiter | None = None) -> Counter[Place]:
        lengths: Counter[Place] = Counter()
        for waiter in self.present():
            if waiter is before:
                break
            if waiter.holds_others_up:
                lengths[waiter.place] += 1
        return lengths

    def waiting_for(self, place: Place, before: Waiter | None) -> int:
        """In a line or not."""
        earlier = takewhile(lambda each: each is not before, self.present())
        return sum(each.found_no_room and each.place == place for each in earlier)

    def ready(self, without: Waiter | None = None) -> list[Waiter]:
        return [each for each in self.present() if each.state == "ready" and each is not without]

    def describe(self, waiter: Waiter) -> Wait:
        """For its owner."""
        waiter.knows_its_end = waiter.state != "waiting"
        position = self.lengths(waiter)[waiter.place] + 1 if waiter.is_in_line else 0
        waited, verdict = round(waiter.waited_seconds, 1), waiter.judgement.verdict
        return Wait(waiter.id, waiter.state, position, waited, waiter.limit_seconds, verdict)

    def present(self) -> list[Waiter]:
        """In order of arrival, as of the last `drop_unwatched`."""
        return [each for each in self._waiters.values() if not each.is_away]

    def _restore(self) -> None:
        """The state file may become readable only after the start. Its waiters came first."""
        if earlier := {e.id: _restored(e) for e in self._kept.load() if e.id not in self._waiters}:
            self._waiters = earlier | self._waiters
            self.changes += 1

    def _recall_those_cut_off_with(self, seen_at: float) -> None:
        """After an outage, the first to get through again must not pass the others."""
        for waiter in self._waiters.values():
            if waiter.is_away and abs(waiter.seen_at - seen_at) <= LEASE_SECONDS:
                waiter.is_away, waiter.seen_at = False, time.monotonic()
        self.changes += 1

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
            self._kept.drop(waiter.id)
            record(
                self._decisions,
                waiter.caller,
                waiter.inquiry,
                waiter.judgement,
                waiter.waited_seconds,
            )


def _restored(kept: _KeptWaiter) -> Waiter:
    joined_at = time.monotonic() - max(time.time() - kept.joined_at, 0)
    asked = kept.caller, kept.inquiry, Judgement(kept.verdict), kept.limit_seconds
    return Waiter(*asked, id=kept.id, joined_at=joined_at)
