"""Puts YARN's limits together into what would become of a demand."""

from jupyter_capacity.model.demand import Demand
from jupyter_capacity.model.forecast import Forecast, Prediction
from jupyter_capacity.model.resources import Resources
from jupyter_capacity.model.snapshot import Queue, Snapshot
from jupyter_capacity.model.verdict import Outcome
from jupyter_capacity.model.wording import amount, count, partition_name
from jupyter_capacity.yarn.forecast import lookup
from jupyter_capacity.yarn.forecast.driver_limits import driver_limit
from jupyter_capacity.yarn.forecast.limits import lendable_executors, tightest_limit
from jupyter_capacity.yarn.forecast.obstacles import find_obstacle
from jupyter_capacity.yarn.forecast.placement import Limit, Placement, SizedDemand
from jupyter_capacity.yarn.forecast.preemption import preemption_risk, reclaimable_room
from jupyter_capacity.yarn.forecast.rounding import rounded_containers
from jupyter_capacity.yarn.forecast.statuses import STATUS_BY_CODE


class YarnForecaster:
    def __init__(self, snapshot: Snapshot, demand: Demand) -> None:
        self.snapshot = snapshot
        self.demand = demand
        self._sized = SizedDemand(snapshot, demand)

    def find_queue(self, name: str) -> Queue:
        return lookup.find_queue(self.snapshot, name)

    def submit_name(self, queue: Queue) -> str:
        return lookup.submit_name(self.snapshot, queue)

    def footprint(self) -> Resources:
        return rounded_containers(self.demand, self.snapshot.rounding).total

    def rules_out(self, queue: Queue) -> bool:
        return bool(queue.max_container and not self.demand.executor.fits_in(queue.max_container))

    def forecast(self, queue: Queue, partition: str | None) -> Forecast:
        placement = Placement(self._sized, queue, partition)
        if whatever_the_use := _regardless_of_use(placement):
            return Forecast(placement, placement.billed, whatever_the_use)
        driver_held_up = _driver_held_up(placement)
        if driver_held_up and driver_held_up.outcome == "never":
            return Forecast(placement, placement.billed, driver_held_up)

        limit = tightest_limit(placement)
        prediction = _as_things_stand(placement, limit)
        with_preemption, reclaimed = None, reclaimable_room(placement)
        is_sure = reclaimed and not self.demand.unread
        if is_sure and (limit is None or tightest_limit(placement, reclaimed) is None):
            with_preemption = _by_guarantee(placement, has_room=prediction.outcome == "fits")
        return Forecast(
            placement,
            placement.billed,
            prediction,
            placement.levels,
            placement.total,
            preemption_risk(placement),
            with_preemption,
            reclaimed,
            driver_held_up,
        )


def _predict(outcome: Outcome, code: str, message: str, executors_now: int = 0) -> Prediction:
    return Prediction(outcome, code, message, STATUS_BY_CODE[code], executors_now)


def _regardless_of_use(placement: Placement) -> Prediction | None:
    if placement.partition and not placement.snapshot.lists_partitions:
        message = f"The cluster gives no figures for partition {placement.partition}."
        return _predict("unknown", "figures_missing", message)
    if obstacle := find_obstacle(placement):
        return _predict("never", obstacle.code, obstacle.message)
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
    if not placement.demand.driver_partition and driver.partition:
        where = f"the queue's default label, {driver.partition}"
    message = f"Spark's driver runs on {where}. {limit.message}"
    if placement.demand.driver is None:
        # Without a size this need not be Spark, and other clients can place their driver.
        return Prediction("unknown", limit.code, message, STATUS_BY_CODE["driver_limit_uncertain"])
    return _predict("never" if obstacle else "wait", limit.code, message)


def _as_things_stand(placement: Placement, limit: Limit | None) -> Prediction:
    executors = placement.containers.executors
    started = 1 + executors if limit is None else limit.containers
    if started:
        started += lendable_executors(placement)
    if limit and started < placement.containers.needed:
        return _predict("wait", limit.code, limit.message)
    if doubt := _doubt(placement):
        return doubt
    if limit and started <= executors:
        status = f"{started - 1:,} of {count(executors, 'executor')}"
        message = f"{status} would start now. {limit.message}"
        return Prediction("partial", limit.code, message, status, started - 1)
    room = f", which has {amount(placement.free, 0)} free" if placement.free else ""
    return _predict("fits", "fits", f"This starts now in {placement.name}{room}.", executors)


def _doubt(placement: Placement) -> Prediction | None:
    if placement.demand.unread:
        return _predict("unknown", "size_not_read", placement.demand.unread)
    share = placement.share
    is_sized = placement.demand.driver is not None or placement.containers.executors
    if share.cap is None and (is_sized or share.used_percent is None):
        message = (
            f"The cluster does not say how large {placement.name} is, "
            "so it is not known whether this request fits."
        )
        return _predict("unknown", "figures_missing", message)
    if share.drivers_limit_is != "known" and (limit := driver_limit(placement)):
        if share.drivers_limit_is == "inferred":
            message = f"This will probably wait. {limit.message} That allowance is an estimate."
            return _predict("wait", "driver_limit_uncertain", message)._replace(is_estimate=True)
        message = f"This may have to wait. {limit.message} That allowance may be out of date."
        return _predict("unknown", "driver_limit_uncertain", message)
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
    return _predict("fits", code, message, placement.containers.executors)
