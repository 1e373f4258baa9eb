"""A total time limit for one read, however many hosts and requests it takes."""

from __future__ import annotations

import time
from collections.abc import Callable


class Deadline:
    def __init__(self, seconds: float) -> None:
        self._expires_at = time.monotonic() + seconds

    def remaining(self) -> float:
        return max(0.0, self._expires_at - time.monotonic())

    def share(self, parts: float) -> Deadline:
        """A deadline that takes one of so many equal parts of the time left."""
        return Deadline(self.remaining() / parts)

    def timeout(self) -> float:
        """The seconds that a blocking call may take. Raises TimeoutError when none are left."""
        if seconds := self.remaining():
            return seconds
        raise TimeoutError


class ExtensibleDeadline(Deadline):
    """Half of `whole`, which grows to all of it if, once spent, `keep_waiting` agrees."""

    def __init__(self, whole: Deadline, keep_waiting: Callable[[], bool]) -> None:
        super().__init__(whole.remaining() / 2)
        self._whole = whole
        self._keep_waiting: Callable[[], bool] | None = keep_waiting

    def timeout(self) -> float:
        if self._keep_waiting and not self.remaining():
            keep_waiting, self._keep_waiting = self._keep_waiting, None
            if keep_waiting():
                self._expires_at = self._whole._expires_at
        return super().timeout()
