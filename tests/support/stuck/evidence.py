"""Whether a cause was really planted, by Spark's own data. Nothing here is the product's code."""

import re
import statistics
from typing import Any

import requests

from tests.support.notebook import Cell
from tests.support.stuck.cases import DRIVER, FEW, LEFT, MEMORY, Case

_EXECUTOR_RAN_OUT = re.compile(r"MemoryError|memory limit|Exit status: (52|137|143|-104)")


class SparkData:
    def __init__(self, cluster_url: str, application: str) -> None:
        self._url = f"{cluster_url}/proxy/{application}/api/v1/applications/{application}"

    def get(self, path: str, **query: object) -> Any:
        reply = requests.get(f"{self._url}/{path}", {"user.name": "analyst", **query}, timeout=120)
        return reply.json()

    def newest_stage(self) -> int:
        return max((each["stageId"] for each in self.get("stages")), default=-1)

    def running_jobs(self) -> list[int]:
        """The number of tasks in each."""
        return [each["numTasks"] for each in self.get("jobs", status="running")]

    def shows(self, case: Case, cell: Cell, after_stage: int) -> bool:
        executors = [each for each in self.get("allexecutors") if each["id"] != "driver"]
        live = [each for each in executors if each["isActive"]]
        if case.cause == "starved":
            return 2 * len(live) <= int(str(case.session.get("executor.instances", 1)))
        if case.cause == LEFT:
            return cell.is_done.is_set() and max(self.running_jobs(), default=0) > 1
        if case.cause == MEMORY:
            return bool(_EXECUTOR_RAN_OUT.search(cell.error or ""))
        if case.cause == DRIVER:
            is_said = re.search("OutOfMemoryError|maxResultSize", f"{cell.error} {cell.logged}")
            return bool(is_said) and live == executors
        slots = sum(each["maxTasks"] for each in live)
        stages = [each for each in self.get("stages") if each["stageId"] > after_stage]
        return any(self._stage_shows(case, each, slots) for each in stages)

    def _stage_shows(self, case: Case, stage: Any, slots: int) -> bool:
        tasks = self.get(f"stages/{stage['stageId']}/{stage['attemptId']}/taskList", length=1000)
        times = [each.get("duration", 0) for each in tasks]
        if case.cause == "spill":
            return bool(stage["diskBytesSpilled"] and stage["memoryBytesSpilled"] >= 2**27)
        if case.cause == "garbage_collection":
            return bool(stage["jvmGcTime"] >= max(0.2 * sum(times), 3000))
        if max(times, default=0) < 10_000:
            return False
        if case.cause == FEW:
            return bool(2 * stage["numTasks"] <= slots)
        *others, slowest = sorted(tasks, key=lambda each: each.get("duration", 0))
        if not others or slowest["duration"] < 2 * statistics.median(sorted(times)[:-1]):
            return False
        usual = map(statistics.median, zip(*map(_read, others), strict=True))
        return any(size > 2 * each for size, each in zip(_read(slowest), usual, strict=True))


def _read(task: Any) -> tuple[int, int]:
    """Rows and bytes."""
    own, shuffled = (task["taskMetrics"][each] for each in ("inputMetrics", "shuffleReadMetrics"))
    size = own["bytesRead"] + shuffled["localBytesRead"] + shuffled["remoteBytesRead"]
    return own["recordsRead"] + shuffled["recordsRead"], size
