"""One request set against one queue and partition: what every limit is worked out from."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from jupyter_capacity.model.demand import Demand
from jupyter_capacity.model.resources import NOTHING, Resources
from jupyter_capacity.model.snapshot import Queue, Rounding, Share, Snapshot
from jupyter_capacity.model.wording import amount, partition_name, scarcest
from jupyter_capacity.yarn.forecast.nodes import Packing


class Limit(NamedTuple):
    code: str
    message: str
    containers: int = 0
    """How many containers it lets start, the driver being the first."""


class Containers(NamedTuple):
    driver: Resources
    executor: Resources
    executors: int

    @classmethod
    def rounded(cls, demand: Demand, rounding: Rounding) -> Containers:
        executor = rounding.apply(demand.executor) if demand.executors else NOTHING
        return cls(rounding.apply(demand.driver or NOTHING), executor, demand.executors)

    @property
    def total(self) -> Resources:
        return self.first(1 + self.executors)

    @property
    def needed(self) -> int:
        """A job does nothing without its driver and, if it has executors, one of them."""
        return 2 if self.executors else 1

    def first(self, containers: int) -> Resources:
        if containers < 1:
            return NOTHING
        return self.driver.plus(self.executor.times(containers - 1))

    def count_in(self, room: Resources) -> int:
        if not self.driver.fits_in(room):
            return 0
        return 1 + min(self.executor.count_in(room.minus(self.driver)), self.executors)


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


class Trial:
    """One request on one snapshot; keeps the work that all of its placements share."""

    def __init__(self, snapshot: Snapshot, demand: Demand) -> None:
        self.snapshot = snapshot
        self.demand = demand
        self.packing = Packing(snapshot.partitions)
        self.lenders = [
            name for name, each in snapshot.partitions.items() if name and each.lends_idle_room
        ]
        self._sizes: dict[Resources | None, Sizes] = {}

    @cached_property
    def of_driver(self) -> Trial:
        return Trial(self.snapshot, replace(self.demand, executor=NOTHING, executors=0))

    def sizes_within(self, maximum: Resources | None) -> Sizes:
        if maximum not in self._sizes:
            driver, executor, executors = Containers.rounded(self.demand, self.snapshot.rounding)
            # Rounding stops at the maximum; a container that starts above it is rejected.
            if maximum is not None and (self.demand.driver or NOTHING).fits_in(maximum):
                driver = driver.least(maximum)
            if maximum is not None and self.demand.executor.fits_in(maximum):
                executor = executor.least(maximum)
            count = self.snapshot.counted
            counted = Containers(count(driver), count(executor), executors)
            self._sizes[maximum] = Sizes.of(Containers(driver, executor, executors), counted)
        return self._sizes[maximum]


class Placement:
    def __init__(self, trial: Trial, queue: Queue, partition: str | None) -> None:
        self.trial = trial
        self.snapshot = snapshot = trial.snapshot
        self.user = trial.demand.user
        self.queue = queue
        self.partition = partition = queue.default_partition if partition is None else partition
        self.lineage = snapshot.lineage(queue)
        sizes = trial.sizes_within(queue.max_container)
        # YARN reads an empty label on a driver, unlike one on an executor, as no label at all.
        self.driver_elsewhere = None
        if not partition and queue.default_partition:
            self.driver_elsewhere = Placement(trial.of_driver, queue, queue.default_partition)
            if sizes.counted.executors:
                sizes = Sizes.of(sizes.billed, sizes.counted._replace(driver=NOTHING))
        self.billed, self.containers, self.total, self.smallest = sizes
        self.share = queue.shares.get(partition) or Share(cap=NOTHING)
        self.levels = [(q, q.shares[partition]) for q in self.lineage if partition in q.shares]
        self.free = self._least_room()

    @property
    def on_partition(self) -> str:
        """Empty on a cluster with one partition, whose users need not know the word."""
        several = self.partition or len(self.snapshot.partitions) > 1
        return f" on {partition_name(self.partition)}" if several else ""

    @property
    def name(self) -> str:
        return f"queue {self.queue.path}{self.on_partition}"

    def level_name(self, level: Queue) -> tuple[str, str]:
        """A level as a sentence's subject, and the partition to name after its verb."""
        if level.parent is None:
            return (partition_name(self.partition) if self.on_partition else "the cluster"), ""
        above = "" if level is self.queue else f", the parent of {self.queue.path},"
        return f"queue {level.path}{above}", self.on_partition

    def _least_room(self) -> Resources | None:
        """The least room under the cap of the queue and of every ancestor."""
        if self.share.cap is None:
            return None
        free = self.share.cap
        for _, share in self.levels:
            if share.cap is not None:
                free = free.least(share.cap.minus(share.used))
        return free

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
