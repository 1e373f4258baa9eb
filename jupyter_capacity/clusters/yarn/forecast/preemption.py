"""Whether a request could lose its containers, and what it could take back from others."""

from itertools import pairwise

from jupyter_capacity.clusters.yarn.forecast.placement import Placement
from jupyter_capacity.model.resources import NOTHING, Resources
from jupyter_capacity.model.snapshot import Share
from jupyter_capacity.model.verdict import Preemption


def preemption_risk(placement: Placement) -> Preemption:
    queue = placement.queue
    if queue.preemptable is False and not queue.preempts_within:
        return "protected"
    if queue.preemptable is None or placement.share.guarantee is None:
        return "unknown"
    if not _within_guarantee(placement, placement.share):
        return "borrowed"
    # The guarantee is the queue's; it does not shield one application from its neighbours.
    return "unknown" if queue.preempts_within else "guaranteed"


def reclaimable_room(placement: Placement) -> dict[str, Resources]:
    """What preemption would free for this request under each ancestor's cap, by path."""
    room: dict[str, Resources] = {}
    credit = NOTHING
    for (child, child_share), (parent, share) in pairwise(placement.levels):
        if share.reclaimable.memory_mib and _within_guarantee(placement, child_share):
            credit = credit.plus(share.reclaimable)
        elif child is placement.queue and not _within_guarantee(placement, child_share):
            break
        if credit.memory_mib:
            room[parent.path] = credit
    return room


def _within_guarantee(placement: Placement, share: Share) -> bool:
    if share.guarantee is None:
        return False
    return placement.snapshot.counted(share.used).plus(placement.total).fits_in(share.guarantee)
