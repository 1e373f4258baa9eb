"""The answer to "will this start?". The Structs are sent over HTTP as they are."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from msgspec import Struct

from jupyter_capacity.model.resources import Resources
from jupyter_capacity.model.snapshot import DEFAULT_PARTITION, Place

Outcome = Literal["fits", "partial", "wait", "never", "unknown"]
Preemption = Literal["protected", "guaranteed", "borrowed", "unknown"]
Result = Literal["allowed", "warned", "refused"]
Source = Literal["code", "pick", "kernelspec", "site", "default"]


class Amount(Struct, frozen=True, gc=False):
    """Memory, cores and GPUs."""

    memory_mib: int = 0
    vcores: int = 0
    gpus: int = 0


class Advice(Struct, frozen=True):
    code: str
    message: str


class Setting(Struct, frozen=True):
    """A Spark setting that counted, and the layer that gave it."""

    key: str
    value: str
    source: Source


class Alternative(Struct, frozen=True):
    """A place where the same request would start now."""

    queue: str
    partition: str
    free_memory_mib: int | None
    preemption: Preemption
    executors_now: int | None = None
    """Set where only that many of the executors would start."""

    def starts_more_than(self, executors: int) -> bool:
        """All of them count as more."""
        return self.executors_now is None or self.executors_now > executors


class Verdict(Struct, frozen=True):
    outcome: Outcome
    allowed: bool
    code: str
    message: str
    queue: str
    """The full path where the queue was found, else the name as it was asked for."""
    partition: str | None
    warning: bool = False
    """The start goes ahead, but the user should be shown `message`."""
    waiting_may_help: bool = False
    alternatives: tuple[Alternative, ...] = ()
    footprint: Amount = Amount()
    executors_now: int = 0
    applications_ahead: int = 0
    preemption: Preemption = "unknown"
    advice: tuple[Advice, ...] = ()
    note: str = ""
    contact_url: str = ""
    settings: tuple[Setting, ...] = ()

    @property
    def place(self) -> Place:
        return self.queue, self.partition or DEFAULT_PARTITION


@dataclass(frozen=True, slots=True)
class Claim:
    """What a start would take, to be counted until the cluster shows it."""

    queue: str
    partition: str
    user: str | None
    driver: Resources
    executor: Resources
    executors: int
    driver_partition: str | None = None
    """Set if the driver runs on another partition than the executors."""

    @property
    def total(self) -> Resources:
        return self.driver.plus(self.executor.times(self.executors))


class Judgement(NamedTuple):
    """A verdict, with what it takes to act on it."""

    verdict: Verdict
    claim: Claim | None = None
    submit_name: str = ""
    """What to call the queue on submission, where that is not the verdict's `queue`."""
    is_default_partition: bool = False
    """The job would get the verdict's partition without asking for it."""
    fullest_percent: float | None = None
    """A threshold below this refuses the job. None if no threshold applies."""
    is_from_outage: bool = False
    """The cluster or the service could not be reached."""


def result_of(*, allowed: bool, warning: bool) -> Result:
    return "refused" if not allowed else "warned" if warning else "allowed"
