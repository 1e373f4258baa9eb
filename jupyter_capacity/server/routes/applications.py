"""The routes about YARN's applications: a kernel's own, and those that hold a queue."""

from collections.abc import Awaitable, Callable
from typing import Annotated

from msgspec import Meta, Struct

from jupyter_capacity.model.errors import Conflict, NotFound
from jupyter_capacity.queues.holders import Holders
from jupyter_capacity.queues.owners import Owner
from jupyter_capacity.server.applications.report import Applications, Reports
from jupyter_capacity.server.applications.stopping import Stopping
from jupyter_capacity.server.handler import ServerHandler
from jupyter_capacity.server.kernels import KernelRecords
from jupyter_capacity.server.sessions.checks import SessionChecks
from jupyter_capacity.spark.request import MAX_NAME_LENGTH
from jupyter_capacity.web.route import Parameter, Route, operation

_Name = Annotated[str, Meta(max_length=MAX_NAME_LENGTH)]


HolderSource = Callable[[str, str | None, Owner], Awaitable[Holders]]


class HoldersQuery(Struct):
    queue: _Name
    """A parent has the holders of all its children, so `root` is the whole partition."""
    partition: _Name = ""
    """Left out, it is the queue's default label. Empty, it is the default partition."""


class ApplicationsRoute(Route):
    path = "kernels/{kernel_id}/applications"
    records: KernelRecords
    reports: Reports

    @operation(raises=[NotFound])
    async def get(self, handler: ServerHandler, kernel_id: str) -> Applications:
        """The ten newest YARN applications that a running kernel submitted, and their problems."""
        handler.running_kernel(kernel_id)
        record = self.records.get(kernel_id)
        return await self.reports.of(record) if record else Applications()


class JobRoute(Route):
    path = "kernels/{kernel_id}/applications/{application}/jobs/{job}"
    records: KernelRecords
    reports: Reports
    stopping: Stopping

    @operation(raises=[NotFound, Conflict])
    async def delete(
        self, handler: ServerHandler, kernel_id: str, application: str, job: str
    ) -> None:
        """Cancel one Spark job, if it still runs. The session and its cached data stay."""
        await handler.require_execution()
        handler.running_kernel(kernel_id)
        record = self.records.get(kernel_id)
        if not (record and job.isascii() and job.isdigit() and len(job) < 10):
            raise NotFound("no_such_job", "This kernel has no such Spark job.")
        await self.stopping.cancel_job(record, application, int(job))
        self.reports.invalidate()


class HoldersRoute(Route):
    path = "holders"
    holders: HolderSource

    @operation(parameters=[Parameter("place", "query", HoldersQuery, "")], raises=[NotFound])
    async def get(self, handler: ServerHandler) -> Holders:
        """The applications that hold a queue's memory on one partition."""
        asked = handler.query(HoldersQuery)
        partition = asked.partition if "partition" in handler.request.query_arguments else None
        found = await self.holders(asked.queue, partition, await handler.owner())
        if any(each.kernel_id for each in found.holders):
            paths = await self._paths_by_kernel(handler)
            for holder in found.holders:
                holder.notebook = paths.get(holder.kernel_id or "")
        return found

    async def _paths_by_kernel(self, handler: ServerHandler) -> dict[str, str]:
        if not await handler.is_authorized("read", "sessions"):
            return {}
        sessions = reversed(await handler.session_manager.list_sessions())  # type: ignore[no-untyped-call]
        # A console's path is made up, and its name is what its tab shows.
        return {
            each["kernel"]["id"]: each["path" if each["type"] == "notebook" else "name"]
            for each in sessions
        }


class HolderRoute(Route):
    path = "holders/{application}"
    checks: SessionChecks
    stopping: Stopping

    @operation(raises=[NotFound, Conflict])
    async def delete(self, handler: ServerHandler, application: str) -> None:
        """Stop one of the caller's own applications, and answer once its room is free.

        A kernel whose Spark session it is keeps its variables, and can build another.
        """
        await handler.require_execution()
        owner = await handler.owner()
        found = await self.stopping.own(application, owner)
        if found.finished:
            return
        controller = self.checks.controller(owner.kernel_of(found) or "")
        if not (controller and await controller.release(found)):
            await self.stopping.kill(found)
        await self.stopping.wait_until_gone(found)
