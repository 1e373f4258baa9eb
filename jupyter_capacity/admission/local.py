"""`Admissions` in this process. It awaits fresh facts, then has the ledger act in one step."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable, Collection
from contextlib import suppress
from dataclasses import replace

from jupyter_capacity.admission.activity import Activity, activity_of
from jupyter_capacity.admission.groundwork import Groundwork
from jupyter_capacity.admission.holdings import Holdings
from jupyter_capacity.admission.interface import (
    NOTHING_OWN,
    Admission,
    Caller,
    Inquiry,
    Own,
    Refused,
    Wait,
    policy_for,
)
from jupyter_capacity.admission.ledger import Ledger
from jupyter_capacity.admission.limits import UserLimits
from jupyter_capacity.admission.lines import Waiter, WaitingLines
from jupyter_capacity.admission.recording import record
from jupyter_capacity.admission.reservations import Reservations
from jupyter_capacity.admission.settings import AdmissionSettings
from jupyter_capacity.admission.view import View
from jupyter_capacity.clusters.access import QueueAccess
from jupyter_capacity.clusters.assess import check_odd_name, queue_of
from jupyter_capacity.clusters.snapshots import SnapshotCache
from jupyter_capacity.clusters.yarn.applications import Application, tagged_applications
from jupyter_capacity.clusters.yarn.connection.client import ResourceManagerClient
from jupyter_capacity.clusters.yarn.reader import ClusterReader
from jupyter_capacity.model.errors import NotFound, TooMany, Unavailable
from jupyter_capacity.model.forecast import QueueNotFound
from jupyter_capacity.model.verdict import Judgement, Verdict
from jupyter_capacity.policy.document import Document, policy_of
from jupyter_capacity.policy.rules import Policy
from jupyter_capacity.records.decisions import Decision, DecisionFilter
from jupyter_capacity.records.replay import PastWeek
from jupyter_capacity.records.state import State
from jupyter_capacity.spark.layers.job import Job
from jupyter_capacity.spark.request import Request

RECHECK_SECONDS = 1


class LocalAdmissions:
    def __init__(
        self,
        client: ResourceManagerClient | None,
        current_policy: Callable[[], Awaitable[Policy]],
        state: State,
        settings: AdmissionSettings,
        limits: UserLimits | None = None,
    ) -> None:
        """`client` is None when no cluster is configured. `limits` is for serving a whole Hub."""
        reader = ClusterReader(client) if client else None

        def list_tagged(tags: Collection[str]) -> list[Application]:
            return tagged_applications(client, tags) if client else []

        # A single server's waits and claims end with its kernels.
        database = state.database if limits else None
        reservations = Reservations(settings.reservation_seconds, list_tagged, database)
        self.snapshots = SnapshotCache(
            reader.read if reader else None,
            reservations,
            refresh_seconds=settings.refresh_seconds,
            deadline_seconds=settings.deadline_seconds,
            log=settings.log,
        )
        self.reader = reader
        self.state = state
        self.decision_log = state.decisions
        self._current_policy = current_policy
        self._groundwork = Groundwork()
        self._access = QueueAccess(
            reader.may_submit if reader else lambda *_: None, has_many_users=bool(limits)
        )
        self._lines = WaitingLines(state.decisions, database, limits.waits if limits else None)
        self.ledger = Ledger(
            self.snapshots, self._access, reservations, Holdings(list_tagged), self._lines, limits
        )

    async def admit(
        self,
        caller: Caller,
        inquiry: Inquiry,
        *,
        replaces: str | None = None,
        has_gone: Callable[[], bool] = lambda: False,
    ) -> Admission:
        policy = await self._consult(caller, inquiry, replaces, is_start=True)
        turn = self.ledger.turn_of(caller, inquiry, replaces)
        earlier = turn.waited_seconds if turn else 0
        began, waited = time.monotonic(), 0.0
        judgement, tag = self.ledger.reserve(caller, inquiry, policy, replaces)
        limit = _limit_seconds(inquiry, policy, judgement.verdict)
        if turn and turn.limit_seconds is not None:
            limit -= earlier
        while not tag and judgement.verdict.waiting_may_help and waited < limit:
            pause = min(RECHECK_SECONDS, limit - waited)
            await asyncio.sleep(pause)
            policy = await self._consult(caller, inquiry, replaces, pause)
            if has_gone():
                break
            judgement, tag = self.ledger.reserve(caller, inquiry, policy, replaces, is_waiting=True)
            waited = time.monotonic() - began
        admission = await self._conclude(
            caller, inquiry, policy, judgement, tag, turn, earlier + waited
        )
        return replace(admission, waited_seconds=waited)

    async def admit_or_wait(
        self, caller: Caller, inquiry: Inquiry, replaces: str | None
    ) -> Admission | Wait:
        """`admit` for a distant caller, who polls the wait."""
        policy = await self._consult(caller, inquiry, replaces, is_start=True)
        turn = self.ledger.turn_of(caller, inquiry, replaces)
        judgement, tag = self.ledger.reserve(caller, inquiry, policy, replaces)
        limit = _limit_seconds(inquiry, policy, judgement.verdict)
        if not (tag or turn) and judgement.verdict.waiting_may_help and limit:
            with suppress(TooMany):
                return await self._described(self._lines.join(caller, inquiry, judgement, limit))
        waited = turn.waited_seconds if turn else 0
        return await self._conclude(caller, inquiry, policy, judgement, tag, turn, waited)

    async def admit_without_pick(
        self, caller: Caller, kernel_name: str, *, is_ahead: bool = False
    ) -> Verdict | None:
        policy = await self._current_policy()
        if not policy.needs_pick(kernel_name) or policy.defaults.mode == "off":
            return None
        verdict = _pick_required(kernel_name, policy)
        if not (is_ahead and verdict.allowed):
            inquiry = Inquiry(Job(Request()), kernel_name)
            record(self.decision_log, caller, inquiry, Judgement(verdict), 0)
            await self.state.database.flush()
        if not verdict.allowed:
            raise Refused(verdict)
        return verdict

    async def release(self, caller: Caller, tag: str) -> None:
        self.ledger.reservations.release(caller.name, tag)

    async def join(self, caller: Caller, inquiry: Inquiry, *, in_line: bool) -> Wait:
        policy = await self._consult(caller, inquiry, None, is_start=not in_line)
        judgement = self.ledger.judge(caller, inquiry, policy)
        limit = None if in_line else _limit_seconds(inquiry, policy, judgement.verdict)
        waiter = self._lines.join(caller, inquiry, judgement, limit)
        self.ledger.review(waiter, policy)
        return await self._described(waiter)

    async def poll(self, caller: Caller, wait_id: str, *, hold: bool = False) -> Wait:
        waiter = self._waiter(caller, wait_id)
        if waiter.state == "waiting":
            left = (waiter.limit_seconds or math.inf) - waiter.waited_seconds
            pause = max(min(RECHECK_SECONDS, left), 0)
            await asyncio.sleep(pause if hold else 0)
            # A line may last for hours, and a Hub has many waits, so these cause no extra reads.
            max_age_seconds = math.inf if waiter.is_in_line or self.ledger.limits else pause
            policy = await self._consult(waiter.caller, waiter.inquiry, wait_id, max_age_seconds)
            self.ledger.review(self._waiter(caller, wait_id), policy)
        return await self._described(waiter)

    async def leave(self, caller: Caller, wait_id: str) -> None:
        if waiter := self._lines.renew(caller, wait_id):
            self._lines.leave(waiter)
            await self.state.database.flush()

    async def verdict(self, caller: Caller, inquiry: Inquiry) -> Verdict:
        policy = await self._consult(caller, inquiry, None)
        return self.ledger.judge(caller, inquiry, policy).verdict

    async def view(
        self, caller: Caller, *, check_access: bool = False, own: Own = NOTHING_OWN
    ) -> View:
        policy = await self._current_policy()
        await self.refresh(policy, own)
        if check_access and (snapshot := self.snapshots.latest.current):
            leaves = [path for path, queue in snapshot.queues.items() if queue.is_leaf]
            await self._access.learn(leaves, caller.account)
        return self.ledger.view(caller, policy, own)

    async def past_week(self, draft: Document) -> PastWeek | None:
        with suppress(Unavailable):
            return await self.state.replay.past_week(await asyncio.to_thread(policy_of, draft))
        return None

    async def close(self) -> None:
        await self.state.close()

    async def decisions(self, wanted: DecisionFilter, limit: int, skip: int = 0) -> list[Decision]:
        """Newest first."""
        self._lines.drop_unwatched()
        return await self.decision_log.find(wanted, limit, skip)

    def activity(self, name_of: Callable[[Caller], str | None]) -> Activity:
        self._lines.drop_unwatched()
        return activity_of(self.ledger, name_of)

    async def refresh(
        self, policy: Policy, own: Own = NOTHING_OWN, max_age_seconds: float = math.inf
    ) -> None:
        reading = await self.snapshots.get(max_age_seconds)
        if reading.current and reading.read_at:
            self.state.usage.sample(reading.current, policy, reading.read_at)
            await self.ledger.holdings.learn(own, reading.current)

    def _waiter(self, caller: Caller, wait_id: str) -> Waiter:
        if waiter := self._lines.renew(caller, wait_id):
            return waiter
        message = "This wait is over: it was used, cancelled or left unwatched. Wait again."
        raise NotFound("no_such_wait", message)

    async def _described(self, waiter: Waiter) -> Wait:
        wait = self._lines.describe(waiter)
        await self.state.database.flush()
        return wait

    async def _conclude(
        self,
        caller: Caller,
        inquiry: Inquiry,
        policy: Policy,
        judgement: Judgement,
        tag: str | None,
        turn: Waiter | None,
        waited_seconds: float,
    ) -> Admission:
        """Answers only once the decision is on the disk."""
        in_force = policy_for(inquiry, policy).for_queue(*judgement.verdict.place)
        if inquiry.moment != "session" or in_force.at_session != "off":
            record(self.decision_log, caller, inquiry, judgement, waited_seconds)
        if turn and not tag:
            self._lines.lose_turn(turn, judgement)
        await self.state.database.flush()
        if not tag:
            raise Refused(judgement.verdict)
        return Admission(tag, judgement, 0, in_force.mode == "off")

    async def _consult(
        self,
        caller: Caller,
        inquiry: Inquiry,
        replaces: str | None,
        max_age_seconds: float = math.inf,
        *,
        is_start: bool = False,
    ) -> Policy:
        """Read the cluster, and the access lists of the queues that the verdict will name."""
        policy = await self._current_policy()
        if is_start and inquiry.moment == "start" and _is_off_everywhere(policy):
            return policy  # The cluster must not delay such a start, so old figures name its queue.
        await self.refresh(policy, inquiry.own, max_age_seconds)
        if snapshot := self.snapshots.latest.current:
            await self._groundwork.lay(snapshot, policy)
            check_odd_name(snapshot, inquiry.job)
            with suppress(QueueNotFound):
                asked = queue_of(snapshot, inquiry.job, caller.account)
                await self._access.learn([asked.path], caller.account)
        offered = self.ledger.judge(caller, inquiry, policy, replaces).verdict.alternatives
        await self._access.learn([each.queue for each in offered], caller.account)
        return policy


def _limit_seconds(inquiry: Inquiry, policy: Policy, verdict: Verdict) -> float:
    if inquiry.wait_seconds is not None:
        return inquiry.wait_seconds
    return policy.for_queue(*verdict.place).wait_seconds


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
