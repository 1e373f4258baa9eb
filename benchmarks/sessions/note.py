"""python -m benchmarks.sessions.note: how soon a cell that names a full queue is told why."""

import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import requests

from jupyter_capacity.testing import HadoopCluster
from jupyter_capacity.testing.spark import installed_pyspark, spark_variables
from tests.support.notebook import Notebook
from tests.support.server import Server, running_server

RUNS = 9
TARGET_SECONDS = 5
_CELL = """from pyspark import SparkContext
from pyspark.sql import SparkSession
SparkContext._ensure_initialized()
print("The JVM is up.", flush=True)
SparkSession.builder.master("yarn").config("spark.yarn.queue", "sandbox").getOrCreate()
"""


def main() -> int:
    pyspark = installed_pyspark()
    assert pyspark, "This needs PySpark: pip install --group cluster"
    with (
        HadoopCluster() as cluster,
        running_server(cluster.url, CapacityApp={"user": "analyst"}) as server,
        tempfile.TemporaryDirectory() as folder,
    ):
        cluster.fill("sandbox")
        server.add_kernelspec("pyspark", spark_variables(cluster, pyspark, Path(folder), {}))
        noted, listed = zip(*(measure(cluster, server) for _ in range(RUNS)), strict=True)
    for what, seconds in {"The note": noted, "YARN lists the application": listed}.items():
        print(f"{what}: median {median(seconds):.2f} s, longest {max(seconds):.2f} s")
    return int(max(noted) > TARGET_SECONDS)


def measure(cluster: HadoopCluster, server: Server) -> tuple[float, float]:
    """Seconds from the JVM being up until the note, and until YARN has the application."""
    with Notebook(server, "pyspark", {"queue": "etl"}) as notebook:
        query = {"applicationTags": notebook.ask()["tag"]}
        cell, moments = notebook.start(_CELL), []
        for has_happened in (
            lambda: cell.printed,
            lambda: any("100% full" in note["message"] for note in cell.notes),
            lambda: requests.get(f"{cluster.url}/ws/v1/cluster/apps", query).json()["apps"],
        ):
            while not has_happened():
                assert not cell.is_done.wait(0.05), cell
            moments.append(time.perf_counter())
    return moments[1] - moments[0], moments[2] - moments[0]


if __name__ == "__main__":
    sys.exit(main())
