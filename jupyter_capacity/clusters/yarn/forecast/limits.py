"""Limits that hold a request back now, and lift as other work ends."""

from collections.abc import Iterator, Mapping

from jupyter_capacity.clusters.yarn.forecast.application_limits import application_limit
from jupyter_capacity.clusters.yarn.forecast.backlog import backlog_limit
from jupyter_capacity.clusters.yarn.forecast.driver_limits import driver_limit, user_driver_limit
from jupyter_capacity.clusters.yarn.forecast.lending import lender_limit
from jupyter_capacity.clusters.yarn.forecast.placement import Limit, Placement
from jupyter_capacity.clusters.yarn.forecast.rivals import rival_limit
from jupyter_capacity.clusters.yarn.forecast.user_limits import user_limit
from jupyter_capacity.model.resources import Resources
from jupyter_capacity.model.wording import amount, sentence, usage


def tightest_limit(
    placement: Placement, reclaimed: Mapping[str, Resources] | None = None
) -> Limit | None:
    """The limit that lets the fewest containers start; None when all of them do.

    `reclaimed` is the room, by queue path, that preemption is counted on to free.
    """
    limits = all_limits(placement, reclaimed)
    return min(limits, key=lambda limit: limit.containers, default=None)


def all_limits(
    placement: Placement, reclaimed: Mapping[str, Resources] | None = None
) -> Iterator[Limit]:
    applications, *drivers = admission_limits(placement)
    if placement.lender:
        limits = [applications, *drivers, lender_limit(placement, placement.lender)]
    else:
        limits = [
            applications,
            *_cap_limits(placement, reclaimed or {}),
            *drivers,
            user_limit(placement),
            backlog_limit(placement),
            None if reclaimed else rival_limit(placement),
            None if reclaimed else _node_limit(placement),
        ]
    return filter(None, limits)


def admission_limits(placement: Placement) -> tuple[Limit | None, ...]:
    """Those that keep an application from starting, wherever there may be room."""
    return (
        application_limit(placement),
        driver_limit(placement) if placement.share.drivers_limit_is == "known" else None,
        user_driver_limit(placement),
    )


def _cap_limits(placement: Placement, reclaimed: Mapping[str, Resources]) -> Iterator[Limit]:
    if placement.free is not None and placement.total.fits_in(placement.free):
        return
    for level, share in placement.levels:
        subject_code = "partition_full" if level.parent is None else "queue_full"
        if share.cap is None:
            if (share.used_percent or 0) >= 100:
                subject, where = placement.level_name(level)
                yield Limit(subject_code, f"{sentence(subject)} is 100% full{where}.")
            continue
        cap = share.cap.plus(reclaimed[level.path]) if level.path in reclaimed else share.cap
        room = cap.minus(share.used)
        if placement.total.fits_in(room):
            continue
        containers = placement.containers.count_in(room)
        dimension, need = placement.shortfall(room, containers)
        subject, where = placement.level_name(level)
        yield Limit(
            subject_code,
            f"{sentence(subject)} has {amount(room, dimension)} free{where} "
            f"({usage(share.used, share.cap, dimension)} in use), and {need}.",
            containers,
        )


def _node_limit(placement: Placement) -> Limit | None:
    driver, executor, executors = placement.containers
    containers = placement.sized.pack(placement.partition, driver, executor).likely
    if containers > executors:
        return None
    which = "another" if containers > 1 else "an"
    role, container = (f"{which} executor", executor) if containers else ("the driver", driver)
    size = " and ".join(amount(container, i) for i in range(3) if container[i])
    return Limit(
        "no_node_has_room",
        f"No single node{placement.on_partition} has room for {role} of {size}.",
        containers,
    )
