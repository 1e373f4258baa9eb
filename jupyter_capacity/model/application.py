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
    elapsed_seconds: float
    allocated: Resources
    containers: int
    usage: Mapping[str, PartitionUse]
    """By partition."""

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
