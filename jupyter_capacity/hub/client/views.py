"""The service's view of the cluster, fetching a snapshot only when this server lacks it."""

import asyncio
import time
from typing import Any

from cachetools import LRUCache

from jupyter_capacity.admission.interface import Own
from jupyter_capacity.admission.schemas import OwnSchema
from jupyter_capacity.admission.view import Line, View
from jupyter_capacity.clusters.base import Scheduler
from jupyter_capacity.clusters.index import SnapshotIndex
from jupyter_capacity.clusters.snapshots import Reading
from jupyter_capacity.hub.client.link import ServiceLink
from jupyter_capacity.hub.messages import ViewReply, ViewRequest
from jupyter_capacity.hub.packing import unpack
from jupyter_capacity.model.errors import ClusterError

# The launcher's picker, and a dialog's, which counts a kernel's own room as free.
_SNAPSHOTS_CACHED = 2


class RemoteViews:
    def __init__(self, link: ServiceLink, scheduler: Scheduler[Any]) -> None:
        self.latest: View | None = None
        self._link = link
        self._scheduler = scheduler
        self._indexes: LRUCache[str, SnapshotIndex] = LRUCache(_SNAPSHOTS_CACHED)
        self._lock = asyncio.Lock()

    async def get(self, account: str | None, check_access: bool, own: Own) -> View:
        """One at a time, so that many tabs fetch a new snapshot once."""
        async with self._lock:
            request = ViewRequest(check_access, OwnSchema.of(own), list(self._indexes), account)
            reply = await self._link.call("view", request, ViewReply)
            index = await self._index(reply)
        read_at = None if reply.age_seconds is None else time.monotonic() - reply.age_seconds
        error = reply.error and ClusterError(*reply.error)
        reading = Reading(index.snapshot if index else None, error, read_at_monotonic=read_at)
        lines = {(each[0], each[1]): Line(*each[2:]) for each in reply.lines}
        policy = self._link.policy
        self.latest = View(reading, index, policy, reply.account, reply.experience, lines)
        return self.latest

    async def _index(self, reply: ViewReply) -> SnapshotIndex | None:
        if reply.snapshot_id is None:
            return None
        index, policy = self._indexes.get(reply.snapshot_id), self._link.policy
        if index and index.policy is policy:
            return index
        if index:
            snapshot = index.snapshot
        else:
            packed = reply.packed_snapshot or b"", reply.alias, reply.account or ""
            snapshot = await asyncio.to_thread(unpack, *packed, self._scheduler.snapshot_type)
        index = self._indexes[reply.snapshot_id] = SnapshotIndex(self._scheduler, snapshot, policy)
        return index
