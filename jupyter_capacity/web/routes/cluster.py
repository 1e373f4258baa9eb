"""The admin page's routes about the cluster: the connection, and what a draft would do there."""

import asyncio
from typing import ClassVar

from msgspec import Struct

from jupyter_capacity.admission.holders.lists import HolderLists, IdleHolders
from jupyter_capacity.admission.interface import Admissions
from jupyter_capacity.admission.records.replay import PastWeek
from jupyter_capacity.admission.snapshots import SnapshotCache, Status
from jupyter_capacity.judging.preview import PreviewRow, compare_policies
from jupyter_capacity.model.demand import Demand
from jupyter_capacity.policy.document import (
    InvalidPolicy,
    PolicyDocument,
    check_document,
    policy_of,
)
from jupyter_capacity.web.handler import JsonHandler
from jupyter_capacity.web.operation import operation
from jupyter_capacity.yarn.connection.client import ResourceManagerClient
from jupyter_capacity.yarn.forecast.forecaster import YarnForecaster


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


class Preview(Struct):
    status: Status
    rows: list[PreviewRow]
    """One per leaf queue and partition, hidden ones included."""
    unmatched_rules: list[int]
    """Indexes of the rules that match no row."""
    default_queue_problem: str | None
    past_week: PastWeek | None
    """With the service, only for an administrator."""


class ConnectionHandler(JsonHandler):
    path = "connection"
    snapshots: SnapshotCache
    client: ResourceManagerClient | None

    @operation()
    async def get(self) -> Connection:
        """The state of this server's or the service's connection to the cluster."""
        reading = await self.snapshots.get()
        snapshot, error = reading.snapshot, self.snapshots.last_error
        return Connection(
            status=reading.status,
            resource_manager=self.client.active_url if self.client else None,
            version=snapshot.version if snapshot else None,
            scheduler=snapshot.scheduler if snapshot else None,
            simulated=bool(snapshot and snapshot.simulated),
            last_read_at=reading.read_at,
            last_error=error.message if error else None,
            last_error_at=self.snapshots.last_error_at,
        )


class PreviewHandler(JsonHandler):
    path = "policy/preview"
    auth_actions: ClassVar = {"POST": "read"}
    admissions: Admissions

    @operation(body=PolicyDocument, raises=[InvalidPolicy])
    async def post(self) -> Preview:
        """What a draft would do to a start without a size, beside the policy in force."""
        draft = check_document(self.json_object())
        view = await self.admissions.view(self.caller())
        past_week, reading = await self.admissions.past_week(draft), view.reading
        if reading.snapshot is None:
            return Preview(reading.status, [], [], None, past_week)
        policies = YarnForecaster(reading.snapshot, Demand("")), view.policy, policy_of(draft)
        comparison = await asyncio.to_thread(compare_policies, *policies)
        return Preview(reading.status, *comparison, past_week)


class IdleHoldersHandler(JsonHandler):
    path = "idle-holders"
    holders: HolderLists
    cost = 5

    @operation()
    async def get(self) -> IdleHolders:
        """The Spark applications that have had no job for the policy's `idle_minutes`.

        With the service, an administrator gets everyone's, and anyone else their own.
        """
        return await self.holders.idle(self.owner(), only_own=self.audience().scope == "own")
