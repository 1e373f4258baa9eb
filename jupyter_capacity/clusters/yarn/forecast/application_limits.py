"""How many applications a queue, or a user, may have and may run."""

from jupyter_capacity.clusters.yarn.forecast.placement import Limit, Placement
from jupyter_capacity.model.wording import count, sentence

_CODE = "application_limit"


def application_limit(placement: Placement) -> Limit | None:
    for level in placement.lineage:
        running = level.applications - level.held_back_applications
        if level.applications >= level.max_applications:
            number, most = level.applications, level.max_applications
        elif running >= level.max_running_applications:
            number, most = running, level.max_running_applications
        else:
            continue
        subject = "the cluster" if level.parent is None else f"queue {level.path}"
        has = f"{sentence(subject)} has {count(number, 'application')}"
        return Limit(_CODE, f"{has}; its limit is {most:,}.")
    return _user_in_queue(placement) or _user_in_cluster(placement) or _unreported(placement)


def _user_in_queue(placement: Placement) -> Limit | None:
    queue = placement.queue
    user = queue.users.get(placement.user or "")
    if user is None or user.applications < queue.max_applications_per_user:
        return None
    return Limit(
        _CODE,
        f"User {placement.user} has {count(user.applications, 'application')} in queue "
        f"{queue.path}; the limit for one user is {queue.max_applications_per_user:,}.",
    )


def _user_in_cluster(placement: Placement) -> Limit | None:
    limits = placement.snapshot.max_running_by_user
    most = limits.get(placement.user, limits.get(None))
    if most is None or (running := placement.sized.running_for_user) < most:
        return None
    return Limit(
        _CODE,
        f"{sentence(placement.who)} has {count(running, 'application')} on the cluster; "
        f"the limit for that user is {most:,}.",
    )


def _unreported(placement: Placement) -> Limit | None:
    held_back = placement.queue.held_back_applications
    if not held_back or "running_limits" not in placement.snapshot.hidden:
        return None
    return Limit(
        _CODE,
        f"A limit on running applications holds back {count(held_back, 'application')} in queue "
        f"{placement.queue.path}.",
    )
