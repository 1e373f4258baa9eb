"""What one user may hold in a queue that limits its users.

The scheduler reports only the limit that it computed last, for whichever user and partition,
so the limits are worked out here from the queue's settings, by the scheduler's own rules.
"""

from bisect import bisect_left
from functools import partial

from jupyter_capacity.clusters.yarn.forecast.placement import NEW_USER, Limit, Placement
from jupyter_capacity.clusters.yarn.forecast.rounding import round_down, round_up
from jupyter_capacity.model.resources import NOTHING, Resources, sum_of
from jupyter_capacity.model.snapshot import DEFAULT_PARTITION, User
from jupyter_capacity.model.wording import amount, scarcest


def user_limit(placement: Placement) -> Limit | None:
    ceiling = _ceiling(placement)
    if ceiling is None:
        return None
    name, containers = placement.user, placement.containers
    held = _held(placement, placement.user_figures)
    gets_ceiling = (
        placement.queue.user_minimum_percent >= 100 and placement.user_figures.weight >= 1
    )
    if gets_ceiling and held.plus(placement.total).fits_in(ceiling):
        return None

    def limit_after(started: int) -> Resources:
        return _current_limit(placement, name, ceiling, containers.first(started))

    # A container is granted while use has not yet passed the limit, so one may overshoot it.
    def refused_after(started: int) -> bool:
        return placement.snapshot.exceeds(
            held.plus(containers.first(started)), limit_after(started)
        )

    if not refused_after(containers.executors):
        return None
    started = bisect_left(range(containers.executors), True, key=refused_after)
    limit = limit_after(started)
    dimension = scarcest(held.plus(containers.first(started)), limit)
    return Limit(
        "user_limit",
        f"One user may hold {amount(limit, dimension)} in {placement.name}; "
        f"{placement.who} holds {amount(held, dimension)}, "
        f"and the whole request needs {amount(placement.total, dimension)}.",
        started,
    )


def user_ceiling_obstacle(placement: Placement) -> Limit | None:
    driver, guarantee = placement.containers.driver, placement.share.guarantee
    if guarantee and (placement.queue.user_limit_factor or 0) >= 1 and driver.fits_in(guarantee):
        return None
    ceiling = _ceiling(placement)
    if ceiling is None or not placement.snapshot.exceeds(driver, ceiling):
        return None
    dimension = scarcest(driver, ceiling)
    return Limit(
        "request_too_large",
        f"One user may hold {amount(ceiling, dimension)} in {placement.name}. The driver alone "
        f"needs {amount(driver, dimension)}, so no executor would start. Ask for a smaller driver.",
    )


def is_passed_over(placement: Placement, name: str) -> bool:
    """Whether a user who asks for more is at their limit once this request competes."""
    ceiling, user = _ceiling(placement), placement.queue.users[name]
    if ceiling is None:
        return False
    held = _held(placement, user)
    limit = _current_limit(placement, name, ceiling, NOTHING)
    if placement.partition and not placement.snapshot.exceeds(held, ceiling):
        # On a label, the scheduler looks again with what the user holds without one. That gets
        # them no container, but keeps their place at the head of the queue.
        held = placement.snapshot.counted(user.used.get(DEFAULT_PARTITION, NOTHING))
    return placement.snapshot.exceeds(held, limit)


def _held(placement: Placement, user: User) -> Resources:
    return placement.snapshot.counted(user.used.get(placement.partition, NOTHING))


def _ceiling(placement: Placement) -> Resources | None:
    """The most that one user may hold, with nobody else asking."""
    factor, share = placement.queue.user_limit_factor, placement.share
    if factor is None or share.guarantee is None or share.cap is None:
        return None
    is_unguaranteed = not share.guarantee.memory_mib
    if factor < 0 or (is_unguaranteed and placement.snapshot.unguaranteed_users_reach_cap):
        return share.cap
    minimum = placement.snapshot.rounding.minimum
    base = share.guarantee if placement.snapshot.exceeds(share.guarantee, minimum) else minimum
    return round_up(base.times(factor), placement.snapshot.rounding)


def _current_limit(
    placement: Placement, name: str | None, ceiling: Resources, added: Resources
) -> Resources:
    """The ceiling, lowered towards an even split among those who ask for more, then weighted."""
    queue, share = placement.queue, placement.share
    # Use is held against the limit by shares of the cluster, but this goes by the partition's.
    partition = placement.snapshot.partitions[placement.partition]
    exceeds = partial(placement.snapshot.exceeds, within=partition.total)
    competing: dict[str | None, User] = {
        k: user for k, user in queue.users.items() if user.wants_more
    }
    # The request itself makes its user compete, which lowers everyone else's limit.
    competing[placement.user] = placement.user_figures
    rivals = [user for key, user in competing.items() if key != name]
    user = queue.users.get(name or "", NEW_USER)
    minimum = placement.snapshot.rounding.minimum
    held = (_held(placement, competitor) for competitor in (user, *rivals))
    among_competing = sum_of([added, minimum, *held])
    weights = user.weight + sum(rival.weight for rival in rivals)
    even_split = among_competing.times(1 / (weights or 1), round_up=True)
    consumed, guarantee = share.used.plus(added), share.guarantee or NOTHING
    current = guarantee if exceeds(guarantee, consumed) else consumed.plus(minimum)
    floor = current.times(queue.user_minimum_percent / 100, round_up=True)
    limit = even_split if exceeds(even_split, floor) else floor
    limit = round_up(limit, placement.snapshot.rounding)
    limit = ceiling if exceeds(limit, ceiling) else limit
    return round_down(limit.times(user.weight), placement.snapshot.rounding)
