"""Every queue and partition, each judged with the same request."""

from typing import Any

from jupyter_capacity.judging.ruling import Ruling, rule_on
from jupyter_capacity.model.demand import Demand
from jupyter_capacity.model.errors import CapacityError
from jupyter_capacity.model.snapshot import Snapshot
from jupyter_capacity.model.wording import STATUS_BY_CODE, count
from jupyter_capacity.policy.rules import Policy, QueuePolicy
from jupyter_capacity.yarn.forecast.lookup import find_queue
from jupyter_capacity.yarn.forecast.placement import Placement, Trial


def overview(snapshot: Snapshot, demand: Demand, policy: Policy) -> list[dict[str, Any]]:
    """The picker's rows. The demand's own queue and partition play no part."""
    trial = Trial(snapshot, demand)
    rows = []
    for queue, partition in sorted(snapshot.places(), key=lambda place: (place[0].path, place[1])):
        settings = policy.for_queue(queue.path, partition)
        if not settings.hidden:
            rows.append(_row(Placement(trial, queue, partition), settings))
    return rows


def row_for(snapshot: Snapshot, demand: Demand, policy: Policy) -> dict[str, Any] | None:
    """The row of the demand's own queue and partition, hidden or not."""
    try:
        queue = find_queue(snapshot, demand.queue)
    except CapacityError:
        return None
    placement = Placement(Trial(snapshot, demand), queue, demand.partition)
    return _row(placement, policy.for_queue(queue.path, placement.partition))


def _row(placement: Placement, settings: QueuePolicy) -> dict[str, Any]:
    queue, free = placement.queue, placement.free
    ruling = rule_on(placement, settings)
    return {
        "queue": queue.path,
        "partition": placement.partition,
        "default_partition": placement.partition == queue.default_partition,
        "state": queue.state,
        "used_percent": placement.share.used_percent,
        "threshold_percent": settings.threshold_percent,
        "free": free and free._asdict(),
        "waiting_applications": queue.waiting_applications,
        "outcome": ruling.outcome,
        "allowed": ruling.allowed(settings),
        "warning": ruling.warning(settings),
        "code": ruling.code,
        "status": _status(placement, ruling, settings),
        "executors_now": ruling.executors_now,
        "preemption": ruling.preemption,
    }


def _status(placement: Placement, ruling: Ruling, settings: QueuePolicy) -> str:
    if ruling.code == "over_threshold":
        threshold = settings.threshold_percent
        level = next(q for q, share in placement.levels if (share.used_percent or 0) > threshold)
        if level is placement.queue:
            return f"Over the {threshold:g}% limit"
        return f"{'Partition' if level.parent is None else 'Parent'} over the {threshold:g}% limit"
    if ruling.outcome == "partial" and not ruling.objects:
        return f"{ruling.executors_now:,} of {count(placement.containers.executors, 'executor')}"
    if ruling.outcome == "unknown" and placement.driver_elsewhere:
        return STATUS_BY_CODE["driver_limit_uncertain"]
    return STATUS_BY_CODE[ruling.code]
