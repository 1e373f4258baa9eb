"""Watches one Spark driver: only when someone asks, and at most once every few seconds."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Protocol, TypeVar

from jupyter_capacity.concurrency import SingleFlight
from jupyter_capacity.model.application import Application
from jupyter_capacity.model.cells import Interruption, MemoryFailure
from jupyter_capacity.model.errors import ClusterError, NotOffered
from jupyter_capacity.model.problem import Problem
from jupyter_capacity.spark.diagnosis.driver_memory import OVER_THE_LIMIT
from jupyter_capacity.spark.driver.api import OverBudget, SparkApi
from jupyter_capacity.spark.driver.watch import Observation, SparkWatch

T = TypeVar("T")

_POLL_EVERY_SECONDS = 2
# A finding costs more requests, and its user already knows.
_FOLLOW_EVERY_SECONDS = 4
_RETRY_EVERY_SECONDS = 20
_IDLE_EVERY_SECONDS = 60
# A new application's UI is not up yet, and a stage that ends between two requests is a 404.
_GRACE_SECONDS = 10


class InThread(Protocol):
    def __call__(self, call: Callable[[], T], /) -> Awaitable[T]: ...


class Driver:
    def __init__(self, new_api: Callable[[], SparkApi], in_thread: InThread) -> None:
        self.latest: Observation | None = None
        self.blind_spot: str | None = None
        """Why there has been no observation for a while."""
        self.losses: list[Problem] = []
        """As last seen. When too many end the application, its UI goes with it."""
        self.idle_seconds: float | None = None
        """As of the last `measure_idle`; None if that failed."""
        self._new_api = new_api
        self._in_thread = in_thread
        self._watch = SparkWatch(new_api())
        self._watch_lock = asyncio.Lock()
        self._tasks: dict[MemoryFailure, int | None] = {}
        self._polling, self._measuring = SingleFlight(), SingleFlight()
        self._poll_due_at = self._idle_due_at = -math.inf
        self._failing_since = self._pending_since = math.inf

    async def poll(
        self,
        application: Application,
        idle_after_seconds: float,
        interruptions: Sequence[Interruption],
    ) -> None:
        if time.monotonic() >= self._poll_due_at:
            look = partial(self._watch.poll, application, idle_after_seconds, interruptions)
            self._polling.start(partial(self._poll, look))
        await self._polling.join()

    async def has_job_since(self, failure: MemoryFailure) -> bool:
        with suppress(ClusterError):
            if self.latest:
                return await self._ask(partial(self._watch.has_job_since, failure.at))
        return False

    async def tasks_of(self, failure: MemoryFailure) -> int | None:
        """How many the stage has whose results were over the limit, if that is what failed."""
        if failure not in self._tasks and self.latest and OVER_THE_LIMIT.search(failure.error):
            with suppress(ClusterError):
                self._tasks = {failure: await self._ask(self._watch.tasks_over_the_limit)}
        return self._tasks.get(failure)

    async def measure_idle(
        self, application: Application, at_least: float, limit: asyncio.Semaphore
    ) -> None:
        if time.monotonic() >= self._idle_due_at:
            self._measuring.start(partial(self._measure_idle, application, at_least, limit))
        await self._measuring.join()

    def pending_seconds(self, *, is_pending: bool) -> float:
        """For how long it has been seen asking the cluster for executors."""
        now = time.monotonic()
        self._pending_since = min(self._pending_since, now) if is_pending else math.inf
        return max(now - self._pending_since, 0)

    # These two use an API of their own, so that a spent budget of requests cannot block them.
    async def runs_job(self, job_id: int) -> bool:
        jobs = await self._in_thread(self._new_api().running_jobs)
        return any(each.job_id == job_id for each in jobs)

    async def cancel_job(self, job_id: int) -> None:
        await self._in_thread(partial(self._new_api().cancel, job_id))

    def invalidate(self) -> None:
        self._poll_due_at = -math.inf

    async def _ask(self, call: Callable[[], T]) -> T:
        async with self._watch_lock:
            return await self._in_thread(call)

    async def _poll(self, look: Callable[[], Observation]) -> None:
        began, latest, blind_spot, pause = time.monotonic(), None, None, _POLL_EVERY_SECONDS
        try:
            latest = await self._ask(look)
            self._failing_since = math.inf
            self.losses = [each for each in latest.problems if each.code == "killed_for_memory"]
            if latest.problems:
                pause = _FOLLOW_EVERY_SECONDS
        except OverBudget:
            pass
        except ClusterError as error:
            self._failing_since = min(self._failing_since, began)
            if time.monotonic() - self._failing_since >= _GRACE_SECONDS:
                blind_spot, pause = why_unseen(error), _RETRY_EVERY_SECONDS
        self.latest, self.blind_spot = latest, blind_spot
        self._poll_due_at = time.monotonic() + pause

    async def _measure_idle(
        self, application: Application, at_least: float, limit: asyncio.Semaphore
    ) -> None:
        async with limit:
            try:
                measure = partial(self._watch.idle_seconds, application, at_least)
                self.idle_seconds = await self._ask(measure)
            except ClusterError:
                self.idle_seconds = None
        self._idle_due_at = time.monotonic() + _IDLE_EVERY_SECONDS


def why_unseen(error: ClusterError) -> str:
    if error.code == "authentication_failed" or (
        isinstance(error, NotOffered) and error.status == 403
    ):
        cause = "This server's account may not view it; see spark.ui.view.acls."
    elif error.code == "timed_out":
        cause = "The driver does not answer in time, and may itself be short of memory."
    elif error.code == "reply_too_large":
        cause = "Its replies are too large to read."
    else:
        cause = "It may be turned off (spark.ui.enabled), or out of the web proxy's reach."
    return f"Spark's UI cannot be reached through YARN, so slow stages go unexplained. {cause}"
