"""What YARN would do with one placement, and what the policy makes of that."""

from collections.abc import Mapping
from typing import NamedTuple

from jupyter_capacity.model.resources import Resources
from jupyter_capacity.model.verdict import Outcome, Preemption
from jupyter_capacity.model.wording import (
    amount,
    count,
    percent_over,
    scarcest,
    sentence,
    usage,
)
from jupyter_capacity.policy.rules import QueuePolicy
from jupyter_capacity.yarn.forecast.limits import driver_limit, lendable_executors, tightest_limit
from jupyter_capacity.yarn.forecast.obstacles import find_obstacle
from jupyter_capacity.yarn.forecast.placement import Placement
from jupyter_capacity.yarn.forecast.preemption import preemption_risk, reclaimable_room


class Ruling(NamedTuple):
    outcome: Outcome
    code: str
    message: str
    executors_now: int = 0
    objects: bool = False
    """A policy that enforces would refuse the start."""
    cautions: bool = False
    preemption: Preemption = "unknown"

    def allowed(self, settings: QueuePolicy) -> bool:
        return not self.objects or settings.mode != "enforce"

    def warning(self, settings: QueuePolicy) -> bool:
        return settings.mode != "off" and self.allowed(settings) and (self.objects or self.cautions)


def rule_on(placement: Placement, settings: QueuePolicy) -> Ruling:
    if placement.partition and not placement.snapshot.lists_partitions:
        message = f"The cluster gives no figures for partition {placement.partition}."
        return Ruling("unknown", "figures_missing", message, cautions=True)
    if obstacle := find_obstacle(placement):
        return Ruling("never", obstacle.code, obstacle.message, objects=True)

    elsewhere = _driver_elsewhere(placement)
    if elsewhere and elsewhere.outcome == "never":
        return elsewhere

    ruling = _forecast(placement)
    too_full = _over_threshold(placement, settings.threshold_percent, {})
    if (too_full or ruling.outcome != "fits") and _preemption_makes_room(placement, settings):
        ruling = _by_guarantee(placement, has_room=ruling.outcome == "fits")
    elif too_full:
        ruling = ruling._replace(code="over_threshold", message=too_full, objects=True)
    if elsewhere and not ruling.objects:
        ruling = elsewhere
    return _weigh_borrowing(placement, settings, ruling)


def _driver_elsewhere(placement: Placement) -> Ruling | None:
    """Why the driver would not start on the queue's default label, where Spark's has to go."""
    driver = placement.driver_elsewhere
    if driver is None:
        return None
    obstacle = find_obstacle(driver)
    limit = obstacle or tightest_limit(driver)
    if limit is None:
        return None
    message = (
        f"Spark's driver runs on the queue's default label, {driver.partition}. {limit.message}"
    )
    if placement.trial.demand.driver is None:
        # Without a size this need not be Spark, and other clients can place their driver.
        return Ruling("unknown", limit.code, message, cautions=True)
    return Ruling("never" if obstacle else "wait", limit.code, message, objects=True)


def _forecast(placement: Placement) -> Ruling:
    executors = placement.containers.executors
    limit = tightest_limit(placement)
    started = 1 + executors if limit is None else limit.containers
    if started:
        started += lendable_executors(placement)
    if limit and started < placement.containers.needed:
        return Ruling("wait", limit.code, limit.message, objects=True)
    if doubt := _doubt(placement):
        return doubt
    if limit and started <= executors:
        message = f"{started - 1:,} of {count(executors, 'executor')} would start now."
        return Ruling(
            "partial", limit.code, f"{message} {limit.message}", started - 1, cautions=True
        )
    free = placement.free
    room = f", which has {amount(free, 0)} free" if free else ""
    return Ruling("fits", "fits", f"This starts now in {placement.name}{room}.", executors)


def _doubt(placement: Placement) -> Ruling | None:
    share = placement.share
    is_sized = placement.trial.demand.driver is not None or placement.containers.executors
    if share.cap is None and (is_sized or share.used_percent is None):
        message = (
            f"The cluster does not say how large {placement.name} is, "
            "so it is not known whether this request fits."
        )
        return Ruling("unknown", "figures_missing", message, cautions=True)
    if share.drivers_limit_is != "known" and (limit := driver_limit(placement)):
        if share.drivers_limit_is == "inferred":
            message = f"This will probably wait. {limit.message} That allowance is an estimate."
            return Ruling("wait", "driver_limit_uncertain", message, cautions=True)
        message = f"This may have to wait. {limit.message} That allowance may be out of date."
        return Ruling("unknown", "driver_limit_uncertain", message, cautions=True)
    return None


def _over_threshold(
    placement: Placement, threshold_percent: float, reclaimed: Mapping[str, Resources]
) -> str | None:
    """Says which level is too full, if any."""
    for level, share in placement.levels:
        percent = share.used_percent
        if percent is None or percent <= threshold_percent:
            continue
        figures = ""
        if share.cap is not None:
            used = placement.snapshot.counted(share.used)
            if level.path in reclaimed:
                kept = used.minus(reclaimed[level.path])
                if 100 * kept.share_of(share.cap) <= threshold_percent:
                    continue
            figures = f" ({usage(used, share.cap, scarcest(used, share.cap))})"
        subject, where = placement.level_name(level)
        blocked = f", so queue {placement.queue.path} must wait" if level.parent is None else ""
        return (
            f"{sentence(subject)} is {percent_over(percent, threshold_percent)} full{where}"
            f"{figures}; the limit is {threshold_percent:g}%{blocked}."
        )
    return None


def _preemption_makes_room(placement: Placement, settings: QueuePolicy) -> bool:
    reclaimed = reclaimable_room(placement)
    return (
        bool(reclaimed)
        and tightest_limit(placement, reclaimed) is None
        and _over_threshold(placement, settings.threshold_percent, reclaimed) is None
    )


def _by_guarantee(placement: Placement, *, has_room: bool) -> Ruling:
    reason = (
        f"the request is within the guarantee of {placement.name}, so YARN will preempt "
        "capacity that other queues borrowed"
    )
    if has_room:
        code = "within_guarantee"
        message = f"Little room is left, but {reason}. Expect a delay if others take it first."
    else:
        code = "after_preemption"
        message = f"There is no room now, but {reason}. Expect a delay before it starts."
    return Ruling("fits", code, message, placement.containers.executors, cautions=True)


def _weigh_borrowing(placement: Placement, settings: QueuePolicy, ruling: Ruling) -> Ruling:
    risk = preemption_risk(placement)
    ruling = ruling._replace(preemption=risk)
    guarantee = placement.share.guarantee
    if risk != "borrowed" or ruling.objects or settings.when_borrowed == "allow" or not guarantee:
        return ruling
    after = placement.snapshot.counted(placement.share.used).plus(placement.total)
    dimension = scarcest(after, guarantee)
    borrowing = (
        f"{sentence(placement.name)} is guaranteed {amount(guarantee, dimension)} and would hold "
        f"{amount(after, dimension)}; YARN may take the borrowed part back at any time."
    )
    if settings.when_borrowed == "warn":
        return ruling._replace(message=f"{ruling.message} {borrowing}", cautions=True)
    message = f"{borrowing} The policy refuses kernels on borrowed capacity."
    return ruling._replace(code="borrowed_capacity", message=message, objects=True)
