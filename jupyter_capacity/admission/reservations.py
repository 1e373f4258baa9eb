"""Admitted starts, which count against their queue until YARN shows them."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

from jupyter_capacity.admission.blocking import Threads, shared_task
from jupyter_capacity.admission.snapshots import Reading
from jupyter_capacity.model.errors import ClusterError
from jupyter_capacity.model.resources import NOTHING
from jupyter_capacity.model.snapshot import Snapshot
from jupyter_capacity.model.verdict import Claim
from jupyter_capacity.yarn.applications import Application

_PATIENCE_SECONDS = 1
_MAX_HUNG_LISTINGS = 2


@dataclass(slots=True)
class _Reservation:
    owner: str
    tag: str
    claim: Claim
    expires_at: float
    shown_mib: int = 0

    @property
    def unshown_mib(self) -> int:
        return max(self.claim.total.memory_mib - self.shown_mib, 0)

    def unshown(self) -> Claim:
        """YARN starts the driver first, and the executors some seconds later."""
        claim = self.claim
        beyond_driver = self.shown_mib - claim.driver.memory_mib
        if beyond_driver < 0:
            return claim
        shown_executors = beyond_driver // max(claim.executor.memory_mib, 1)
        return replace(claim, driver=NOTHING, executors=claim.executors - shown_executors)


class Reservations:
    def __init__(
        self, seconds: float, list_tagged: Callable[[Collection[str]], list[Application]]
    ) -> None:
        self._seconds = seconds
        self._list_tagged = list_tagged
        self._threads = Threads(_MAX_HUNG_LISTINGS)
        self._held: dict[str, _Reservation] = {}
        self._reading = Reading()
        self._settling: asyncio.Task[None] | None = None

    def add(self, owner: str, tag: str, claim: Claim) -> None:
        self._held[tag] = _Reservation(owner, tag, claim, time.monotonic() + self._seconds)

    def release(self, owner: str, tag: str | None) -> None:
        if tag in self._held and self._held[tag].owner == owner:
            del self._held[tag]

    def claims(self, owner: str, without: Collection[str | None]) -> tuple[Claim, ...]:
        """Everyone's, except those of `owner` whose tags are in `without`."""
        return tuple(
            each.unshown()
            for each in self._current()
            if each.owner != owner or each.tag not in without
        )

    async def settle(self, reading: Reading) -> None:
        """Take off the reservations whatever a new reading already shows."""
        if reading is not self._reading:
            before, self._reading = self._reading.snapshot, reading
            if before and reading.snapshot and (held := self._current()):
                self._settling = shared_task(self._settle(held, before, reading.snapshot))
        if self._settling and not self._settling.done():
            await asyncio.wait([self._settling])

    def _current(self) -> list[_Reservation]:
        now = time.monotonic()
        held = [each for each in self._held.values() if each.unshown_mib and each.expires_at > now]
        self._held = {each.tag: each for each in held}
        return held

    async def _settle(self, held: list[_Reservation], before: Snapshot, now: Snapshot) -> None:
        tags = [reservation.tag for reservation in held]
        try:
            applications = await self._threads.run(
                lambda: self._list_tagged(tags), _PATIENCE_SECONDS
            )
        except ClusterError:
            applications = []
        by_place = defaultdict(list)
        for reservation in held:
            by_place[reservation.claim.queue, reservation.claim.partition].append(reservation)
        for place, reservations in by_place.items():
            growth_mib = _used_mib(now, *place) - _used_mib(before, *place)
            _credit(reservations, growth_mib, applications)


def _credit(
    reservations: list[_Reservation], growth_mib: int, applications: list[Application]
) -> None:
    """A start with a tagged application is credited with what that holds. Not every job keeps its
    tag, so the rest of the queue's growth is credited to the other starts, oldest first."""
    untagged = []
    for reservation in reservations:
        own = [each for each in applications if reservation.tag in each.tags]
        allocated_mib = sum(each.allocated.memory_mib for each in own)
        if not own:
            untagged.append(reservation)
        elif all(each.finished for each in own):
            reservation.expires_at = 0
        else:
            growth_mib -= max(allocated_mib - reservation.shown_mib, 0)
            reservation.shown_mib = allocated_mib
    for reservation in untagged:
        share_mib = min(max(growth_mib, 0), reservation.unshown_mib)
        reservation.shown_mib += share_mib
        growth_mib -= share_mib


def _used_mib(snapshot: Snapshot, path: str, partition: str) -> int:
    queue = snapshot.queues.get(path)
    share = queue.shares.get(partition) if queue else None
    return share.used.memory_mib if share else 0
