"""A Spark session that holds room and runs nothing. Its user is told, and nothing is taken."""

import math
from contextlib import suppress

from jupyter_capacity.admission.view import View
from jupyter_capacity.clusters.base import Cluster
from jupyter_capacity.model.application import Application
from jupyter_capacity.model.errors import ClusterError
from jupyter_capacity.model.problem import Problem
from jupyter_capacity.model.wording import duration, rough_memory
from jupyter_capacity.queues.table import row_of


def idle_after_seconds(application: Application, view: View, queue: str) -> float:
    in_force = view.policy.for_queue(queue, application.main_partition)
    return math.inf if in_force.when_idle == "off" else 60 * in_force.idle_minutes


async def idle(
    application: Application, idle_seconds: float, view: View, queue: str, cluster: Cluster
) -> Problem | None:
    place = queue, application.main_partition
    row = row_of(view, *place) if view.reading.current else None
    in_yarn, need = row.waiting_applications if row else 0, ""
    if row and (row.outcome == "wait" or (row.used_percent or 0) > row.threshold_percent):
        need = f", and queue {queue} has no room for others"
    elif _others_want_more(application, view, queue):
        need = ", and others are waiting for room"
    if need or in_yarn:
        with suppress(ClusterError):  # The scheduler's own figure is only the least that wait.
            listed = await cluster.waiting_applications()
            here = [each for each in listed if view.path_of(each.queue) == queue]
            in_yarn = max(in_yarn, sum(each.main_partition == place[1] for each in here))
    if waiting := in_yarn + (view.lines[place].length if place in view.lines else 0):
        need = f", and {waiting:,} {'is' if waiting == 1 else 'are'} waiting"
    if not need and view.policy.for_queue(*place).when_idle != "always":
        return None
    room = rough_memory(application.allocated.memory_mib) if application.has_size else "its room"
    held = f"{room} for {duration(idle_seconds)}"
    return Problem("idle", f"This notebook has held {held} without a job{need}.")


def _others_want_more(application: Application, view: View, path: str) -> bool:
    queue = view.current.snapshot.queues.get(path) if view.current else None
    share = queue.shares.get(application.main_partition) if queue else None
    own = application.usage.get(application.main_partition)
    return bool(share and own and share.pending.minus(own.pending).memory_mib)
