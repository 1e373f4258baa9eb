"""The Capacity Scheduler serves first the queue that holds the least of its guarantee. While such
a queue waits for a container that is too large for its room, nobody else gets that room."""

import math
from bisect import bisect_left
from collections.abc import Iterator
from itertools import pairwise

from jupyter_capacity.clusters.yarn.forecast.placement import Limit, Placement, Rival
from jupyter_capacity.clusters.yarn.forecast.user_limits import is_passed_over
from jupyter_capacity.model.resources import NOTHING, Resources
from jupyter_capacity.model.snapshot import Share
from jupyter_capacity.model.wording import amount


def rival_limit(placement: Placement) -> Limit | None:
    if not (rivals := _rivals(placement)):
        return None
    return min(_limits(placement, rivals), key=lambda limit: limit.containers, default=None)


def _limits(placement: Placement, rivals: dict[str, list[Rival]]) -> Iterator[Limit]:
    for (branch, own), (level, share) in pairwise(placement.levels):
        others = (each for each in rivals.get(level.path, ()) if each.branch != branch.path)
        rival = next(others, None)
        if rival is None or share.cap is None:
            continue
        room = share.cap.minus(share.used).minus(rival.kept)
        containers = max(placement.containers.count_in(room), _before(rival, placement, own))
        if containers <= placement.containers.executors:
            dimension, need = placement.shortfall(room, containers)
            message = (
                f"Queue {rival.queue} is waiting for room and comes first; that leaves "
                f"{amount(room, dimension)}{placement.on_partition}, and {need}."
            )
            yield Limit("applications_ahead", message, containers)


def _before(rival: Rival, placement: Placement, own: Share) -> int:
    """How many containers start before the rival's branch is the one that holds less."""

    def is_behind(started: int) -> bool:
        return _served(placement, own, placement.containers.first(started)) > rival.served

    return bisect_left(range(1 + placement.containers.executors), True, key=is_behind)


def _rivals(placement: Placement) -> dict[str, list[Rival]]:
    """By each of their ancestors, with the one that keeps the most first."""
    known, partition = placement.sized.rivals, placement.partition
    if partition not in known:
        known[partition] = {}
        for queue in placement.snapshot.asking_queues:
            other = Placement(placement.sized, queue, partition)
            if kept := _kept_for(other):
                for (branch, share), (level, _) in pairwise(other.levels):
                    rival = Rival(queue.path, branch.path, _served(other, share), kept)
                    known[partition].setdefault(level.path, []).append(rival)
        for rivals in known[partition].values():
            rivals.sort(key=lambda each: (-each.kept.memory_mib, each.served))
    return known[partition]


def _kept_for(rival: Placement) -> Resources | None:
    free, pending = rival.free, rival.share.pending
    # Each container has a core or more, which gives the least that their size can be.
    if not (free and 0 < free.memory_mib * pending.vcores < pending.memory_mib):
        return None
    asking = (name for name, user in rival.queue.users.items() if user.wants_more)
    # On a label, the scheduler looks at the room even for a user who is at their limit.
    is_served = rival.partition or not all(is_passed_over(rival, name) for name in asking)
    return free if is_served else None


def _served(placement: Placement, share: Share, added: Resources = NOTHING) -> float:
    guarantee = placement.snapshot.counted(share.guarantee or NOTHING)
    return share.used.plus(added).share_of(guarantee) if guarantee.memory_mib else math.inf
