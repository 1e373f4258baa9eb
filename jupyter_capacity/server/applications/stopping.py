"""Ends a job, a session or an application, each only when its user asks for just that."""

import asyncio
import time
from collections.abc import Awaitable, Callable

from jupyter_capacity.clusters.base import Cluster
from jupyter_capacity.model.application import Application
from jupyter_capacity.model.errors import Conflict, Forbidden, NotFound, NotOffered
from jupyter_capacity.model.log import Log
from jupyter_capacity.model.wording import printable, quoted
from jupyter_capacity.queues.owners import Owner
from jupyter_capacity.server.applications.listing import Listings
from jupyter_capacity.server.kernels import KernelRecord

_SECONDS_TO_CANCEL = 5
_SECONDS_TO_END = 15
_PAUSE_SECONDS = 0.5


class Stopping:
    def __init__(self, cluster: Cluster, listings: Listings, log: Log) -> None:
        self._cluster = cluster
        self._listings = listings
        self._log = log

    async def own(self, application_id: str, owner: Owner) -> Application:
        application = await self._cluster.application(application_id)
        if not owner.owns(application):
            message = f"{application_id} is not known to be yours, so it was left."
            raise Forbidden("not_yours", message)
        return application

    async def kill(self, application: Application) -> None:
        reason = "Its user stopped it from Jupyter."
        try:
            await self._cluster.kill(application, reason)
        except NotOffered:
            raise Forbidden(
                "may_not_kill",
                "The ResourceManager does not let this server stop it. In a terminal, run: "
                f"yarn application -kill {application.id}",
            ) from None
        self._log.info("Killed %s. %s", printable(application.id), reason)

    async def wait_until_gone(self, application: Application) -> None:
        """And until the cluster's figures show it, so that a start that follows finds the room."""

        async def has_ended() -> bool:
            return (await self._cluster.application(application.id)).finished

        if await _within(_SECONDS_TO_END, has_ended):
            await asyncio.sleep(min(self._cluster.refresh_seconds, _SECONDS_TO_CANCEL))

    async def cancel_job(self, record: KernelRecord, application_id: str, job_id: int) -> None:
        listed = (await self._listings.recent(record)).applications
        application = next((each for each in listed if each.id == application_id), None)
        if not (application and application.is_running_spark):
            message = f"This kernel has no running Spark application {quoted(application_id)}."
            raise NotFound("no_such_application", message)

        driver = self._cluster.driver(application_id)

        async def has_ended() -> bool:
            return not await driver.runs_job(job_id)

        if await has_ended():
            return
        await driver.cancel_job(job_id)
        if not await _within(_SECONDS_TO_CANCEL, has_ended):
            raise Conflict(
                "not_cancelled",
                "Spark did not cancel the job; spark.ui.killEnabled or spark.modify.acls may "
                "forbid it. Interrupt the kernel, and run spark.sparkContext.cancelAllJobs().",
            )
        driver.invalidate()


async def _within(seconds: float, is_done: Callable[[], Awaitable[bool]]) -> bool:
    give_up_at = time.monotonic() + seconds
    while not await is_done():
        if time.monotonic() > give_up_at:
            return False
        await asyncio.sleep(_PAUSE_SECONDS)
    return True
