"""Idle room that non-exclusive partitions lend to requests without a label."""

from jupyter_capacity.clusters.yarn.forecast.placement import Limit, Placement
from jupyter_capacity.model.demand import Containers
from jupyter_capacity.model.destination import Destination
from jupyter_capacity.model.resources import NOTHING, Resources
from jupyter_capacity.model.snapshot import DEFAULT_PARTITION, ROOT
from jupyter_capacity.model.wording import amount, scarcest, sentence, usage


def with_lent(placement: Placement, started: int) -> int:
    """How many containers start, if `started` do in the queue's own room."""
    return started if placement.lender else started + lent_containers(placement, started)


def lent_containers(placement: Placement, started: int, *, idle: bool = False) -> int:
    """How many containers the lenders would take after the first `started`, the driver first."""
    if placement.partition != DEFAULT_PARTITION or not (started or placement.may_borrow_for_driver):
        return 0
    lent = 0
    for name in placement.sized.lenders:
        needs_driver = not started + lent
        containers = _on_lender(placement, name, needs_driver)
        on_nodes = placement.sized.pack(name, *containers[:2], idle=idle).likely
        taken = min(containers.count_in(_room(placement, name, idle)), on_nodes)
        lent += taken if needs_driver else max(taken - 1, 0)
    return lent


def lender_limit(placement: Placement, lender: Destination, *, idle: bool = False) -> Limit | None:
    """For a job that runs on lent room alone."""
    started = lent_containers(placement, 0, idle=idle)
    if started >= (placement.containers.needed if idle else 1 + placement.containers.executors):
        return None
    containers = _on_lender(placement, lender.partition, needs_driver=True)
    room = _room(placement, lender.partition, idle)
    need = containers.total if started >= containers.needed else containers.first(containers.needed)
    subject = f"partition {lender.partition}, on which this job would run,"
    if need.fits_in(room):
        code = "request_too_large" if idle else "no_node_has_room"
        message = f"The nodes of {subject} have room for {started} of its containers."
        return Limit(code, message, started)
    dimension = scarcest(need, room)
    needs = f"and it needs {amount(need, dimension)}"
    if idle:
        message = f"{sentence(subject)} holds {amount(room, dimension)}, {needs}. Ask for less."
        return Limit("request_too_large", message)
    total = _room(placement, lender.partition, idle=True)
    return Limit(
        "partition_full",
        f"{sentence(subject)} has {amount(room, dimension)} free "
        f"({usage(total.minus(room), total, dimension)} in use), {needs}.",
        started,
    )


def _on_lender(placement: Placement, name: str, needs_driver: bool) -> Containers:
    """The job's own driver may have this partition's label, and take its room first."""
    elsewhere, containers = placement.driver_elsewhere, placement.containers
    if elsewhere and elsewhere.partition == name:
        return containers._replace(driver=elsewhere.containers.driver)
    return containers if needs_driver else containers._replace(driver=NOTHING)


def _room(placement: Placement, name: str, idle: bool) -> Resources:
    total = placement.snapshot.partitions[name].total or NOTHING
    return total if idle else total.minus(placement.snapshot.queues[ROOT].shares[name].used)
