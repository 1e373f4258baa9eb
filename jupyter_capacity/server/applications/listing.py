"""Finds a kernel's applications, and tells which of them it drives."""

import os
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from async_lru import alru_cache

from jupyter_capacity.hub.messages import Profile
from jupyter_capacity.model.application import Application
from jupyter_capacity.model.errors import ClusterError
from jupyter_capacity.queues.owners import known_to_yarn_as
from jupyter_capacity.server.kernels import KernelRecord
from jupyter_capacity.spark.tags import detached_tag, session_prefix

_MAX_CACHED = 1024


@dataclass(frozen=True, eq=False)
class Listing:
    applications: list[Application]
    """The kernel's own, newest first."""
    error: ClusterError | None = None


class Listings:
    def __init__(
        self,
        tagged: Callable[[str], Awaitable[list[Application]]],
        profile: Callable[[], Profile | None],
        server_account: str,
        refresh_seconds: float,
    ) -> None:
        self.tagged = tagged
        """The cluster's listing, or the service's."""
        self.profile = profile
        """What the service, if there is one, has said of this server's user."""
        self._server_account = server_account
        self._cached = alru_cache(_MAX_CACHED, ttl=refresh_seconds)(self._read)

    async def recent(self, record: KernelRecord, *, is_urgent: bool = False) -> Listing:
        """One read serves all who ask at about the same time, unless it `is_urgent`."""
        if not record.is_tagging:
            return Listing([])
        if is_urgent:
            self._cached.cache_invalidate(record)
        return await self._cached(record)

    def owns(self, record: KernelRecord, application: Application) -> bool:
        """Tags are visible to every user, so the tag alone proves nothing."""
        return application.user in self.accounts_of(record)

    def accounts_of(self, record: KernelRecord) -> frozenset[str]:
        # Without impersonation, a kernel submits as the server's own account. With it, as Livy
        # does it, under the Hub's name.
        mapped = profile.account if (profile := self.profile()) else os.getenv("JUPYTERHUB_USER")
        named = (record.caller.account, mapped, self._server_account, *record.accounts)
        return known_to_yarn_as(named)

    async def _read(self, record: KernelRecord) -> Listing:
        try:
            return Listing(
                [each for each in await self.tagged(record.tag) if self.owns(record, each)]
            )
        except ClusterError as error:
            return Listing([], ClusterError(error.code, error.message))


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
