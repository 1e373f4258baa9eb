"""The part of a queue that drivers (ApplicationMasters) may hold: everyone's, and one user's."""

import math

from jupyter_capacity.clusters.yarn.forecast.placement import Limit, Placement
from jupyter_capacity.clusters.yarn.forecast.rounding import round_up
from jupyter_capacity.model.resources import NOTHING, UNLIMITED, Resources
from jupyter_capacity.model.wording import amount, scarcest, usage


def driver_limit(placement: Placement) -> Limit | None:
    used = placement.share.drivers_used
    limit = _at_submission(placement) or _once_busy(placement, idle=False)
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


def may_rise_for_the_user(placement: Placement) -> bool:
    """YARN counts the users whose applications all wait only now and then."""
    limit = _for_one_user(placement, counts_waiting=False)
    used = placement.user_figures.drivers_used.get(placement.partition, NOTHING)
    return limit is not None and _takes_one_more(placement, used, limit)


def may_rise_at_submission(placement: Placement) -> bool:
    share, free = placement.share, placement.free
    if not (_is_worked_out_anew(placement) and free and share.cap and share.drivers_limit):
        return False
    reported = share.drivers_limit.least(_for_room(placement, share.cap))
    limits = reported, _for_room(placement, share.used.plus(free))
    return any(_takes_one_more(placement, share.drivers_used, limit) for limit in limits)


def may_fall_at_submission(placement: Placement) -> bool:
    share, free = placement.share, placement.free
    if not (_is_worked_out_anew(placement) and free):
        return False
    rooms = [share.used.plus(free)]
    # A queue that asks for more is offered its own nodes and the lenders' in turn.
    if share.pending.memory_mib:
        rooms += [_cap_on(placement, name) for name in placement.sized.lenders]
    limits = (_for_room(placement, room) for room in rooms)
    return not all(_takes_one_more(placement, share.drivers_used, limit) for limit in limits)


def driver_obstacle(placement: Placement) -> Limit | None:
    limit, driver = _once_busy(placement, idle=True), placement.driver_charge
    if limit is None or driver.fits_in(limit):
        return None
    return Limit(
        "request_too_large",
        f"Drivers (ApplicationMasters) may hold at most {amount(limit, 0)} in {placement.name}, "
        f"and this one needs {amount(driver, 0)}. Ask for a smaller driver.",
    )


def _is_worked_out_anew(placement: Placement) -> bool:
    """On the default partition, the Capacity Scheduler works the limit out for each new driver,
    from the room that the queue had on the partition of the last node that it was offered.
    The reply shows the limit for the driver before."""
    share = placement.share
    is_limited = share.drivers_fraction and share.drivers_used.memory_mib
    return bool(is_limited and not placement.partition and placement.snapshot.exempts_first_driver)


def _at_submission(placement: Placement) -> Resources | None:
    share, free = placement.share, placement.free
    if not (_is_worked_out_anew(placement) and free and share.cap and share.drivers_limit):
        return share.drivers_limit
    if share.pending.memory_mib:
        return _for_room(placement, share.used.plus(free))
    # Lent room is taken last, once the queue's own nodes have been tried.
    borrowed = (name for name in placement.sized.lenders if _borrows(placement, name))
    cap = next((_cap_on(placement, name) for name in borrowed), share.cap)
    return share.drivers_limit.least(_for_room(placement, cap))


def _borrows(placement: Placement, partition: str) -> bool:
    share = placement.queue.shares.get(partition)
    return bool(share and share.used.memory_mib and not share.drivers_used.memory_mib)


def _cap_on(placement: Placement, partition: str) -> Resources:
    share = placement.queue.shares.get(partition)
    return (share and share.cap) or NOTHING


def _for_room(placement: Placement, room: Resources) -> Resources:
    share = placement.share
    guarantee = share.guarantee or NOTHING
    usable = room if placement.snapshot.counted(guarantee).fits_in(room) else guarantee
    return _fraction_of(placement, usable, share.drivers_fraction or 0)


def _fraction_of(placement: Placement, whole: Resources, fraction: float) -> Resources:
    # The calculator that counts cores rounds the product up; the other rounds it down.
    scale = whole.part if placement.snapshot.enforces_cores else whole.times
    return round_up(scale(fraction), placement.snapshot.rounding)


def _once_busy(placement: Placement, *, idle: bool) -> Resources | None:
    """Fair's limit, which follows from the queue's share. `idle` empties the other queues."""
    fraction = placement.share.drivers_fraction
    if placement.queue.weight is None or fraction is None or not 0 <= fraction <= 1:
        return None
    share_mib = placement.sized.fair_shares.once_busy_mib(placement.queue, alone=idle)
    return Resources(math.ceil(int(share_mib) * fraction), UNLIMITED, UNLIMITED)


def _takes_one_more(placement: Placement, used: Resources, limit: Resources) -> bool:
    snapshot = placement.snapshot
    after = snapshot.counted(used).plus(placement.driver_charge)
    if placement.driver_elsewhere or after.fits_in(limit):
        return True
    return not (snapshot.limits_each_resource_of_drivers or snapshot.exceeds(after, limit))


def _excess(
    placement: Placement, used: Resources, limit: Resources, allowed_for: str
) -> str | None:
    """If one more driver would pass `limit`, the end of a sentence that says so."""
    if _takes_one_more(placement, used, limit):
        return None
    used, driver = placement.snapshot.counted(used), placement.driver_charge
    dimension = scarcest(used.plus(driver), limit)
    return (
        f"in {placement.name} hold {usage(used, limit, dimension)} allowed for {allowed_for}, "
        f"and this one needs {amount(driver, dimension)}."
    )


def _for_one_user(placement: Placement, *, counts_waiting: bool = True) -> Resources | None:
    queue = placement.queue
    factor, fraction = queue.user_limit_factor, placement.share.drivers_fraction
    guarantee = placement.share.guarantee
    if factor is None or fraction is None or guarantee is None:
        return None
    if factor >= 0:
        competing = sum(
            counts_waiting
            if 0 < other.applications == other.waiting_applications
            else other.wants_more
            for other in queue.users.values()
        )
        even_part = max(queue.user_minimum_percent / 100, 1 / max(competing, 1))
        fraction *= min(even_part * placement.user_figures.weight, 1) * factor
    return _fraction_of(placement, guarantee, fraction)
