"""`Admissions` in this process. It awaits fresh facts, then has the ledger act in one step."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

from jupyter_capacity.admission.decisions import record
from jupyter_capacity.admission.interface import (
    NOTHING_OWN,
    POLL_SECONDS,
    Admission,
    Admissions,
    Caller,
    Inquiry,
    NotAdmitted,
    Own,
    Wait,
)
from jupyter_capacity.admission.ledger import Ledger
from jupyter_capacity.admission.limits import UserLimits
from jupyter_capacity.admission.lines import Waiter
from jupyter_capacity.admission.view import View
from jupyter_capacity.clusters.base import Cluster
from jupyter_capacity.clusters.index import SnapshotIndex
from jupyter_capacity.model.errors import ClusterError, NotFound, Unavailable
from jupyter_capacity.model.experience import Experience
from jupyter_capacity.model.validation import must_be
from jupyter_capacity.model.verdict import Judgement, Verdict
from jupyter_capacity.model.wording import quoted
from jupyter_capacity.policy.document import Document, policy_of
from jupyter_capacity.policy.rules import Policy
from jupyter_capacity.records.decisions import Decision, DecisionFilter
from jupyter_capacity.records.replay import PastWeek
from jupyter_capacity.records.state import State
from jupyter_capacity.spark.layers.job import Job
from jupyter_capacity.spark.request import Request, is_plain

_LISTING_TIMEOUT_SECONDS = 2


class LocalAdmissions(Admissions):
    """It answers only once a decision, a reservation or a place in line is on the disk."""

    def __init__(
        self,
        cluster: Cluster,
        current_policy: Callable[[], Awaitable[Policy]],
        state: State,
        reservation_seconds: float,
        limits: UserLimits | None = None,
    ) -> None:
        """`limits` is for serving a whole Hub."""
        self.cluster = cluster
        self.current_policy = current_policy
        self.state = state
        self.ledger = Ledger(cluster, state, reservation_seconds, limits)

    async def start(
        self, caller: Caller, inquiry: Inquiry, wait_id: str | None, waited_seconds: float = 0
    ) -> Admission | Wait:
        """`waited_seconds` were spent in no line here."""
        policy, judgement = await self._judge(caller, inquiry, wait_id, is_start=True)
        answer = self.ledger.start(caller, inquiry, policy, judgement, wait_id, waited_seconds)
        await self.state.database.flush()
        return answer

    async def join(self, caller: Caller, inquiry: Inquiry) -> Wait:
        policy, judgement = await self._judge(caller, inquiry, is_start=True)
        wait = self.ledger.join(caller, inquiry, policy, judgement)
        await self.state.database.flush()
        return wait

    async def poll(self, caller: Caller, wait_id: str) -> Wait:
        waiter = self._waiter(caller, wait_id)
        if waiter.state == "waiting":
            # A line may last for hours, and a Hub has many waits, so these cause no extra reads.
            is_brief = waiter.inquiry.moment != "wait" and waiter.limit_seconds is not None
            if is_brief and not self.ledger.limits:
                await self.cluster.snapshots.get(max_age_seconds=POLL_SECONDS)
            policy, judgement = await self._judge(waiter.caller, waiter.inquiry, wait_id)
            if self._waiter(caller, wait_id).state == "waiting":
                self.ledger.update(waiter, policy, judgement)
        wait = self.ledger.lines.describe(waiter)
        await self.state.database.flush()
        return wait

    async def leave(self, caller: Caller, wait_id: str, *, was_used: bool = False) -> None:
        """`was_used` by a start that its server judged and recorded alone."""
        lines = self.ledger.lines
        if waiter := lines.renew(caller, wait_id):
            (lines.remove if was_used else lines.leave)(waiter)
            await self.state.database.flush()

    async def admit_without_pick(
        self, caller: Caller, kernel_name: str, *, is_ahead: bool = False
    ) -> Verdict | None:
        policy = await self.current_policy()
        if not policy.needs_pick(kernel_name) or policy.defaults.mode == "off":
            return None
        verdict = _pick_required(kernel_name, policy)
        if not (is_ahead and verdict.allowed):
            inquiry = Inquiry(Job(Request()), kernel_name)
            record(self.state.decisions, caller, inquiry, Judgement(verdict), 0)
            await self.state.database.flush()
        if not verdict.allowed:
            raise NotAdmitted(verdict)
        return verdict

    async def release(self, caller: Caller, tag: str) -> None:
        self.ledger.reservations.release(caller.name, tag)

    async def verdict(self, caller: Caller, inquiry: Inquiry) -> Verdict:
        return (await self._judge(caller, inquiry))[1].verdict

    async def view(
        self, caller: Caller, *, check_access: bool = False, own: Own = NOTHING_OWN
    ) -> View:
        policy = await self.current_policy()
        index = await self.refresh(policy, own)
        if check_access and index:
            leaves = [path for path, queue in index.snapshot.queues.items() if queue.is_leaf]
            await self.cluster.access.learn(leaves, caller.account)
        return self.ledger.view(caller, policy, own)

    async def learn(self, caller: Caller, told: Experience) -> None:
        if index := await self.refresh(await self.current_policy()):
            self.ledger.experiences.add(caller, told, index)

    async def past_week(self, draft: Document) -> PastWeek | None:
        with suppress(Unavailable):
            return await self.state.replay.past_week(await asyncio.to_thread(policy_of, draft))
        return None

    async def close(self) -> None:
        await self.state.close()
        self.cluster.close()

    async def decisions(self, wanted: DecisionFilter, limit: int, skip: int = 0) -> list[Decision]:
        """Newest first."""
        self.ledger.lines.expire()
        return await self.state.decisions.find(wanted, limit, skip)

    async def refresh(self, policy: Policy, own: Own = NOTHING_OWN) -> SnapshotIndex | None:
        """Reads the cluster if that is due. None if it cannot be read."""
        reading, listed = await self.cluster.snapshots.get(), self.ledger.own_applications
        if not (reading.current and reading.read_at):
            return None
        self.state.usage.sample(reading.current, policy, reading.read_at)
        index = self.ledger.index_of(reading.current, policy)
        if own.applications and listed.get(own, (None,))[0] != reading.read_at_monotonic:
            try:
                listing = self.cluster.tagged_applications(own.tag)
                found = await asyncio.wait_for(listing, _LISTING_TIMEOUT_SECONDS)
                live = [each for each in found if each.id in own.applications and not each.finished]
                listed[own] = reading.read_at_monotonic, live
            except (ClusterError, asyncio.TimeoutError):
                listed.pop(own, None)  # Then nothing counts as free.
        return index

    def _waiter(self, caller: Caller, wait_id: str) -> Waiter:
        if waiter := self.ledger.lines.renew(caller, wait_id):
            return waiter
        message = (
            "This wait is over: it was used or cancelled, or it or its turn ran out. Wait again."
        )
        raise NotFound("no_such_wait", message)

    async def _judge(
        self,
        caller: Caller,
        inquiry: Inquiry,
        wait_id: str | None = None,
        *,
        is_start: bool = False,
    ) -> tuple[Policy, Judgement]:
        """Nothing is awaited after the judgement, so the caller can act on it in the same step."""
        policy, access, index = await self.current_policy(), self.cluster.access, None
        # With the gate off, the cluster must not delay a start, so old figures name its queue.
        if not (is_start and inquiry.moment == "start" and _is_off_everywhere(policy)):
            index = await self.refresh(policy, inquiry.own)
        if index:
            await index.build()
            _check_odd_name(index, inquiry.job)
        judgement = self.ledger.judge(caller, inquiry, policy, wait_id)
        # Twice: a queue that turns out to be closed to the caller brings alternatives with it.
        for _ in range(2):
            named = _queues_named(index, judgement) if index else []
            if all(access.is_known(queue, caller.account) for queue in named):
                break
            await access.learn(named, caller.account)
            judgement = self.ledger.judge(caller, inquiry, policy, wait_id)
        return policy, judgement


def _queues_named(index: SnapshotIndex, judgement: Judgement) -> list[str]:
    verdict = judgement.verdict
    is_found = judgement.claim or verdict.queue in index.snapshot.queues
    return [verdict.queue] * bool(is_found) + [each.queue for each in verdict.alternatives]


def _check_odd_name(index: SnapshotIndex, job: Job) -> None:
    """A picked name that needs quoting has to be one that the cluster lists."""
    name = job.request.queue
    if job.has_picked_queue and not is_plain(name) and not index.find_queue(name):
        expected = "a plain name (letters, digits and . _ - @) or a queue that the cluster lists"
        raise must_be("queue", expected, quoted(name))


def _is_off_everywhere(policy: Policy) -> bool:
    modes = {policy.defaults.mode, *(rule.overrides.get("mode", "off") for rule in policy.rules)}
    return modes == {"off"}


def _pick_required(kernel_name: str, policy: Policy) -> Verdict:
    is_allowed = policy.defaults.mode == "warn"
    remedy = "Pick one before it submits a job." if is_allowed else "Pick one and start it again."
    return Verdict(
        outcome="unknown",
        allowed=is_allowed,
        warning=is_allowed,
        code="pick_required",
        message=f"The kernel {kernel_name} needs a cluster queue. {remedy}",
        queue="",
        partition=None,
        note=policy.defaults.note,
        contact_url=policy.defaults.contact_url,
    )
