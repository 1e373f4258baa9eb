"""The admin page's routes about the cluster: the connection, and the idle holders."""

import asyncio

from msgspec import Struct

from jupyter_capacity.admission.local import LocalAdmissions
from jupyter_capacity.clusters.snapshots import Status
from jupyter_capacity.queues.holders import HolderLists, IdleHolders
from jupyter_capacity.web.handler import JsonHandler
from jupyter_capacity.web.route import Route, operation


class Connection(Struct):
    """Times are seconds since the epoch."""

    status: Status
    resource_manager: str | None
    version: str | None
    scheduler: str | None
    simulated: bool
    last_read_at: float | None
    last_error: str | None
    last_error_at: float | None
    last_error_code: str | None
    state_problem: str | None
    """Why the state file cannot be used, and where the records are meanwhile."""
    state_loss: str | None
    """Which records were lost, as with a deleted state file. A restart clears it."""


class ConnectionRoute(Route):
    path = "connection"
    admissions: LocalAdmissions

    @operation()
    async def get(self, handler: JsonHandler) -> Connection:
        """The state of this server's or the service's connection to the cluster and its file."""
        cluster, database = self.admissions.cluster, self.admissions.state.database
        snapshots = cluster.snapshots
        reading, state_problem = await asyncio.gather(snapshots.get(), database.check())
        snapshot, error = reading.snapshot, snapshots.last_error
        return Connection(
            status=reading.status,
            resource_manager=cluster.active_address,
            version=snapshot.version if snapshot else None,
            scheduler=snapshot.scheduler if snapshot else None,
            simulated=bool(snapshot and snapshot.simulated),
            last_read_at=reading.read_at,
            last_error=error.message if error else None,
            last_error_at=snapshots.last_error_at,
            last_error_code=error.code if error else None,
            state_problem=state_problem,
            state_loss=database.loss,
        )


class IdleHoldersRoute(Route):
    path = "idle-holders"
    holders: HolderLists
    cost = 5

    @operation()
    async def get(self, handler: JsonHandler) -> IdleHolders:
        """The Spark applications that have had no job for the policy's `idle_minutes`.

        With the service, an administrator gets everyone's, and anyone else their own.
        """
        owner = await handler.owner()
        return await self.holders.idle(owner, only_own=handler.audience().scope == "own")
