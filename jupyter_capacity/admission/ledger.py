"""Who holds room and who waits for it, set against the last reading of the cluster.

Nothing here awaits, so each method is one atomic step on the event loop.
"""

from dataclasses import replace

from msgspec import structs

from jupyter_capacity.admission.access import QueueAccess
from jupyter_capacity.admission.assess import assess, assess_unknown
from jupyter_capacity.admission.claims import with_claims
from jupyter_capacity.admission.holdings import Holdings
from jupyter_capacity.admission.interface import Caller, Inquiry, Own, new_tag
from jupyter_capacity.admission.lines import Waiter, WaitingLines
from jupyter_capacity.admission.queues import IN_LINE, View, keeps_order
from jupyter_capacity.admission.reservations import Reservations
from jupyter_capacity.admission.snapshots import SnapshotCache
from jupyter_capacity.model.errors import ClusterError
from jupyter_capacity.model.snapshot import Snapshot
from jupyter_capacity.model.verdict import Claim, Judgement, Verdict
from jupyter_capacity.policy.rules import Policy
from jupyter_capacity.spark.request import Request


class Ledger:
    def __init__(
        self,
        snapshots: SnapshotCache,
        access: QueueAccess,
        reservations: Reservations,
        holdings: Holdings,
        lines: WaitingLines,
    ) -> None:
        self._snapshots = snapshots
        self._access = access
        self._reservations = reservations
        self._holdings = holdings
        self._lines = lines
        self._counted: tuple[Snapshot, tuple[Claim, ...], Snapshot] | None = None

    def reserve(
        self, caller: Caller, inquiry: Inquiry, policy: Policy, replaces: str | None
    ) -> tuple[Judgement, str | None]:
        """The judgement and, if it allows the start, the tag under which its room is now held."""
        judgement = self.judge(caller, inquiry, policy, replaces)
        if not judgement.verdict.allowed:
            return judgement, None
        if turn := self.turn_of(caller, inquiry, replaces):
            self._lines.remove(turn)
        self._reservations.release(caller.name, replaces)
        self._reservations.release(caller.name, inquiry.own.claim)
        tag = inquiry.tag or new_tag()
        if judgement.claim:
            self._reservations.add(caller.name, tag, judgement.claim)
        return judgement, tag

    def review(self, waiter: Waiter, policy: Policy) -> None:
        """Bring a waiter up to date, and hold its room if it may now start."""
        self._lines.update(waiter, self.judge(waiter.caller, waiter.inquiry, policy, waiter.id))

    def judge(
        self, caller: Caller, inquiry: Inquiry, policy: Policy, replaces: str | None = None
    ) -> Judgement:
        """Those who came earlier have their chance first."""
        self._advance_lines(policy)
        turn = self.turn_of(caller, inquiry, replaces)
        judgement = self._assess(caller, inquiry, policy, replaces, turn)
        verdict, lines = judgement.verdict, self._lines.lengths(before=turn)
        if not lines or verdict.outcome == "unknown":
            return judgement
        without_line = [at for at in verdict.alternatives if (at.queue, at.partition) not in lines]
        verdict = structs.replace(verdict, alternatives=tuple(without_line))
        ahead = lines[verdict.place]
        if verdict.allowed and ahead and keeps_order(policy_for(inquiry, policy), verdict.place):
            return Judgement(_behind(verdict, ahead))
        return judgement._replace(verdict=verdict)

    def turn_of(self, caller: Caller, inquiry: Inquiry, wait_id: str | None) -> Waiter | None:
        """A turn is good only for the pick that waited for it."""
        waiter = self._lines.renew(caller, wait_id)
        return waiter if waiter and _asked(waiter.inquiry) == _asked(inquiry) else None

    def view(self, caller: Caller, policy: Policy, own: Own) -> View:
        self._advance_lines(policy)
        reading = self._snapshots.latest
        if reading.current:
            reading = replace(reading, snapshot=self._count(reading.current, caller, own))
        denied = self._access.denied_queues(caller.account)
        return View(reading, policy, caller.account, denied, self._lines.lengths())

    def _advance_lines(self, policy: Policy) -> None:
        if not self._snapshots.latest.error:
            self._lines.advance(lambda each: self._assess(each.caller, each.inquiry, policy))

    def _assess(
        self,
        caller: Caller,
        inquiry: Inquiry,
        policy: Policy,
        replaces: str | None = None,
        turn: Waiter | None = None,
    ) -> Judgement:
        policy = policy_for(inquiry, policy)
        reading = self._snapshots.latest
        if reading.status == "not_configured":
            policy = Policy()  # There is no gate, so nothing may be reported as refused.
        if reading.current is None:
            error = reading.error or ClusterError("not_checked", "The cluster was not asked.")
            return assess_unknown(inquiry.job, policy, error)
        return assess(
            self._count(reading.current, caller, inquiry.own, replaces, turn),
            inquiry.job,
            policy,
            user=caller.account,
            denied_queues=self._access.denied_queues(caller.account),
        )

    def _count(
        self,
        snapshot: Snapshot,
        caller: Caller,
        own: Own,
        replaces: str | None = None,
        turn: Waiter | None = None,
    ) -> Snapshot:
        """Gives the same object while nothing changes, so that rows built from it can be kept."""
        snapshot = self._holdings.freed(own, snapshot)
        claims = self._reservations.claims(caller.name, without=(replaces, own.claim))
        claims += self._lines.held_claims(turn)
        if not claims:
            self._counted = None
            return snapshot
        if not (self._counted and self._counted[0] is snapshot and self._counted[1] == claims):
            self._counted = snapshot, claims, with_claims(snapshot, claims)
        return self._counted[2]


def policy_for(inquiry: Inquiry, policy: Policy) -> Policy:
    if inquiry.threshold_percent is not None:
        policy = replace(policy, threshold_ceiling=inquiry.threshold_percent)
    if inquiry.moment == "session":
        policy = replace(policy, session_mode="warn" if inquiry.is_submitted else "enforce")
    return policy


def _asked(inquiry: Inquiry) -> Request:
    return inquiry.job.pick or inquiry.job.request


def _behind(verdict: Verdict, ahead: int) -> Verdict:
    kernels = "1 kernel is" if ahead == 1 else f"{ahead} kernels are"
    message = (
        f"{kernels} already waiting for queue {verdict.queue} on this server. "
        "Wait your turn, or cancel the earlier wait."
    )
    return structs.replace(
        verdict, allowed=False, warning=False, waiting_may_help=True, code=IN_LINE, message=message
    )
