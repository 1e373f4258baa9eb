"""Private. Tasks that several requests share, and blocking calls that can be given up on."""

import asyncio
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from contextvars import Context
from typing import TypeVar

T = TypeVar("T")


def shared_task(work: Coroutine[object, object, T]) -> asyncio.Task[T]:
    """An ordinary task would keep the request that began it alive, through Jupyter's context."""
    return Context().run(asyncio.create_task, work)


class SingleFlight:
    """A background task of which one runs at a time. It must not raise."""

    def __init__(self) -> None:
        self._task: asyncio.Task[None] | None = None

    @property
    def is_running(self) -> bool:
        return bool(self._task and not self._task.done())

    def start(self, work: Callable[[], Coroutine[object, object, None]]) -> asyncio.Task[None]:
        """The task that is running, or else a new one."""
        if self._task is None or self._task.done():
            self._task = shared_task(work())
        return self._task

    async def join(self, timeout_seconds: float | None = None) -> None:
        """The task goes on after a timeout, or if the caller is cancelled."""
        if self._task and not self._task.done():
            await asyncio.wait([self._task], timeout=timeout_seconds)

    def cancel(self) -> None:
        if self._task:
            self._task.cancel()


def start_in_daemon_thread(call: Callable[[], T]) -> Future[T]:
    """An executor will not do: at exit, Python would wait for a call stuck in a name lookup."""
    outcome: Future[T] = Future()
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

    async def run(self, call: Callable[[], T], timeout_seconds: float) -> T:
        """Raises `asyncio.TimeoutError`; at once if earlier calls still have every thread."""
        if not self._slots.acquire(blocking=False):
            raise asyncio.TimeoutError
        outcome = start_in_daemon_thread(call)
        outcome.add_done_callback(lambda _: self._slots.release())
        return await asyncio.wait_for(asyncio.wrap_future(outcome), timeout_seconds)
