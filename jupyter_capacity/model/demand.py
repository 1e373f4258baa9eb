"""A request as the scheduler sees it: containers, for a user, on a queue."""

from dataclasses import dataclass
from typing import NamedTuple

from jupyter_capacity.model.experience import NO_EXPERIENCE, Experience
from jupyter_capacity.model.resources import NOTHING, Resources


@dataclass(frozen=True, slots=True)
class Demand:
    queue: str
    partition: str | None = None
    """None is the queue's default label; "" is the default partition."""
    user: str | None = None
    """Who will submit; None when that cannot be known."""
    driver: Resources | None = None
    """The first container, overhead included, before rounding; None is the smallest allowed.
    It is `NOTHING` for a job that is run from outside the cluster."""
    executor: Resources = NOTHING
    executors: int = 0
    experience: Experience = NO_EXPERIENCE
    driver_partition: str | None = None
    """Set where the driver has a label of its own; "" is the queue's default label."""
    unread: str = ""
    """A sentence on what could not be read. The sizes are then only the least that it needs."""
    is_pick: bool = False
    """The job will be given whatever name reaches `queue`. Otherwise `queue` is sent as it is."""


class Containers(NamedTuple):
    """A demand's containers, in the sizes that the scheduler would grant."""

    driver: Resources
    executor: Resources
    executors: int

    @property
    def total(self) -> Resources:
        return self.first(1 + self.executors)

    @property
    def needed(self) -> int:
        """A job does nothing without its driver and, if it has executors, one of them."""
        return 2 if self.executors else 1

    def first(self, containers: int) -> Resources:
        if containers < 1:
            return NOTHING
        return self.driver.plus(self.executor.times(containers - 1))

    def count_in(self, room: Resources) -> int:
        if not self.driver.fits_in(room):
            return 0
        return 1 + min(self.executor.count_in(room.minus(self.driver)), self.executors)
