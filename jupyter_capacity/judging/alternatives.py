"""Other places where the same request would start now."""

from collections.abc import Iterable, Iterator
from itertools import islice

from jupyter_capacity.judging.ruling import rule_on
from jupyter_capacity.model.snapshot import ROOT, Queue, Snapshot
from jupyter_capacity.model.verdict import Alternative
from jupyter_capacity.model.wording import memory
from jupyter_capacity.policy.rules import Policy, QueuePolicy
from jupyter_capacity.yarn.forecast.placement import Placement, Trial
from jupyter_capacity.yarn.forecast.preemption import SAFEST_FIRST

_OFFERED = 5
# The search stops early, so that a refusal costs much the same on a cluster of any size.
_COMPARED = 6

_Ranked = tuple[tuple[bool, int, bool, int], Alternative]


def find_alternatives(
    trial: Trial, policy: Policy, asked: tuple[str, str]
) -> tuple[Alternative, ...]:
    """Best first: starts whole and at once, safer from preemption, same partition, roomier."""
    places = trial.snapshot.promising_places
    partition = asked[1]
    same = (place for place in places if place[1] == partition and place != asked)
    other = (place for place in places if place[1] != partition)
    found = [
        ranked
        for candidates in (same, other)
        for ranked in islice(_open_places(trial, policy, candidates, partition), _COMPARED)
    ]
    found.sort(key=lambda ranked: ranked[0])
    return tuple(alternative for _, alternative in found[:_OFFERED])


def describe_alternative(snapshot: Snapshot, alternative: Alternative) -> str:
    where = ""
    if len(snapshot.partitions) > 1:
        where = f" on {alternative.partition or 'the default partition'}"
    free_mib = alternative.free_memory_mib
    room = f"has {memory(free_mib)} free" if free_mib else "can start this"
    return f"{alternative.queue}{where} {room}."


def _plainly_closed(trial: Trial, queue: Queue, partition: str, settings: QueuePolicy) -> bool:
    """Spares a full ruling on each of thousands of queues when none can take the request."""
    if queue.max_container and not trial.demand.executor.fits_in(queue.max_container):
        return True
    root = trial.snapshot.queues[ROOT].shares[partition]
    fullest = queue.shares[partition].used_percent or 0
    if not root.reclaimable.memory_mib:
        fullest = max(fullest, root.used_percent or 0)
    return fullest > settings.threshold_percent


def _open_places(
    trial: Trial, policy: Policy, places: Iterable[tuple[str, str]], asked_partition: str
) -> Iterator[_Ranked]:
    for path, partition in places:
        settings = policy.for_queue(path, partition)
        queue = trial.snapshot.queues[path]
        if settings.hidden or _plainly_closed(trial, queue, partition, settings):
            continue
        placement = Placement(trial, queue, partition)
        ruling = rule_on(placement, settings)
        if ruling.objects or ruling.outcome not in ("fits", "partial"):
            continue
        free = placement.free
        free_mib = free.memory_mib if free else None
        rank = (
            ruling.code != "fits",
            SAFEST_FIRST.index(ruling.preemption),
            partition != asked_partition,
            -(free_mib or 0),
        )
        yield rank, Alternative(path, partition, free_mib, ruling.preemption)
