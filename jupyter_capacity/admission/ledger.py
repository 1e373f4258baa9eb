"""Who holds room and who waits for it, set against the last reading of the cluster.

Nothing here awaits, so each method is one atomic step on the event loop.
"""

import math
import time
from dataclasses import replace

from cachetools import LRUCache
from msgspec import structs

from jupyter_capacity.admission.decisions import record
from jupyter_capacity.admission.experiences import Experiences
from jupyter_capacity.admission.interface import (
    Admission,
    Caller,
    Inquiry,
    Own,
    Wait,
    WaitState,
    new_tag,
    policy_for,
)
from jupyter_capacity.admission.limits import OVER_LIMIT, UserLimits
from jupyter_capacity.admission.lines import Waiter, WaitingLines
from jupyter_capacity.admission.reservations import Reservation, Reservations
from jupyter_capacity.admission.view import IN_LINE, Line, View, keeps_order
from jupyter_capacity.clusters.base import Cluster
from jupyter_capacity.clusters.index import SnapshotIndex, assess_unknown
from jupyter_capacity.clusters.snapshots import Reading
from jupyter_capacity.model.application import Application
from jupyter_capacity.model.errors import ClusterError, TooMany
from jupyter_capacity.model.experience import Experience
from jupyter_capacity.model.snapshot import Snapshot
from jupyter_capacity.model.verdict import Claim, Judgement, Verdict
from jupyter_capacity.model.wording import duration
from jupyter_capacity.policy.rules import Policy
from jupyter_capacity.records.state import State
from jupyter_capacity.spark.request import Request

# Workers restart, and spot instances are replaced, so their absence ends no wait at once.
WORKERS_AWAITED_SECONDS = 900
_WITHOUT_WORKERS = (
    *("no_nodes", "no_capacity", "no_gpus", "unknown_partition"),
    *("container_too_large", "request_too_large"),
)
_OWN_LIMITS = ("user_limit", "user_driver_limit", "application_limit", OVER_LIMIT)
_OWN_READING = "This server judges alone meanwhile, without others' reservations and waits."


class Ledger:
    def __init__(
        self, cluster: Cluster, state: State, reservation_seconds: float, limits: UserLimits | None
    ) -> None:
        # A single server's waits and reservations end with its kernels.
        database = state.database if limits else None
        self.limits = limits
        self.reservations = Reservations(reservation_seconds, cluster, database)
        self.lines = WaitingLines(state.decisions, self.reservations, database, limits)
        self.own_applications: LRUCache[Own, tuple[float | None, list[Application]]] = LRUCache(
            1024
        )
        """Those that count as free, with the time of the reading after which they were listed."""
        self.experiences = Experiences()
        self.service_outage: ClusterError | None = None
        """Set on a server that judges only because the service is down."""
        self._cluster = cluster
        self._decisions = state.decisions
        self._index: SnapshotIndex | None = None
        self._advanced_on: tuple[object, ...] = ()

    @property
    def reading(self) -> Reading:
        if self.service_outage and not self._cluster.is_configured:
            return Reading(error=self.service_outage)
        return self._cluster.snapshots.latest

    def index_of(self, snapshot: Snapshot, policy: Policy) -> SnapshotIndex:
        if not (self._index and self._index.is_of(snapshot, policy)):
            self._index = SnapshotIndex(self._cluster.scheduler, snapshot, policy)
        return self._index

    def judge(
        self, caller: Caller, inquiry: Inquiry, policy: Policy, wait_id: str | None
    ) -> Judgement:
        """Those who came earlier have their chance first."""
        self._advance_lines(policy)
        return self._judge(caller, inquiry, policy, self._waiter_for(caller, inquiry, wait_id))

    def start(
        self,
        caller: Caller,
        inquiry: Inquiry,
        policy: Policy,
        judgement: Judgement,
        wait_id: str | None,
        waited_seconds: float,
    ) -> Admission | Wait:
        """`judgement` must be from this same step."""
        known = self._waiter_for(caller, inquiry, wait_id)
        waiter = known or self._new_waiter(caller, inquiry, policy, judgement)
        waiter.joined_at -= waited_seconds
        state = self._state_after(inquiry, judgement, waiter)
        if state == "ready":
            return self._admit(waiter, replace(inquiry, id=waiter.id), policy, judgement)
        if state == "waiting" and not known:
            try:
                self.lines.add(waiter)
            except TooMany:
                if inquiry.moment == "wait":
                    raise
                waiter.limit_seconds = 0
        self.update(waiter, policy, judgement)
        if waiter.state == "waiting" and waiter.limit_seconds is None and inquiry.id != waiter.id:
            # This start is refused, although the wait that it named goes on.
            record(self._decisions, caller, inquiry, judgement, waiter.waited_seconds)
        return self.lines.describe(waiter)

    def join(self, caller: Caller, inquiry: Inquiry, policy: Policy, judgement: Judgement) -> Wait:
        if not (waiter := self.lines.renew(caller, inquiry.id)):
            self.lines.add(waiter := self._new_waiter(caller, inquiry, policy, judgement))
            self.update(waiter, policy, judgement)
        return self.lines.describe(waiter)

    def update(self, waiter: Waiter, policy: Policy, judgement: Judgement) -> None:
        verdict = judgement.verdict
        if not self.reading.error:
            competes = self._competes(waiter, policy, verdict)
            self.lines.revision += waiter.competes and not competes
            waiter.competes = competes
            if verdict.outcome != "never":
                waiter.could_run_at = time.monotonic()
        else:  # The queue's name is then as it was typed, which would be another line.
            before = waiter.judgement.verdict
            verdict = structs.replace(verdict, queue=before.queue, partition=before.partition)
        state = self._state_after(waiter.inquiry, judgement, waiter)
        self.lines.move(waiter, judgement._replace(verdict=verdict), state)

    def view(self, caller: Caller, policy: Policy, own: Own) -> View:
        self._advance_lines(policy)
        reading, index = self.reading, None
        if reading.snapshot:
            held = [] if reading.error else self.reservations.current(caller.name, [own.claim])
            index = self._with_use(reading.snapshot, policy, own, held)
        experience, lines = self._experience_of(caller), self.lines.lines()
        return View(reading, index, policy, caller.account, experience, lines, self._caveat)

    def counted(self, reservation: Reservation) -> Claim:
        """The part of it that counts as use now."""
        claim, snapshot = reservation.unshown(), self.reading.snapshot
        if self.limits and snapshot:
            return self.limits.counted(reservation.owner.name, claim, snapshot)
        return claim

    @property
    def _caveat(self) -> str:
        outage = self.service_outage
        return f"{outage.message} {_OWN_READING}" if outage and self._cluster.is_configured else ""

    def _experience_of(self, caller: Caller) -> Experience:
        """What the cluster has just said about the account beats what a kernel once found."""
        told, (denied, admitting) = (
            self.experiences.of(caller),
            self._cluster.access.of(caller.account),
        )
        return Experience(
            (told.denied_queues - admitting) | denied,
            told.admitting_queues | admitting,
            told.landings,
        )

    def _waiter_for(self, caller: Caller, inquiry: Inquiry, wait_id: str | None) -> Waiter | None:
        """The wait must be for this same request."""
        waiter = self.lines.renew(caller, wait_id)
        is_live = waiter and waiter.state != "refused"
        return waiter if waiter and is_live and _asked(waiter.inquiry) == _asked(inquiry) else None

    def _new_waiter(
        self, caller: Caller, inquiry: Inquiry, policy: Policy, judgement: Judgement
    ) -> Waiter:
        limit = inquiry.limit_seconds(policy, judgement.verdict)
        return self.lines.new_waiter(caller, inquiry, judgement, limit)

    def _state_after(self, inquiry: Inquiry, judgement: Judgement, waiter: Waiter) -> WaitState:
        is_outage = bool(self.reading.error)
        return inquiry.state_after(judgement.verdict, has_time=waiter.has_time, is_outage=is_outage)

    def _admit(
        self, waiter: Waiter, inquiry: Inquiry, policy: Policy, judgement: Judgement
    ) -> Admission:
        caller, tag = waiter.caller, inquiry.tag or new_tag()
        self.lines.remove(waiter)
        self.reservations.release(caller.name, inquiry.own.claim)
        if judgement.claim:
            self.reservations.add(caller, tag, judgement.claim)
        in_force = policy_for(inquiry, policy).for_queue(*judgement.verdict.place)
        if inquiry.moment != "session" or in_force.at_session != "off":
            record(self._decisions, caller, inquiry, judgement, waiter.waited_seconds)
        return Admission(tag, judgement, 0, in_force.mode == "off")

    def _advance_lines(self, policy: Policy) -> None:
        """Gives each waiter its turn, in order, if anything has changed that could make room."""
        self.lines.expire()
        self.reservations.current()
        if self.reading.error or self._revision(policy) == self._advanced_on:
            return
        for waiter in self.lines.present():
            if waiter.state == "waiting":
                asked = waiter.caller, waiter.inquiry, policy, waiter
                judgement = self._judge(*asked, is_brief=True)
                if self._state_after(waiter.inquiry, judgement, waiter) != "waiting":
                    judgement = self._judge(*asked)
                self.update(waiter, policy, judgement)
        self._advanced_on = self._revision(policy)

    def _revision(self, policy: Policy) -> tuple[object, ...]:
        read_at = self.reading.read_at_monotonic
        return read_at, policy, self.reservations.revision, self.lines.revision

    def _judge(
        self,
        caller: Caller,
        inquiry: Inquiry,
        policy: Policy,
        waiter: Waiter | None,
        *,
        is_brief: bool = False,
    ) -> Judgement:
        reading, terms = self.reading, policy_for(inquiry, policy)
        if reading.current is None:
            return self._judge_in_outage(caller, inquiry, policy, waiter)
        held = self._held_beside(caller, inquiry, waiter)
        # A session takes its own place, with containers of the same size.
        is_session = inquiry.moment == "session"
        index = self._with_use(reading.current, policy, inquiry.own, held, checks_nodes=is_session)
        judgement = index.assess(
            inquiry.job,
            terms,
            user=caller.account,
            experience=self._experience_of(caller),
            is_brief=is_brief,
        )
        verdict, lines = judgement.verdict, self.lines.lines(before=waiter)
        if waiter and verdict.code in _WITHOUT_WORKERS and _awaits_workers(waiter):
            message = f"{verdict.message} This is new, and may pass if workers come back."
            verdict = structs.replace(verdict, waiting_may_help=True, message=message)
        if lines:
            closed = [place for place, line in lines.items() if line.closed_seconds]
            others = [at for at in verdict.alternatives if (at.queue, at.partition) not in closed]
            verdict = structs.replace(verdict, alternatives=tuple(others))
        judgement, is_enforced = (
            judgement._replace(verdict=verdict),
            keeps_order(terms, verdict.place),
        )
        if verdict.allowed and (claim := judgement.claim):
            if objection := self._objection(caller, held, verdict, claim.total.memory_mib):
                if is_enforced:
                    return _held_back(judgement, OVER_LIMIT, objection)
                judgement = judgement._replace(claim=None)
            line, has_turn = lines.get(verdict.place), waiter and waiter.state == "ready"
            if line and is_enforced and line.holds_back(verdict.outcome) and not has_turn:
                judgement = _behind(judgement, line)
        return self._with_caveat(judgement, terms)

    def _judge_in_outage(
        self, caller: Caller, inquiry: Inquiry, policy: Policy, waiter: Waiter | None
    ) -> Judgement:
        """Keeps the line's order in a brief outage: waiters go on waiting, and nobody passes."""
        reading, terms = self.reading, policy_for(inquiry, policy)
        if reading.status == "not_configured":
            terms = Policy()  # There is no gate, so nothing may be reported as refused.
        error = reading.error or ClusterError("not_checked", "The cluster was not asked.")
        unknown = assess_unknown(self._cluster.scheduler, inquiry.job, terms, error)
        unknown = self._with_caveat(unknown, terms)
        if not (last := reading.before_brief_outage):
            return unknown
        before = self.index_of(last, policy).assess(inquiry.job, user=caller.account, is_brief=True)
        queue, partition = place = before.verdict.place
        verdict = structs.replace(unknown.verdict, queue=queue, partition=partition)
        placed, has_turn = unknown._replace(verdict=verdict), waiter and waiter.state == "ready"
        if not keeps_order(terms, place) or (has_turn and verdict.allowed):
            return unknown
        if waiter and waiter.could_run_at is not None:
            message = f"{verdict.message} There is no sign yet of room in queue {queue}."
            return _held_back(placed, verdict.code, message)
        line = self.lines.lines(before=waiter).get(place)
        return _behind(placed, Line(line.length, 0)) if line and verdict.allowed else unknown

    def _competes(self, waiter: Waiter, policy: Policy, verdict: Verdict) -> bool:
        """Someone who is held by a limit of their own holds nobody up."""
        caller, inquiry = waiter.caller, waiter.inquiry
        own_threshold = inquiry.threshold_percent
        if verdict.code == "over_threshold" and own_threshold is not None:
            return own_threshold >= policy.for_queue(*verdict.place).threshold_percent
        if verdict.code in _OWN_LIMITS or verdict.outcome == "never":
            return False
        held = self._held_beside(caller, inquiry, waiter)
        return not self._objection(caller, held, verdict, verdict.footprint.memory_mib)

    def _held_beside(
        self, caller: Caller, inquiry: Inquiry, waiter: Waiter | None
    ) -> list[Reservation]:
        own_tags = inquiry.own.claim, waiter.tag if waiter else None
        return self.reservations.current(caller.name, without=own_tags)

    def _objection(
        self, caller: Caller, held: list[Reservation], verdict: Verdict, memory_mib: int
    ) -> str | None:
        own = [each.unshown() for each in held if each.owner.name == caller.name]
        if own and self.limits and (snapshot := self.reading.snapshot):
            return self.limits.objection(own, verdict.place, memory_mib, snapshot)
        return None

    def _with_use(
        self,
        snapshot: Snapshot,
        policy: Policy,
        own: Own,
        held: list[Reservation],
        *,
        checks_nodes: bool = False,
    ) -> SnapshotIndex:
        _, freed = self.own_applications.get(own, (None, []))
        claims = [*map(self.counted, held)]
        return self.index_of(snapshot, policy).with_use(claims, freed, checks_nodes=checks_nodes)

    def _with_caveat(self, judgement: Judgement, terms: Policy) -> Judgement:
        if not self._caveat:
            return judgement
        verdict = judgement.verdict
        warning = verdict.allowed and terms.for_queue(*verdict.place).mode != "off"
        message = f"{verdict.message} {self._caveat}"
        verdict = structs.replace(verdict, message=message, warning=warning)
        return judgement._replace(verdict=verdict, is_from_outage=True)


def _asked(inquiry: Inquiry) -> Request:
    return inquiry.job.pick or inquiry.job.request


def _awaits_workers(waiter: Waiter) -> bool:
    since = waiter.could_run_at
    return since is not None and time.monotonic() - since < WORKERS_AWAITED_SECONDS


def _behind(judgement: Judgement, line: Line) -> Judgement:
    starts = "1 start is" if line.length == 1 else f"{line.length} starts are"
    message = f"{starts} already waiting for queue {judgement.verdict.queue}. Wait your turn."
    if line.closed_seconds:
        whole_minutes = 60 * math.ceil(line.closed_seconds / 60)
        message += f" Smaller starts may pass again within {duration(whole_minutes)}."
    return _held_back(judgement, IN_LINE, message)


def _held_back(judgement: Judgement, code: str, message: str) -> Judgement:
    verdict = structs.replace(
        judgement.verdict,
        allowed=False,
        warning=False,
        waiting_may_help=True,
        code=code,
        message=message,
    )
    return Judgement(verdict, fullest_percent=judgement.fullest_percent)
