"""The description of a cluster that both test clusters are built from."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

from jupyter_capacity.model.resources import Resources

GIB = 1024

Share = float | str
"""A percentage of the parent. Real Hadoop also takes text: "2w", "[memory=4096,vcores=4]"."""


@dataclass(frozen=True)
class Worker:
    name: str
    memory_mib: int
    vcores: int
    gpus: int = 0
    label: str = ""


@dataclass(frozen=True)
class QueueSpec:
    """A queue. The defaults limit nothing, so one user can fill it to its cap.

    Fair Scheduler takes the default partition's `capacity` as the weight, and ignores what it
    has no setting for: labels, `state`, user limits and `max_applications`.
    """

    name: str
    capacity: Share | Mapping[str, Share]
    """The guarantee: one figure for the default partition, or one per partition."""
    maximum: Share | Mapping[str, Share] = 100
    children: tuple[QueueSpec, ...] = ()
    labels: tuple[str, ...] | None = None
    """Accessible labels, or ("*",); by default those named in `capacity`."""
    default_label: str | None = None
    state: Literal["RUNNING", "STOPPED"] = "RUNNING"
    am_percent: float = 100
    user_limit_percent: float = 100
    user_limit_factor: float = 100
    max_applications: int | None = None
    max_parallel_applications: int | None = None
    max_container: Resources | None = None
    preemptable: bool = True
    submit_acl: str = " "
    """In Hadoop's form, "user,user group". Rights are inherited, and root allows all by default."""
    admin_acl: str = " "
    properties: Mapping[str, str] = field(default_factory=dict)
    """Raw settings for real Hadoop: what follows the queue's path, or Fair's element names."""

    @property
    def capacities(self) -> Mapping[str, Share]:
        return _by_partition(self.capacity)

    @property
    def maxima(self) -> Mapping[str, Share]:
        return _by_partition(self.maximum)

    @property
    def accessible_labels(self) -> tuple[str, ...]:
        return tuple(filter(None, self.capacities)) if self.labels is None else self.labels

    def may_use(self, partition: str) -> bool:
        return not partition or not {partition, "*"}.isdisjoint(self.accessible_labels)


@dataclass(frozen=True)
class Layout:
    queues: tuple[QueueSpec, ...]
    """The children of root."""
    workers: tuple[Worker, ...]
    labels: Mapping[str, bool] = field(default_factory=dict)
    """Whether each label is exclusive. A label that only a worker names is exclusive."""
    scheduler: Literal["capacity", "fair", "fifo"] = "capacity"
    calculator: Literal["memory", "dominant"] = "memory"
    """GPUs exist only under "dominant"."""
    minimum_allocation: Resources = Resources(GIB, 1)
    maximum_allocation: Resources = Resources(48 * GIB, 16, 8)
    preemption: bool = False
    intra_queue_preemption: bool = False
    submit_acl: str = "*"
    admin_acl: str = " "
    """Nobody, as on a real site. With "*", everyone may view and kill every application."""
    properties: Mapping[str, str] = field(default_factory=dict)
    """Raw Hadoop properties, which override the generated ones in every daemon."""
    fair_placement: str = '<rule name="specified" create="false"/><rule name="reject"/>'
    """The elements of Fair's `queuePlacementPolicy`; empty for Hadoop's default policy."""

    @cached_property
    def exclusivity(self) -> Mapping[str, bool]:
        """Every label of the cluster. Only Capacity Scheduler has any."""
        if self.scheduler != "capacity":
            return {}
        return {**{worker.label: True for worker in self.workers if worker.label}, **self.labels}

    @cached_property
    def by_path(self) -> Mapping[str, QueueSpec]:
        """Every queue by its full path, parents first, starting with root."""
        root = QueueSpec(
            "root",
            # Hadoop refuses a share for root in a partition where its children have none.
            {
                name: 100
                for queue in self.queues
                for name, share in queue.capacities.items()
                if share
            },
            children=self.queues,
            labels=("*",),
            submit_acl=self.submit_acl,
            admin_acl=self.admin_acl,
        )
        return dict(_walk("root", root))

    def path_of(self, name: str) -> str:
        """The full path of a queue named in full, or by a short name that is unique."""
        if name in self.by_path:
            return name
        paths = [path for path, queue in self.by_path.items() if queue.name == name]
        if len(paths) != 1:
            raise LookupError(f"{len(paths)} queues of the layout are named {name!r}.")
        return paths[0]

    def partition_of(self, worker: Worker) -> str:
        return worker.label if worker.label in self.exclusivity else ""

    def size_of(self, worker: Worker) -> Resources:
        gpus = worker.gpus if self.calculator == "dominant" else 0
        return Resources(worker.memory_mib, worker.vcores, gpus)

    def is_running(self, path: str) -> bool:
        return all(self.by_path[step].state == "RUNNING" for step in lineage(path))

    def with_queue(self, name: str, /, **changes: Any) -> Layout:
        """A copy in which one queue's fields are changed."""
        target = self.path_of(name)

        def rebuild(path: str, queue: QueueSpec) -> QueueSpec:
            children = tuple(rebuild(f"{path}.{child.name}", child) for child in queue.children)
            return replace(queue, **{"children": children, **(changes if path == target else {})})

        return replace(self, queues=rebuild("root", self.by_path["root"]).children)


def lineage(path: str) -> list[str]:
    """The paths from root down to this queue."""
    names = path.split(".")
    return [".".join(names[:depth]) for depth in range(1, len(names) + 1)]


def _by_partition(shares: Share | Mapping[str, Share]) -> Mapping[str, Share]:
    return {"": shares} if isinstance(shares, int | float | str) else shares


def _walk(path: str, queue: QueueSpec) -> Iterator[tuple[str, QueueSpec]]:
    yield path, queue
    for child in queue.children:
        yield from _walk(f"{path}.{child.name}", child)


DEFAULT_LAYOUT = Layout(
    queues=(
        QueueSpec(
            "analytics",
            {"": 35, "gpu": 40},
            children=(QueueSpec("adhoc", {"": 60, "gpu": 100}), QueueSpec("reports", 40)),
        ),
        QueueSpec("default", 5),
        QueueSpec("etl", 25),
        QueueSpec("research", {"": 15, "gpu": 40}),
        QueueSpec("retired", 5, state="STOPPED"),
        QueueSpec("sandbox", 10, maximum=30),
        QueueSpec("training", {"": 5, "gpu": 20}, default_label="gpu"),
    ),
    workers=(Worker("worker", 200 * GIB, 100), Worker("gpu-worker", 128 * GIB, 64, 8, "gpu")),
    calculator="dominant",
)


def generated_layout(queues: int) -> Layout:
    """`queues` leaves, root.group0.team0 onwards, ten to a parent, on three partitions."""
    partitions = ("", "gpu", "highmem")
    groups = [range(start, min(start + 10, queues)) for start in range(0, queues, 10)]

    def one_of(siblings: int) -> dict[str, Share]:
        return dict.fromkeys(partitions, 100 / siblings)

    return Layout(
        queues=tuple(
            QueueSpec(
                f"group{number}",
                one_of(len(groups)),
                children=tuple(QueueSpec(f"team{team}", one_of(len(teams))) for team in teams),
            )
            for number, teams in enumerate(groups)
        ),
        workers=tuple(
            Worker(f"worker{number}", 512 * GIB, 128, label=partitions[number % 3])
            for number in range(max(3, queues // 10))
        ),
    )
