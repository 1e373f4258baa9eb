"""Starts one mix's kernel on a real server, lets PySpark submit, and watches YARN."""

import shlex
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import requests

from jupyter_capacity.spark.settings import DEDICATED_FLAGS
from jupyter_capacity.testing import HadoopCluster
from jupyter_capacity.testing.spark import installed_pyspark, spark_variables
from tests.support.notebook import Cell, Notebook, until
from tests.support.server import Server
from tests.support.sessions.mixes import CAPS_MIB, LAYOUT, Mix

SERVER_SETTINGS: dict[str, Any] = {"CapacityApp": {"user": "analyst", "refresh_seconds": 0}}
# Nothing is refused, so that YARN gets to judge every mix.
_POLICY = 'mode = "warn"\nthreshold_percent = 100'
_QUIET_SECONDS = 3
_FLAGS = {setting: flag for flag, setting in DEDICATED_FLAGS.items()}
# Where Spark starts with no executor, one task makes it ask for its first.
_FIRST_JOB = """
import time
counts = "executor.instances dynamicAllocation.minExecutors dynamicAllocation.initialExecutors"
conf = spark.sparkContext.getConf()
if conf.get("spark.dynamicAllocation.enabled") == "true":
    if not any(int(conf.get(f"spark.{key}", "0")) for key in counts.split()):
        spark.sparkContext.parallelize([1], 1).foreach(lambda _: time.sleep(600))
"""
_DRIVER = f"""from pyspark.sql import SparkSession
spark = SparkSession.builder.getOrCreate()
{_FIRST_JOB}
time.sleep(600)
"""
_TEAM = {"TEAM_QUEUE": "research", "TEAM_ROOM": "600m"}
_FIRST_CELL = "import os; os.environ['PYSPARK_SUBMIT_ARGS'] = '--name mine pyspark-shell'"


class Seen(NamedTuple):
    outcome: str
    footprint: dict[str, int] | None
    """What the application held and still asked for; None if it never got to ask."""
    error: str | None = None
    """What the cell raised, since Spark can fail for reasons of its own."""


@dataclass(frozen=True)
class Result:
    mix: Mix
    at_start: Any
    at_session: Any
    """Verdicts as the HTTP API gives them, or None."""
    seen: Seen
    kept_tags: bool

    def agrees(self, verdict: Any) -> bool:
        is_as_large = self.seen.footprint in (None, verdict["footprint"])
        return bool(verdict["outcome"] == self.seen.outcome and is_as_large)


def run(cluster: HadoopCluster, server: Server, mix: Mix, directory: Path) -> Result:
    cluster.reset(LAYOUT)
    server.set_policy(_POLICY)
    for (queue, partition), cap_mib in CAPS_MIB.items() if mix.free_mib else ():
        if (queue, partition) in _possible_places(mix):
            cluster.fill(queue, 100 * (1 - (mix.free_mib or 0) / cap_mib), partition=partition)
    _add_kernelspec(cluster, server, mix, directory)
    if mix.deploy_mode == "cluster":
        return _launched_by_spark(cluster, server, mix)
    with Notebook(server, "mix", mix.pick) as notebook:
        at_start = notebook.ask()["verdict"]
        calls = "".join(f".config('spark.{key}', '{value}')" for key, value in mix.code.items())
        notebook.run("from pyspark.sql import SparkSession")
        if mix.habit == "first cell":
            notebook.run(_FIRST_CELL)
        builder = f"SparkSession.builder.master('yarn'){calls}"
        cell = notebook.start(f"spark = {builder}.getOrCreate()\n{_FIRST_JOB}")
        at_session = until(lambda: notebook.ask()["session"])["verdict"]
        watch = _Watch(cluster, notebook.ask()["tag"], cell)
        return Result(mix, at_start, at_session, watch.outcome(), watch.has_tags_of(mix))


def _possible_places(mix: Mix) -> list[tuple[str, str]]:
    """Loading only the queues that some layer names saves time."""
    layers = (mix.site, mix.kernelspec, mix.code)
    named = {
        "default",
        _TEAM["TEAM_QUEUE"],
        (mix.pick or {}).get("queue"),
        *(each.get("yarn.queue") for each in layers),
    }
    return [place for place in CAPS_MIB if place[0] in named]


def _add_kernelspec(cluster: HadoopCluster, server: Server, mix: Mix, directory: Path) -> None:
    pyspark = installed_pyspark()
    assert pyspark, "This needs PySpark: pip install --group cluster"
    variables = spark_variables(cluster, pyspark, directory, mix.site) | _TEAM
    if mix.habit == "sourced sizes":
        (directory / "sizes.sh").write_text("export SPARK_EXECUTOR_CORES=2\n")
        lines = ("export SPARK_EXECUTOR_MEMORY=3g", 'source "$SPARK_CONF_DIR/sizes.sh"')
        (directory / "spark-env.sh").write_text("\n".join(lines))
    words = []
    for name, value in mix.kernelspec.items():
        flag = _FLAGS.get(f"spark.{name}") if mix.uses_flags else None
        words += [flag, str(value)] if flag else ["--conf", f"spark.{name}={value}"]
    options = shlex.join(words)
    if mix.deploy_mode == "client":
        server.add_kernelspec(
            "mix", variables | {"PYSPARK_SUBMIT_ARGS": f"{options} pyspark-shell"}
        )
        return
    # As the kernelspecs of Enterprise Gateway do.
    variables["SPARK_OPTS"] = (
        f"--master yarn --deploy-mode cluster --name ${{KERNEL_ID:-kernel}} {options} "
        "${KERNEL_EXTRA_SPARK_OPTS}"
    )
    (directory / "driver.py").write_text(_DRIVER)
    script = f'eval "$SPARK_HOME/bin/spark-submit" "$SPARK_OPTS" {directory}/driver.py'
    ended = server.directory / "ended"
    ended.unlink(missing_ok=True)
    argv = ["sh", "-c", f"{script}; touch {ended}; sleep 600"]
    server.add_kernelspec("mix", variables, argv=argv, interrupt_mode="signal")


def _launched_by_spark(cluster: HadoopCluster, server: Server, mix: Mix) -> Result:
    body = {"name": "mix", "capacity": mix.pick}
    kernel_id = server.call("POST", "api/kernels", body, expect=201)["id"]
    try:
        started = server.call("GET", f"capacity/v1/kernels/{kernel_id}")
        watch = _Watch(cluster, started["tag"], server.directory / "ended")
        return Result(mix, started["verdict"], None, watch.outcome(), watch.has_tags_of(mix))
    finally:
        server.call("DELETE", f"api/kernels/{kernel_id}", expect=204)


class _Watch:
    def __init__(self, cluster: HadoopCluster, tag: str, submitter: Cell | Path) -> None:
        self._cluster = cluster
        self._tag = tag
        self._submitter = submitter
        self._application: Any = None

    def outcome(self) -> Seen:
        """Only an empty cluster tells a wait from a job that can never run."""
        loaded = self._settled()
        if loaded in ("fits", "partial"):
            return Seen(loaded, self._footprint())
        self._cluster.drain()
        if loaded != "failed" and self._settled() in ("fits", "partial"):
            return Seen("wait", self._footprint())
        error = self._submitter.error if isinstance(self._submitter, Cell) else None
        return Seen("never", None, error)

    def has_tags_of(self, mix: Mix) -> bool:
        theirs = str({**mix.site, **mix.kept_kernelspec, **mix.code}.get("yarn.tags", self._tag))
        tags = self._application["applicationTags"] if self._application else theirs
        return set(theirs.split(",")) <= set(tags.split(","))

    def _settled(self) -> str:
        last, since = None, time.monotonic()
        while True:
            time.sleep(0.3)
            state = self._state()
            if state != last:
                last, since = state, time.monotonic()
            if state[0] == "failed":
                return "failed"
            if state[0] != "starting" and time.monotonic() - since > self._patience(state):
                return state[0]

    def _patience(self, state: tuple[str, int]) -> float:
        # An ApplicationMaster that has only just registered has not asked for executors yet.
        return 4 * _QUIET_SECONDS if state == ("fits", 1) else _QUIET_SECONDS

    def _state(self) -> tuple[str, int]:
        url = f"{self._cluster.url}/ws/v1/cluster/apps"
        query = {"applicationTags": self._tag, "user.name": "analyst"}
        listed = (requests.get(url, query, timeout=120).json()["apps"] or {}).get("app", [])
        self._application = application = listed[0] if listed else None
        submitter = self._submitter
        has_failed = submitter.exists() if isinstance(submitter, Path) else submitter.error
        if has_failed or (application and application["finishedTime"]):
            return "failed", 0
        if application is None:
            return "starting", 0
        containers = application["runningContainers"] + application["unmanagedApplication"]
        if application["state"] != "RUNNING":
            return ("stuck" if containers < 1 else "starting"), containers
        if not self._total("pending")["memory_mib"]:
            return "fits", containers
        return ("partial" if containers > 1 else "stuck"), containers

    def _total(self, *kinds: str) -> dict[str, int]:
        usages = self._application["resourceInfo"]["resourceUsagesByPartition"]
        parts = [usage[kind] for usage in usages for kind in kinds]
        memory_mib, vcores = (sum(each[name] for each in parts) for name in ("memory", "vCores"))
        return {"memory_mib": memory_mib, "vcores": vcores, "gpus": 0}

    def _footprint(self) -> dict[str, int]:
        return self._total("used", "pending")
