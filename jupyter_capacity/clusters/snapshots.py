"""One snapshot of the cluster for all callers, read only when one of them asks."""

import asyncio
import random
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, Protocol

from jupyter_capacity.concurrency import Threads, shared_task
from jupyter_capacity.model.errors import ClusterError
from jupyter_capacity.model.log import Log
from jupyter_capacity.model.snapshot import Snapshot
from jupyter_capacity.model.wording import printable

Status = Literal["fresh", "stale", "unavailable", "not_configured"]

BRIEF_OUTAGE_SECONDS = 120

_NOT_CONFIGURED = ClusterError(
    "not_configured",
    "No cluster is configured. Set CapacityApp.resource_managers, or HADOOP_CONF_DIR, "
    "and restart the Jupyter server.",
)
_LONGEST_BACK_OFF_SECONDS = 15
_RETRY_PATIENCE_SECONDS = 1
# The client's own timeout should come first, because its message names the host.
_GRACE_SECONDS = 0.5
_MAX_HUNG_READS = 3


@dataclass(frozen=True, slots=True)
class Reading:
    snapshot: Snapshot | None = None
    """The last good one. While there is an `error`, it is only for showing."""
    error: ClusterError | None = None
    read_at: float | None = None
    """When `snapshot` was read, in seconds since the epoch."""
    read_at_monotonic: float | None = None

    @property
    def current(self) -> Snapshot | None:
        """The snapshot, if it may be judged."""
        return None if self.error else self.snapshot

    @property
    def before_brief_outage(self) -> Snapshot | None:
        """The last good one, while an outage may still be a hiccup or a failover."""
        is_brief = self.error and (self.age_seconds or 0) < BRIEF_OUTAGE_SECONDS
        return self.snapshot if is_brief else None

    @property
    def status(self) -> Status:
        if self.error and self.error.code == _NOT_CONFIGURED.code:
            return "not_configured"
        if self.snapshot is None:
            return "unavailable"
        return "stale" if self.error else "fresh"

    @property
    def age_seconds(self) -> float | None:
        at = self.read_at_monotonic
        return None if at is None else round(time.monotonic() - at, 1)


class Follower(Protocol):
    async def before_read(self) -> None: ...

    def after_read(self, before: Snapshot | None, now: Snapshot) -> None:
        """Nobody sees `now` before this has returned."""


class SnapshotCache:
    def __init__(
        self,
        read: Callable[[], Snapshot] | None,
        follower: Follower,
        *,
        refresh_seconds: float,
        deadline_seconds: float,
        log: Log,
    ) -> None:
        self.latest = Reading() if read else Reading(error=_NOT_CONFIGURED)
        self.last_error: ClusterError | None = None
        self.last_error_at: float | None = None
        self.reads: Counter[bool] = Counter()
        """How many have succeeded, and how many have not."""
        self._read = read
        self._follower = follower
        self._refresh_seconds = refresh_seconds
        self._deadline_seconds = deadline_seconds
        self._log = log
        self._threads = Threads(_MAX_HUNG_READS)
        self._refreshing: asyncio.Task[None] | None = None
        self._refreshed_at = float("-inf")
        self._back_off_seconds = 0.0
        self._retry_at = 0.0

    async def get(self, max_age_seconds: float = float("inf")) -> Reading:
        """Never raises. Simultaneous callers share one read."""
        if self._read is None or not self._is_due(max_age_seconds):
            return self.latest
        if self._refreshing is None or self._refreshing.done():
            self._refreshing = shared_task(self._refresh(self._read))
        # After a failed read, callers wait only briefly for the next try.
        patience = _RETRY_PATIENCE_SECONDS if self.latest.error else None
        await asyncio.wait([self._refreshing], timeout=patience)
        return self.latest

    def _is_due(self, max_age_seconds: float) -> bool:
        now = time.monotonic()
        if self.latest.error:
            return now >= self._retry_at
        return now - self._refreshed_at >= min(max_age_seconds, self._refresh_seconds)

    async def _refresh(self, read: Callable[[], Snapshot]) -> None:
        try:
            await self._follower.before_read()
            snapshot = await self._threads.run(read, self._deadline_seconds + _GRACE_SECONDS)
        except ClusterError as error:
            self._failed(ClusterError(error.code, error.message))
        except Exception as error:
            message = "The cluster's reply could not be read. The server's log has the cause."
            self._failed(ClusterError("bad_reply", message), cause=error)
        else:
            if self.latest.error:
                self._log.info("The cluster can be read again.")
            self.reads[True] += 1
            self._follower.after_read(self.latest.snapshot, snapshot)
            self._refreshed_at = time.monotonic()
            self.latest = Reading(snapshot, None, time.time(), self._refreshed_at)
            self._back_off_seconds = 0

    def _failed(self, error: ClusterError, cause: Exception | None = None) -> None:
        """`error` has no traceback, which would keep a huge reply alive."""
        if self.latest.error is None:
            message = printable(error.message)
            self._log.warning("The cluster cannot be read. %s", message, exc_info=cause)
        self.reads[False] += 1
        self.latest = replace(self.latest, error=error)
        self.last_error, self.last_error_at = error, time.time()
        self._back_off_seconds = min(self._back_off_seconds * 2 or 1, _LONGEST_BACK_OFF_SECONDS)
        self._retry_at = time.monotonic() + self._back_off_seconds * random.uniform(0.5, 1)
