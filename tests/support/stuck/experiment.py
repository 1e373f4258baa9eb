"""Runs one case in a real kernel, and watches it as a page does."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from jupyter_capacity.testing import DEFAULT_LAYOUT, HadoopCluster, Resources
from jupyter_capacity.testing.spark import spark_variables
from tests.support.notebook import Cell, Notebook, until
from tests.support.server import IPYKERNEL, Server, running_server
from tests.support.spark import Installation, require_pyspark
from tests.support.stuck.cases import HELPERS, SESSION, Case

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
_GIVE_UP_SECONDS = 75
_LONGEST_RUN_SECONDS = 240


@dataclass
class Result:
    case: Case
    finding: Any = None
    seconds: float | None = None
    """From running the cell to the reply that had the finding."""
    others: list[Any] = field(default_factory=list)
    """Problems besides the planted one."""
    is_mended: bool = False
    """With the fix, the cell ran to its end without the finding."""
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
    settings = {**SESSION, **case.session}
    calls = "".join(f".config('spark.{key}', '{value}')" for key, value in settings.items())
    builder = f"SparkSession.builder.master('yarn'){calls}{more}"
    code = f"{HELPERS}\nspark = ({builder}.getOrCreate())\nsc = spark.sparkContext"
    # Spark 4 sometimes fails when YARN adds its filter to the UI while that is starting.
    while "ConcurrentModification" in (error := notebook.start(code).finish().error or ""):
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


def run(cluster: HadoopCluster, server: Server, case: Case) -> Result:
    cluster.reset(LAYOUT)
    if case.free_gib:
        cluster.fill("sandbox", 100 * (1 - case.free_gib / _SANDBOX_GIB))
    result = Result(case)
    with Notebook(server, "pyspark") as notebook:
        build_session(notebook, case)
        notebook.run(case.before)
        cell = notebook.start(case.work)
        for seconds, found in _watch(notebook, cell):
            result.others += [each for each in found if each["code"] != case.cause]
            if planted := [each for each in found if each["code"] == case.cause]:
                result.finding, result.seconds = planted[0], seconds
            if planted or (case.cause and seconds > _GIVE_UP_SECONDS):
                break
        if result.finding:
            _try_the_fix(notebook, cell, result)
        elif not cell.is_done.is_set() or bool(cell.error) != case.fails:
            result.remark = f"The cell did not end as planned: {(cell.error or '')[:300]}"
    return result


def _watch(notebook: Notebook, cell: Cell) -> Iterator[tuple[float, list[Any]]]:
    """Until some seconds after the cell has ended, as a page does."""
    began, ends = time.monotonic(), time.monotonic() + _LONGEST_RUN_SECONDS
    while time.monotonic() < ends:
        if cell.is_done.is_set():
            ends = min(ends, time.monotonic() + _AFTER_CELL_SECONDS)
        time.sleep(_pause_seconds(began))
        found = problems(notebook)
        yield time.monotonic() - began, found


def _cancel(notebook: Notebook, cell: Cell, finding: Any) -> None:
    """A lack of executors can be named before the cell has begun its job."""
    while finding["job"] is None and not cell.is_done.wait(POLL_SECONDS):
        finding = next(iter(problems(notebook)), finding)
    if finding["job"] is not None:
        job = f"kernels/{notebook.id}/applications/{finding['id']}/jobs/{finding['job']}"
        notebook.server.call("DELETE", f"capacity/v1/{job}", expect=204)
    cell.finish()


def _try_the_fix(notebook: Notebook, cell: Cell, result: Result) -> None:
    """Runs the finding's own code, as it is written."""
    case, finding = result.case, result.finding
    _cancel(notebook, cell, finding)
    if finding["fix"].startswith("."):
        notebook.run("spark.stop()")
        build_session(notebook, case, finding["fix"])
        notebook.run(case.before)
    else:
        notebook.run(finding["fix"])
    again = notebook.start(case.work)
    seen = [each for _, found in _watch(notebook, again) for each in found]
    left = [each["message"] for each in seen if each["code"] == case.cause]
    result.is_mended = bool(finding["fix"] and again.is_done.is_set() and not (left or again.error))
    if not result.is_mended:
        result.remark = f"After the fix: {(left or [again.error or 'still running'])[0][:300]}"
