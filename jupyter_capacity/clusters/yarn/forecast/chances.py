"""Where the order in which nodes happen to report decides the fate of a job that can start."""

from jupyter_capacity.clusters.yarn.forecast.driver_limits import may_fall_at_submission
from jupyter_capacity.clusters.yarn.forecast.lending import with_lent
from jupyter_capacity.clusters.yarn.forecast.placement import Limit, Placement


def left_to_chance(placement: Placement, limit: Limit | None, likely: int) -> str:
    """A sentence, or nothing. `limit` is the tightest one, and `likely` containers start."""
    if may_fall_at_submission(placement.driver_elsewhere or placement):
        return "It may wait instead: YARN works out the allowance for drivers anew for each one."
    driver, executor, executors = placement.containers
    _, fewest, most = placement.sized.pack(placement.partition, driver, executor)
    if fewest == most or fewest > executors:
        return ""
    worst = with_lent(placement, min(fewest, limit.containers) if limit else fewest)
    if worst < placement.containers.needed:
        return "On some nodes the driver would leave no room for an executor."
    if worst <= executors < likely:
        return "On some nodes the driver would take the room of an executor."
    is_down_to_nodes = limit and limit.code == "no_node_has_room"
    if is_down_to_nodes and likely <= executors < with_lent(placement, most):
        return "On some nodes the driver would leave room for all of them."
    return ""
