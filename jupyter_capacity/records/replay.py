"""Holds a draft policy's thresholds against how full the queues were at the past week's starts."""

import asyncio
import time
from typing import NamedTuple

from msgspec import Struct

from jupyter_capacity.policy.rules import Policy
from jupyter_capacity.records.database import Database
from jupyter_capacity.records.usage import WEEK_SECONDS

# Starts wait behind the query, so its answer is kept for this many times as long as it took.
_KEPT_PER_SECOND_SPENT = 50
_NEGLIGIBLE_SECONDS = 0.05


class PastWeek(Struct):
    starts: int
    """Kernel starts with a pick, and waits for room."""
    refused: int
    """Those that were refused, for any cause."""
    over_draft_threshold: int
    """Those that the draft's thresholds would have refused."""
    newly_refused: int
    """Those of `over_draft_threshold` that went ahead."""


class _Starts(NamedTuple):
    queue: str
    partition: str | None
    fullest_percent: float | None
    number: int
    refused: int


class Replay:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._lock = asyncio.Lock()
        self._starts: list[_Starts] = []
        self._kept_until = 0.0

    async def past_week(self, draft: Policy) -> PastWeek:
        async with self._lock:
            if (began := time.monotonic()) >= self._kept_until:
                rows = await self._database.read(
                    "SELECT queue, partition, fullest_percent, count(*), sum(result = 'refused') "
                    """FROM decisions WHERE "when" >= ? AND moment != 'session' AND queue != '' """
                    "GROUP BY 1, 2, 3",
                    time.time() - WEEK_SECONDS,
                )
                self._starts = [_Starts(*row) for row in rows]
                spent = time.monotonic() - began
                self._kept_until = began + (spent - _NEGLIGIBLE_SECONDS) * _KEPT_PER_SECOND_SPENT
            return await asyncio.to_thread(_tally, self._starts, draft)


def _tally(week: list[_Starts], draft: Policy) -> PastWeek:
    tally = PastWeek(0, 0, 0, 0)
    for starts in week:
        tally.starts += starts.number
        tally.refused += starts.refused
        policy = draft.for_queue(starts.queue, starts.partition or "")
        if policy.mode == "enforce" and (starts.fullest_percent or 0) > policy.threshold_percent:
            tally.over_draft_threshold += starts.number
            tally.newly_refused += starts.number - starts.refused
    return tally
