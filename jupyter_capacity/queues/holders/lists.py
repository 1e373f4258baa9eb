"""What fills a queue, from one listing of the cluster for all who ask."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from functools import partial

from msgspec import Struct

from jupyter_capacity.admission.settings import AdmissionSettings
from jupyter_capacity.clusters.snapshots import SnapshotCache
from jupyter_capacity.clusters.yarn.applications import Application, running_applications
from jupyter_capacity.clusters.yarn.connection.client import ResourceManagerClient
from jupyter_capacity.clusters.yarn.forecast.lookup import find_queue
from jupyter_capacity.clusters.yarn.reader import ClusterReader
from jupyter_capacity.concurrency import Threads, shared_task
from jupyter_capacity.model.errors import ClusterError, NotFound
from jupyter_capacity.model.forecast import QueueNotFound
from jupyter_capacity.model.snapshot import Snapshot
from jupyter_capacity.model.wording import quoted
from jupyter_capacity.policy.rules import Policy
from jupyter_capacity.queues.holders.idle import IdleTimes
from jupyter_capacity.queues.holders.owners import Owner, known_to_yarn_as

MOST_LISTED = 50
_MAX_HUNG_CALLS = 8
_RIGHTS_KEPT_SECONDS = 60


class Holder(Struct):
    application: str
    user: str | None
    """Null, like `name`, where it is not the caller's to know."""
    name: str | None
    memory_mib: int
    """On this partition."""
    age_seconds: float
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
    """It includes the applications that are not listed."""
    cap_mib: int | None


class IdleHolder(Struct):
    application: str
    user: str | None
    name: str | None
    queue: str
    partition: str
    memory_mib: int
    idle_seconds: float


class IdleHolders(Struct):
    holders: list[IdleHolder]
    """Largest first."""
    unknown: int
    """How many Spark applications are old enough to be idle, and have not answered."""


class HolderLists:
    def __init__(
        self,
        client: ResourceManagerClient | None,
        reader: ClusterReader | None,
        snapshots: SnapshotCache,
        current_policy: Callable[[], Awaitable[Policy]],
        settings: AdmissionSettings,
    ) -> None:
        self._client = client
        self._reader = reader
        self._snapshots = snapshots
        self._current_policy = current_policy
        self._settings = settings
        self._threads = Threads(_MAX_HUNG_CALLS)
        self._idle_times = IdleTimes(settings.deadline_seconds)
        self._listing: asyncio.Task[list[Application]] | None = None
        self._listed_at = 0.0
        self._rights: dict[tuple[str, str], bool] = {}
        self._rights_since = 0.0

    async def of(self, queue_name: str, partition: str | None, owner: Owner) -> Holders:
        """A parent queue has its children's. None is the queue's default partition."""
        snapshot = await self._snapshot()
        try:
            queue = find_queue(snapshot, queue_name)
        except QueueNotFound as error:
            raise NotFound(error.code, error.message) from None
        partition = queue.default_partition if partition is None else partition
        if partition not in snapshot.partitions:
            message = f"The cluster has no partition {quoted(partition)}."
            raise NotFound("unknown_partition", message)
        sees_names = await self._sees_names(owner, queue.path)
        holders = [
            Holder(
                each.id,
                *_names(each, sees_names or owner.owns(each)),
                memory_mib=usage.used.memory_mib,
                age_seconds=round(each.elapsed_seconds, 1),
                mine=owner.owns(each),
                queue=path,
                kernel_id=owner.kernel_of(each) or None,
            )
            for each, path in _placed(await self._applications(), snapshot)
            if f"{path}.".startswith(f"{queue.path}.")
            and (usage := each.usage.get(partition))
            and usage.used.memory_mib
        ]
        share, listed_mib = queue.shares.get(partition), sum(each.memory_mib for each in holders)
        used_mib = max(share.used.memory_mib if share else 0, listed_mib)
        cap_mib = share.cap.memory_mib if share and share.cap else None
        return Holders(_largest(holders), queue.path, partition, used_mib, cap_mib)

    async def idle(self, owner: Owner, *, only_own: bool) -> IdleHolders:
        """Asks the drivers themselves, since an idle notebook has no page open to report it."""
        snapshot, policy = await self._snapshot(), await self._current_policy()
        candidates = {}
        for each, path in _placed(await self._applications(), snapshot):
            seconds = 60 * policy.for_queue(path, each.main_partition).idle_minutes
            is_wanted = each.is_running_spark and (owner.owns(each) or not only_own)
            if is_wanted and each.elapsed_seconds >= seconds:
                candidates[each.id] = each, path, seconds
        assert self._client
        asked = [(each, seconds) for each, _, seconds in candidates.values()]
        times = await self._idle_times.of(self._client, asked)
        holders = [
            IdleHolder(
                each.id,
                *_names(each, owner.owns(each) or await self._sees_names(owner, path)),
                queue=path,
                partition=each.main_partition,
                memory_mib=each.allocated.memory_mib,
                idle_seconds=round(idle_seconds),
            )
            for each, path, _ in candidates.values()
            if (idle_seconds := times.get(each.id))
        ]
        holders.sort(key=lambda each: -each.memory_mib)
        return IdleHolders(holders, unknown=len(candidates.keys() - times.keys()))

    async def _snapshot(self) -> Snapshot:
        reading = await self._snapshots.get()
        if reading.error:
            raise ClusterError(reading.error.code, reading.error.message)
        assert reading.snapshot
        return reading.snapshot

    async def _applications(self) -> list[Application]:
        is_old = time.monotonic() - self._listed_at >= self._settings.refresh_seconds
        if self._listing is None or (self._listing.done() and is_old):
            assert self._client
            listing = partial(running_applications, self._client)
            timeout_seconds = self._settings.deadline_seconds + 1
            self._listing = shared_task(self._threads.run(listing, timeout_seconds))
            self._listed_at = time.monotonic()
        return await asyncio.shield(self._listing)

    async def _sees_names(self, owner: Owner, queue: str) -> bool:
        """Our own account may be shown more by YARN than the caller's would."""
        if not owner.sees_names or owner.viewer in known_to_yarn_as([self._settings.user]):
            return owner.sees_names
        if time.monotonic() - self._rights_since > _RIGHTS_KEPT_SECONDS:
            self._rights, self._rights_since = {}, time.monotonic()
        if (question := (queue, owner.viewer)) not in self._rights:
            assert self._reader
            asking = partial(self._reader.lists_others_to, *question)
            with suppress(ClusterError):
                answer = await self._threads.run(asking, self._settings.deadline_seconds)
                self._rights[question] = answer
        return self._rights.get(question, False)


def _placed(
    applications: list[Application], snapshot: Snapshot
) -> Iterator[tuple[Application, str]]:
    """Each with its queue's full path."""
    for application in applications:
        with suppress(QueueNotFound):
            yield application, find_queue(snapshot, application.queue).path


def _names(application: Application, is_shown: bool) -> tuple[str | None, str | None]:
    return (application.user, application.name[:200]) if is_shown else (None, None)


def _largest(holders: list[Holder]) -> list[Holder]:
    holders = sorted(holders, key=lambda each: -each.memory_mib)
    own = [each for each in holders if each.mine][:MOST_LISTED]
    others = [each for each in holders if not each.mine][:MOST_LISTED]
    return sorted(own + others, key=lambda each: -each.memory_mib)
