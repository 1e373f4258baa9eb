"""The answer to "will this start?"."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

from jupyter_capacity.model.resources import NOTHING, Resources

Outcome = Literal["fits", "partial", "wait", "never", "unknown"]
Preemption = Literal["protected", "guaranteed", "borrowed", "unknown"]


@dataclass(frozen=True, slots=True)
class Advice:
    code: str
    message: str


@dataclass(frozen=True, slots=True)
class Alternative:
    queue: str
    partition: str
    free_memory_mib: int | None
    preemption: Preemption


@dataclass(frozen=True, slots=True)
class Claim:
    """What a start would take, to be counted until the cluster shows it."""

    queue: str
    partition: str
    user: str | None
    driver: Resources
    executor: Resources
    executors: int

    @property
    def total(self) -> Resources:
        return self.driver.plus(self.executor.times(self.executors))


@dataclass(frozen=True, slots=True)
class Verdict:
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
    footprint: Resources = NOTHING
    executors_now: int = 0
    applications_ahead: int = 0
    preemption: Preemption = "unknown"
    advice: tuple[Advice, ...] = ()
    note: str = ""
    contact_url: str = ""
    claim: Claim | None = None
    """For the gate alone, like `submit_name`; not part of the HTTP shape."""
    submit_name: str = ""
    """What to call the queue on submission, where that is not `queue`."""

    def to_dict(self) -> dict[str, Any]:
        shape = asdict(self)
        del shape["claim"], shape["submit_name"]
        shape["footprint"] = self.footprint._asdict()
        shape["alternatives"] = list(shape["alternatives"])
        shape["advice"] = list(shape["advice"])
        return shape
