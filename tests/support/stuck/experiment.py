"""Runs a case in a real kernel, watches it as a page does, and tries the fix."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import requests

from jupyter_capacity.testing import DEFAULT_LAYOUT, HadoopCluster, Resources
from jupyter_capacity.testing.spark import spark_variables
from tests.support.notebook import Notebook, until
from tests.support.server import IPYKERNEL, Server, running_server
from tests.support.spark import Installation, lost_the_ui_race, require_pyspark
from tests.support.stuck.cases import DRIVER, HELPERS, LEFT, MEMORY, SESSION, Case
from tests.support.stuck.evidence import SparkData
from tests.support.stuck.pasting import pasted

LAYOUT = replace(
    DEFAULT_LAYOUT,
    minimum_allocation=Resources(128, 1),
    properties={
        "yarn.nodemanager.pmem-check-enabled": "true",
        # Otherwise the check is left to cgroups, even where there are none.
        "yarn.nodemanager.resource.memory.enforced": "false",
        "yarn.nodemanager.container-monitor.interval-ms": "1000",
    },
)
POLL_SECONDS = 3
# Each case counts on its number of executors.
_DEFAULTS = {"ui.enabled": "true", "dynamicAllocation.enabled": "false"}
_YOUNG_CELL_SECONDS = 40
_SANDBOX_GIB = 60
_AFTER_CELL_SECONDS = 5
_LONGEST_RUN_SECONDS = 120
# A cell that would never end is cancelled then, and counts as having taken that long.
_ENDLESS_RUN_SECONDS = 45
FASTER = 0.75
"""A fix works if the cell then takes at most this share of its time, or no longer fails."""
# Or the second run would be the faster one, whatever the fix.
_WARM_UP = """
cores = int(spark.conf.get("spark.executor.cores"))
run(slow(ranked(keyed(20_000, 0)).repartition(cores).join(keyed(99, 0), "id", "left"), 20_000, 0.1))
run(spark.range(0, cores, 1, cores).where(pausing(1)("id")))
sc.range(cores, numSlices=cores).map(lambda n: time.sleep(1) or (n, n)).partitionBy(2).count()
"""
_NEW_FOLDER = 'folder = os.path.abspath(tempfile.mkdtemp(dir="."))'
_CLEAN_UP = """
for each in spark.streams.active: each.stop()
sc.cancelAllJobs(); spark.catalog.clearCache(); spark.sql("RESET")
"""


@dataclass
class Result:
    case: Case
    finding: Any = None
    seconds: float | None = None
    """From running the cell to the reply that had the finding."""
    others: list[Any] = field(default_factory=list)
    """Problems besides the planted one."""
    is_planted: bool = False
    """By Spark's own data."""
    is_mended: bool = False
    remark: str = ""


@contextmanager
def spark_server(
    cluster: HadoopCluster, spark: Installation | None = None, url: str = ""
) -> Iterator[Server]:
    pyspark, python, java = spark or Installation(require_pyspark())
    with running_server(url or cluster.url, CapacityApp={"user": "analyst"}) as server:
        variables = spark_variables(
            cluster, pyspark, server.directory, _DEFAULTS, python=python, java=java
        )
        variables["PYTHONPATH"] = str(pyspark.parent)
        server.add_kernelspec("pyspark", variables, argv=[str(python), *IPYKERNEL])
        yield server


def build_session(notebook: Notebook, case: Case, more: str = "") -> None:
    settings = {**SESSION, **case.static_settings}
    calls = "".join(f".config('spark.{key}', '{value}')" for key, value in settings.items())
    builder = f"SparkSession.builder.master('yarn'){calls}{more}"
    code = f"{HELPERS}\nspark = ({builder}.getOrCreate())\nsc = spark.sparkContext"
    while lost_the_ui_race(error := notebook.start(code).finish().error):
        pass
    assert not error, error


def _pause_seconds(began: float) -> int:
    """A page's pause, for a cell that began then."""
    return POLL_SECONDS * (1 if time.monotonic() - began < _YOUNG_CELL_SECONDS else 2)


def problems(notebook: Notebook) -> list[Any]:
    """Those of the newest application, each with its id."""
    newest = notebook.ask("/applications")["applications"][:1]
    return [{**problem, "id": each["id"]} for each in newest for problem in each["problems"]]


def await_finding(notebook: Notebook, code: str) -> Any:
    return until(lambda: next((each for each in problems(notebook) if each["code"] == code), None))


def is_shareable(case: Case) -> bool:
    """It leaves its session as it found it."""
    return not case.free_gib and case.cause not in (MEMORY, DRIVER, "garbage_collection", "spill")


class Lane(ExitStack):
    """Runs one case after another, in the same session where it can."""

    def __init__(self, cluster: HadoopCluster, server: Server) -> None:
        super().__init__()
        self._cluster, self._server = cluster, server
        self._shared_settings: object = None

    def run(self, case: Case) -> Result:
        self._prepare(case)
        notebook, result = self._notebook, Result(case)
        data = SparkData(self._cluster.url, notebook.run("print(sc.applicationId)"))
        after_stage, run = data.newest_stage(), _Run(notebook, case, case.work)
        for seconds, found in run.watch():
            result.others += [each for each in found if each["code"] != case.cause]
            planted = [each for each in found if each["code"] == case.cause]
            if planted and not result.finding:
                result.finding, result.seconds = planted[0], seconds
        result.is_planted = bool(case.cause) and data.shows(case, run.cell, after_stage)
        if case.cause == LEFT and result.finding:
            of_threads = [each for each in data.running_jobs() if each == 1]
            _cancel(notebook, result.finding)
            time.sleep(_AFTER_CELL_SECONDS)
            result.is_mended = data.running_jobs() == of_threads
        elif result.finding:
            self._try_the_fix(run, result)
        elif run.seconds is None or bool(run.cell.error) != case.fails:
            result.remark = f"The cell did not end as planned: {(run.cell.error or '')[:300]}"
        if is_shareable(case) and not notebook.start(_CLEAN_UP).is_done.wait(POLL_SECONDS * 5):
            self.close()
        return result

    def _prepare(self, case: Case) -> None:
        if not (is_shareable(case) and case.static_settings == self._shared_settings):
            self.close()
            if case.free_gib:
                until(lambda: not _others_in_the_sandbox(self._cluster))
                self._cluster.fill("sandbox", 100 * (1 - case.free_gib / _SANDBOX_GIB))
            self._notebook = self.enter_context(Notebook(self._server, "pyspark"))
            self.callback(setattr, self, "_shared_settings", None)
            build_session(self._notebook, case)
            if is_shareable(case) and "dynamicAllocation.enabled" not in case.session:
                self._notebook.run(_WARM_UP)
        self._shared_settings = case.static_settings if is_shareable(case) else None
        self._run_earlier_cells(case)

    def _run_earlier_cells(self, case: Case) -> None:
        keys = case.session.keys() - case.static_settings.keys()
        lines = [f"spark.conf.set('spark.{key}', '{case.session[key]}')" for key in keys]
        self._notebook.run("\n".join([*lines, _NEW_FOLDER, case.before]))

    def _try_the_fix(self, first: "_Run", result: Result) -> None:
        notebook, case = self._notebook, result.case
        message, fix = result.finding["message"], result.finding["fix"]
        work: str | None = case.work
        if "restart the kernel" in message:
            notebook.restart()
        elif first.seconds is None:
            _cancel(notebook, await_finding(notebook, result.finding["code"]))
            first.cell.finish()
        if "Put this code just before .getOrCreate()." in message:
            notebook.run("if 'spark' in dir(): spark.stop()")
            build_session(notebook, case, fix)
            self._run_earlier_cells(case)
        else:
            work = pasted(case.work, message, fix)
        if not work:
            result.remark = "Its words fit no place in the cell." if fix else "It has no code."
            return
        again = _Run(notebook, case, work)
        again.cell.is_done.wait(_LONGEST_RUN_SECONDS)
        took, before = again.elapsed_seconds, first.seconds or first.limit_seconds
        is_well = again.cell.is_done.is_set() and not again.cell.error
        result.is_mended = is_well and bool(first.has_failed or took <= FASTER * before)
        was = "It failed" if first.has_failed else f"{before:.0f} s{'' if first.seconds else '+'}"
        result.remark = f"{was}, then {took:.0f} s. {(again.cell.error or '')[:300]}".rstrip()


class _Run:
    def __init__(self, notebook: Notebook, case: Case, work: str) -> None:
        self._notebook, self._case = notebook, case
        self._began = time.monotonic()
        self.cell = notebook.start(work)
        self.seconds: float | None = None
        """None if it was still running when the watch ended."""
        self.has_failed = False
        is_endless = case.cause in ("starved", DRIVER)
        self.limit_seconds = _ENDLESS_RUN_SECONDS if is_endless else _LONGEST_RUN_SECONDS

    @property
    def elapsed_seconds(self) -> float:
        return time.monotonic() - self._began

    def watch(self) -> Iterator[tuple[float, list[Any]]]:
        """Until some seconds after the cell has ended, as a page does."""
        ends: float = self.limit_seconds
        if self._case.interrupt_seconds:
            time.sleep(self._case.interrupt_seconds)
            self._notebook.interrupt()
        while self.elapsed_seconds < ends:
            pause = _pause_seconds(self._began)
            if self.seconds is not None:
                time.sleep(POLL_SECONDS)
            elif self.cell.is_done.wait(pause):
                self.seconds, self.has_failed = self.elapsed_seconds, bool(self.cell.error)
                ends = self.seconds + _AFTER_CELL_SECONDS * (2 if self.has_failed else 0.5)
            found = problems(self._notebook)
            yield self.elapsed_seconds, found


def _others_in_the_sandbox(cluster: HadoopCluster) -> Any:
    query = {
        "queue": "root.sandbox",
        "user": "analyst",
        "states": "RUNNING",
        "user.name": "analyst",
    }
    return requests.get(f"{cluster.url}/ws/v1/cluster/apps", query, timeout=120).json()["apps"]


def _cancel(notebook: Notebook, finding: Any) -> None:
    job = f"kernels/{notebook.id}/applications/{finding['id']}/jobs/{finding['job']}"
    notebook.server.call("DELETE", f"capacity/v1/{job}", expect=204)
