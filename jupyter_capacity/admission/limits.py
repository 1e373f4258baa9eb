"""How much one caller may hold before YARN shows it, so that nobody can reserve the cluster."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from jupyter_capacity.model.snapshot import Snapshot
from jupyter_capacity.model.verdict import Claim
from jupyter_capacity.model.wording import count, memory, partition_name

OVER_LIMIT = "too_many_claims"
# One job may take a whole partition, so its claim has to count. But claim after claim with no job
# behind it must not shut everyone else out, so it counts in full only for a part of each period.
_IN_FULL_SECONDS = 120
_PERIOD_SECONDS = 600


@dataclass(frozen=True, slots=True)
class UserLimits:
    claims: int
    reserved_percent: float
    """Of a partition's memory."""
    waits: int
    _period_began: dict[str, float] = field(default_factory=dict)

    def objection(self, held: Sequence[Claim], claim: Claim, snapshot: Snapshot) -> str | None:
        """To one more claim, beside those that the same user holds."""
        beside_mib = sum(e.total.memory_mib for e in held if e.partition == claim.partition)
        if len(held) >= self.claims:
            limit = f"room for {count(self.claims, 'start')}"
        elif beside_mib and beside_mib + claim.total.memory_mib > self._most_mib(claim, snapshot):
            limit = f"{self.reserved_percent:g}% of {partition_name(claim.partition)}"
        else:
            return None
        return (
            f"You hold {memory(sum(each.total.memory_mib for each in held))} for "
            f"{count(len(held), 'start')} that YARN does not show yet, and one user may reserve at "
            f"most {limit}. Try again in a moment."
        )

    def counted(self, owner: str, claim: Claim, snapshot: Snapshot) -> Claim:
        """As much of a claim as counts against others now."""
        most_mib = self._most_mib(claim, snapshot)
        if claim.total.memory_mib <= most_mib:
            return claim
        now = time.monotonic()
        if now - self._period_began.get(owner, -math.inf) >= _PERIOD_SECONDS:
            self._period_began[owner] = now
        if now - self._period_began[owner] < _IN_FULL_SECONDS:
            return claim
        executors = (most_mib - claim.driver.memory_mib) // max(claim.executor.memory_mib, 1)
        return replace(claim, executors=max(int(executors), 0))

    def _most_mib(self, claim: Claim, snapshot: Snapshot) -> float:
        partition = snapshot.partitions.get(claim.partition)
        total = partition.total if partition else None
        return total.memory_mib * self.reserved_percent / 100 if total else math.inf
