"""Starts that wait for room, in a line for each queue and partition. Nothing here awaits."""

import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import takewhile

from msgspec import structs

from jupyter_capacity.admission.decisions import record
from jupyter_capacity.admission.interface import Caller, Inquiry, Wait, WaitState, new_id
from jupyter_capacity.admission.limits import UserLimits
from jupyter_capacity.admission.reservations import Reservations
from jupyter_capacity.admission.schemas import CallerSchema, InquirySchema, WaitRow
from jupyter_capacity.admission.view import Line
from jupyter_capacity.model.errors import TooMany
from jupyter_capacity.model.snapshot import Place
from jupyter_capacity.model.verdict import Judgement
from jupyter_capacity.records.database import Database
from jupyter_capacity.records.decisions import DecisionLog
from jupyter_capacity.records.rows import StoredRows

MAX_WAITERS = 100
LEASE_SECONDS = 20
PLACE_KEPT_SECONDS = 3600
FIRST_OPEN_SECONDS = 60
_LONGEST_OPEN_SECONDS = 900


@dataclass(eq=False, slots=True)
class Waiter:
    id: str
    caller: Caller
    inquiry: Inquiry
    judgement: Judgement
    limit_seconds: float | None
    state: WaitState = "waiting"
    competes: bool = True
    """It waits for room that others could take, and not for a limit of its own."""
    joined_at: float = field(default_factory=lambda: time.monotonic())
    seen_at: float = field(default_factory=lambda: time.monotonic())
    """When its lease began. It is renewed only while waiting, so a turn cannot be hoarded."""
    could_run_at: float | None = None
    """When the cluster was last seen to have the workers for it."""
    is_told: bool = False
    """Its owner has been given the state `ready` or `refused`."""
    is_away: bool = False
    """Its lease has run out. It keeps its place, and holds nobody up."""

    @property
    def tag(self) -> str:
        """Of the reservation that it holds during its turn."""
        return f"jupyter-{self.id}"

    @property
    def place(self) -> Place:
        return self.judgement.verdict.place

    @property
    def waited_seconds(self) -> float:
        return self.seen_at - self.joined_at

    @property
    def has_time(self) -> bool:
        return self.limit_seconds is None or self.waited_seconds < self.limit_seconds


def closed_seconds(waited_seconds: float) -> float:
    """How much longer a line lets nobody pass, once its first waiter has waited so long.

    A line is open for a while, so that a large waiter does not starve small starts. It is then
    closed for twice as long, so that they do not starve it. Both times double in each round, since
    the queue has to drain within one closure.
    """
    span = FIRST_OPEN_SECONDS
    while waited_seconds >= 3 * span and span < _LONGEST_OPEN_SECONDS:
        waited_seconds, span = waited_seconds - 3 * span, min(2 * span, _LONGEST_OPEN_SECONDS)
    into_round = waited_seconds % (3 * span)
    return 0 if into_round < span else 3 * span - into_round


class WaitingLines:
    """There is no timer: the lines move whenever someone asks about the cluster."""

    def __init__(
        self,
        decisions: DecisionLog,
        reservations: Reservations,
        database: Database | None,
        limits: UserLimits | None,
    ) -> None:
        """With a database, a place outlasts a restart, and a while in which nobody can poll."""
        self.revision = 0
        """It grows with each change that may let another waiter start."""
        self._decisions = decisions
        self._reservations = reservations
        self._limits = limits
        self._keeps_places = database is not None
        self._waiters: dict[str, Waiter] = {}
        self._rows = StoredRows(database, "wait", WaitRow, self._restore)

    def new_waiter(
        self, caller: Caller, inquiry: Inquiry, judgement: Judgement, limit_seconds: float | None
    ) -> Waiter:
        """It is in no line until it is added."""
        wait_id = inquiry.id if inquiry.id and inquiry.id not in self._waiters else new_id()
        waiter = Waiter(wait_id, caller, replace(inquiry, id=wait_id), judgement, limit_seconds)
        waiter.seen_at = waiter.joined_at
        return waiter

    def add(self, waiter: Waiter) -> None:
        """Raises `TooMany`."""
        caller, most = waiter.caller, self._limits.waits if self._limits else MAX_WAITERS
        own = [each for each in self._waiters.values() if each.caller.name == caller.name]
        if len(own) >= most:
            spare = next((each for each in own if each.is_away or each.state == "refused"), None)
            if spare is None:
                message = f"You already have {most} waits, which is the limit. Cancel one first."
                raise TooMany("too_many_waiting", message)
            self.leave(spare)
        self._waiters[waiter.id] = waiter
        self._store(waiter)

    def renew(self, caller: Caller, wait_id: str | None) -> Waiter | None:
        """The caller's own waiter, if it is still there."""
        if wait_id is None:
            return None
        self.expire()
        waiter = self._waiters.get(wait_id)
        if waiter is None or waiter.caller.name != caller.name:
            return None
        if waiter.is_away:
            self._recall_those_cut_off_with(waiter.seen_at)
        if waiter.state == "waiting":
            waiter.seen_at = time.monotonic()
        return waiter

    def move(self, waiter: Waiter, judgement: Judgement, state: WaitState) -> None:
        """A waiter that is `ready` holds a reservation, and is recorded when its kernel starts."""
        if (waiter.state, state) != ("waiting", "waiting"):
            self._reservations.release(waiter.caller.name, waiter.tag)
            waiter.seen_at, waiter.is_told = time.monotonic(), False
            self.revision += state != "ready"
        waiter.judgement, waiter.state = judgement, state
        if state == "ready" and judgement.claim:
            self._reservations.add(waiter.caller, waiter.tag, judgement.claim, LEASE_SECONDS)
        elif state == "refused":
            if waiter.id in self._waiters:
                self._rows.drop(waiter.id)
            record(self._decisions, waiter.caller, waiter.inquiry, judgement, waiter.waited_seconds)

    def refuse(self, waiter: Waiter, code: str, message: str) -> None:
        self.move(waiter, _refusal(waiter, code, message), "refused")

    def leave(self, waiter: Waiter) -> None:
        """Giving up is recorded as a refusal. A wait without a time limit began with one."""
        if waiter.state == "ready":
            self._forfeit_turn(waiter)
        elif waiter.state == "waiting" and waiter.limit_seconds is not None:
            verdict = waiter.judgement.verdict
            self.refuse(waiter, verdict.code, verdict.message)
        self.remove(waiter)

    def remove(self, waiter: Waiter) -> None:
        if self._waiters.pop(waiter.id, None):
            self._reservations.release(waiter.caller.name, waiter.tag)
            self._rows.drop(waiter.id)
            self.revision += 1

    def expire(self) -> None:
        """Ends the leases that have run out."""
        now = time.monotonic()
        for waiter in [e for e in self._waiters.values() if e.seen_at <= now - LEASE_SECONDS]:
            limit = waiter.limit_seconds
            is_over = waiter.is_told or waiter.state == "refused"
            is_late = limit is not None and now - waiter.joined_at >= limit + LEASE_SECONDS
            is_lost = waiter.seen_at <= now - PLACE_KEPT_SECONDS or not self._keeps_places
            if is_over or is_late or is_lost:
                self.leave(waiter)
            elif not waiter.is_away:
                if waiter.state == "ready":
                    self._forfeit_turn(waiter)
                waiter.is_away, waiter.state = True, "waiting"
                self._store(waiter)
                self.revision += 1

    def present(self) -> list[Waiter]:
        """In order of arrival, as of the last `expire`."""
        return [each for each in self._waiters.values() if not each.is_away]

    def lines(self, before: Waiter | None = None) -> dict[Place, Line]:
        by_place = defaultdict(list)
        for waiter in self._waiting(before):
            if waiter.competes:
                by_place[waiter.place].append(waiter)
        now = time.monotonic()
        return {
            place: Line(len(waiters), closed_seconds(now - waiters[0].joined_at))
            for place, waiters in by_place.items()
        }

    def position(self, waiter: Waiter) -> int:
        if waiter.state != "waiting":
            return 0
        ahead = [each for each in self._waiting(waiter) if each.competes or not waiter.competes]
        return 1 + sum(each.place == waiter.place for each in ahead)

    def describe(self, waiter: Waiter) -> Wait:
        """For its owner."""
        waiter.is_told = waiter.state != "waiting"
        waited, verdict = round(waiter.waited_seconds, 1), waiter.judgement.verdict
        position = self.position(waiter)
        return Wait(waiter.id, waiter.state, position, waited, waiter.limit_seconds, verdict)

    def _waiting(self, before: Waiter | None) -> Iterator[Waiter]:
        earlier = takewhile(lambda each: each is not before, self._waiters.values())
        return (each for each in earlier if each.state == "waiting" and not each.is_away)

    def _forfeit_turn(self, waiter: Waiter) -> None:
        """Others were kept out for it, so it leaves a record."""
        self._reservations.release(waiter.caller.name, waiter.tag)
        if waiter.judgement.claim:
            message = f"Room in queue {waiter.place[0]} was held for this start, which never came."
            unused, inquiry = _refusal(waiter, "turn_not_used", message), waiter.inquiry
            inquiry = replace(inquiry, id=None)  # Its start may still come, as another decision.
            record(self._decisions, waiter.caller, inquiry, unused, waiter.waited_seconds)
            if self._limits:
                seconds = time.monotonic() - waiter.seen_at
                self._limits.note_unused_turn(waiter.caller.name, waiter.place[0], seconds)

    def _store(self, waiter: Waiter) -> None:
        caller, epoch = waiter.caller, time.time() - time.monotonic()
        asked = CallerSchema(caller.name, caller.account), InquirySchema.of(waiter.inquiry)
        times = epoch + waiter.joined_at, epoch + waiter.seen_at if waiter.is_away else None
        verdict, limit = waiter.judgement.verdict, waiter.limit_seconds
        self._rows.put(waiter.id, WaitRow(waiter.id, *asked, verdict, limit, *times))

    def _restore(self, rows: list[WaitRow]) -> None:
        """Stored waiters came before any that have joined since the start."""
        earlier = {row.id: _restored(row) for row in rows if row.id not in self._waiters}
        self._waiters = earlier | self._waiters
        self.revision += 1

    def _recall_those_cut_off_with(self, seen_at: float) -> None:
        """After an outage, the first to get through again must not pass the others."""
        for waiter in self._waiters.values():
            if waiter.is_away and abs(waiter.seen_at - seen_at) <= LEASE_SECONDS:
                waiter.is_away, waiter.seen_at = False, time.monotonic()
                self._store(waiter)
        self.revision += 1


def _refusal(waiter: Waiter, code: str, message: str) -> Judgement:
    verdict = structs.replace(
        waiter.judgement.verdict,
        allowed=False,
        warning=False,
        waiting_may_help=False,
        code=code,
        message=message,
    )
    return waiter.judgement._replace(verdict=verdict, claim=None)


def _restored(row: WaitRow) -> Waiter:
    now, limit = time.monotonic(), row.limit_seconds
    inquiry = replace(row.inquiry.load(has_time_limit=limit is not None), id=row.id)
    waiter = Waiter(row.id, row.caller.load(), inquiry, Judgement(row.verdict), limit)
    waiter.joined_at, waiter.could_run_at = now - max(time.time() - row.joined_at, 0), now
    if row.away_since is not None:
        waiter.is_away, waiter.seen_at = True, now - max(time.time() - row.away_since, 0)
    return waiter
