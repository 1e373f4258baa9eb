"""Builds admission for one cluster, the same way for a server and for the command line."""

from collections.abc import Awaitable, Callable
from typing import NamedTuple

from jupyter_capacity.admission.access import QueueAccess
from jupyter_capacity.admission.decisions import DecisionLog
from jupyter_capacity.admission.interface import Admissions
from jupyter_capacity.admission.local import LocalAdmissions
from jupyter_capacity.admission.reservations import Reservations
from jupyter_capacity.admission.snapshots import SnapshotCache
from jupyter_capacity.model.log import Log
from jupyter_capacity.policy.rules import Policy
from jupyter_capacity.yarn.applications import tagged_applications
from jupyter_capacity.yarn.connection.client import ResourceManagerClient
from jupyter_capacity.yarn.reader import ClusterReader


class Assembly(NamedTuple):
    admissions: Admissions
    snapshots: SnapshotCache
    decisions: DecisionLog


def assemble(
    client: ResourceManagerClient | None,
    current_policy: Callable[[], Awaitable[Policy]],
    log: Log,
    *,
    deadline_seconds: float,
    refresh_seconds: float,
    reservation_seconds: float,
) -> Assembly:
    """`client` is None when no cluster is configured."""
    reader = ClusterReader(client) if client else None
    snapshots = SnapshotCache(
        reader.read if reader else None,
        refresh_seconds=refresh_seconds,
        deadline_seconds=deadline_seconds,
        log=log,
    )
    access = QueueAccess(lambda queue, user: reader.may_submit(queue, user) if reader else None)
    reservations = Reservations(
        reservation_seconds, lambda tags: tagged_applications(client, tags) if client else []
    )
    decisions = DecisionLog(log)
    admissions = LocalAdmissions(current_policy, snapshots, access, reservations, decisions)
    return Assembly(admissions, snapshots, decisions)
