"""Puts YARN's limits together into what would become of a demand in one queue."""

from jupyter_capacity.clusters.yarn.forecast.access import needed_groups
from jupyter_capacity.clusters.yarn.forecast.chances import left_to_chance
from jupyter_capacity.clusters.yarn.forecast.driver_limits import driver_limit
from jupyter_capacity.clusters.yarn.forecast.lending import with_lent
from jupyter_capacity.clusters.yarn.forecast.limits import admission_limits, tightest_limit
from jupyter_capacity.clusters.yarn.forecast.obstacles import find_obstacle
from jupyter_capacity.clusters.yarn.forecast.placement import Limit, Placement
from jupyter_capacity.clusters.yarn.forecast.preemption import preemption_risk, reclaimable_room
from jupyter_capacity.clusters.yarn.forecast.statuses import STATUS_BY_CODE
from jupyter_capacity.model.forecast import Forecast, Prediction
from jupyter_capacity.model.verdict import Outcome
from jupyter_capacity.model.wording import amount, count, partition_name


def forecast_for(placement: Placement) -> Forecast:
    if whatever_the_use := _regardless_of_use(placement):
        return Forecast(placement, placement.billed, whatever_the_use)
    driver_held_up = _driver_held_up(placement)
    if driver_held_up and driver_held_up.outcome == "never":
        return Forecast(placement, placement.billed, driver_held_up)

    limit = tightest_limit(placement)
    prediction = _as_things_stand(placement, limit)
    if (groups := needed_groups(placement)) and prediction.outcome in ("fits", "partial"):
        prediction = prediction._replace(
            message=f"{prediction.message} You must be in the group {groups}, which is checked "
            "when you build a session.",
            status="For some groups only",
            needs_group=True,
        )
    with_preemption, reclaimed = None, reclaimable_room(placement)
    is_sure = reclaimed and not placement.demand.unread
    if is_sure and (limit is None or tightest_limit(placement, reclaimed) is None):
        with_preemption = _by_guarantee(placement, has_room=prediction.outcome == "fits")
    return Forecast(
        placement,
        placement.billed,
        prediction,
        (placement.lender or placement).levels,
        placement.total,
        preemption_risk(placement),
        with_preemption,
        reclaimed,
        driver_held_up,
        placement.lender,
        driver_partition=elsewhere.partition if (elsewhere := placement.driver_elsewhere) else None,
    )


def predict(outcome: Outcome, code: str, message: str, executors_now: int = 0) -> Prediction:
    return Prediction(outcome, code, message, STATUS_BY_CODE[code], executors_now)


def _regardless_of_use(placement: Placement) -> Prediction | None:
    if placement.partition and not placement.snapshot.lists_partitions:
        message = f"The cluster gives no figures for partition {placement.partition}."
        return predict("unknown", "figures_missing", message)
    if obstacle := find_obstacle(placement):
        return predict("never", obstacle.code, obstacle.message)
    return None


def _driver_held_up(placement: Placement) -> Prediction | None:
    """Why the driver would not start on the other partition where Spark's has to go."""
    driver = placement.driver_elsewhere
    if driver is None:
        return None
    obstacle = find_obstacle(driver)
    limit = obstacle or tightest_limit(driver)
    if limit is None:
        return None
    where = partition_name(driver.partition)
    is_site_wide = driver.partition == placement.snapshot.driver_partition != ""
    if not (placement.demand.driver_partition or is_site_wide) and driver.partition:
        where = f"the queue's default label, {driver.partition}"
    message = f"Spark's driver runs on {where}. {limit.message}"
    if placement.demand.driver is None and not is_site_wide:
        # Without a size this need not be Spark, and other clients can place their driver.
        return Prediction("unknown", limit.code, message, STATUS_BY_CODE["driver_limit_uncertain"])
    return predict("never" if obstacle else "wait", limit.code, message)


def _as_things_stand(placement: Placement, limit: Limit | None) -> Prediction:
    executors = placement.containers.executors
    started = 1 + executors if limit is None else limit.containers
    if limit and placement.sized.lenders and not any(admission_limits(placement)):
        started = with_lent(placement, started)
    if limit and started < placement.containers.needed:
        return predict("wait", limit.code, limit.message)
    if doubt := _doubt(placement):
        return doubt
    chance = left_to_chance(placement, limit, started)
    if limit and started <= executors:
        status = f"{started - 1:,} of {count(executors, 'executor')}"
        message = f"{status} would start now. {limit.message} {chance}".rstrip()
        return Prediction("partial", limit.code, message, status, started - 1)
    place = placement.lender or placement
    room = f", which has {amount(place.free, 0)} free" if place.free else ""
    return predict(
        "fits", "fits", f"This starts now in {place.name}{room}. {chance}".rstrip(), executors
    )


def _doubt(placement: Placement) -> Prediction | None:
    if placement.demand.unread:
        return predict("unknown", "size_not_read", placement.demand.unread)
    share = placement.share
    is_sized = placement.demand.driver is not None or placement.containers.executors
    if share.cap is None and (is_sized or share.used_percent is None):
        message = (
            f"The cluster does not say how large {placement.name} is, "
            "so it is not known whether this request fits."
        )
        return predict("unknown", "figures_missing", message)
    if share.drivers_limit_is != "known" and (limit := driver_limit(placement)):
        if share.drivers_limit_is == "inferred":
            message = f"This will probably wait. {limit.message} That allowance is an estimate."
            return predict("wait", "driver_limit_uncertain", message)._replace(is_estimate=True)
        message = f"This may have to wait. {limit.message} That allowance may be out of date."
        return predict("unknown", "driver_limit_uncertain", message)
    return None


def _by_guarantee(placement: Placement, *, has_room: bool) -> Prediction:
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
    return predict("fits", code, message, placement.containers.executors)
