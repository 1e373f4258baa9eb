"""Calls to the cluster, kept off the event loop and given up on when they hang."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from jupyter_capacity.model.errors import ClusterError

_Result = TypeVar("_Result")


class Threads:
    """A bounded number of daemon threads.

    An executor will not do: a call stuck in a name lookup cannot be interrupted, and Python
    would wait for it at exit.
    """

    def __init__(self, limit: int) -> None:
        self._slots = threading.BoundedSemaphore(limit)

    async def run(self, call: Callable[[], _Result], timeout_seconds: float) -> _Result:
        if not self._slots.acquire(blocking=False):
            message = "Earlier requests to the ResourceManager still hang. Check the network."
            raise ClusterError("timed_out", message)
        outcome: Future[_Result] = Future()
        outcome.set_running_or_notify_cancel()
        threading.Thread(
            target=self._work, args=(call, outcome), name="jupyter-capacity", daemon=True
        ).start()
        try:
            return await asyncio.wait_for(asyncio.wrap_future(outcome), timeout_seconds)
        except asyncio.TimeoutError:
            message = (
                f"The ResourceManager did not answer within {timeout_seconds:g} seconds. "
                "Check that it is running and can be reached from this server."
            )
            raise ClusterError("timed_out", message) from None

    def _work(self, call: Callable[[], _Result], outcome: "Future[_Result]") -> None:
        try:
            outcome.set_result(call())
        except Exception as error:
            outcome.set_exception(error)
        finally:
            self._slots.release()
