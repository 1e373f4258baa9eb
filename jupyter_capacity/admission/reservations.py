"""Starts that count against their queue until the cluster shows them."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field, replace

from jupyter_capacity.admission.interface import Caller, new_id
from jupyter_capacity.admission.schemas import CallerSchema, ClaimSchema, ReservationRow
from jupyter_capacity.clusters.base import Cluster
from jupyter_capacity.model.application import Application
from jupyter_capacity.model.errors import ClusterError, NotOffered
from jupyter_capacity.model.resources import NOTHING
from jupyter_capacity.model.snapshot import Snapshot
from jupyter_capacity.model.verdict import Claim
from jupyter_capacity.records.database import Database
from jupyter_capacity.records.rows import StoredRows

_LISTING_TIMEOUT_SECONDS = 1


@dataclass(eq=False, slots=True)
class Reservation:
    owner: Caller
    tag: str
    claim: Claim
    made_at: float
    """By the monotonic clock."""
    seconds: float
    """The longest that it lasts."""
    shown_mib: int = 0
    id: str = field(default_factory=new_id)
    """For an administrator to end it by. Its tag is a secret until its application shows."""

    @property
    def key(self) -> str:
        """A caller may choose a tag, so that alone could be another's."""
        return _key(self.owner.name, self.tag)

    @property
    def unshown_mib(self) -> int:
        return max(self.claim.total.memory_mib - self.shown_mib, 0)

    def unshown(self) -> Claim:
        """The cluster starts the driver first, and the executors some seconds later."""
        claim = self.claim
        beyond_driver = self.shown_mib - claim.driver.memory_mib
        if beyond_driver < 0:
            return claim
        shown_executors = beyond_driver // max(claim.executor.memory_mib, 1)
        return replace(claim, driver=NOTHING, executors=claim.executors - shown_executors)


class Reservations:
    def __init__(self, seconds: float, cluster: Cluster, database: Database | None) -> None:
        self.revision = 0
        """It grows when room is given back."""
        self._seconds = seconds
        self._cluster = cluster
        self._held: dict[str, Reservation] = {}
        self._rows = StoredRows(database, "reservation", ReservationRow, self._restore)
        self._asked_about: list[Reservation] = []
        self._listed: list[Application] | None = None
        """None where the cluster lists no applications."""
        cluster.snapshots.observer = self

    def add(self, owner: Caller, tag: str, claim: Claim, seconds: float | None = None) -> None:
        self._held[_key(owner.name, tag)] = Reservation(
            owner, tag, claim, time.monotonic(), seconds or self._seconds
        )
        caller = CallerSchema(owner.name, owner.account)
        row = ReservationRow(caller, tag, ClaimSchema.of(claim), time.time(), seconds)
        self._rows.put(_key(owner.name, tag), row)

    def release(self, owner: str, tag: str | None) -> None:
        if tag and self._held.pop(_key(owner, tag), None):
            self._rows.drop(_key(owner, tag))
            self.revision += 1

    def current(self, owner: str = "", without: Collection[str | None] = ()) -> list[Reservation]:
        """Everyone's, except those of `owner` whose tags are in `without`."""
        now = time.monotonic()
        for each in [e for e in self._held.values() if now - e.made_at >= e.seconds]:
            self.release(each.owner.name, each.tag)
        held = self._held.values()
        return [each for each in held if each.tag not in without or each.owner.name != owner]

    async def before_read(self) -> None:
        """Listed any later, an application could be credited with more than the snapshot shows."""
        self._asked_about, self._listed = self.current(), []
        if tags := [each.tag for each in self._asked_about]:
            try:
                listing = self._cluster.tagged_applications(*tags)
                self._listed = await asyncio.wait_for(listing, _LISTING_TIMEOUT_SECONDS)
            except (ClusterError, asyncio.TimeoutError) as error:
                self._listed = None if isinstance(error, NotOffered) else []

    def after_read(self, before: Snapshot | None, now: Snapshot) -> None:
        """Take off the reservations whatever `now` shows of them."""
        held = [each for each in self._asked_about if self._held.get(each.key) is each]
        unsized = held if self._listed is None else _credit_own_applications(held, self._listed)
        if before:
            _credit_growth(unsized, before, now)
        for each in held:
            if not each.unshown_mib:
                self.release(each.owner.name, each.tag)

    def _restore(self, rows: list[ReservationRow]) -> None:
        for row in rows:
            made_at = time.monotonic() - max(time.time() - row.made_at, 0)
            restored = Reservation(
                row.owner.load(), row.tag, row.claim.load(), made_at, row.seconds or self._seconds
            )
            self._held.setdefault(restored.key, restored)


def _key(owner: str, tag: str) -> str:
    return f"{owner}/{tag}"  # A Hub's user name has no slash.


def _credit_own_applications(
    held: list[Reservation], listed: list[Application]
) -> list[Reservation]:
    """Gives those whose applications have started, and whose sizes are hidden.

    `listed` is newest first.
    """
    unsized = []
    by_tag = defaultdict(list)
    for application in listed:
        for tag in application.tags:
            by_tag[tag].append(application)
    for reservation in held:
        if tagged := by_tag[reservation.tag]:
            # Anyone can copy a tag, but only once its first application has made it known.
            own = [each for each in tagged if each.user == tagged[-1].user]
            if all(each.finished for each in own):
                reservation.shown_mib = reservation.claim.total.memory_mib
            elif all(each.has_size for each in own):
                reservation.shown_mib = sum(each.allocated.memory_mib for each in own)
            elif any(each.holds_room for each in own):
                unsized.append(reservation)
    return unsized


def _credit_growth(held: list[Reservation], before: Snapshot, now: Snapshot) -> None:
    """Where applications cannot tell, a queue's growth goes to its oldest reservations."""
    places = {(each.claim.queue, each.claim.partition) for each in held}
    growth_mib = {place: _used_mib(now, *place) - _used_mib(before, *place) for place in places}
    for reservation in held:
        place = reservation.claim.queue, reservation.claim.partition
        share_mib = min(max(growth_mib[place], 0), reservation.unshown_mib)
        reservation.shown_mib += share_mib
        growth_mib[place] -= share_mib


def _used_mib(snapshot: Snapshot, path: str, partition: str) -> int:
    queue = snapshot.queues.get(path)
    share = queue.shares.get(partition) if queue else None
    return share.used.memory_mib if share else 0
