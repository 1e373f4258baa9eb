"""A job that has been submitted to a cluster. The service sends these to servers as they are."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from msgspec import Struct

from jupyter_capacity.model.problem import Problem
from jupyter_capacity.model.resources import NOTHING, Resources

ApplicationStatus = Literal["Starting", "Waiting", "Running", "Finished", "Failed", "Killed"]


class PartitionUse(NamedTuple):
    used: Resources
    pending: Resources = NOTHING
    driver: Resources = NOTHING


class Application(Struct, frozen=True):
    id: str
    name: str
    is_spark: bool
    user: str
    queue: str
    tags: frozenset[str]
    state: str
    """In the cluster's own words."""
    status: ApplicationStatus
    problems: tuple[Problem, ...]
    """Those that the cluster reports."""
    url: str | None
    elapsed_seconds: float | None
    """None, like `executors`, where the cluster does not let us view the application."""
    allocated: Resources
    executors: int | None
    usage: Mapping[str, PartitionUse]
    """By partition."""
    has_size: bool = True
    """False where `allocated` and `usage` are hidden too."""
    was_denied: bool = False
    """It failed because its queue does not admit its user."""

    @property
    def is_viewable(self) -> bool:
        return self.elapsed_seconds is not None

    @property
    def holds_room(self) -> bool:
        if self.has_size:
            return self.allocated.memory_mib > 0
        return self.status in ("Starting", "Running")

    @property
    def finished(self) -> bool:
        return self.status in ("Finished", "Failed", "Killed")

    @property
    def is_running(self) -> bool:
        return self.status == "Running"

    @property
    def is_running_spark(self) -> bool:
        return self.is_running and self.is_spark

    @property
    def main_partition(self) -> str:
        """Where it holds the most or, if it holds nothing, asks for the most."""
        return max(self.usage, key=lambda name: self.usage[name], default="")


class PendingContainers(NamedTuple):
    """What an application has asked for and not been given."""

    number: int
    each: Resources
    partition: str
