"""Reasons why a request cannot run as the cluster is configured, however long it waits."""

from jupyter_capacity.clusters.yarn.forecast.access import is_denied
from jupyter_capacity.clusters.yarn.forecast.driver_limits import driver_obstacle
from jupyter_capacity.clusters.yarn.forecast.lending import lender_limit, lent_containers
from jupyter_capacity.clusters.yarn.forecast.lookup import nearest_name
from jupyter_capacity.clusters.yarn.forecast.placement import Limit, Placement
from jupyter_capacity.clusters.yarn.forecast.user_limits import user_ceiling_obstacle
from jupyter_capacity.model.resources import NOTHING, Resources
from jupyter_capacity.model.wording import (
    amount,
    listing,
    partition_name,
    scarcest,
    sentence,
)


def find_obstacle(placement: Placement) -> Limit | None:
    return (
        _queue_obstacle(placement)
        or _partition_obstacle(placement)
        or (None if placement.lender else _capacity_obstacle(placement))
        or _application_obstacle(placement)
        or _container_obstacle(placement)
        or _size_obstacle(placement)
        or driver_obstacle(placement)
    )


def _queue_obstacle(placement: Placement) -> Limit | None:
    queue = placement.queue
    if not queue.is_leaf:
        leaves = [
            path
            for path, other in placement.snapshot.queues.items()
            if other.is_leaf and path.startswith(f"{queue.path}.")
        ]
        hint = f" Pick a queue inside it: {listing(leaves, 'or')}." if leaves else ""
        return Limit(
            "parent_queue", f"Queue {queue.path} is a parent queue and takes no applications.{hint}"
        )
    for level in placement.lineage:
        if level.state != "RUNNING":
            above = "" if level is queue else f", the parent of {queue.path},"
            return Limit(
                "queue_stopped",
                f"Queue {level.path}{above} is {level.state.lower()} "
                "and takes no new applications.",
            )
    if is_denied(placement):
        return Limit(
            "access_denied",
            f"User {placement.user} may not submit to queue {queue.path}. "
            "Ask the cluster's administrator for access.",
        )
    return None


def _partition_obstacle(placement: Placement) -> Limit | None:
    snapshot, queue, partition = placement.snapshot, placement.queue, placement.partition
    if partition not in snapshot.partitions:
        labels = sorted(name for name in snapshot.partitions if name)
        if nearest := nearest_name(partition, labels):
            hint = f"Did you mean {nearest}?"
        else:
            hint = f"It has {listing(labels)}." if labels else "Leave the partition out."
        return Limit(
            "unknown_partition", f"The cluster schedules no partition named {partition}. {hint}"
        )
    if not queue.may_use(partition):
        usable = [partition_name(name) for name in queue.shares if queue.may_use(name)]
        hint = f" It may use {listing(usable)}." if usable else ""
        return Limit(
            "partition_not_allowed", f"Queue {queue.path} may not use partition {partition}.{hint}"
        )
    return None


def _capacity_obstacle(placement: Placement) -> Limit | None:
    total = placement.snapshot.partitions[placement.partition].total
    if total is not None and not total.memory_mib:
        subject, _ = placement.level_name(placement.lineage[-1])
        return Limit("no_nodes", f"{sentence(subject)} has no running nodes.")
    cap = placement.share.cap
    if cap is not None and not cap.memory_mib:
        return Limit("no_capacity", f"{sentence(placement.name)} is given no capacity.")
    if total is not None and placement.total.gpus and not total.gpus:
        subject, _ = placement.level_name(placement.lineage[-1])
        return Limit("no_gpus", f"{sentence(subject)} has no GPUs that YARN schedules.")
    return None


def _application_obstacle(placement: Placement) -> Limit | None:
    queue = placement.queue
    if queue.max_applications_per_user < 0:
        return Limit(
            "no_capacity",
            f"Queue {queue.path} rejects every application: it has a user-limit-factor of -1, "
            "which Hadoop understands only from 3.4. Take another queue, and tell the cluster's "
            "administrator.",
        )
    if not min(
        queue.max_applications, queue.max_applications_per_user, queue.max_running_applications
    ):
        return Limit("no_capacity", f"Queue {queue.path} is limited to 0 applications.")
    return None


def _container_obstacle(placement: Placement) -> Limit | None:
    demand, queue = placement.demand, placement.queue
    maxima = {
        f"queue {queue.path} allows": queue.max_container,
        "the largest node has": placement.snapshot.largest_container,
    }
    # A maximum binds in cores too, even where the scheduler ignores cores when fitting.
    asked = {"The driver": demand.driver, "An executor": demand.executor}
    for role, container in asked.items():
        for source, maximum in maxima.items():
            if container and maximum and not container.fits_in(maximum):
                return _too_large(role, container, maximum, source)
    return None


def _too_large(role: str, container: Resources, maximum: Resources, source: str) -> Limit:
    dimension = scarcest(container, maximum)
    overhead = " with its overhead" if dimension == 0 else ""
    return Limit(
        "container_too_large",
        f"{role} needs {amount(container, dimension)}{overhead}, but {source} at most "
        f"{amount(maximum, dimension)} for one container. Ask for less.",
    )


def _size_obstacle(placement: Placement) -> Limit | None:
    if placement.lender:
        return lender_limit(placement, placement.lender, idle=True)
    containers = placement.containers
    if lent_containers(placement, 0, idle=True) >= containers.needed:
        return None
    # An executor that another partition could take leaves only the driver to fit here.
    needed = 1 if lent_containers(placement, 1, idle=True) else containers.needed
    if obstacle := _node_size_obstacle(placement, needed):
        return obstacle
    smallest = placement.smallest if needed > 1 else containers.driver
    for level, share in placement.levels:
        if share.cap is not None and not smallest.fits_in(share.cap):
            dimension, need = placement.shortfall(share.cap, containers.count_in(share.cap))
            subject, where = placement.level_name(level)
            return Limit(
                "request_too_large",
                f"{sentence(subject)} holds at most {amount(share.cap, dimension)}{where}, "
                f"and {need}. Ask for less.",
            )
    return user_ceiling_obstacle(placement) if needed > 1 else None


def _node_size_obstacle(placement: Placement, needed: int) -> Limit | None:
    driver, executor, _ = placement.containers
    partition = placement.partition
    if placement.sized.pack(partition, driver, executor, idle=True).likely >= needed:
        return None
    sizes = placement.snapshot.partitions[partition].node_sizes or (NOTHING,)
    for role, container in (("The driver", driver), ("An executor", executor)):
        best = max(sizes, key=lambda size: (container.count_in(size) > 0, size))
        if not container.fits_in(best):
            return _too_large(
                role, container, best, f"the largest node{placement.on_partition} has"
            )
    return Limit(
        "request_too_large",
        f"The nodes{placement.on_partition} cannot hold the driver and one executor together "
        f"({amount(driver, 0)} and {amount(executor, 0)}). Ask for less.",
    )
