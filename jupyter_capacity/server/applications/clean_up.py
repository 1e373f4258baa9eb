"""Ends the applications that a kernel was driving, when it ends or restarts."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TypeVar

from jupyter_events import EventLogger

from jupyter_capacity.clusters.base import Cluster
from jupyter_capacity.model.application import Application
from jupyter_capacity.model.errors import ClusterError, NotOffered
from jupyter_capacity.model.log import Log
from jupyter_capacity.model.wording import printable
from jupyter_capacity.server.applications.listing import Listings, driven_by
from jupyter_capacity.server.kernels import KernelRecord

T = TypeVar("T")

LEFT_BEHIND_EVENT = "https://events.jupyter.org/jupyter_capacity/application_left_behind/v1"
# Spark usually ends its application as its kernel exits, and is then recorded as a success.
_SECONDS_TO_END_BY_ITSELF = 5
_FIRST_RETRY_SECONDS = 0.5
_RETRY_SECONDS = 16
_RETRY_SECONDS_AT_STOP = 2


class CleanUp:
    def __init__(self, cluster: Cluster, listings: Listings, events: EventLogger, log: Log) -> None:
        self._cluster = cluster
        self._listings = listings
        self._events = events
        self._log = log
        self._retry_seconds = _RETRY_SECONDS

    def hurry(self) -> None:
        """The server is stopping, and JupyterHub kills one that takes long about it."""
        self._retry_seconds = _RETRY_SECONDS_AT_STOP

    async def after_end(self, record: KernelRecord) -> None:
        await self._end_driven(record, "has ended", restarted_at=None)

    async def after_restart(self, record: KernelRecord) -> None:
        await self._end_driven(record, "was restarted", restarted_at=time.monotonic())

    async def kill(self, record: KernelRecord, application: Application, reason: str) -> str | None:
        """Why it could not be killed, if it could not."""
        if not self._listings.owns(record, application):
            return f"it belongs to {application.user}, not to the kernel's user, so it was left."
        try:
            await self._retried(partial(self._cluster.kill, application, reason))
        except NotOffered:
            return "the ResourceManager does not let this server kill it."
        except ClusterError as error:
            return f"it could not be killed. {error.message}"
        self._log.info("Killed %s. %s", printable(application.id), printable(reason))
        return None

    async def _end_driven(
        self, record: KernelRecord, event: str, restarted_at: float | None
    ) -> None:
        if not record.is_tagging:
            return
        try:
            listed = await self._retried(partial(self._from_before, record, restarted_at))
            live = [each for each in driven_by(record, listed) if not each.finished]
            if restarted_at:
                record.earlier_applications |= {each.id for each in listed}
            running = {each.id for each in live if each.is_running}
            await self._kill_all(record, [each for each in live if each.id not in running], event)
            if running:
                await asyncio.sleep(_SECONDS_TO_END_BY_ITSELF)
                listed = await self._retried(partial(self._listings.tagged, record.tag))
                live = [each for each in listed if each.id in running and not each.finished]
                await self._kill_all(record, live, event)
        except ClusterError as error:
            self._say(
                f"A kernel {event}, and an application of it may be left. {error.message} "
                f"To look for one, run: yarn application -list -appTags {record.tag}"
            )

    async def _from_before(self, record: KernelRecord, moment: float | None) -> list[Application]:
        """By age, since the cluster's clock may differ from ours."""
        asked_at = time.monotonic()
        listed = await self._listings.tagged(record.tag)
        if moment is None:
            return listed
        # After a slow reply, doubt goes in favour of an application that the new kernel may own.
        least_age = max(asked_at, time.monotonic() - 1) - moment
        return [
            each for each in listed if each.finished or (each.elapsed_seconds or -1) >= least_age
        ]

    async def _kill_all(self, record: KernelRecord, live: list[Application], event: str) -> None:
        for application in live:
            if obstacle := await self.kill(record, application, f"Its Jupyter kernel {event}."):
                self._say(
                    f"{application.id} is still in queue {application.queue} although its kernel "
                    f"{event}: {obstacle} To end it, run: yarn application -kill {application.id}"
                )

    def _say(self, message: str) -> None:
        self._log.warning("%s", printable(message))
        self._events.emit(schema_id=LEFT_BEHIND_EVENT, data={"message": message})

    async def _retried(self, call: Callable[[], Awaitable[T]]) -> T:
        """Outlasts a failover or a brief 503. A ResourceManager that declines will do so again."""
        pause, began = _FIRST_RETRY_SECONDS, time.monotonic()
        while True:
            try:
                return await call()
            except ClusterError as error:
                is_too_late = time.monotonic() + pause > began + self._retry_seconds
                if isinstance(error, NotOffered) or is_too_late:
                    raise
            await asyncio.sleep(pause)
            pause *= 2
