"""Every queue and partition, each judged with the same request."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

from jupyter_capacity.judging.ruling import rule_on
from jupyter_capacity.model.forecast import Forecast, Forecaster, QueueNotFound
from jupyter_capacity.model.snapshot import Place, Snapshot
from jupyter_capacity.model.verdict import Amount, Outcome, Preemption
from jupyter_capacity.policy.rules import Policy, QueuePolicy


class LevelAbove(Struct, gc=False):
    level: Literal["parent", "partition"]
    used_percent: float


class Row(Struct, gc=False):
    """One leaf queue on one partition that it can use."""

    queue: str
    partition: str
    default_partition: bool
    """A request without a partition lands on this row."""
    state: str
    used_percent: float | None
    """Use over the queue's cap there."""
    threshold_percent: float
    free: Amount | None
    waiting_applications: int
    outcome: Outcome
    allowed: bool
    warning: bool
    code: str
    status: str
    """A few words for a person."""
    executors_now: int
    preemption: Preemption
    above: LevelAbove | None = None
    """What is too full, if that is not the queue itself."""


def listed_places(snapshot: Snapshot, policy: Policy | None) -> list[Place]:
    """In order, without those that `policy` hides."""
    places = sorted((queue.path, partition) for queue, partition in snapshot.places())
    return [each for each in places if not policy.for_queue(*each).hidden] if policy else places


def rows_at(forecaster: Forecaster, policy: Policy, places: Iterable[Place]) -> list[Row]:
    """The demand's own queue and partition play no part."""
    queues = forecaster.snapshot.queues
    return [
        _row(forecaster.forecast(queues[path], partition), policy.for_queue(path, partition))
        for path, partition in places
    ]


def own_row(forecaster: Forecaster, policy: Policy) -> Row | None:
    """The row of the demand's own queue and partition, hidden or not."""
    try:
        queue = forecaster.find_queue(forecaster.demand.queue)
    except QueueNotFound:
        return None
    forecast = forecaster.forecast(queue, forecaster.demand.partition)
    return _row(forecast, policy.for_queue(queue.path, forecast.destination.partition))


def _row(forecast: Forecast, policy: QueuePolicy) -> Row:
    destination, ruling = forecast.destination, rule_on(forecast, policy)
    queue, prediction = destination.queue, ruling.prediction
    filled = forecast.lender or destination
    return Row(
        queue=queue.path,
        partition=destination.partition,
        default_partition=destination.partition == queue.default_partition,
        state=queue.state,
        used_percent=filled.share.used_percent,
        threshold_percent=policy.threshold_percent,
        free=Amount(*filled.free) if filled.free else None,
        waiting_applications=queue.waiting_applications,
        outcome=prediction.outcome,
        allowed=ruling.allowed(policy),
        warning=ruling.warning(policy),
        code=prediction.code,
        status=prediction.status,
        executors_now=prediction.executors_now,
        preemption=forecast.preemption,
        above=_too_full_above(forecast, prediction.code, policy.threshold_percent),
    )


def _too_full_above(forecast: Forecast, code: str, threshold_percent: float) -> LevelAbove | None:
    if code not in ("over_threshold", "partition_full"):
        return None
    for level, share in forecast.levels:
        percent, is_root = share.used_percent or 0, level.parent is None
        if percent > threshold_percent or (is_root and code == "partition_full"):
            return (
                None if level.is_leaf else LevelAbove("partition" if is_root else "parent", percent)
            )
    return None
