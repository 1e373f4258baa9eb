"""Counts a caller's own applications as free room, for the job that takes their place."""

from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace

from msgspec import structs

from jupyter_capacity.admission.interface import Own
from jupyter_capacity.clusters.yarn.applications import Application, Usage
from jupyter_capacity.clusters.yarn.forecast.lookup import find_queue
from jupyter_capacity.concurrency import Threads
from jupyter_capacity.model.errors import ClusterError
from jupyter_capacity.model.forecast import QueueNotFound
from jupyter_capacity.model.resources import NOTHING, Resources
from jupyter_capacity.model.snapshot import Queue, Share, Snapshot

_PATIENCE_SECONDS = 2
_MAX_AT_ONCE = 16
_MAX_KEPT = 256


class Holdings:
    def __init__(self, list_tagged: Callable[[Collection[str]], list[Application]]) -> None:
        self._list_tagged = list_tagged
        self._threads = Threads(_MAX_AT_ONCE)
        self._listed: dict[Own, list[Application]] = {}
        self._snapshot: Snapshot | None = None
        self._freed: dict[Own, Snapshot] = {}
        """From `_snapshot` alone, so that no older one is kept alive."""

    async def learn(self, own: Own, snapshot: Snapshot) -> None:
        """Once for each reading. Without an answer, nothing counts as free."""
        if snapshot is not self._snapshot:
            self._snapshot, self._freed = snapshot, {}
        if not own.applications or own in self._freed:
            return
        try:
            listed = await self._threads.run(
                lambda: self._list_tagged([own.tag]), _PATIENCE_SECONDS
            )
        except ClusterError:
            self._listed.pop(own, None)
            return
        live = [each for each in listed if each.id in own.applications and not each.finished]
        self._listed.pop(own, None)
        self._listed[own] = live
        if snapshot is self._snapshot:
            self._freed[own] = without_applications(snapshot, live)
        if len(self._listed) > _MAX_KEPT:
            oldest = next(iter(self._listed))
            del self._listed[oldest]
            self._freed.pop(oldest, None)

    def freed(self, own: Own, snapshot: Snapshot) -> Snapshot:
        if own not in self._listed:
            return snapshot
        if snapshot is self._snapshot and own in self._freed:
            return self._freed[own]
        return without_applications(snapshot, self._listed[own])


def without_applications(snapshot: Snapshot, applications: Iterable[Application]) -> Snapshot:
    queues, partitions = dict(snapshot.queues), dict(snapshot.partitions)
    for application in applications:
        with suppress(QueueNotFound):
            for level in snapshot.lineage(find_queue(snapshot, application.queue)):
                queues[level.path] = _relieved(snapshot, queues[level.path], application)
        for name, usage in application.usage.items():
            if name in partitions and usage.used != NOTHING:
                # The reply does not say which nodes hold the containers.
                partitions[name] = replace(partitions[name], node_rooms=None)
    return snapshot.with_use(queues, partitions)


def _relieved(snapshot: Snapshot, queue: Queue, application: Application) -> Queue:
    usage, users = application.usage, dict(queue.users)
    shares = {
        name: _share_without(snapshot, share, usage[name]) if name in usage else share
        for name, share in queue.shares.items()
    }
    is_waiting = not application.containers
    if user := users.get(application.user):
        users[application.user] = structs.replace(
            user,
            used=_less(user.used, {name: each.used for name, each in usage.items()}),
            drivers_used=_less(user.drivers_used, {k: each.driver for k, each in usage.items()}),
            applications=max(user.applications - 1, 0),
            waiting_applications=max(user.waiting_applications - is_waiting, 0),
            wants_more=user.wants_more and user.applications > 1,
        )
    return structs.replace(
        queue,
        shares=shares,
        users=users,
        applications=max(queue.applications - 1, 0),
        waiting_applications=max(queue.waiting_applications - is_waiting, 0),
    )


def _share_without(snapshot: Snapshot, share: Share, usage: Usage) -> Share:
    used, percent = share.used.minus(usage.used), share.used_percent
    if percent is not None and share.cap is not None and used != share.used:
        percent = min(percent, round(100 * snapshot.counted(used).share_of(share.cap), 2))
    return structs.replace(
        share,
        used=used,
        used_percent=percent,
        pending=share.pending.minus(usage.pending),
        drivers_used=share.drivers_used.minus(usage.driver),
    )


def _less(held: Mapping[str, Resources], freed: Mapping[str, Resources]) -> dict[str, Resources]:
    return {name: each.minus(freed.get(name, NOTHING)) for name, each in held.items()}
