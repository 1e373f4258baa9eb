"""How much one user may reserve, so that nobody can keep a queue full without running a job."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from cachetools import TTLCache

from jupyter_capacity.model.snapshot import Place, Snapshot
from jupyter_capacity.model.verdict import Claim
from jupyter_capacity.model.wording import count, memory, partition_name

OVER_LIMIT = "too_many_claims"
# One job may take a whole queue, so its claim has to count. But claim after claim with no job
# behind it must not shut everyone else out, so it counts in full only for a part of each period.
_IN_FULL_SECONDS = 120
_PERIOD_SECONDS = 600
# Less than one whole turn, and more than it takes to cancel one.
_UNUSED_SECONDS = 15


@dataclass(frozen=True, slots=True)
class UserLimits:
    claims: int
    reserved_percent: float
    """Of the memory of a queue, and of a partition."""
    waits: int
    _period_began: dict[str, float] = field(default_factory=dict)
    _unused_seconds: "TTLCache[tuple[str, str], float]" = field(
        default_factory=lambda: TTLCache(math.inf, _PERIOD_SECONDS, lambda: time.monotonic())
    )
    """How long room was held for turns that were not used, by owner and queue."""

    def objection(
        self, held: Sequence[Claim], place: Place, memory_mib: int, snapshot: Snapshot
    ) -> str | None:
        """To one more claim, beside those that the same user holds."""
        if len(held) >= self.claims:
            return _over_limit(held, f"one user may reserve for {count(self.claims, 'start')}")
        on_partition = [each for each in held if each.partition == place[1]]
        in_queue = [each for each in on_partition if each.queue == place[0]]
        names = partition_name(place[1]), f"queue {place[0]}"
        for name, beside, most_mib in zip(
            names, (on_partition, in_queue), self._most_mib(place, snapshot), strict=True
        ):
            if beside and _memory_mib(beside) + memory_mib > most_mib:
                part = f"{self.reserved_percent:g}% of {name}"
                limit = f"this one needs {memory(memory_mib)}. One user may reserve at most {part}"
                return _over_limit(beside, limit)
        return None

    def counted(self, owner: str, claim: Claim, snapshot: Snapshot) -> Claim:
        """As much of a claim as counts against others now."""
        most_mib = min(self._most_mib((claim.queue, claim.partition), snapshot))
        if claim.total.memory_mib <= most_mib:
            return claim
        now = time.monotonic()
        if now - self._period_began.get(owner, -math.inf) >= _PERIOD_SECONDS:
            self._period_began[owner] = now
        has_forfeited = self._unused_seconds.get((owner, claim.queue), 0) >= _UNUSED_SECONDS
        if now - self._period_began[owner] < _IN_FULL_SECONDS and not has_forfeited:
            return claim
        driver = claim.driver._replace(memory_mib=int(min(claim.driver.memory_mib, most_mib)))
        left_mib = int(most_mib) - driver.memory_mib
        executor = claim.executor._replace(memory_mib=min(claim.executor.memory_mib, left_mib))
        executors = left_mib // max(executor.memory_mib, 1)
        return replace(claim, driver=driver, executor=executor, executors=executors)

    def note_unused_turn(self, owner: str, queue: str, seconds: float) -> None:
        """Past a few seconds in all, the user's claims there count only up to the limit."""
        self._unused_seconds[owner, queue] = self._unused_seconds.get((owner, queue), 0) + seconds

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


def _over_limit(held: Sequence[Claim], limit: str) -> str:
    return (
        f"You hold {memory(_memory_mib(held))} for {count(len(held), 'start')} that YARN does not "
        f"show yet, and {limit}. Try again in a moment."
    )
