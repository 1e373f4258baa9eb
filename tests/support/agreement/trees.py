"""Random queue trees, loads and requests, on five kinds of cluster."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from random import Random
from typing import Any

from jupyter_capacity.spark.request import Request, parse_request
from jupyter_capacity.testing import GIB, Layout, QueueSpec, Resources, Worker
from jupyter_capacity.testing.application import Submission

OPERATOR = "operator"
USERS = ("analyst", "engineer", "batch")
# Changing the scheduler or the tree's shape restarts the ResourceManager, so scenarios share them.
GROUP_SIZE = 15
TREE_SCENARIOS = 240

# Named as in the default layout, so that a shared test cluster keeps its NodeManagers.
PLAIN_WORKERS = (Worker("worker", 32 * GIB, 16), Worker("gpu-worker", 16 * GIB, 12))
CLUSTERS = {
    "capacity": Layout(
        (), (*PLAIN_WORKERS, Worker("extra", 24 * GIB, 12, label="fast")), labels={"fast": True}
    ),
    "capacity-gpus": Layout(
        (),
        (*PLAIN_WORKERS, Worker("extra", 32 * GIB, 16, 4, "gpu")),
        calculator="dominant",
        minimum_allocation=Resources(512, 1),
    ),
    "fair": Layout((), (*PLAIN_WORKERS, Worker("extra", 24 * GIB, 12)), scheduler="fair"),
    "capacity-shared-label": Layout(
        (), (*PLAIN_WORKERS, Worker("extra", 12 * GIB, 12, label="spare")), labels={"spare": False}
    ),
    "fifo": Layout((), PLAIN_WORKERS, scheduler="fifo"),
}
_GROUPS = (
    *("capacity", "capacity-gpus", "fair", "capacity-shared-label", "fifo"),
    *("capacity", "capacity-gpus", "fair") * 3,
    *("capacity-shared-label", "capacity"),
)


@dataclass(frozen=True)
class Scenario:
    number: int
    kind: str
    layout: Layout
    loads: tuple[Submission, ...]
    user: str
    request: Request
    is_pick: bool = True
    """Otherwise the queue's name is submitted as it is, like that of a pasted command."""


def tree_scenario(seed: int, number: int) -> Scenario:
    group = number // GROUP_SIZE
    kind = _GROUPS[group % len(_GROUPS)]
    rng = Random(f"{seed}/{number}")
    layout = random_layout(rng, CLUSTERS[kind], _shape(Random(f"{seed}/group {group}")))
    return random_scenario(rng, number, kind, layout)


def random_scenario(rng: Random, number: int, kind: str, layout: Layout) -> Scenario:
    leaves = [path for path, queue in layout.by_path.items() if not queue.children]
    target = rng.choice(leaves)
    partition = _partition(rng, layout, target)
    loads = tuple(_loads(rng, layout, leaves, target, partition))
    if rng.random() < 0.02:
        target = target.rpartition(".")[0]
    request = random_request(rng, layout, target, partition)
    return Scenario(number, kind, layout, loads, rng.choice(USERS), request)


def _shape(rng: Random, prefix: str = "q", depth: int = 1) -> dict[str, Any]:
    names = [f"{prefix}{index}" for index in range(rng.randint(2, 3) if depth == 1 else 2)]
    return {
        name: _shape(rng, name, depth + 1) if depth < 3 and rng.random() < 0.5 / depth else {}
        for name in names
    }


def random_layout(rng: Random, cluster: Layout, shape: dict[str, Any]) -> Layout:
    cluster = replace(cluster, maximum_allocation=Resources(20 * GIB, 8, 4))
    if cluster.scheduler == "fifo":
        return replace(cluster, queues=(QueueSpec("default", 100),))
    queues = _queues(rng, cluster, shape, ("", *cluster.exclusivity))
    return replace(cluster, queues=queues, submit_acl=" ", admin_acl=OPERATOR)


def _queues(
    rng: Random, cluster: Layout, shape: dict[str, Any], partitions: tuple[str, ...]
) -> tuple[QueueSpec, ...]:
    capacities: dict[str, dict[str, float]] = {name: {} for name in shape}
    for partition in partitions:
        members = [name for name in shape if not partition or rng.random() < 0.8] or [*shape][:1]
        for name, percent in zip(members, _split(rng, len(members)), strict=True):
            capacities[name][partition] = percent
    queues = []
    for name, children in shape.items():
        capacity = capacities[name]
        maximum = {
            partition: 100 if rng.random() < 0.5 else rng.randint(max(int(percent), 30), 100)
            for partition, percent in capacity.items()
        }
        queue = QueueSpec(name, capacity, maximum)
        if children:
            queue = replace(queue, children=_queues(rng, cluster, children, tuple(capacity)))
        queues.append(queue if children else _with_limits(rng, queue))
    return tuple(queues)


def _split(rng: Random, parts: int) -> list[int]:
    cuts = sorted(rng.sample(range(20, 100, 20), parts - 1))
    return [high - low for low, high in zip([0, *cuts], [*cuts, 100], strict=True)]


def _with_limits(rng: Random, queue: QueueSpec) -> QueueSpec:
    def sometimes(chance: float, value: Any, otherwise: Any = None) -> Any:
        return value if rng.random() < chance else otherwise

    labels = queue.accessible_labels
    return replace(
        queue,
        default_label=sometimes(0.2, labels[0]) if labels else None,
        state=sometimes(0.03, "STOPPED", "RUNNING"),
        am_percent=rng.choice([10, 25, 50, 50, 100, 100]),
        user_limit_percent=rng.choice([100, 100, 50, 25]),
        user_limit_factor=rng.choice([1, 1, 2, 4, -1]),
        max_applications=sometimes(0.08, rng.randint(1, 3)),
        max_parallel_applications=sometimes(0.08, rng.randint(1, 3)),
        max_container=sometimes(0.25, Resources(rng.choice([6, 8, 12]) * GIB, 4, 2)),
        submit_acl=sometimes(0.1, ",".join(rng.sample(USERS, 2)), "*"),
    )


def _partition(rng: Random, layout: Layout, path: str) -> str | None:
    queue = layout.by_path[path]
    usable = [label for label in layout.exclusivity if queue.may_use(label) or rng.random() < 0.3]
    return rng.choice([None, None, "", *usable, *usable])


def _loads(
    rng: Random, layout: Layout, leaves: list[str], target: str, partition: str | None
) -> Iterator[Submission]:
    for _ in range(rng.choice([0, 1, 2, 2, 3, 3, 4])):
        path = target if rng.random() < 0.45 else rng.choice(leaves)
        beside_request = layout.by_path[path].may_use(partition or "") and rng.random() < 0.8
        where = partition if beside_request else ""
        gpus = int(where == "gpu" and rng.random() < 0.4)
        yield Submission(
            path,
            rng.choice(USERS),
            where,
            Resources(rng.randint(1, 3) * GIB, 1),
            Resources(rng.randint(2, 6) * GIB, rng.randint(1, 3), gpus),
            rng.randint(0, 4),
        )


def random_request(rng: Random, layout: Layout, queue: str, partition: str | None) -> Request:
    fields: dict[str, Any] = {"queue": queue, "partition": partition}
    if rng.random() < 0.9:
        fields |= {
            "executors": rng.choice([1, 1, 2, 2, 3, 4, 6, 10]),
            "executor_memory": rng.choice(
                ["1g", "2g", "2g", "3g", "4g", "5500m", "7g", "11g", "19g"]
            ),
            "executor_cores": rng.choice([1, 1, 2, 2, 3, 4, 6]),
        }
        if rng.random() < 0.3:
            fields |= {"deploy_mode": "cluster", "driver_memory": rng.choice(["1g", "2g", "4g"])}
        if layout.calculator == "dominant" and rng.random() < (0.6 if partition else 0.04):
            fields["executor_gpus"] = rng.randint(1, 2)
    return parse_request(fields)
