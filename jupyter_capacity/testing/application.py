"""A test's handle on an application that it submitted."""

from __future__ import annotations

import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypeVar

from jupyter_capacity.model.resources import NOTHING, Resources

T = TypeVar("T")

PATIENCE_SECONDS = 180
ENDED_STATES = ("FINISHED", "FAILED", "KILLED")
FORGOTTEN = "The ResourceManager no longer knows this application."


class ControlError(RuntimeError):
    """A test cluster could not do what was asked."""


def wait_until(probe: Callable[[], T | None], what: str, timeout: float = PATIENCE_SECONDS) -> T:
    """Poll until `probe` returns something true, and return that."""
    deadline = time.monotonic() + timeout
    while not (result := probe()):
        if time.monotonic() > deadline:
            raise ControlError(f"Gave up after {timeout:g} s of waiting for {what}.")
        time.sleep(0.1)
    return result


@dataclass(frozen=True)
class Submission:
    queue: str
    user: str
    partition: str | None
    driver: Resources
    executor: Resources
    executors: int
    tags: tuple[str, ...] = ()
    name: str = "test application"


@dataclass(frozen=True)
class ApplicationStatus:
    state: str
    """YARN's: ACCEPTED, RUNNING, FAILED, KILLED..."""
    diagnostics: str = ""
    rejected: Literal["submission", "executors"] | None = None
    """What YARN turned down outright; `diagnostics` says why."""
    driver_started: bool = False
    executors: int = 0
    """Executor containers held now."""
    preempted: int = 0
    """Containers lost to preemption, the driver's included. Only a lost driver is replaced."""
    allocated: Resources = NOTHING


class Application(ABC):
    def __init__(self, application_id: str, submission: Submission) -> None:
        self.id = application_id
        self.submission = submission

    @abstractmethod
    def status(self) -> ApplicationStatus: ...

    @abstractmethod
    def settle(self, quiet_seconds: float = 1) -> ApplicationStatus:
        """The status once all is allocated or rejected, or nothing moves for `quiet_seconds`."""

    @abstractmethod
    def kill(self) -> None:
        """Kill it, and return when its resources are free."""

    def wait_for(
        self, condition: Callable[[ApplicationStatus], object], timeout: float = PATIENCE_SECONDS
    ) -> ApplicationStatus:
        def probe() -> ApplicationStatus | None:
            status = self.status()
            return status if condition(status) else None

        try:
            return wait_until(probe, self.id, timeout)
        except ControlError as error:
            raise ControlError(f"{error} It is {self.status()}.") from None
