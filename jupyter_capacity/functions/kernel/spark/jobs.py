"""Runs Spark jobs for the check, under a time limit and so that they can be cancelled."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass
from typing import Any, TypeVar

_POLL_SECONDS = 0.2
_SECONDS_TO_STOP = 2

_T = TypeVar("_T")


class OutOfTime(Exception):
    """The jobs were cancelled at the time limit."""


@dataclass(frozen=True)
class Jobs:
    owner: Any
    """A `SparkContext`, or the session of Spark Connect."""
    timeout_seconds: float
    checkpoint: Callable[[], None]

    def run(self, work: Callable[[], _T]) -> Future[_T]:
        """The future is done. Spark marks jobs by thread, so the user's own are left alone."""
        self.checkpoint()
        name, result = f"function-check-{os.urandom(8).hex()}", Future()  # type: ignore[var-annotated]
        is_connect = not hasattr(self.owner, "setJobGroup")

        def in_thread() -> None:
            try:
                if is_connect:
                    self.owner.addTag(name)
                else:
                    self.owner.setJobGroup(name, "Check my function", True)
                result.set_result(work())
            except BaseException as error:
                result.set_exception(error)

        def stop() -> None:
            """A job that is still being planned cannot be cancelled yet."""
            while not result.done():
                (self.owner.interruptTag if is_connect else self.owner.cancelJobGroup)(name)
                wait([result], 0.5)

        threading.Thread(target=in_thread, daemon=True).start()
        try:
            deadline = time.monotonic() + self.timeout_seconds
            while not wait([result], _POLL_SECONDS).done:
                self.checkpoint()
                if time.monotonic() > deadline:
                    raise OutOfTime
        finally:
            stopping = threading.Thread(target=stop, daemon=True)
            stopping.start()
            stopping.join(_SECONDS_TO_STOP)
        return result


def session_of(frame: Any) -> Any:
    """Before Spark 3.3, a DataFrame has only an `SQLContext`."""
    return (frame if hasattr(type(frame), "sparkSession") else frame.sql_ctx).sparkSession


def owner_of(data: Any) -> Any:
    if ".connect." in type(data).__module__:
        return data.sparkSession
    return session_of(data).sparkContext if hasattr(type(data), "isStreaming") else data.context
