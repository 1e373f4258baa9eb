"""The cluster as one caller's next start would find it."""

from collections.abc import Mapping
from dataclasses import dataclass

from jupyter_capacity.clusters.snapshots import Reading
from jupyter_capacity.model.snapshot import Place
from jupyter_capacity.policy.rules import Policy

IN_LINE = "waiting_in_line"


@dataclass(frozen=True, slots=True)
class View:
    """All that the rows depend on, apart from the size."""

    reading: Reading
    policy: Policy
    user: str | None
    denied_queues: frozenset[str]
    lines: Mapping[Place, int]
    caveat: str = ""
    """What the figures leave out."""

    def shows_the_same_as(self, other: "View") -> bool:
        return (
            self.reading.snapshot is other.reading.snapshot
            and self.reading.error is other.reading.error
            and self.policy is other.policy
            and (self.user, self.denied_queues) == (other.user, other.denied_queues)
            and (self.lines, self.caveat) == (other.lines, other.caveat)
        )


def keeps_order(policy: Policy, place: Place) -> bool:
    """Whether a start is refused because others are waiting."""
    return policy.for_queue(*place).mode == "enforce"
