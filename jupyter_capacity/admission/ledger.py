"""Who holds room and who waits for it, set against the last reading of the cluster.

Nothing here awaits, so each method is one atomic step on the event loop.
"""

from dataclasses import dataclass, replace

from msgspec import structs

from jupyter_capacity.admission.counted import Counted, Counts
from jupyter_capacity.admission.holdings import Holdings
from jupyter_capacity.admission.interface import Caller, Inquiry, Own, new_tag, policy_for
from jupyter_capacity.admission.limits import OVER_LIMIT, UserLimits
from jupyter_capacity.admission.lines import Waiter, WaitingLines, hoping_for_workers
from jupyter_capacity.admission.reservations import Reservations
from jupyter_capacity.admission.view import IN_LINE, View, keeps_order
from jupyter_capacity.clusters.access import QueueAccess
from jupyter_capacity.clusters.assess import assess_unknown
from jupyter_capacity.clusters.snapshots import SnapshotCache
from jupyter_capacity.model.errors import ClusterError
from jupyter_capacity.model.snapshot import Snapshot
from jupyter_capacity.model.verdict import Claim, Judgement, Verdict
from jupyter_capacity.policy.rules import Policy
from jupyter_capacity.spark.request import Request

_JUDGEMENTS_OF_A_SERVER = 4
_JUDGEMENTS_OF_A_HUB = 1024

_Held = list[tuple[str, Claim]]
"""Claims, each with its owner's name."""


@dataclass
class Ledger:
    snapshots: SnapshotCache
    access: QueueAccess
    reservations: Reservations
    holdings: Holdings
    lines: WaitingLines
    limits: UserLimits | None
    caveat: str = ""
    """A sentence on what this ledger cannot see, which every answer carries."""

    def __post_init__(self) -> None:
        self._counts = Counts(_JUDGEMENTS_OF_A_HUB if self.limits else _JUDGEMENTS_OF_A_SERVER)
        self._advanced_on: tuple[object, ...] = ()

    def reserve(
        self,
        caller: Caller,
        inquiry: Inquiry,
        policy: Policy,
        replaces: str | None,
        *,
        is_waiting: bool = False,
    ) -> tuple[Judgement, str | None]:
        """The judgement and, if it allows the start, the tag under which its room is now held."""
        judgement = self.judge(caller, inquiry, policy, replaces, is_waiting=is_waiting)
        if not judgement.verdict.allowed:
            return judgement, None
        if turn := self.turn_of(caller, inquiry, replaces):
            self.lines.remove(turn)
        self.reservations.release(caller.name, replaces)
        self.reservations.release(caller.name, inquiry.own.claim)
        tag = inquiry.tag or new_tag()
        if judgement.claim:
            self.reservations.add(caller, tag, judgement.claim)
        return judgement, tag

    def review(self, waiter: Waiter, policy: Policy) -> None:
        """Bring a waiter up to date, and hold its room if it may now start."""
        self.lines.update(waiter, self.judge(waiter.caller, waiter.inquiry, policy, waiter.id))

    def judge(
        self,
        caller: Caller,
        inquiry: Inquiry,
        policy: Policy,
        replaces: str | None = None,
        *,
        is_waiting: bool = False,
    ) -> Judgement:
        """Those who came earlier have their chance first. `is_waiting`: it last found no room."""
        self._advance_lines(policy)
        turn = self.turn_of(caller, inquiry, replaces)
        judgement = self._assess(caller, inquiry, policy, replaces, turn)
        is_waiting = is_waiting or bool(turn and turn.found_no_room)
        if last := self.snapshots.latest.before_brief_outage:
            return self._in_outage(caller, inquiry, policy, judgement, last, turn, is_waiting)
        if is_waiting and not (turn and turn.has_lost_hope):
            judgement = hoping_for_workers(judgement)
        verdict, lines = judgement.verdict, self.lines.lengths(before=turn)
        if not lines or verdict.outcome == "unknown":
            return judgement
        without_line = [at for at in verdict.alternatives if (at.queue, at.partition) not in lines]
        verdict = structs.replace(verdict, alternatives=tuple(without_line))
        ahead = lines[verdict.place]
        if verdict.allowed and ahead and keeps_order(policy_for(inquiry, policy), verdict.place):
            return _behind(ahead, judgement, verdict)
        return judgement._replace(verdict=verdict)

    def turn_of(self, caller: Caller, inquiry: Inquiry, wait_id: str | None) -> Waiter | None:
        """A turn is good only for the pick that waited for it."""
        waiter = self.lines.renew(caller, wait_id)
        return waiter if waiter and _asked(waiter.inquiry) == _asked(inquiry) else None

    def view(self, caller: Caller, policy: Policy, own: Own) -> View:
        self._advance_lines(policy)
        reading = self.snapshots.latest
        if reading.current:
            counted = self._count(reading.current, own, self._held(caller, own))
            reading = replace(reading, snapshot=counted.snapshot)
        denied = self.access.denied_queues(caller.account)
        return View(reading, policy, caller.account, denied, self.lines.lengths(), self.caveat)

    def _in_outage(
        self,
        caller: Caller,
        inquiry: Inquiry,
        policy: Policy,
        unknown: Judgement,
        last: Snapshot,
        turn: Waiter | None,
        is_waiting: bool,
    ) -> Judgement:
        """A failed read is no news of room: who waited goes on waiting, and nobody passes them."""
        denied = self.access.denied_queues(caller.account)
        counted = self._count(last, inquiry.own, [])
        queue, partition = place = counted.assess(
            inquiry, policy, caller.account, denied, is_brief=True
        ).verdict.place
        verdict = structs.replace(unknown.verdict, queue=queue, partition=partition)
        if not keeps_order(policy_for(inquiry, policy), place):
            return unknown
        has_room = bool(turn and turn.state == "ready" and turn.judgement.claim)
        if is_waiting or (has_room and not verdict.allowed):
            message = f"{verdict.message} There is no sign yet of room in queue {queue}."
            return _held_back(unknown, verdict, verdict.code, message)
        ahead = 0 if has_room else self.lines.waiting_for(place, before=turn)
        return _behind(ahead, unknown, verdict) if ahead and verdict.allowed else unknown

    def _advance_lines(self, policy: Policy) -> None:
        self.lines.drop_unwatched()
        reading = self.snapshots.latest
        facts = reading.read_at, policy, self.reservations.current(), self.lines.changes
        if not reading.error and facts != self._advanced_on:
            self._advanced_on = facts
            self.lines.advance(lambda waiter: self._assess_waiter(waiter, policy))

    def _assess_waiter(self, waiter: Waiter, policy: Policy) -> Judgement:
        brief = self._assess(waiter.caller, waiter.inquiry, policy, is_brief=True)
        if waiter.found_no_room and not waiter.has_lost_hope:
            brief = hoping_for_workers(brief)
        if not brief.verdict.allowed and brief.verdict.waiting_may_help:
            return brief
        return self._assess(waiter.caller, waiter.inquiry, policy)

    def _assess(
        self,
        caller: Caller,
        inquiry: Inquiry,
        policy: Policy,
        replaces: str | None = None,
        turn: Waiter | None = None,
        *,
        is_brief: bool = False,
    ) -> Judgement:
        reading = self.snapshots.latest
        if reading.status == "not_configured":
            policy = Policy()  # There is no gate, so nothing may be reported as refused.
        if reading.current is None:
            error = reading.error or ClusterError("not_checked", "The cluster was not asked.")
            unknown = assess_unknown(inquiry.job, policy_for(inquiry, policy), error)
            return self._with_caveat(unknown, inquiry, policy)
        held = self._held(caller, inquiry.own, replaces, turn)
        counted = self._count(reading.current, inquiry.own, held)
        denied = self.access.denied_queues(caller.account)
        judgement = counted.assess(inquiry, policy, caller.account, denied, is_brief=is_brief)
        verdict, claim = judgement.verdict, judgement.claim
        if self.limits and verdict.allowed and claim:
            own = [each for owner, each in held if owner == caller.name]
            if objection := self.limits.objection(own, claim, reading.current):
                if keeps_order(policy_for(inquiry, policy), verdict.place):
                    return _held_back(judgement, verdict, OVER_LIMIT, objection)
                return judgement._replace(claim=None)
        return self._with_caveat(judgement, inquiry, policy)

    def _with_caveat(self, judgement: Judgement, inquiry: Inquiry, policy: Policy) -> Judgement:
        if not self.caveat:
            return judgement
        verdict = judgement.verdict
        is_told = policy_for(inquiry, policy).for_queue(*verdict.place).mode != "off"
        message, warning = f"{verdict.message} {self.caveat}", verdict.allowed and is_told
        verdict = structs.replace(verdict, message=message, warning=warning)
        return judgement._replace(verdict=verdict, is_from_outage=True)

    def _held(
        self, caller: Caller, own: Own, replaces: str | None = None, turn: Waiter | None = None
    ) -> _Held:
        reserved = self.reservations.current(caller.name, without=(replaces, own.claim))
        ready = ((each.caller.name, each.judgement.claim) for each in self.lines.ready(turn))
        return [
            *((each.owner.name, each.unshown()) for each in reserved),
            *((owner, claim) for owner, claim in ready if claim),
        ]

    def _count(self, snapshot: Snapshot, own: Own, held: _Held) -> Counted:
        limits = self.limits
        claims = [limits.counted(owner, each, snapshot) if limits else each for owner, each in held]
        return self._counts.of(snapshot, self.holdings.freed(own, snapshot), claims)


def _asked(inquiry: Inquiry) -> Request:
    return inquiry.job.pick or inquiry.job.request


def _behind(ahead: int, judgement: Judgement, verdict: Verdict) -> Judgement:
    kernels = "1 kernel is" if ahead == 1 else f"{ahead} kernels are"
    message = f"{kernels} already waiting for queue {verdict.queue}. Wait your turn."
    return _held_back(judgement, verdict, IN_LINE, message)


def _held_back(judgement: Judgement, verdict: Verdict, code: str, message: str) -> Judgement:
    verdict = structs.replace(
        verdict, allowed=False, warning=False, waiting_may_help=True, code=code, message=message
    )
    return Judgement(verdict, fullest_percent=judgement.fullest_percent)
