"""Seeded mixes of a site's defaults, a kernelspec, a pick and code, on a loaded cluster."""

import random
from dataclasses import dataclass

from jupyter_capacity.testing import GIB, Layout, QueueSpec, Resources, Worker

LAYOUT = Layout(
    queues=(
        QueueSpec("default", 20, maximum=25),
        QueueSpec("etl", {"": 40, "large": 50}, maximum={"": 40, "large": 50}),
        QueueSpec("research", 30, maximum=30),
        QueueSpec("training", {"": 10, "large": 50}, {"": 20, "large": 50}, default_label="large"),
    ),
    workers=(Worker("worker", 80 * GIB, 80), Worker("large-worker", 48 * GIB, 48, label="large")),
    calculator="dominant",  # Otherwise YARN records one core for every container.
    # Fine rounding, so that an error in the arithmetic cannot hide.
    minimum_allocation=Resources(128, 1),
    maximum_allocation=Resources(10 * GIB, 8),
)
CAPS_MIB = {
    ("default", ""): 20 * GIB,
    ("etl", ""): 32 * GIB,
    ("etl", "large"): 24 * GIB,
    ("research", ""): 24 * GIB,
    ("training", "large"): 24 * GIB,
}
_QUEUES = ("default", "etl", "research", "training")
_COUNTS = (1, 2, 3, 4)
_HEAPS = ("512m", "700m", "1g", "1500m", "2g", "3G", "4g", "6g", "9500m")

HABITS = {
    "dataproc": {"yarn.unmanagedAM.enabled": "true", "yarn.am.memory": "640m"},
    # Apache Spark ignores it, as it would in a file that was copied from EMR.
    "emr's factor": {"yarn.executor.memoryOverheadFactor": 0.1875},
    "references": {
        "yarn.queue": "${env:TEAM_QUEUE}",
        "yarn.am.memory": "${env:TEAM_ROOM}",
    },
    "sourced sizes": {},
    "first cell": {},
}
"""Each with what it adds to the site's defaults."""

Settings = dict[str, object]
"""Without `spark.`."""


@dataclass(frozen=True)
class Mix:
    number: int
    deploy_mode: str
    site: Settings
    kernelspec: Settings
    uses_flags: bool
    """The kernelspec says --executor-memory and the like, where there is such a flag."""
    pick: dict[str, object] | None
    code: Settings
    free_mib: int | None
    """What the load leaves in each queue; None is no load."""
    habit: str
    """One of `HABITS`, or none."""

    @property
    def drops_kernelspec(self) -> bool:
        return self.habit == "first cell" and self.deploy_mode == "client"

    @property
    def kept_kernelspec(self) -> Settings:
        return {} if self.drops_kernelspec else self.kernelspec

    @property
    def is_known_at_start(self) -> bool:
        """No code changes it."""
        return not (self.code or (self.drops_kernelspec and self.kernelspec))


def mix(seed: int, number: int) -> Mix:
    rng = random.Random(f"{seed}/{number}")
    mode = "cluster" if number % 4 == 3 else "client"
    # In cluster mode the application is submitted before any code runs.
    has_code = mode == "client" and rng.random() < 0.6
    code = _settings(rng, mode, 0.2, queue_chance=0.5) if has_code else {}
    has_pick = not code or rng.random() < 0.8
    habit = rng.choice([*HABITS, *HABITS, "", "", ""])
    # Sites turn it on, and often start from no executor.
    usual = {"dynamicAllocation.enabled": rng.choice(["true", "false"]), **HABITS.get(habit, {})}
    return Mix(
        number,
        mode,
        site=_settings(rng, mode, 0.3) | usual,
        kernelspec=_settings(rng, mode, 0.2),
        uses_flags=rng.random() < 0.5,
        pick=_pick(rng) if has_pick else None,
        code=code,
        free_mib=rng.choice([None, 512, *(gib * GIB for gib in (3, 4, 5, 6, 9))]),
        habit=habit,
    )


def _some(rng: random.Random, chance: float, choices: dict[str, tuple[object, ...]]) -> Settings:
    return {key: rng.choice(values) for key, values in choices.items() if rng.random() < chance}


def _settings(rng: random.Random, mode: str, chance: float, queue_chance: float = 0.3) -> Settings:
    settings = _some(rng, 2 * chance, {"executor.memory": _HEAPS, "executor.instances": _COUNTS})
    settings |= _some(rng, queue_chance, {"yarn.queue": _QUEUES})
    settings |= _some(
        rng,
        chance,
        {
            "executor.cores": (1, 2, 4),
            "executor.memoryOverhead": ("400", "1g", "2g"),
            "executor.memoryOverheadFactor": (0.2, 0.4),
            "driver.memory": ("600m", "1g", "2g"),
            "yarn.am.memory": ("600m", "1g"),
        },
    )
    settings |= _some(
        rng,
        chance / 2,
        {
            "executor.pyspark.memory": ("300m", "1g"),
            "executor.minMemoryOverhead": ("600m",),
            "yarn.executor.memoryOverhead": ("700",),
            "driver.memoryOverhead": ("512m", "1g"),
            "driver.cores": (2,),
            "yarn.am.cores": (2,),
            "task.cpus": (0.5, 1),
            "yarn.tags": ("team=risk,nightly",),
        },
    )
    if rng.random() < chance / 2:
        settings |= {"memory.offHeap.enabled": "true", "memory.offHeap.size": "512m"}
    if rng.random() < chance:
        most = rng.choice((1, 2, 3, 50))
        counts = {"minExecutors": (0, 1), "initialExecutors": (1, min(most, 3))}
        bounds = {"enabled": "true", "maxExecutors": most} | _some(rng, 0.6, counts)
        settings |= {f"dynamicAllocation.{key}": value for key, value in bounds.items()}
    return settings


def _pick(rng: random.Random) -> dict[str, object]:
    queue, partition = rng.choice(list(CAPS_MIB))
    place = {"queue": queue} | ({"partition": partition} if rng.random() < 0.7 else {})
    sizes = _some(rng, 0.5, {"executors": _COUNTS, "executor_memory": _HEAPS})
    rarer = {
        "executor_cores": (1, 2),
        "driver_memory": ("1g", "1500m"),
        "executor_memory_overhead_factor": (0.25,),
        "max_executors": (4,),
    }
    return place | sizes | _some(rng, 0.2, rarer)
