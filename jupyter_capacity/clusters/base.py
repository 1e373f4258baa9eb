"""What a kind of cluster must provide, and the caches and threads that every kind shares."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator
from typing import Any, ClassVar, Generic, TypeVar

from async_lru import alru_cache
from cachetools import LRUCache

from jupyter_capacity.clusters.access import QueueAccess
from jupyter_capacity.clusters.drivers import Driver
from jupyter_capacity.clusters.snapshots import SnapshotCache
from jupyter_capacity.concurrency import Threads, shared_task
from jupyter_capacity.model.application import Application, PendingContainers
from jupyter_capacity.model.demand import Demand
from jupyter_capacity.model.errors import ClusterError
from jupyter_capacity.model.finding import Finding
from jupyter_capacity.model.forecast import Forecaster
from jupyter_capacity.model.log import Log
from jupyter_capacity.model.resources import Resources
from jupyter_capacity.model.snapshot import Queue, Snapshot
from jupyter_capacity.model.verdict import Judgement
from jupyter_capacity.spark.driver.api import DriverConnection, SparkApi
from jupyter_capacity.spark.launch import Route
from jupyter_capacity.spark.layers.stack import Layers
from jupyter_capacity.spark.request import Request

S = TypeVar("S", bound=Snapshot)
T = TypeVar("T")

_MAX_HUNG_READS = 3
_MAX_CALLS_AT_ONCE = 64
_MAX_DRIVERS = 5000
_RIGHTS_CACHED_SECONDS = 60
_FINDINGS_CACHED_SECONDS = 10
# A server takes a service that is silent for five seconds to be down.
_FINDINGS_AWAITED_SECONDS = 4
# The client's own timeout should come first, because its message names the host.
_GRACE_SECONDS = 0.5


class Scheduler(ABC, Generic[S]):
    """A kind's rules. They need no connection, so a server can apply them to any snapshot."""

    snapshot_type: type[S]

    @abstractmethod
    def demand(self, request: Request, user: str | None = None) -> Demand:
        """The containers that Spark would ask for."""

    @abstractmethod
    def footprint(self, demand: Demand) -> Resources:
        """Their sum, as it is usually rounded, for when there is no snapshot."""

    @abstractmethod
    def forecaster(self, snapshot: S, demand: Demand) -> Forecaster: ...

    @abstractmethod
    def find_queue(self, snapshot: S, name: str) -> Queue | None:
        """The one that a user or an application means by this name."""

    @abstractmethod
    def submit_name(self, snapshot: S, queue: Queue) -> str:
        """The name with which a job asks for this queue."""

    @abstractmethod
    def route(self, pick: Request, judgement: Judgement, tag: str, below: Layers) -> Route:
        """The settings that send an admitted job to its queue."""


class Cluster(ABC):
    """Nothing is sent until something is asked. A request that fails raises `ClusterError`."""

    scheduler: ClassVar[Scheduler[Any]]

    def __init__(
        self,
        *,
        is_configured: bool,
        refresh_seconds: float,
        deadline_seconds: float,
        has_many_users: bool,
        log: Log,
    ) -> None:
        self.is_configured = is_configured
        self.refresh_seconds = refresh_seconds
        self.has_many_users = has_many_users
        self.snapshots = SnapshotCache(self._read if is_configured else None, refresh_seconds, log)
        self.access = QueueAccess(self._may_submit, has_many_users=has_many_users)
        self.running_applications = alru_cache(ttl=refresh_seconds)(self._list_running)
        self.waiting_applications = alru_cache(ttl=refresh_seconds)(self._list_waiting)
        self.shows_others_to = alru_cache(10_000, ttl=_RIGHTS_CACHED_SECONDS)(self._shows_others_to)
        self.recent_findings = alru_cache(ttl=_FINDINGS_CACHED_SECONDS)(self._gather_findings)
        self._deadline_seconds = deadline_seconds
        # Apart, so that hung drivers cannot keep the snapshot from being read.
        self._read_threads, self._threads = Threads(_MAX_HUNG_READS), Threads(_MAX_CALLS_AT_ONCE)
        self._drivers: LRUCache[str, Driver] = LRUCache(_MAX_DRIVERS)
        self._listing_lock = asyncio.Lock()
        self._next_tags: set[str] = set()
        self._next_listing: asyncio.Task[list[Application]] | None = None

    @property
    @abstractmethod
    def problem(self) -> ClusterError | None:
        """Why the configuration is of no use, if it is not."""

    @property
    @abstractmethod
    def addresses(self) -> list[str]:
        """Without credentials."""

    @property
    @abstractmethod
    def active_address(self) -> str | None: ...

    @abstractmethod
    def use_addresses(self, addresses: Callable[[], list[str]]) -> None:
        """Lets one that is not configured reach applications and drivers. It reads no snapshot."""

    @abstractmethod
    async def application(self, application_id: str) -> Application:
        """Raises `NotFound`."""

    @abstractmethod
    async def pending_containers(self, application: Application) -> PendingContainers | None:
        """Its largest unmet request."""

    @abstractmethod
    async def kill(self, application: Application, reason: str) -> None:
        """Raises `NotOffered` if our account may not."""

    @abstractmethod
    def findings(self) -> Iterator[Finding]:
        """For `doctor`. This blocks."""

    @abstractmethod
    def application_findings(self) -> Iterator[Finding]:
        """Those about this user's own applications, which no service looks after. This blocks."""

    @abstractmethod
    def close(self) -> None: ...

    async def tagged_applications(self, *tags: str) -> list[Application]:
        """Whoever owns them, newest first, from a request that begins after this call.

        The tags that are asked for during one request go together in the next.
        """
        self._next_tags.update(tags)
        if self._next_listing is None:
            self._next_listing = shared_task(self._list_next_tags())
            # All who asked may have given up, and asyncio would log a failure that nobody took.
            self._next_listing.add_done_callback(lambda done: done.cancelled() or done.exception())
        listed = await asyncio.shield(self._next_listing)
        return [each for each in listed if not each.tags.isdisjoint(tags)]

    def driver(self, application_id: str) -> Driver:
        if application_id not in self._drivers:
            self._drivers[application_id] = Driver(
                lambda: SparkApi(self._connect_to_driver(application_id), application_id),
                self._in_thread,
            )
        return self._drivers[application_id]

    async def _in_thread(self, call: Callable[[], T], threads: Threads | None = None) -> T:
        try:
            seconds = self._deadline_seconds + _GRACE_SECONDS
            return await (threads or self._threads).run(call, seconds)
        except asyncio.TimeoutError:
            message = (
                f"The cluster did not answer within {self._deadline_seconds:g} seconds. "
                "Check that it is running and can be reached from this server."
            )
            raise ClusterError("timed_out", message) from None

    async def _gather_findings(self) -> list[Finding]:
        found: list[Finding] = []
        try:
            await self._threads.run(
                lambda: found.extend(self.findings()), _FINDINGS_AWAITED_SECONDS
            )
        except asyncio.TimeoutError:
            return [*found, Finding("cluster", "warning", "The other checks took too long.")]
        return found

    async def _read(self) -> Snapshot:
        return await self._in_thread(self._read_snapshot, self._read_threads)

    async def _list_next_tags(self) -> list[Application]:
        async with self._listing_lock:
            tags, self._next_tags, self._next_listing = self._next_tags, set(), None
            return await self._list_tagged(tags)

    @abstractmethod
    def _read_snapshot(self) -> Snapshot:
        """The same object as last time if nothing has changed. This blocks."""

    @abstractmethod
    async def _may_submit(self, queue: str, user: str | None) -> bool | None:
        """None where the cluster will not tell. Without a user: whether everyone may."""

    @abstractmethod
    async def _shows_others_to(self, queue: str, user: str) -> bool:
        """Whether the cluster is known to show `user` the applications of others there."""

    @abstractmethod
    async def _list_tagged(self, tags: Collection[str]) -> list[Application]: ...

    @abstractmethod
    async def _list_running(self) -> list[Application]:
        """All that hold a container."""

    @abstractmethod
    async def _list_waiting(self) -> list[Application]:
        """All that wait for their first container."""

    @abstractmethod
    def _connect_to_driver(self, application_id: str) -> DriverConnection: ...
