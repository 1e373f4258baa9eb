"""Deletes a table's old rows, without believing a clock that has only just been stepped."""

import time

from jupyter_capacity.records.database import Database

_INTERVAL_SECONDS = 3600


class Retention:
    def __init__(
        self, database: Database, table: str, column: str, seconds: float, unit_seconds: int = 1
    ) -> None:
        """`column` counts units since the epoch."""
        self._database = database
        self._table = table
        self._column = column
        self._seconds = seconds
        self._unit_seconds = unit_seconds
        self._pruned_at: float | None = None
        self._trusted_offset = self._last_offset = _clock_offset()

    @property
    def oldest(self) -> float:
        """Rows from before this time are overdue, and are not to be shown."""
        return self._now() - self._seconds - _INTERVAL_SECONDS

    def prune(self) -> None:
        """At most once an hour."""
        table, column, unit = self._table, self._column, self._unit_seconds
        delete, kept = f"DELETE FROM {table} WHERE {column} <", self._seconds / unit
        if self._pruned_at is None:
            # The clock may have been wrong from the start, so an earlier row stands in for it.
            latest = f"(SELECT max({column}) FROM {table} WHERE {column} < ?)"
            an_hour_ago = (self._now() - _INTERVAL_SECONDS) / unit
            self._database.write(f"{delete} {latest} - ?", an_hour_ago, kept)
        elif time.monotonic() - self._pruned_at >= _INTERVAL_SECONDS:
            offset = _clock_offset()
            self._trusted_offset, self._last_offset = min(offset, self._last_offset), offset
            self._database.write(f"{delete} ?", self._now() / unit - kept)
        else:
            return
        self._pruned_at = time.monotonic()

    def _now(self) -> float:
        """A step forward counts only once it has lasted from one pruning to the next."""
        return min(time.time(), time.monotonic() + self._trusted_offset)


def _clock_offset() -> float:
    """It changes only when the wall clock is stepped."""
    return time.time() - time.monotonic()
