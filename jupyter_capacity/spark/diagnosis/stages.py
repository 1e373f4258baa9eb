"""A running stage, with all that the rules may ask about it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

from jupyter_capacity.spark.diagnosis.plans import Plan
from jupyter_capacity.spark.diagnosis.replies import Job, Stage, Task, TaskSummary
from jupyter_capacity.spark.layers.job import job_of
from jupyter_capacity.spark.layers.stack import NO_LAYERS
from jupyter_capacity.spark.request import Request


class Details(Protocol):
    """Each costs the driver a request, so a rule asks only when the stage's totals look bad."""

    def running_tasks(self, stage: Stage) -> list[Task]:
        """At most a few dozen."""

    def finished_tasks(self, stage: Stage) -> TaskSummary: ...

    def plan(self, job_id: int) -> Plan | None:
        """None for a job on RDDs."""

    def operations(self, stage: Stage) -> frozenset[str]:
        """The RDD operations in Spark's picture of the stage, such as `coalesce`."""

    def settings(self) -> Mapping[str, str]:
        """As the session was built."""

    def spark_version(self) -> str: ...


@dataclass(frozen=True)
class RunningStage:
    stage: Stage
    job: Job
    now: float
    age_seconds: float
    slots: int
    busy_slots: int
    task_memory_bytes: float
    peak_heap_bytes: int
    """Of any executor, as of its last heartbeat. Zero if none has said."""
    details: Details

    @property
    def name(self) -> str:
        return f"Stage {self.stage.stage_id}"

    @property
    def plan(self) -> Plan | None:
        return self.details.plan(self.job.job_id)


def request_of(settings: Mapping[str, str]) -> Request:
    return job_of(NO_LAYERS.with_settings(settings, "code"), is_strict=False).request
