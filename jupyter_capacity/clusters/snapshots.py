"""One snapshot of the cluster for all callers, read only when one of them asks."""

import random
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, Protocol

from jupyter_capacity.concurrency import SingleFlight
from jupyter_capacity.model.errors import ClusterError
from jupyter_capacity.model.log import Log
from jupyter_capacity.model.snapshot import Snapshot
from jupyter_capacity.model.wording import printable

Status = Literal["fresh", "stale", "unavailable", "not_configured"]

BRIEF_OUTAGE_SECONDS = 120

NOT_CONFIGURED = ClusterError(
    "not_configured",
    "No cluster is configured. Set CapacityApp.resource_managers, or HADOOP_CONF_DIR, "
    "and restart the Jupyter server.",
)
_LONGEST_BACK_OFF_SECONDS = 15
_RETRY_PATIENCE_SECONDS = 1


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
        if self.error and self.error.code == NOT_CONFIGURED.code:
            return "not_configured"
        if self.snapshot is None:
            return "unavailable"
        return "stale" if self.error else "fresh"

    @property
    def age_seconds(self) -> float | None:
        at = self.read_at_monotonic
        return None if at is None else round(time.monotonic() - at, 1)


class ReadObserver(Protocol):
    async def before_read(self) -> None: ...

    def after_read(self, before: Snapshot | None, now: Snapshot) -> None:
        """Nobody sees `now` before this has returned."""


class SnapshotCache:
    def __init__(
        self, read: Callable[[], Awaitable[Snapshot]] | None, refresh_seconds: float, log: Log
    ) -> None:
        """`read` is None if no cluster is configured."""
        self.latest = Reading() if read else Reading(error=NOT_CONFIGURED)
        self.observer: ReadObserver | None = None
        self.last_error: ClusterError | None = None
        self.last_error_at: float | None = None
        self.reads: Counter[bool] = Counter()
        """How many have succeeded, and how many have not."""
        self._read = read
        self._refresh_seconds = refresh_seconds
        self._log = log
        self._refreshing = SingleFlight()
        self._refreshed_at = float("-inf")
        self._back_off_seconds = 0.0
        self._retry_at = 0.0

    async def get(self, max_age_seconds: float = float("inf")) -> Reading:
        """Never raises. Simultaneous callers share one read."""
        if self._read and self._is_due(max_age_seconds):
            self._refreshing.start(partial(self._refresh, self._read))
            # After a failed read, callers wait only briefly for the next try.
            await self._refreshing.join(_RETRY_PATIENCE_SECONDS if self.latest.error else None)
        return self.latest

    def _is_due(self, max_age_seconds: float) -> bool:
        now = time.monotonic()
        if self.latest.error:
            return now >= self._retry_at
        return now - self._refreshed_at >= min(max_age_seconds, self._refresh_seconds)

    async def _refresh(self, read: Callable[[], Awaitable[Snapshot]]) -> None:
        try:
            if self.observer:
                await self.observer.before_read()
            snapshot = await read()
        except ClusterError as error:
            self._failed(ClusterError(error.code, error.message))
        except Exception as error:
            message = "The cluster's reply could not be read. The server's log has the cause."
            self._failed(ClusterError("bad_reply", message), cause=error)
        else:
            if self.latest.error:
                self._log.info("The cluster can be read again.")
            self.reads[True] += 1
            if self.observer:
                self.observer.after_read(self.latest.snapshot, snapshot)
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
