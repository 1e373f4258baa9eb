"""The part of a queue that drivers (ApplicationMasters) may hold: everyone's, and one user's."""

from jupyter_capacity.model.resources import NOTHING, Resources
from jupyter_capacity.model.wording import amount, scarcest, usage
from jupyter_capacity.yarn.forecast.placement import Limit, Placement
from jupyter_capacity.yarn.forecast.rounding import round_up


def driver_limit(placement: Placement) -> Limit | None:
    used, limit = placement.share.drivers_used, placement.share.drivers_limit
    if limit is None or (placement.snapshot.exempts_first_driver and not used.memory_mib):
        return None
    if excess := _excess(placement, used, limit, "drivers"):
        return Limit("driver_limit", f"Drivers (ApplicationMasters) {excess}")
    return None


def user_driver_limit(placement: Placement) -> Limit | None:
    if not placement.share.drivers_used.memory_mib or (limit := _for_one_user(placement)) is None:
        return None
    used = placement.user_figures.drivers_used.get(placement.partition, NOTHING)
    if excess := _excess(placement, used, limit, "one user's drivers"):
        message = f"The drivers (ApplicationMasters) of {placement.who} {excess}"
        return Limit("user_driver_limit", message)
    return None


def _excess(
    placement: Placement, used: Resources, limit: Resources, allowed_for: str
) -> str | None:
    """If one more driver would pass `limit`, the end of a sentence that says so."""
    used, driver = placement.snapshot.counted(used), placement.containers.driver
    if placement.driver_elsewhere or used.plus(driver).fits_in(limit):
        return None
    dimension = scarcest(used.plus(driver), limit)
    return (
        f"in {placement.name} hold {usage(used, limit, dimension)} allowed for {allowed_for}, "
        f"and this one needs {amount(driver, dimension)}."
    )


def _for_one_user(placement: Placement) -> Resources | None:
    queue, snapshot = placement.queue, placement.snapshot
    factor, fraction = queue.user_limit_factor, placement.share.drivers_fraction
    guarantee = placement.share.guarantee
    if factor is None or fraction is None or guarantee is None:
        return None
    if factor >= 0:
        competing = sum(
            other.wants_more or 0 < other.applications == other.waiting_applications
            for other in queue.users.values()
        )
        even_part = max(queue.user_minimum_percent / 100, 1 / max(competing, 1))
        fraction *= min(even_part * placement.user_figures.weight, 1) * factor
    # The calculator that counts cores rounds the product up; the other rounds it down.
    scale = guarantee.part if snapshot.enforces_cores else guarantee.times
    return round_up(scale(fraction), snapshot.rounding)
