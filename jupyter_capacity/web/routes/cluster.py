"""The admin page's routes about the cluster: the connection, and what a draft would do there."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import ClassVar

from msgspec import Struct

from jupyter_capacity.admission.interface import Admissions
from jupyter_capacity.admission.view import View
from jupyter_capacity.clusters.base import Cluster
from jupyter_capacity.clusters.snapshots import Status
from jupyter_capacity.judging.preview import (
    Comparison,
    PreviewRow,
    compare_policies,
    default_queue_problem,
)
from jupyter_capacity.judging.rows import Row, listed_places
from jupyter_capacity.model.demand import Demand
from jupyter_capacity.model.snapshot import Snapshot
from jupyter_capacity.policy.document import (
    Document,
    InvalidPolicy,
    PolicyDocument,
    check_document,
    policy_of,
)
from jupyter_capacity.policy.rules import Policy, names_kernel
from jupyter_capacity.queues.holders import HolderLists, IdleHolders
from jupyter_capacity.queues.table import judged_rows
from jupyter_capacity.records.database import Database
from jupyter_capacity.records.replay import PastWeek
from jupyter_capacity.web.handler import JsonHandler
from jupyter_capacity.web.operation import operation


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


class Preview(Struct):
    status: Status
    rows: list[PreviewRow]
    """One per leaf queue and partition, hidden ones included."""
    unmatched_rules: list[int]
    """Indexes of the rules that match no row."""
    default_queue_problem: str | None
    past_week: PastWeek | None
    """With the service, only for an administrator."""
    unmatched_kernels: list[str]
    """The entries of `require_pick` that match none of this server's kernelspecs."""


class ConnectionHandler(JsonHandler):
    path = "connection"
    cluster: Cluster
    database: Database

    @operation()
    async def get(self) -> Connection:
        """The state of this server's or the service's connection to the cluster and its file."""
        snapshots = self.cluster.snapshots
        reading, state_problem = await asyncio.gather(snapshots.get(), self.database.check())
        snapshot, error = reading.snapshot, snapshots.last_error
        return Connection(
            status=reading.status,
            resource_manager=self.cluster.active_address,
            version=snapshot.version if snapshot else None,
            scheduler=snapshot.scheduler if snapshot else None,
            simulated=bool(snapshot and snapshot.simulated),
            last_read_at=reading.read_at,
            last_error=error.message if error else None,
            last_error_at=snapshots.last_error_at,
            last_error_code=error.code if error else None,
            state_problem=state_problem,
            state_loss=self.database.loss,
        )


class PreviewHandler(JsonHandler):
    path = "policy/preview"
    auth_actions: ClassVar = {"POST": "read"}
    admissions: Admissions
    kernel_names: Callable[[], Awaitable[list[str]]]

    @operation(body=PolicyDocument, raises=[InvalidPolicy])
    async def post(self) -> Preview:
        """What a draft would do to a start without a size, beside the policy in force."""
        draft = check_document(self.json_object())
        view = await self.admissions.view(self.caller())
        past_week, globs = await self.admissions.past_week(draft), draft["require_pick"]
        names = await self.kernel_names() if globs else []
        unmatched = [g for g in globs if names and not any(names_kernel(g, e) for e in names)]
        preview = Preview(view.reading.status, [], [], None, past_week, unmatched)
        if index := view.index:
            comparison = await asyncio.to_thread(_compare, index.snapshot, view, draft)
            preview.rows, preview.unmatched_rules = comparison
            forecaster = index.forecaster(Demand(""))
            preview.default_queue_problem = default_queue_problem(
                forecaster, draft["default_queue"]
            )
        return preview


def _compare(snapshot: Snapshot, view: View, draft: Document) -> Comparison:
    """For anybody. Hidden queues count too: they can be asked for by name, and so be refused."""
    places, view = (
        listed_places(snapshot, None),
        replace(view, user=None, denied_queues=frozenset()),
    )

    def rows_under(policy: Policy) -> list[Row]:
        return judged_rows(replace(view, policy=policy), Demand(""), places)

    return compare_policies(rows_under, view.policy, policy_of(draft))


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
