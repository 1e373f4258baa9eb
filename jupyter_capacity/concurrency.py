"""Calls to the cluster, kept off the event loop and given up on when they hang."""

import asyncio
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from contextvars import Context
from typing import TypeVar

from jupyter_capacity.model.errors import ClusterError

_Result = TypeVar("_Result")


def shared_task(work: Coroutine[object, object, _Result]) -> asyncio.Task[_Result]:
    """An ordinary task would keep the request that began it alive, through Jupyter's context."""
    return Context().run(asyncio.create_task, work)


def start_in_daemon_thread(call: Callable[[], _Result]) -> Future[_Result]:
    """An executor will not do: at exit, Python would wait for a call stuck in a name lookup."""
    outcome: Future[_Result] = Future()
    outcome.set_running_or_notify_cancel()

    def run() -> None:
        try:
            outcome.set_result(call())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, name="jupyter-capacity", daemon=True).start()
    return outcome


class Threads:
    """Runs at most `limit` calls at once, counting those that were given up on."""

    def __init__(self, limit: int) -> None:
        self._slots = threading.BoundedSemaphore(limit)

    async def run(self, call: Callable[[], _Result], timeout_seconds: float) -> _Result:
        if not self._slots.acquire(blocking=False):
            message = "Earlier requests to the ResourceManager still hang. Check the network."
            raise ClusterError("timed_out", message)
        outcome = start_in_daemon_thread(call)
        outcome.add_done_callback(lambda _: self._slots.release())
        try:
            return await asyncio.wait_for(asyncio.wrap_future(outcome), timeout_seconds)
        except asyncio.TimeoutError:
            message = (
                f"The ResourceManager did not answer within {timeout_seconds:g} seconds. "
                "Check that it is running and can be reached from this server."
            )
            raise ClusterError("timed_out", message) from None
