"""The cluster as one caller's next start would find it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from jupyter_capacity.clusters.index import SnapshotIndex
from jupyter_capacity.clusters.snapshots import Reading
from jupyter_capacity.model.experience import Experience
from jupyter_capacity.model.snapshot import Place
from jupyter_capacity.model.verdict import Outcome
from jupyter_capacity.policy.rules import Policy

IN_LINE = "waiting_in_line"


class Line(NamedTuple):
    """The waiters who compete for one queue and partition."""

    length: int
    closed_seconds: float
    """Until later starts may pass them again; 0 while they may."""

    def holds_back(self, outcome: Outcome) -> bool:
        """A start that gets only some of its executors would take all the room that there is."""
        return bool(self.closed_seconds) or outcome == "partial"


@dataclass(frozen=True, slots=True)
class View:
    """All that the rows depend on, apart from the size."""

    reading: Reading
    index: SnapshotIndex | None
    """Of the reading's snapshot, with the reservations counted as use."""
    policy: Policy
    user: str | None
    experience: Experience
    lines: Mapping[Place, Line]
    caveat: str = ""
    """What the figures leave out."""

    @property
    def current(self) -> SnapshotIndex | None:
        """The index, if it may be judged."""
        return None if self.reading.error else self.index

    def path_of(self, queue_name: str) -> str:
        """The name as it is, if no such queue is known."""
        queue = self.index and self.index.find_queue(queue_name)
        return queue.path if queue else queue_name


def keeps_order(policy: Policy, place: Place) -> bool:
    """Whether a start is refused because others are waiting."""
    return policy.for_queue(*place).mode == "enforce"
