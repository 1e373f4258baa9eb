"""Verdicts as this server gives them: the cluster's figures, plus what only it knows."""

import time
from dataclasses import replace

from jupyter_capacity.admission.access import QueueAccess
from jupyter_capacity.admission.assess import assess, assess_unknown
from jupyter_capacity.admission.claims import with_claims
from jupyter_capacity.admission.lines import (
    IN_LINE,
    Inquiry,
    Place,
    Waiter,
    WaitingLines,
    keeps_order,
    place_of,
)
from jupyter_capacity.admission.queue_table import View
from jupyter_capacity.admission.reservations import Reservations
from jupyter_capacity.admission.snapshots import SnapshotCache
from jupyter_capacity.model.errors import CapacityError, ClusterError
from jupyter_capacity.model.snapshot import Snapshot
from jupyter_capacity.model.verdict import Claim, Verdict
from jupyter_capacity.policy.rules import Policy
from jupyter_capacity.policy.store import PolicyStore
from jupyter_capacity.yarn.forecast.lookup import find_queue


class Advisor:
    def __init__(
        self,
        snapshots: SnapshotCache,
        policies: PolicyStore,
        access: QueueAccess,
        reservations: Reservations,
    ) -> None:
        self.lines = WaitingLines()
        self._snapshots = snapshots
        self._policies = policies
        self._access = access
        self._reservations = reservations
        self._counted: tuple[Snapshot, tuple[Claim, ...], Snapshot] | None = None

    async def verdict(
        self,
        inquiry: Inquiry,
        *,
        waiter: Waiter | None = None,
        max_age_seconds: float = float("inf"),
    ) -> Verdict:
        """Nothing is awaited after judging, so the caller can reserve before anyone else asks."""
        policy = await self._refresh(max_age_seconds)
        await self._access.learn(self._path_of(inquiry), inquiry.user)
        verdict = self._in_turn(inquiry, policy, waiter)
        offered = {alternative.queue for alternative in verdict.alternatives}
        if await self._access.learn(offered, inquiry.user):
            verdict = self._in_turn(inquiry, policy, waiter)
        return verdict

    def verdict_without_reading(self, inquiry: Inquiry, policy: Policy) -> Verdict:
        """From the last figures, however old, so good only for naming the queue."""
        return self._judge(inquiry, policy)

    async def join(self, inquiry: Inquiry) -> Waiter:
        waiter = self.lines.join(inquiry, await self.verdict(inquiry))
        await self.poll(waiter)
        return waiter

    async def poll(self, waiter: Waiter) -> None:
        """Bring a waiter's state and verdict up to date."""
        verdict = await self.verdict(waiter.inquiry, waiter=waiter)
        if waiter.state == "waiting" and verdict.outcome == "unknown":
            # An outage must not move the waiter to another line.
            waiter.verdict = replace(verdict, queue=waiter.place[0], partition=waiter.place[1])
        elif waiter.state == "waiting":
            waiter.verdict = verdict

    async def view(self, user: str | None) -> View:
        policy = await self._refresh()
        self._advance_lines(policy)
        reading = self._snapshots.latest
        if reading.snapshot and not reading.error:
            reading = replace(reading, snapshot=self._count_claims(reading.snapshot))
        return View(reading, policy, user, self._access.denied_queues(user), self.lines.lengths())

    async def _refresh(self, max_age_seconds: float = float("inf")) -> Policy:
        policy = await self._policies.current()
        reading = await self._snapshots.get(max_age_seconds)
        if reading.snapshot and not reading.error:
            await self._reservations.settle(reading)
        return policy

    def _path_of(self, inquiry: Inquiry) -> list[str]:
        reading = self._snapshots.latest
        if reading.snapshot is None or reading.error:
            return []
        try:
            return [find_queue(reading.snapshot, inquiry.request.queue).path]
        except CapacityError:
            return []

    def _in_turn(self, inquiry: Inquiry, policy: Policy, waiter: Waiter | None) -> Verdict:
        """The verdict once those who came earlier have had their chance."""
        self._advance_lines(policy)
        verdict = self._judge(inquiry, policy, waiter)
        lines = self.lines.lengths(before=waiter)
        if not lines or verdict.outcome == "unknown":
            return verdict
        open_to_all = tuple(
            each for each in verdict.alternatives if (each.queue, each.partition) not in lines
        )
        verdict = replace(verdict, alternatives=open_to_all)
        ahead = lines[place_of(verdict)]
        if verdict.allowed and ahead and keeps_order(policy, place_of(verdict)):
            return _behind(verdict, ahead)
        return verdict

    def _advance_lines(self, policy: Policy) -> None:
        """Hold room for the first of each line as soon as there is some."""
        if self._snapshots.latest.error:
            return
        blocked: set[Place] = set()
        for waiter in self.lines:
            if waiter.state != "waiting" or waiter.place in blocked:
                continue
            waiter.verdict = self._judge(waiter.inquiry, policy)
            if waiter.place in blocked:  # It joined during an outage, by a short name.
                continue
            if waiter.verdict.allowed:
                waiter.state, waiter.seen_at = "ready", time.monotonic()
            elif waiter.verdict.waiting_may_help:
                blocked.add(waiter.place)
            else:
                waiter.state = "refused"

    def _judge(self, inquiry: Inquiry, policy: Policy, waiter: Waiter | None = None) -> Verdict:
        if inquiry.threshold_percent is not None:
            policy = replace(policy, threshold_ceiling=inquiry.threshold_percent)
        reading = self._snapshots.latest
        if reading.status == "not_configured":
            policy = Policy()  # There is no gate, so nothing may be reported as refused.
        if reading.error or reading.snapshot is None:
            error = reading.error or ClusterError("not_checked", "The cluster was not asked.")
            return assess_unknown(inquiry.request, policy, error)
        return assess(
            self._count_claims(reading.snapshot, without=waiter),
            inquiry.request,
            policy,
            user=inquiry.user,
            denied_queues=self._access.denied_queues(inquiry.user),
        )

    def _count_claims(self, snapshot: Snapshot, without: Waiter | None = None) -> Snapshot:
        """Gives the same object while nothing changes, so that rows built from it can be kept."""
        claims = self._reservations.claims() + self.lines.held_claims(without)
        if not claims:
            self._counted = None
            return snapshot
        if not (self._counted and self._counted[0] is snapshot and self._counted[1] == claims):
            self._counted = snapshot, claims, with_claims(snapshot, claims)
        return self._counted[2]


def _behind(verdict: Verdict, ahead: int) -> Verdict:
    kernels = "1 kernel is" if ahead == 1 else f"{ahead} kernels are"
    message = (
        f"{kernels} already waiting for queue {verdict.queue} on this server. "
        "Wait your turn, or cancel the earlier wait."
    )
    return replace(
        verdict,
        allowed=False,
        warning=False,
        waiting_may_help=True,
        code=IN_LINE,
        message=message,
        claim=None,
    )
