"""Finds a kernel's applications, and tells which of them it drives."""

import asyncio
import time
from collections.abc import Callable
from functools import partial
from typing import NamedTuple, TypeVar

from jupyter_capacity.clusters.yarn.applications import Application, tagged_applications
from jupyter_capacity.clusters.yarn.connection.client import ResourceManagerClient
from jupyter_capacity.concurrency import Threads, shared_task
from jupyter_capacity.hub.client.applications import RemoteApplications
from jupyter_capacity.model.errors import ClusterError
from jupyter_capacity.queues.holders.owners import known_to_yarn_as
from jupyter_capacity.server.kernels import KernelRecord
from jupyter_capacity.spark.tags import detached_tag, session_prefix

T = TypeVar("T")

_MAX_CALLS_AT_ONCE = 64


class Listing(NamedTuple):
    applications: list[Application]
    """The kernel's own, newest first."""
    error: ClusterError | None = None
    read_at: float = 0


class Listings:
    def __init__(
        self,
        client: ResourceManagerClient | None,
        service: RemoteApplications | None,
        *,
        server_account: str,
        refresh_seconds: float,
        deadline_seconds: float,
    ) -> None:
        self._client = client
        self._service = service
        self._server_account = server_account
        self._refresh_seconds = refresh_seconds
        self._deadline_seconds = deadline_seconds
        self._threads = Threads(_MAX_CALLS_AT_ONCE)
        self._reads: dict[str, asyncio.Task[Listing]] = {}

    async def recent(self, record: KernelRecord, *, is_urgent: bool = False) -> Listing:
        """One read serves all who ask at about the same time; if `is_urgent`, at the same time."""
        if not record.is_tagging:
            return Listing([])
        read = self._reads.get(record.tag)
        oldest = time.monotonic() - (0 if is_urgent else self._refresh_seconds)
        if read is None or (read.done() and read.result().read_at <= oldest):
            read = self._reads[record.tag] = shared_task(self._read(record))
        return await asyncio.shield(read)

    async def forget(self, record: KernelRecord) -> None:
        self._reads.pop(record.tag, None)

    async def tagged(self, record: KernelRecord) -> list[Application]:
        """Whoever owns them. The service gives only the user's own."""
        if self._service and not self._client:
            return await self._service.tagged(record.tag)
        return await self.call(partial(tagged_applications, tags=[record.tag]))

    def owns(self, record: KernelRecord, application: Application) -> bool:
        """Tags are visible to every user, so the tag alone proves nothing."""
        return application.user in self.accounts_of(record)

    def accounts_of(self, record: KernelRecord) -> frozenset[str]:
        # Without impersonation, a kernel submits as the server's own account.
        mapped = self._service.account if self._service else None
        named = (record.caller.account, mapped, self._server_account, *record.accounts)
        return known_to_yarn_as(named)

    async def call(self, call: Callable[[ResourceManagerClient], T]) -> T:
        # The client's own timeout should come first, because its message names the host.
        timeout_seconds = self._deadline_seconds + 1
        return await self._threads.run(lambda: call(self._own_client()), timeout_seconds)

    def _own_client(self) -> ResourceManagerClient:
        client = self._client or (self._service.client() if self._service else None)
        assert client is not None  # Without a cluster or a service, no kernel has a record.
        return client

    async def _read(self, record: KernelRecord) -> Listing:
        try:
            own = [each for each in await self.tagged(record) if self.owns(record, each)]
        except ClusterError as error:
            return Listing([], ClusterError(error.code, error.message), time.monotonic())
        return Listing(own, None, time.monotonic())


def driven_by(record: KernelRecord, applications: list[Application]) -> list[Application]:
    """Those that cannot go on without the kernel. `applications` is newest first."""
    if not record.kernel_id:
        return applications  # No cell has run, so these are the launch's own.
    attached = [each for each in applications if detached_tag(record.tag) not in each.tags]
    if not record.start.is_launched_by_spark:
        return attached
    # A cell can submit with the very options that launched the kernel, so only order tells.
    prefix = session_prefix(record.tag)
    sessions = [each for each in attached if any(tag.startswith(prefix) for tag in each.tags)]
    others = [
        each
        for each in attached
        if each not in sessions and each.id not in record.earlier_applications
    ]
    return sessions + others[-1:]
