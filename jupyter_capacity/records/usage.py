"""How full each queue and partition has been, from at most one sample a minute."""

import asyncio
import time
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from jupyter_capacity.concurrency import SingleFlight
from jupyter_capacity.model.snapshot import Place, Snapshot
from jupyter_capacity.policy.rules import Policy
from jupyter_capacity.records.database import Database
from jupyter_capacity.records.decisions import DAY_SECONDS
from jupyter_capacity.records.retention import Retention
from jupyter_capacity.records.samples import NO_FIGURE, WIDTH, store_samples

WEEK_SECONDS = 7 * DAY_SECONDS
Period = Literal["day", "week"]

_SPAN_AND_STEP_SECONDS = {"day": (DAY_SECONDS, 300), "week": (WEEK_SECONDS, 1800)}


class Usage(Struct):
    """The lists have an entry for each step, oldest first. Null is a step without a sample."""

    start: float
    """When the first step began, in seconds since the epoch. The last one holds the present."""
    step_seconds: int
    used_percent: list[float | None]
    """The most of its cap that the queue used."""
    fullest_percent: list[float | None]
    """The same for the fullest of the queue, its ancestors and its partition."""
    threshold_percent: list[float | None]
    refusals: list[int]


class UsageLog:
    def __init__(self, database: Database, retention_days: float) -> None:
        self._database = database
        self._kept_seconds = min(retention_days * DAY_SECONDS, WEEK_SECONDS)
        self._retention = Retention(database, "samples", "minute", self._kept_seconds, 60)
        self._sampled_minute = 0
        self._sampling = SingleFlight()

    def sample(self, snapshot: Snapshot, policy: Policy, read_at: float) -> None:
        minute = int(read_at // 60)
        if self._kept_seconds and not self._sampling.is_running and minute != self._sampled_minute:
            self._sampled_minute = minute
            self._sampling.start(lambda: self._store(snapshot, policy, minute))

    async def finish(self) -> None:
        await self._sampling.join()

    async def of(self, place: Place, period: Period) -> Usage:
        await self.finish()
        span, step = _SPAN_AND_STEP_SECONDS[period]
        steps = span // step
        start = (int(time.time()) // step + 1 - steps) * step
        usage = Usage(start, step, [None] * steps, [None] * steps, [None] * steps, [0] * steps)
        samples = await self._database.read(
            f"SELECT (minute * 60 - ?) / ?, substr(figures, (slot - 1) * {WIDTH} + 1, {WIDTH}) "
            "FROM places, samples WHERE queue = ? AND partition = ? AND minute BETWEEN ? AND ? "
            "ORDER BY minute",
            *(start, step, *place, start // 60, (start + span) // 60 - 1),
        )
        for index, figures in samples:
            if figures and figures[1] != NO_FIGURE:
                used, fullest, threshold = (each / 2 for each in figures)
                usage.used_percent[index] = max(usage.used_percent[index] or 0, used)
                usage.fullest_percent[index] = max(usage.fullest_percent[index] or 0, fullest)
                usage.threshold_percent[index] = threshold
        refusals = await self._database.read(
            'SELECT CAST(("when" - ?) / ? AS INTEGER), count(*) FROM decisions '
            "WHERE result = 'refused' AND queue = ? AND partition = ? "
            'AND "when" >= ? AND "when" < ? GROUP BY 1',
            *(start, step, *place, start, start + span),
        )
        for index, count in refusals:
            usage.refusals[index] = count
        return usage

    async def _store(self, snapshot: Snapshot, policy: Policy, minute: int) -> None:
        figures = await asyncio.to_thread(lambda: dict(_figures(snapshot, policy)))
        self._database.change(lambda file: store_samples(file, figures, [(minute, figures)]))
        self._retention.prune()


def _figures(snapshot: Snapshot, policy: Policy) -> Iterator[tuple[Place, bytes]]:
    for queue, partition in snapshot.places():
        shares = (level.shares.get(partition) for level in snapshot.lineage(queue))
        percents = [share.used_percent or 0 for share in shares if share]
        if queue.shares[partition].used_percent is not None:
            threshold = policy.for_queue(queue.path, partition).threshold_percent
            figures = percents[0], max(percents), threshold
            yield (queue.path, partition), bytes(round(2 * min(each, 100)) for each in figures)
