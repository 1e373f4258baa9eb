"""The routes about a kernel: before it starts, and while it runs."""

from typing import Annotated

from msgspec import Struct

from jupyter_capacity.admission.interface import Admissions, NotAdmitted, Wait
from jupyter_capacity.clusters.snapshots import Status
from jupyter_capacity.judging.rows import Row
from jupyter_capacity.model.errors import NotFound
from jupyter_capacity.model.verdict import Verdict
from jupyter_capacity.queues.table import row_of
from jupyter_capacity.server.gate import Gate
from jupyter_capacity.server.handler import ServerHandler
from jupyter_capacity.server.jupyter_internals import describe_start
from jupyter_capacity.server.kernels import KernelRecords
from jupyter_capacity.server.routes.waits import WITH_QUEUE
from jupyter_capacity.server.sessions.checks import SessionChecks
from jupyter_capacity.server.sessions.session import SessionStatus
from jupyter_capacity.spark.request import Request
from jupyter_capacity.web.route import Route, operation


class PlannedStart(Struct, omit_defaults=True):
    name: str | None = None
    """The kernelspec; by default the server's."""
    capacity: Annotated[Request | None, WITH_QUEUE] = None
    replaces_kernel: str | None = None
    """The id of a kernel that this one would replace. What it holds counts as free."""


class KernelPick(Struct):
    """For a kernel without a pick or a session, `request` to `session` are null."""

    kernel_id: str
    request: Annotated[Request | None, WITH_QUEUE] = None
    verdict: Verdict | None = None
    """As it was at the start."""
    tag: str | None = None
    """The tag on this kernel's YARN applications."""
    status: Status | None = None
    row: Row | None = None
    """The queue now: its session's if it has one, else its pick's. Null without figures."""
    session: SessionStatus | None = None
    """The latest Spark session that it has submitted since it last started."""
    warning: str | None = None
    """What to tell its user about the start, until they dismiss it or its outage is over."""
    note_ids: tuple[str, ...] = ()
    """While a cell has a note about a session that is not yet running: that session's id, and
    those that it replaces."""


class StartsRoute(Route):
    path = "starts"
    gate: Gate | None

    @operation(body=PlannedStart, status=201, raises=[NotAdmitted])
    async def post(self, handler: ServerHandler) -> Wait | None:
        """Ask the gate about a kernel start, before making a notebook or a session for it.

        The wait lasts as long as the start itself would wait. Poll it until it is `ready`, and
        then start the kernel with its `wait_id`. One that is `refused`, or is ended while still
        `waiting`, is recorded as a refusal. A start without a pick gets a 204, or a 409.
        """
        body = handler.json_object()
        start = await describe_start(handler.kernel_manager, body.get("name"), None)
        if start is None or self.gate is None:
            return None
        replaces_kernel = str(body.get("replaces_kernel") or "")
        return await self.gate.ask_ahead(start, body.get("capacity"), replaces_kernel)


class KernelPickRoute(Route):
    path = "kernels/{kernel_id}"
    records: KernelRecords
    admissions: Admissions
    checks: SessionChecks

    @operation(raises=[NotFound])
    async def get(self, handler: ServerHandler, kernel_id: str) -> KernelPick:
        """The pick that a running kernel was started with, and how full its queue is now."""
        handler.running_kernel(kernel_id)
        record, controller = self.records.get(kernel_id), self.checks.controller(kernel_id)
        latest = controller.session if controller else None
        session = latest.status if latest and latest.is_admitted else None
        verdict = (session and session.verdict) or (record and record.verdict)
        note_ids = latest.note_ids if latest else ()
        if not (record and verdict):
            warning = record.warning if record else None
            return KernelPick(kernel_id, warning=warning, note_ids=note_ids)
        view = await self.admissions.view(record.caller)
        row, status = row_of(view, verdict.queue, verdict.partition), view.reading.status
        if record.began_in_outage and status == "fresh" and not view.caveat:
            record.warning = None
        started = record.request, record.verdict, record.tag
        return KernelPick(kernel_id, *started, status, row, session, record.warning, note_ids)


class WarningRoute(Route):
    path = "kernels/{kernel_id}/warning"
    records: KernelRecords

    @operation(raises=[NotFound])
    async def delete(self, handler: ServerHandler, kernel_id: str) -> None:
        """Dismiss the warning about a running kernel's start, in every page that shows it."""
        handler.running_kernel(kernel_id)
        if record := self.records.get(kernel_id):
            record.warning = None
