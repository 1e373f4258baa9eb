"""A request as the scheduler sees it: containers, for a user, on a queue."""

from dataclasses import dataclass

from jupyter_capacity.model.resources import NOTHING, Resources


@dataclass(frozen=True, slots=True)
class Demand:
    queue: str
    partition: str | None = None
    """None is the queue's default label; "" is the default partition."""
    user: str | None = None
    """Who will submit; None when that cannot be known."""
    driver: Resources | None = None
    """The first container, overhead included, before rounding; None is the smallest allowed."""
    executor: Resources = NOTHING
    executors: int = 0
    denied_queues: frozenset[str] = frozenset()
    """Full paths of queues whose access list is known to exclude the user."""
