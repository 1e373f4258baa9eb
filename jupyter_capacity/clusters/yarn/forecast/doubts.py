"""The reasons for a refusal that rest on something which the cluster does not show."""

from jupyter_capacity.clusters.yarn.forecast.backlog import backlog_limit
from jupyter_capacity.clusters.yarn.forecast.driver_limits import (
    may_rise_at_submission,
    may_rise_for_the_user,
)
from jupyter_capacity.clusters.yarn.forecast.lending import with_lent
from jupyter_capacity.clusters.yarn.forecast.limits import all_limits
from jupyter_capacity.clusters.yarn.forecast.placement import Limit, Placement
from jupyter_capacity.model.forecast import Prediction

_BY_DRIVER_LABEL = ("no_nodes", "no_capacity", "driver_limit", "user_driver_limit")


def doubt_about(prediction: Prediction, placement: Placement) -> str:
    """Empty if the job is stuck for any reason that is sure."""
    doubt = _doubt(prediction.code, placement)
    if doubt and prediction.outcome == "wait":
        for part in filter(None, (placement, placement.driver_elsewhere)):
            stuck = (each for each in all_limits(part) if _stops(each, part))
            if not all(_doubt(limit.code, placement) for limit in stuck):
                return ""
    return doubt


def _stops(limit: Limit, placement: Placement) -> bool:
    started = limit.containers
    return not started or with_lent(placement, started) < placement.containers.needed


def _doubt(code: str, placement: Placement) -> str:
    snapshot = placement.snapshot
    if code == "no_nodes" and not placement.partition and "labels" in snapshot.hidden:
        return "Whether labelled nodes lend their idle room could not be read."
    if "settings" in snapshot.hidden and snapshot.scheduler == "capacity":
        if code == "access_denied":
            return "Whether the cluster enforces its access lists could not be read."
        is_unlabelled = not (placement.partition or placement.driver_elsewhere)
        if code in _BY_DRIVER_LABEL and is_unlabelled and placement.sized.lenders:
            return "The cluster may give drivers a label, as EMR does; that could not be read."
    may_rise = {"driver_limit": may_rise_at_submission, "user_driver_limit": may_rise_for_the_user}
    if code in may_rise and may_rise[code](placement.driver_elsewhere or placement):
        return "YARN works that allowance out anew for each driver, and may find it larger."
    if code == "applications_ahead" and not backlog_limit(placement):
        return "YARN may have set a node aside for that queue instead, which could not be read."
    if code == "applications_ahead" and "ordering" in snapshot.hidden:
        return "Whether this queue serves its applications in order could not be read."
    is_inferred = "running_limits" in snapshot.hidden and placement.queue.held_back_applications
    if code == "application_limit" and is_inferred:
        return "The limit could not be read, and may be another user's."
    return ""
