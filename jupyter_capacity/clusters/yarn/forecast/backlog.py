"""A queue that serves in order gives its room to earlier applications, or holds it for them."""

from jupyter_capacity.clusters.yarn.forecast.placement import Limit, Placement
from jupyter_capacity.clusters.yarn.forecast.user_limits import is_passed_over
from jupyter_capacity.model.resources import Resources
from jupyter_capacity.model.wording import amount


def backlog_limit(placement: Placement) -> Limit | None:
    queue, free = placement.queue, placement.free
    pending = placement.snapshot.counted(placement.share.pending)
    if not (pending.memory_mib and queue.serves_in_order) or free is None:
        return None
    room = free.minus(pending)
    if placement.total.fits_in(room) or not _comes_first(placement, pending, free):
        return None
    containers = placement.containers.count_in(room)
    dimension, need = placement.shortfall(room, containers)
    return Limit(
        "applications_ahead",
        f"Earlier applications in {placement.name} are waiting for {amount(pending, dimension)} "
        f"and come first; {amount(free, dimension)} is free, and {need}.",
        containers,
    )


def _comes_first(placement: Placement, pending: Resources, free: Resources) -> bool:
    """The scheduler passes over applications that wait for a driver or sit at a user limit, and
    does not say how much of the pending demand is theirs."""
    users = placement.queue.users
    asking = {name for name, user in users.items() if user.wants_more or user.waiting_applications}
    served = {
        name
        for name in asking
        if not (users[name].waiting_applications or is_passed_over(placement, name))
    }
    if not served or served == asking:
        return bool(served)
    # If a node could take all that is free, then what they wait for is more than that.
    rooms = placement.snapshot.partitions[placement.partition].node_rooms or ()
    counted = placement.snapshot.counted(free)
    return not pending.fits_in(free) and any(counted.fits_in(room) for room in rooms)
