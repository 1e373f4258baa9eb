"""A snapshot with more use, for starts that it does not show yet, or with less."""

import heapq
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import chain, repeat

from msgspec import structs

from jupyter_capacity.model.application import Application, PartitionUse
from jupyter_capacity.model.resources import NOTHING, Resources
from jupyter_capacity.model.snapshot import Queue, Share, Snapshot, User
from jupyter_capacity.model.verdict import Claim


def with_claims(snapshot: Snapshot, claims: Iterable[Claim]) -> Snapshot:
    known = [
        part
        for claim in claims
        for part in _by_partition(_in_existing_queue(snapshot, claim))
        if part.queue in snapshot.queues and part.partition in snapshot.partitions
    ]
    if not known:
        return snapshot
    queues, partitions = dict(snapshot.queues), dict(snapshot.partitions)
    for claim in known:
        for level in snapshot.lineage(snapshot.queues[claim.queue]):
            queues[level.path] = _charged(snapshot, queues[level.path], claim)
    for name in {claim.partition for claim in known}:
        if (rooms := partitions[name].node_rooms) is not None:
            containers = chain.from_iterable(
                _containers(snapshot, claim) for claim in known if claim.partition == name
            )
            partitions[name] = replace(partitions[name], node_rooms=_rooms_after(rooms, containers))
    return snapshot.with_use(queues, partitions)


def _in_existing_queue(snapshot: Snapshot, claim: Claim) -> Claim:
    """A queue that is yet to be made takes its room from its parent."""
    if claim.queue in snapshot.queues:
        return claim
    return replace(claim, queue=claim.queue.rpartition(".")[0])


def _by_partition(claim: Claim) -> Iterable[Claim]:
    if claim.driver_partition is None:
        return [claim]
    driver = replace(claim, partition=claim.driver_partition, executors=0)
    return [driver, replace(claim, driver=NOTHING)]


def _containers(snapshot: Snapshot, claim: Claim) -> Iterable[Resources]:
    executors = repeat(snapshot.counted(claim.executor), claim.executors)
    return chain([snapshot.counted(claim.driver)], executors)


def _charged(snapshot: Snapshot, queue: Queue, claim: Claim) -> Queue:
    shares, users = dict(queue.shares), dict(queue.users)
    # A claim without a driver is the rest of an application that the cluster already counts.
    added = int(claim.driver != NOTHING)
    if share := shares.get(claim.partition):
        used, percent = share.used.plus(claim.total), share.used_percent
        if percent is not None and share.cap is not None:
            # A start that was only warned may claim more than there is.
            percent = max(
                percent, round(100 * min(snapshot.counted(used).share_of(share.cap), 1), 2)
            )
        shares[claim.partition] = structs.replace(
            share,
            used=used,
            used_percent=percent,
            drivers_used=share.drivers_used.plus(claim.driver),
        )
    if queue.is_leaf and claim.user:
        user = users.get(claim.user, User())
        users[claim.user] = structs.replace(
            user,
            used=_added(user.used, claim.partition, claim.total),
            drivers_used=_added(user.drivers_used, claim.partition, claim.driver),
            applications=user.applications + added,
        )
    return structs.replace(
        queue, shares=shares, users=users, applications=queue.applications + added
    )


def _added(held: Mapping[str, Resources], partition: str, more: Resources) -> dict[str, Resources]:
    return {**held, partition: held.get(partition, NOTHING).plus(more)}


def _rooms_after(
    rooms: Iterable[Resources], containers: Iterable[Resources]
) -> tuple[Resources, ...]:
    """What the nodes have left once each container has gone to the roomiest that takes it."""
    heap = [(-room.memory_mib, room) for room in rooms]
    heapq.heapify(heap)
    unplaceable = NOTHING
    for container in containers:
        if container == unplaceable:
            continue
        passed = []
        while heap and not container.fits_in(heap[0][1]):
            passed.append(heapq.heappop(heap))
        if heap:
            left = heap[0][1].minus(container)
            heapq.heapreplace(heap, (-left.memory_mib, left))
        else:
            unplaceable = container
        for entry in passed:
            heapq.heappush(heap, entry)
    return tuple(room for _, room in heap)


def without_applications(
    snapshot: Snapshot, applications: Iterable[tuple[Application, Queue]], *, checks_nodes: bool
) -> Snapshot:
    """Each comes with its queue. The reply does not say which nodes hold its containers, so
    `checks_nodes` gives them all back to the fullest. That is right for containers of their size.
    """
    queues, partitions = dict(snapshot.queues), dict(snapshot.partitions)
    for application, queue in applications:
        for level in snapshot.lineage(queue):
            queues[level.path] = _relieved(snapshot, queues[level.path], application)
        for name, usage in application.usage.items():
            if name in partitions and usage.used != NOTHING:
                rooms = sorted(partitions[name].node_rooms or ()) if checks_nodes else []
                freed = (rooms[0].plus(snapshot.counted(usage.used)), *rooms[1:]) if rooms else None
                partitions[name] = replace(partitions[name], node_rooms=freed)
    return snapshot.with_use(queues, partitions)


def _relieved(snapshot: Snapshot, queue: Queue, application: Application) -> Queue:
    usage, users = application.usage, dict(queue.users)
    shares = {
        name: _share_without(snapshot, share, usage[name]) if name in usage else share
        for name, share in queue.shares.items()
    }
    is_waiting = not application.holds_room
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


def _share_without(snapshot: Snapshot, share: Share, usage: PartitionUse) -> Share:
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
