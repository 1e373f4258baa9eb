"""Other places where the same request would start now."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from operator import itemgetter

from jupyter_capacity.judging.ruling import rule_on
from jupyter_capacity.model.forecast import Forecaster
from jupyter_capacity.model.snapshot import ROOT, Place, Queue, Snapshot
from jupyter_capacity.model.verdict import Alternative, Preemption
from jupyter_capacity.model.wording import count, memory
from jupyter_capacity.policy.rules import Policy

_SAFEST_FIRST: tuple[Preemption, ...] = ("protected", "guaranteed", "unknown", "borrowed")
_OFFERED = 5
# The search stops early, so that a refusal costs much the same on a cluster of any size.
_COMPARED = 6

_Ranked = tuple[tuple[bool, bool, int, int, int], Alternative]


def find_alternatives(
    forecaster: Forecaster,
    policy: Policy,
    asked: Place,
    meant: Sequence[str] = (),
    *,
    executors_here: int = 0,
) -> tuple[Alternative, ...]:
    """The queues that a wrong name may have `meant`, then the same partition, then the others.

    Among each of those, best first: starts whole and at once, starts more executors, safer from
    preemption, roomier. A place that starts only some must beat `executors_here`.
    """
    places, partition = forecaster.snapshot.promising_places, asked[1]
    likely = [at for at in places if at[0] in meant and at[1] == partition] if meant else []
    same = (at for at in places if at[1] == partition and at != asked and at not in likely)
    other = (place for place in places if place[1] != partition)
    found: list[Alternative] = []
    for candidates in (likely, same, other):
        if len(found) < _OFFERED:
            ranked = islice(_open_places(forecaster, policy, candidates), _COMPARED)
            best_first = (each for _, each in sorted(ranked, key=itemgetter(0)))
            found += (each for each in best_first if each.starts_more_than(executors_here))
    return tuple(found[:_OFFERED])


def describe_alternative(snapshot: Snapshot, alternative: Alternative) -> str:
    where = ""
    if len(snapshot.partitions) > 1:
        where = f" on {alternative.partition or 'the default partition'}"
    free_mib = alternative.free_memory_mib
    room = f"has {memory(free_mib)} free" if free_mib else "can start this"
    return f"{alternative.queue}{where} {room}{only_some(alternative)}."


def only_some(alternative: Alternative) -> str:
    """The end of a sentence, or nothing."""
    executors = alternative.executors_now
    return "" if executors is None else f", but only for {count(executors, 'executor')}"


def _percent_full(snapshot: Snapshot, queue: Queue, partition: str) -> float:
    """Of the queue, or of its partition if that is fuller and preemption can free none of it."""
    root = snapshot.queues[ROOT].shares[partition]
    percent = queue.shares[partition].used_percent or 0
    return percent if root.reclaimable.memory_mib else max(percent, root.used_percent or 0)


def _open_places(
    forecaster: Forecaster, policy: Policy, places: Iterable[Place]
) -> Iterator[_Ranked]:
    snapshot, highest_threshold = forecaster.snapshot, policy.highest_threshold()
    for path, partition in places:
        # Cheap tests first: on a full cluster, thousands of queues are passed over.
        queue = snapshot.queues[path]
        percent = _percent_full(snapshot, queue, partition)
        if percent > highest_threshold or forecaster.rules_out(queue):
            continue
        queue_policy = policy.for_queue(path, partition)
        if queue_policy.hidden or percent > queue_policy.threshold_percent:
            continue
        forecast = forecaster.forecast(queue, partition)
        ruling = rule_on(forecast, queue_policy)
        if ruling.refuses_if_enforced or ruling.prediction.outcome not in ("fits", "partial"):
            continue
        free = (forecast.lender or forecast.destination).free
        free_mib = free.memory_mib if free else None
        some = ruling.prediction.executors_now if ruling.prediction.outcome == "partial" else None
        rank = (
            ruling.prediction.needs_group,
            ruling.prediction.code != "fits",
            -ruling.prediction.executors_now,
            _SAFEST_FIRST.index(forecast.preemption),
            -(free_mib or 0),
        )
        yield rank, Alternative(path, partition, free_mib, forecast.preemption, some)
