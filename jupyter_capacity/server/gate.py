"""Whether a kernel start goes ahead. Knows nothing of HTTP or of Jupyter's managers."""

import asyncio
import logging
import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from jupyter_capacity.admission.advisor import Advisor
from jupyter_capacity.admission.lines import Inquiry, Waiter
from jupyter_capacity.admission.reservations import Reservations
from jupyter_capacity.model.errors import CapacityError, InvalidInput
from jupyter_capacity.model.verdict import Verdict
from jupyter_capacity.policy.rules import Policy
from jupyter_capacity.policy.store import PolicyStore
from jupyter_capacity.server.kernels import KernelRecord, KernelRecords
from jupyter_capacity.server.starts import Changes, Start
from jupyter_capacity.spark.request import Request, parse_request

_RECHECK_SECONDS = 1


class Refused(CapacityError):
    def __init__(self, verdict: Verdict) -> None:
        # Jupyter's own dialogs and other clients show only this message.
        parts = (verdict.message, verdict.note, verdict.contact_url)
        super().__init__(verdict.code, " ".join(filter(None, parts)))
        self.verdict = verdict


@dataclass(frozen=True, slots=True)
class Decision:
    when: float
    """Seconds since the epoch."""
    user: str | None
    kernel_name: str
    verdict: Verdict
    waited_seconds: float


@dataclass(frozen=True, slots=True)
class Admission:
    record: KernelRecord
    changes: Changes


class Gate:
    def __init__(
        self,
        advisor: Advisor,
        policies: PolicyStore,
        reservations: Reservations,
        kernels: KernelRecords,
        log: "logging.Logger | logging.LoggerAdapter[Any]",
    ) -> None:
        self.observers: list[Callable[[Decision], None]] = []
        self._advisor = advisor
        self._policies = policies
        self._reservations = reservations
        self._kernels = kernels
        self._log = log

    async def admit(
        self, start: Start, pick: object, client_has_gone: Callable[[], bool]
    ) -> Admission | None:
        """None lets a start without a pick through. Raises `Refused` or `InvalidInput`.

        An admission holds room until it is reported as `launch_failed` or its kernel as `ended`.
        """
        request, waiter = self._read_pick(pick) if pick is not None else (start.pick(), None)
        policy = await self._policies.current()
        if request is None:
            if policy.needs_pick(start.kernel_name) and policy.defaults.mode != "off":
                verdict = _pick_required(start.kernel_name, policy)
                self._announce(start, verdict, 0)
                raise Refused(verdict)
            return None

        inquiry = inquiry_of(request, start)
        if _is_off_everywhere(policy):
            verdict, waited = self._advisor.verdict_without_reading(inquiry, policy), 0.0
        else:
            verdict, waited = await self._await_room(
                start, inquiry, waiter, policy, client_has_gone
            )
        if not verdict.allowed:
            if waiter:
                waiter.state, waiter.seen_at = "waiting", time.monotonic()
            self._announce(start, verdict, waited)
            raise Refused(verdict)

        record = KernelRecord(request, verdict, f"jupyter-{uuid.uuid4().hex}", inquiry.user)
        changes = start.routed(request, verdict, record.tag, waited)
        self._announce(start, verdict, waiter.waited_seconds if waiter else waited)
        if waiter:
            self._advisor.lines.leave(waiter.id)
        if verdict.claim:
            self._reservations.add(record.tag, verdict.claim)
        return Admission(record, changes)

    def started(self, kernel_id: str, admission: Admission) -> None:
        self._kernels.add(kernel_id, admission.record)

    def launch_failed(self, admission: Admission) -> None:
        self._end(admission.record)

    def ended(self, kernel_id: str) -> None:
        if record := self._kernels.pop(kernel_id):
            self._end(record)

    def end_all_but(self, running: Callable[[str], bool]) -> None:
        for kernel_id in self._kernels.ids():
            if not running(kernel_id):
                self.ended(kernel_id)

    def _end(self, record: KernelRecord) -> None:
        self._reservations.release(record.tag)
        self._kernels.announce_end(record)

    def _read_pick(self, pick: object) -> tuple[Request, Waiter | None]:
        if not isinstance(pick, dict) or "wait_id" not in pick:
            return parse_request(pick), None
        fields = dict(pick)
        wait_id = fields.pop("wait_id")
        if not isinstance(wait_id, str | None):
            raise InvalidInput("wait_id must be the id of a wait.", field="wait_id")
        request, waiter = parse_request(fields), self._advisor.lines.renew(wait_id or "")
        # A turn is good only for the request that waited for it.
        return request, waiter if waiter and waiter.inquiry.request == request else None

    async def _await_room(
        self,
        start: Start,
        inquiry: Inquiry,
        waiter: Waiter | None,
        policy: Policy,
        client_has_gone: Callable[[], bool],
    ) -> tuple[Verdict, float]:
        """The last verdict, and how many seconds were spent waiting for room."""
        limit = start.wait_seconds()
        verdict = await self._advisor.verdict(inquiry, waiter=waiter)
        began, waited = time.monotonic(), 0.0
        if limit is None:
            limit = policy.for_queue(verdict.queue, verdict.partition or "").wait_seconds
        while not verdict.allowed and verdict.waiting_may_help and waited < limit:
            pause = min(_RECHECK_SECONDS, limit - waited)
            await asyncio.sleep(pause)
            if client_has_gone():
                break
            latest = await self._advisor.verdict(inquiry, waiter=waiter, max_age_seconds=pause)
            if client_has_gone():
                break
            verdict, waited = latest, time.monotonic() - began
        return verdict, waited

    def _announce(self, start: Start, verdict: Verdict, waited: float) -> None:
        if not verdict.allowed:
            self._log.info("Refused a kernel (%s): %s", verdict.code, verdict.message)
        elif verdict.warning:
            self._log.warning("Starting a kernel anyway (%s): %s", verdict.code, verdict.message)
        decision = Decision(time.time(), start.user(), start.kernel_name, verdict, waited)
        for observe in self.observers:
            try:
                observe(decision)
            except Exception:
                self._log.exception("Recording a decision failed.")


def inquiry_of(request: Request, start: Start) -> Inquiry:
    return Inquiry(request, start.user(), start.threshold_percent())


def _is_off_everywhere(policy: Policy) -> bool:
    modes = {policy.defaults.mode, *(rule.overrides.get("mode", "off") for rule in policy.rules)}
    return modes == {"off"}


def _pick_required(kernel_name: str, policy: Policy) -> Verdict:
    return Verdict(
        outcome="unknown",
        allowed=False,
        code="pick_required",
        message=f"The kernel {kernel_name} needs a cluster queue. Pick one and start it again.",
        queue="",
        partition=None,
        note=policy.defaults.note,
        contact_url=policy.defaults.contact_url,
    )
