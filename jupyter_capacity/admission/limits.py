"""How much one user may reserve, so that nobody can keep a queue full without running a job."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from jupyter_capacity.model.snapshot import Place, Snapshot
from jupyter_capacity.model.verdict import Claim
from jupyter_capacity.model.wording import count, memory, partition_name

OVER_LIMIT = "too_many_claims"
# One job may take a whole queue, so its claim has to count. But claim after claim with no job
# behind it must not shut everyone else out, so it counts in full only for a part of each period.
_IN_FULL_SECONDS = 120
_PERIOD_SECONDS = 600


@dataclass(frozen=True, slots=True)
class UserLimits:
    claims: int
    reserved_percent: float
    """Of the memory of a queue, and of a partition."""
    waits: int
    _period_began: dict[str, float] = field(default_factory=dict)

    def objection(
        self, held: Sequence[Claim], place: Place, memory_mib: int, snapshot: Snapshot
    ) -> str | None:
        """To one more claim, beside those that the same user holds."""
        limit = f"room for {count(self.claims, 'start')}" if len(held) >= self.claims else None
        on_partition = [each for each in held if each.partition == place[1]]
        in_queue = [each for each in on_partition if each.queue == place[0]]
        names = partition_name(place[1]), f"queue {place[0]}"
        for name, beside, most_mib in zip(
            names, (on_partition, in_queue), self._most_mib(place, snapshot), strict=True
        ):
            if beside and _memory_mib(beside) + memory_mib > most_mib:
                limit = limit or f"{self.reserved_percent:g}% of {name}"
        return limit and (
            f"You hold {memory(_memory_mib(held))} for {count(len(held), 'start')} that YARN does "
            f"not show yet, and one user may reserve at most {limit}. Try again in a moment."
        )

    def counted(self, owner: str, claim: Claim, snapshot: Snapshot) -> Claim:
        """As much of a claim as counts against others now."""
        most_mib = min(self._most_mib((claim.queue, claim.partition), snapshot))
        if claim.total.memory_mib <= most_mib:
            return claim
        now = time.monotonic()
        if now - self._period_began.get(owner, -math.inf) >= _PERIOD_SECONDS:
            self._period_began[owner] = now
        if now - self._period_began[owner] < _IN_FULL_SECONDS:
            return claim
        driver = claim.driver._replace(memory_mib=int(min(claim.driver.memory_mib, most_mib)))
        executors = (most_mib - driver.memory_mib) // max(claim.executor.memory_mib, 1)
        return replace(claim, driver=driver, executors=int(executors))

    def forfeit(self, owner: str) -> None:
        """After a turn that was not used, the user's claims count only up to the limit."""
        self._period_began[owner] = time.monotonic() - _IN_FULL_SECONDS

    def _most_mib(self, place: Place, snapshot: Snapshot) -> list[float]:
        """On the partition, and in the queue."""
        queue, partition = snapshot.queues.get(place[0]), snapshot.partitions.get(place[1])
        share = queue.shares.get(place[1]) if queue else None
        sizes = partition and partition.total, share and share.cap
        return [
            each.memory_mib * self.reserved_percent / 100 if each and each.memory_mib else math.inf
            for each in sizes
        ]


def _memory_mib(claims: Sequence[Claim]) -> int:
    return sum(each.total.memory_mib for each in claims)
