"""The cluster and the Jupyter server that are measured."""

import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import requests

from jupyter_capacity.testing import SimulatedCluster, generated_layout
from tests.support.server import Server, running_server

ROOMY_PICK = {"queue": "team0", "partition": "gpu", "executors": 4}
FULL_PICK = {"queue": "team1", "partition": "highmem"}
# As the picker asks.
POLL_SECONDS = 3
WINDOW = "limit=100&picked_queue=team0"


class Row(NamedTuple):
    measure: str
    ours: str
    baseline: str
    result: str
    target: str = ""
    met: bool = True


def print_heading() -> None:
    load = os.getloadavg()[0]
    print(f"Python {platform.python_version()}, {os.cpu_count()} cores, load {load:.1f}\n")
    print("| Measure | Ours | Compared with | Result | Target |\n|---|---|---|---|---|")


def print_row(row: Row) -> bool:
    """Whether it met its target."""
    target = row.target if row.met else f"{row.target}: **missed**"
    print("|", " | ".join([*row[:4], target]), "|", flush=True)
    return row.met


@contextmanager
def busy_cluster(queues: int) -> Iterator[SimulatedCluster]:
    """Twenty applications run, and the queue of `FULL_PICK` is at its cap."""
    layout = generated_layout(queues).with_queue("team1", maximum={"highmem": 2})
    with SimulatedCluster(layout) as cluster:
        for number in range(19):
            cluster.submit(f"team{number * queues // 19}", user=f"user{number}", executors=4)
        cluster.fill("team1", partition="highmem")
        prepare_reply(cluster)
        yield cluster


def prepare_reply(cluster: SimulatedCluster) -> int:
    """Have the simulator encode its reply now, not during a measurement. Gives its size."""
    return len(requests.get(f"{cluster.url}/ws/v1/cluster/scheduler", timeout=300).content)


@contextmanager
def jupyter(cluster: SimulatedCluster | None, **settings: object) -> Iterator[Server]:
    """With the benchmark's instruments. Without a cluster, the extension is not loaded."""
    extensions = {"jupyter_capacity": cluster is not None, "benchmarks.speed.instruments": True}
    with running_server(
        cluster.url if cluster else None,
        ServerApp={"jpserver_extensions": extensions},
        CapacityApp=settings,
    ) as server:
        yield server


def cpu_ms(server: Server) -> float:
    return float(server.call("GET", "benchmark/cpu")["cpu_ms"])
