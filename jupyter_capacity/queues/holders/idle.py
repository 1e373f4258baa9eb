"""How long each of many Spark applications has been without a job, a few drivers at a time."""

import asyncio
import math
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from jupyter_capacity.clusters.yarn.applications import Application
from jupyter_capacity.clusters.yarn.connection.client import ResourceManagerClient
from jupyter_capacity.clusters.yarn.spark_ui.watch import SparkWatch
from jupyter_capacity.concurrency import Threads, shared_task
from jupyter_capacity.model.errors import ClusterError

_KEPT_SECONDS = 60
_PATIENCE_SECONDS = 3
_MAX_AT_ONCE = 4
_MAX_IN_A_ROUND = 100


@dataclass
class _Known:
    watch: SparkWatch
    asked_at: float = -math.inf
    idle_seconds: float | None = None


class IdleTimes:
    def __init__(self, deadline_seconds: float) -> None:
        self._timeout_seconds = deadline_seconds + 1
        self._threads = Threads(2 * _MAX_AT_ONCE)
        self._known: dict[str, _Known] = {}
        self._round: asyncio.Task[None] | None = None

    async def of(
        self, client: ResourceManagerClient, asked: Sequence[tuple[Application, float]]
    ) -> dict[str, float]:
        """By id, and zero if it is less than the seconds given. A slow answer comes next time."""
        if self._round is None or self._round.done():
            self._round = shared_task(self._ask(client, asked))
        await asyncio.wait([self._round], timeout=_PATIENCE_SECONDS)
        known = ((each.id, self._known.get(each.id), least) for each, least in asked)
        return {
            key: found.idle_seconds if found.idle_seconds >= least else 0
            for key, found, least in known
            if found and found.idle_seconds is not None
        }

    async def _ask(
        self, client: ResourceManagerClient, asked: Sequence[tuple[Application, float]]
    ) -> None:
        now, wanted = time.monotonic(), {each.id for each, _ in asked}
        self._known = {
            key: each
            for key, each in self._known.items()
            if key in wanted or now - each.asked_at < _KEPT_SECONDS
        }
        for key in wanted - self._known.keys():
            self._known[key] = _Known(SparkWatch(client, key))
        due = [each for each in asked if now - self._known[each[0].id].asked_at >= _KEPT_SECONDS]
        due.sort(key=lambda each: (self._known[each[0].id].asked_at, -each[0].allocated.memory_mib))
        waiting = iter(due[:_MAX_IN_A_ROUND])

        async def work() -> None:
            for application, least in waiting:
                known = self._known[application.id]
                asking = partial(known.watch.idle_seconds, application, least)
                try:
                    known.idle_seconds = await self._threads.run(asking, self._timeout_seconds)
                except ClusterError:
                    known.idle_seconds = None
                known.asked_at = time.monotonic()

        await asyncio.gather(*(work() for _ in range(_MAX_AT_ONCE)))
