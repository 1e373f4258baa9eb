"""What fills a queue, from one listing of the cluster for all who ask."""

import asyncio
from contextlib import suppress

from msgspec import Struct

from jupyter_capacity.admission.activity import ActivityEntry, activity_of
from jupyter_capacity.admission.interface import Caller
from jupyter_capacity.admission.local import LocalAdmissions
from jupyter_capacity.clusters.index import SnapshotIndex
from jupyter_capacity.concurrency import shared_task
from jupyter_capacity.model.application import Application
from jupyter_capacity.model.demand import Demand
from jupyter_capacity.model.errors import ClusterError, NotFound
from jupyter_capacity.model.forecast import QueueNotFound
from jupyter_capacity.model.wording import quoted
from jupyter_capacity.queues.owners import Owner, known_to_yarn_as

MOST_LISTED = 50
_DRIVERS_AT_ONCE = 4
_DRIVERS_AWAITED_SECONDS = 3


class Holder(Struct):
    application: str
    user: str | None
    """Null, like `name`, where it is not the caller's to know."""
    name: str | None
    memory_mib: int | None
    """On this partition. Null, like `age_seconds`, where the cluster hides it."""
    age_seconds: float | None
    mine: bool
    queue: str
    kernel_id: str | None = None
    """The running kernel on this server that submitted it."""
    notebook: str | None = None
    """The path of that kernel's notebook or console."""


class Holders(Struct):
    holders: list[Holder]
    """Largest first: the 50 largest of the caller's own, and the 50 largest of the others."""
    queue: str
    partition: str
    used_mib: int
    """It includes the reservations, and the applications that are not listed."""
    cap_mib: int | None
    reservations: list[ActivityEntry]
    """Room that is held for starts that the cluster does not show yet: the 50 largest."""


class IdleHolder(Struct):
    application: str
    user: str | None
    name: str | None
    queue: str
    partition: str
    memory_mib: int | None
    """Null where the cluster hides it."""
    idle_seconds: float


class IdleHolders(Struct):
    holders: list[IdleHolder]
    """Largest first."""
    unknown: int
    """How many Spark applications are old enough to be idle, and have not answered."""


class HolderLists:
    def __init__(self, admissions: LocalAdmissions, account: str) -> None:
        """`account` is the one that reads the cluster."""
        self._admissions = admissions
        self._cluster = admissions.cluster
        self._accounts = known_to_yarn_as([account])
        self._driver_limit = asyncio.Semaphore(_DRIVERS_AT_ONCE)

    async def of(self, queue_name: str, partition: str | None, owner: Owner) -> Holders:
        """A parent queue has its children's. None is the queue's default partition."""
        index = await self._index()
        try:
            queue = index.forecaster(Demand(queue_name)).find_queue(queue_name)
        except QueueNotFound as error:
            raise NotFound(error.code, error.message) from None
        partition = queue.default_partition if partition is None else partition
        if partition not in index.snapshot.partitions:
            message = f"The cluster has no partition {quoted(partition)}."
            raise NotFound("unknown_partition", message)

        def is_within(path: str) -> bool:
            return f"{path}.".startswith(f"{queue.path}.")

        def name_of(caller: Caller) -> str | None:
            return caller.user if sees_names or caller.name == owner.name else None

        sees_names = await self._sees_names(owner, queue.path)
        holders = [
            Holder(
                each.id,
                *_names(each, sees_names or owner.owns(each)),
                memory_mib=usage.used.memory_mib if each.has_size else None,
                age_seconds=each.elapsed_seconds and round(each.elapsed_seconds, 1),
                mine=owner.owns(each),
                queue=its.path,
                kernel_id=owner.kernel_of(each) or None,
            )
            for each, its in index.with_queues(await self._cluster.running_applications())
            if is_within(its.path)
            and (usage := each.usage.get(partition))
            and (usage.used.memory_mib or not each.has_size)
        ]
        reserved = activity_of(self._admissions.ledger, name_of).reservations
        reserved = [
            each for each in reserved if is_within(each.queue) and each.partition == partition
        ]
        reserved.sort(key=lambda each: -each.memory_mib)
        share = queue.shares.get(partition)
        listed_mib = sum(each.memory_mib or 0 for each in holders)
        shown_mib = share.used.memory_mib if share else 0
        used_mib = max(shown_mib + sum(each.memory_mib for each in reserved), listed_mib)
        cap_mib = share.cap.memory_mib if share and share.cap else None
        place = queue.path, partition
        return Holders(_largest(holders), *place, used_mib, cap_mib, reserved[:MOST_LISTED])

    async def idle(self, owner: Owner, *, only_own: bool) -> IdleHolders:
        """Asks the drivers themselves, since an idle notebook has no page open to report it."""
        index, candidates = await self._index(), []
        for each, queue in index.with_queues(await self._cluster.running_applications()):
            seconds = 60 * index.policy.for_queue(queue.path, each.main_partition).idle_minutes
            is_wanted = each.is_running_spark and (owner.owns(each) or not only_own)
            if is_wanted and (each.elapsed_seconds is None or each.elapsed_seconds >= seconds):
                candidates.append((each, queue.path, seconds, self._cluster.driver(each.id)))
        candidates.sort(key=lambda each: -each[0].allocated.memory_mib)
        if asking := [
            shared_task(driver.measure_idle(each, seconds, self._driver_limit))
            for each, _, seconds, driver in candidates
        ]:
            await asyncio.wait(asking, timeout=_DRIVERS_AWAITED_SECONDS)  # The rest come next time.
        holders = [
            IdleHolder(
                each.id,
                *_names(each, owner.owns(each) or await self._sees_names(owner, path)),
                queue=path,
                partition=each.main_partition,
                memory_mib=each.allocated.memory_mib if each.has_size else None,
                idle_seconds=round(idle_seconds),
            )
            for each, path, seconds, driver in candidates
            if (idle_seconds := driver.idle_seconds) and idle_seconds >= seconds
        ]
        return IdleHolders(holders, sum(driver.idle_seconds is None for *_, driver in candidates))

    async def _index(self) -> SnapshotIndex:
        if index := await self._admissions.refresh(await self._admissions.current_policy()):
            return index
        error = self._cluster.snapshots.latest.error
        assert error
        raise ClusterError(error.code, error.message)

    async def _sees_names(self, owner: Owner, queue: str) -> bool:
        """The cluster may show our own account more than it would the caller's."""
        if not owner.sees_names or owner.viewer in self._accounts:
            return owner.sees_names
        with suppress(ClusterError):
            return await self._cluster.shows_others_to(queue, owner.viewer)
        return False


def _names(application: Application, is_shown: bool) -> tuple[str | None, str | None]:
    return (application.user, application.name[:200]) if is_shown else (None, None)


def _largest(holders: list[Holder]) -> list[Holder]:
    holders = sorted(holders, key=lambda each: -(each.memory_mib or 0))
    own = [each for each in holders if each.mine][:MOST_LISTED]
    others = [each for each in holders if not each.mine][:MOST_LISTED]
    return sorted(own + others, key=lambda each: -(each.memory_mib or 0))
