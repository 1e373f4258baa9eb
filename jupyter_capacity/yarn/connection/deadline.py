"""A total time limit for one read, however many hosts and requests it takes."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Hashable
from concurrent import futures
from typing import Any, TypeVar

T = TypeVar("T")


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
    """A share of `whole` that grows to all of it if, once spent, `keep_waiting` agrees."""

    def __init__(self, whole: Deadline, parts: int, keep_waiting: Callable[[], bool]) -> None:
        super().__init__(whole.remaining() / parts)
        self._whole = whole
        self._keep_waiting: Callable[[], bool] | None = keep_waiting

    def timeout(self) -> float:
        if self._keep_waiting and not self.remaining():
            keep_waiting, self._keep_waiting = self._keep_waiting, None
            if keep_waiting():
                self._expires_at = self._whole._expires_at
        return super().timeout()


_calls: dict[Hashable, futures.Future[Any]] = {}
_calls_lock = threading.Lock()


def call_within(deadline: Deadline, key: Hashable, function: Callable[[], T]) -> T:
    """Stop waiting at the deadline for a call that takes no timeout, such as a DNS lookup.

    Calls with one key run one at a time, so a stuck service holds one thread however often it
    is asked.
    """
    call: futures.Future[T] = futures.Future()

    def run() -> None:
        try:
            call.set_result(function())
        except Exception as error:
            call.set_exception(error)

    while True:
        seconds = deadline.timeout()
        with _calls_lock:
            if key not in _calls or _calls[key].done():
                threading.Thread(target=run, name="capacity-lookup", daemon=True).start()
                _calls[key] = call
            running = _calls[key]
        futures.wait([running], seconds)
        if call.done():
            return call.result()
