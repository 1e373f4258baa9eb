"""The service's view of the cluster, fetching a snapshot only when this server lacks it."""

import asyncio
import time
import zlib

import msgspec

from jupyter_capacity.admission.interface import Own
from jupyter_capacity.admission.view import View
from jupyter_capacity.clusters.snapshots import Reading
from jupyter_capacity.hub.client.link import ServiceDown, ServiceLink
from jupyter_capacity.hub.messages import Looking, Sight
from jupyter_capacity.hub.packing import unpack
from jupyter_capacity.model.errors import ClusterError
from jupyter_capacity.model.snapshot import Snapshot

# The launcher's picker, and a dialog's, which counts a kernel's own room as free.
_SNAPSHOTS_KEPT = 2


class RemoteViews:
    def __init__(self, link: ServiceLink) -> None:
        self.latest = Reading()
        self._link = link
        self._snapshots: dict[str, Snapshot] = {}
        self._turn = asyncio.Lock()

    async def get(self, check_access: bool, own: Own) -> View:
        """One at a time, so that many tabs fetch a new snapshot once."""
        async with self._turn:
            looking = Looking(check_access, own, list(self._snapshots))
            sight = await self._link.call("view", looking, Sight)
            snapshot = await self._snapshot(sight)
        error, before = sight.error and ClusterError(*sight.error), self.latest.error
        if before and sight.error == (before.code, before.message):
            error = before  # Rows are kept for as long as it is the same object.
        read_at = None if sight.age_seconds is None else time.monotonic() - sight.age_seconds
        self.latest = Reading(snapshot, error, read_at_monotonic=read_at)
        lines = {(queue, partition): length for queue, partition, length in sight.lines}
        return View(self.latest, self._link.policy, sight.account, sight.denied_queues, lines)

    async def _snapshot(self, sight: Sight) -> Snapshot | None:
        if sight.snapshot_id is None:
            return None
        if packed := sight.packed_snapshot:
            try:
                snapshot = await asyncio.to_thread(unpack, packed, sight.alias, sight.account or "")
            except (msgspec.DecodeError, zlib.error):
                message = "The capacity service's release does not match this server's."
                raise ServiceDown("service_unavailable", message) from None
        else:
            snapshot = self._snapshots.pop(sight.snapshot_id)
        self._snapshots[sight.snapshot_id] = snapshot
        if len(self._snapshots) > _SNAPSHOTS_KEPT:
            del self._snapshots[next(iter(self._snapshots))]
        return snapshot
