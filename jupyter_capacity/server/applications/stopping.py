"""Ends a job, a session or an application, each only when its user asks for just that."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from functools import partial

from jupyter_capacity.clusters.yarn.applications import (
    Application,
    is_id,
    kill_application,
    read_application,
)
from jupyter_capacity.clusters.yarn.connection.client import NotOffered, ResourceManagerClient
from jupyter_capacity.clusters.yarn.spark_ui.api import SparkApi
from jupyter_capacity.model.errors import Conflict, Forbidden, NotFound
from jupyter_capacity.model.log import Log
from jupyter_capacity.model.wording import printable, quoted
from jupyter_capacity.queues.holders.owners import Owner
from jupyter_capacity.server.applications.listing import Listings
from jupyter_capacity.server.kernels import KernelRecord

_SECONDS_TO_CANCEL = 5
_SECONDS_TO_END = 15
_PAUSE_SECONDS = 0.5


class Stopping:
    def __init__(self, listings: Listings, refresh_seconds: float, log: Log) -> None:
        self._listings = listings
        self._refresh_seconds = refresh_seconds
        self._log = log

    async def own(self, application_id: str, owner: Owner) -> Application:
        missing = NotFound("no_such_application", f"YARN has no {quoted(application_id)}.")
        if not is_id(application_id):
            raise missing
        try:
            application = await self._read(application_id)
        except NotOffered as error:
            raise (missing if error.status == 404 else error) from None
        if not owner.owns(application):
            message = f"{application_id} is not known to be yours, so it was left."
            raise Forbidden("not_yours", message)
        return application

    async def kill(self, application: Application) -> None:
        reason = "Its user stopped it from Jupyter."
        try:
            await self._listings.call(
                partial(kill_application, application=application, reason=reason)
            )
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
            return (await self._read(application.id)).finished

        if await _within(_SECONDS_TO_END, has_ended):
            await asyncio.sleep(min(self._refresh_seconds, _SECONDS_TO_CANCEL))

    async def _running_jobs(self, application: Application) -> list[int]:
        def ask(client: ResourceManagerClient) -> list[int]:
            return [each.job_id for each in SparkApi(client, application.id).running_jobs()]

        return await self._listings.call(ask)

    async def cancel_job(self, record: KernelRecord, application_id: str, job_id: int) -> None:
        listed = (await self._listings.recent(record)).applications
        application = next((each for each in listed if each.id == application_id), None)
        if not (application and application.is_running_spark):
            message = f"This kernel has no running Spark application {quoted(application_id)}."
            raise NotFound("no_such_application", message)

        async def has_ended() -> bool:
            return job_id not in await self._running_jobs(application)

        if await has_ended():
            return
        await self._listings.call(lambda client: SparkApi(client, application_id).cancel(job_id))
        if not await _within(_SECONDS_TO_CANCEL, has_ended):
            raise Conflict(
                "not_cancelled",
                "Spark did not cancel the job; spark.ui.killEnabled or spark.modify.acls may "
                "forbid it. Interrupt the kernel, and run spark.sparkContext.cancelAllJobs().",
            )

    async def _read(self, application_id: str) -> Application:
        return await self._listings.call(partial(read_application, application_id=application_id))


async def _within(seconds: float, is_done: Callable[[], Awaitable[bool]]) -> bool:
    give_up_at = time.monotonic() + seconds
    while not await is_done():
        if time.monotonic() > give_up_at:
            return False
        await asyncio.sleep(_PAUSE_SECONDS)
    return True
