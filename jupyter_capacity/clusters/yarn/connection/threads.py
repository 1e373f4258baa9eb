"""Blocking calls in threads that their callers can give up on."""

from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any, TypeVar

from jupyter_capacity.clusters.yarn.connection.deadline import Deadline
from jupyter_capacity.concurrency import start_in_daemon_thread

T = TypeVar("T")

_abandoned: dict[Future[Any], str] = {}
"""The calls that outlasted their deadline and still run, each with the service that it uses."""


def call_within(deadline: Deadline, service: str, call: Callable[[], T]) -> T:
    """The call's result, or TimeoutError at the deadline.

    The call starts only once the abandoned calls to the same service have ended, so a stuck
    service gathers no more threads however often it is asked.
    """
    earlier = [outcome for outcome, used in _abandoned.copy().items() if used == service]
    while wait(earlier, deadline.timeout()).not_done:
        pass
    outcome = start_in_daemon_thread(call)
    try:
        while not outcome.done():  # A deadline may be extended when it runs out.
            wait([outcome], deadline.timeout())
    except TimeoutError:
        _abandoned[outcome] = service
        outcome.add_done_callback(_abandoned.pop)
        raise
    return outcome.result()
