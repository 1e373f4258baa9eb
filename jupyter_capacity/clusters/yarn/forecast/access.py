"""Whether a queue's access lists admit the user."""

from jupyter_capacity.clusters.yarn.forecast.placement import Placement
from jupyter_capacity.model.wording import listing


def is_denied(placement: Placement) -> bool:
    return _is_admitted(placement) is False


def needed_groups(placement: Placement) -> str:
    """The groups' names, if it takes one of them and the user is not known to be in any."""
    submitters = placement.queue.submitters
    if submitters is None or _is_admitted(placement) is not None:
        return ""
    return listing(sorted(submitters.groups), "or") if submitters.groups else ""


def _is_admitted(placement: Placement) -> bool | None:
    queue, user, experience = placement.queue, placement.user, placement.demand.experience
    if not placement.snapshot.enforces_access_lists or queue.has_own_access_list:
        return True
    submitters = queue.submitters
    # A queue that is yet to be made has its parent's rights.
    known = {queue.path} if queue.path in placement.snapshot.queues else {queue.path, queue.parent}
    if known & experience.admitting_queues or (submitters and user in submitters.users):
        return True
    is_unlisted = user is not None and submitters is not None and not submitters.groups
    return False if is_unlisted or known & experience.denied_queues else None
