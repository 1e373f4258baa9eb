"""One demand set against one destination: what every limit is worked out from."""

from __future__ import annotations

from dataclasses import replace
from functools import cache, cached_property, partial
from typing import NamedTuple

from jupyter_capacity.clusters.yarn.forecast.fair_shares import FairShares
from jupyter_capacity.clusters.yarn.forecast.nodes import pack
from jupyter_capacity.clusters.yarn.forecast.rounding import rounded_containers
from jupyter_capacity.clusters.yarn.snapshot import YarnSnapshot
from jupyter_capacity.model.demand import Containers, Demand
from jupyter_capacity.model.destination import Destination
from jupyter_capacity.model.resources import NOTHING, Resources
from jupyter_capacity.model.snapshot import DEFAULT_PARTITION, Queue, User
from jupyter_capacity.model.wording import amount, scarcest

NEW_USER = User()


class Limit(NamedTuple):
    code: str
    message: str
    containers: int = 0
    """How many containers it lets start, the driver being the first."""


class Rival(NamedTuple):
    """A queue that waits for room, as one of its ancestors sees it."""

    queue: str
    branch: str
    """The ancestor's child that it is, or is under."""
    served: float
    """The branch's use over its guarantee."""
    kept: Resources


class Sizes(NamedTuple):
    billed: Containers
    counted: Containers
    """Without the cores, where the scheduler ignores them when fitting."""
    total: Resources
    smallest: Resources
    """The driver and, if there is one, an executor."""

    @classmethod
    def of(cls, billed: Containers, counted: Containers) -> Sizes:
        return cls(billed, counted, counted.total, counted.first(counted.needed))


class SizedDemand:
    """One demand on one snapshot. Keeps the sizing and packing that all queues share."""

    def __init__(self, snapshot: YarnSnapshot, demand: Demand) -> None:
        self.snapshot = snapshot
        self.demand = demand
        self.pack = cache(partial(pack, snapshot.partitions))
        self.sizes_within = cache(partial(_sizes_within, snapshot, demand))
        self.fair_shares = FairShares(snapshot)
        self.lenders = [
            name
            for name, each in snapshot.partitions.items()
            if name and each.lends_idle_room and each.total and each.total.memory_mib
        ]
        self.rivals: dict[str, dict[str, list[Rival]]] = {}

    @cached_property
    def of_driver(self) -> SizedDemand:
        return SizedDemand(self.snapshot, replace(self.demand, executor=NOTHING, executors=0))

    @cached_property
    def running_for_user(self) -> int:
        name, queues = self.demand.user or "", self.snapshot.queues.values()
        return sum(queue.users.get(name, NEW_USER).applications for queue in queues)


def _sizes_within(snapshot: YarnSnapshot, demand: Demand, configured: Resources | None) -> Sizes:
    maximum = snapshot.largest_container or configured
    if maximum and configured:
        maximum = maximum.least(configured)
    driver, executor, executors = rounded_containers(demand, snapshot.rounding)
    # Rounding stops at the maximum; a container that starts above it is rejected.
    if maximum is not None and (demand.driver or NOTHING).fits_in(maximum):
        driver = driver.least(maximum)
    if maximum is not None and demand.executor.fits_in(maximum):
        executor = executor.least(maximum)
    counted = Containers(snapshot.counted(driver), snapshot.counted(executor), executors)
    return Sizes.of(Containers(driver, executor, executors), counted)


class Placement(Destination):
    snapshot: YarnSnapshot

    def __init__(self, sized: SizedDemand, queue: Queue, partition: str | None) -> None:
        label = sized.demand.driver_partition
        label = partition if label is None else label
        partition = queue.default_partition if partition is None else partition
        super().__init__(sized.snapshot, queue, partition)
        self.sized = sized
        self.demand = sized.demand
        self.user = sized.demand.user
        sizes = sized.sizes_within(queue.max_container)
        stays_empty = label is not None and sized.snapshot.keeps_empty_driver_label
        otherwise = DEFAULT_PARTITION if stays_empty else queue.default_partition
        driver_partition = label or sized.snapshot.driver_partition or otherwise
        self.driver_elsewhere = None
        if driver_partition != partition and self.demand.driver != NOTHING:
            self.driver_elsewhere = Placement(sized.of_driver, queue, driver_partition)
            if sizes.counted.executors:
                sizes = Sizes.of(sizes.billed, sizes.counted._replace(driver=NOTHING))
        self.billed, self.containers, self.total, self.smallest = sizes
        self.lender = self._sole_lender() if sized.lenders and not partition else None
        """Set if the queue has no room on this partition, and the job can borrow all it needs."""

    @property
    def needs_label(self) -> bool:
        # A label that the cluster gives to drivers would beat the queue's default one.
        return super().needs_label or bool(self.demand.partition and self.snapshot.driver_partition)

    @property
    def may_borrow_for_driver(self) -> bool:
        """Where the driver runs elsewhere, its place here is empty or stands for an executor."""
        is_absent = self.driver_elsewhere is not None or self.demand.driver == NOTHING
        return self.snapshot.lends_to_drivers or is_absent

    @property
    def driver_charge(self) -> Resources:
        """The Capacity Scheduler counts a driver that has no container as the smallest one."""
        if self.demand.driver == NOTHING and self.snapshot.scheduler == "capacity":
            return self.snapshot.counted(self.snapshot.rounding.minimum)
        return self.containers.driver

    @property
    def user_figures(self) -> User:
        return self.queue.users.get(self.user or "", NEW_USER)

    @property
    def who(self) -> str:
        return f"user {self.user}" if self.user else "a new user"

    def shortfall(self, room: Resources, containers: int) -> tuple[int, str]:
        """The dimension that runs out after `containers`, and what the request needs of it."""
        started = max(containers + 1, self.containers.needed)
        dimension = scarcest(self.containers.first(started), room)
        if containers >= self.containers.needed:
            return dimension, f"the whole request needs {amount(self.total, dimension)}"
        subject = "the driver and one executor need" if started == 2 else "the driver needs"
        if self.containers.driver == NOTHING:
            subject = "one executor needs"
        return dimension, f"{subject} {amount(self.containers.first(started), dimension)}"

    def _sole_lender(self) -> Destination | None:
        cap, lenders = self.share.cap, self.sized.lenders
        if cap is None or cap.memory_mib or not self.may_borrow_for_driver:
            return None
        driver = self.driver_elsewhere
        name = driver.partition if driver and driver.partition in lenders else lenders[0]
        return Destination(self.snapshot, self.queue, name)
