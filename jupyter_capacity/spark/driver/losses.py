"""Gathers what Spark and the cluster say about the executors and tasks that have died."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from jupyter_capacity.spark.diagnosis.losses import (
    KILLED_BY_YARN,
    Shortage,
    needs_its_log,
    shortage_of,
)
from jupyter_capacity.spark.diagnosis.replies import Executor, Job, Stage, seconds_of
from jupyter_capacity.spark.driver.api import SparkApi

_EXECUTOR = re.compile(r"Lost task \S+ in stage \S+ \(TID \d+\W+\S+,? executor (\d+)\)")
_PYTHON_STEP = "Python|InPandas|InArrow"
_MAX_STAGES = 2
_MAX_LOGS_AT_ONCE = 2
_REASON_CHARACTERS = 20_000


@dataclass
class _Loss:
    at: float
    reason: str = ""
    stage: Stage | None = None
    output: str | None = None
    has_sought_output: bool = False


class Losses:
    """Each counts until a job has begun after it, and those that it may have hit have ended."""

    def __init__(self, api: SparkApi) -> None:
        self._api = api
        self._by_executor: dict[str, _Loss] = {}
        self._forgiven_until = 0.0
        self._seen: object = ((), 0, ())

    def gather(self, executors: Sequence[Executor], active: Sequence[Stage]) -> None:
        lost = [each for each in executors if each.remove_time]
        failing = [each for each in active if each.num_failed_tasks][:_MAX_STAGES]
        seen = (
            tuple(each.id for each in lost),
            sum(each.failed_tasks for each in executors),
            tuple(each.num_failed_tasks for each in failing),
        )
        if seen == self._seen:
            return
        for each in lost:
            self._add(each.id, seconds_of(each.remove_time or ""), each.remove_reason, None)
        # Spark often leaves an executor's own reason empty, and gives it with the task.
        unnamed = []
        for stage in self._api.stages("failed"):
            reason = (stage.failure_reason or "")[:_REASON_CHARACTERS]
            at = seconds_of(stage.completion_time) if stage.completion_time else 0
            if named := _EXECUTOR.search(reason):
                self._add(named[1], at, reason, stage)
            elif at > self._forgiven_until and shortage_of(reason, None, ran_python=False):
                unnamed.append(stage)  # Spark 4 gives a task's own error as it is.
        for stage in (*failing, *unnamed[:_MAX_STAGES]):
            for task in self._api.failed_tasks(stage):
                ended = seconds_of(task.launch_time) + task.duration / 1000
                self._add(task.executor_id, ended, task.error_message, stage)
        self._seen = seen

    def __bool__(self) -> bool:
        return bool(self._by_executor)

    def forgive(self, jobs: Sequence[Job]) -> None:
        """`jobs` are the running ones, or else all."""
        began = [seconds_of(each.submission_time) for each in jobs if each.submission_time]
        if began:
            pick = max if jobs[0].completion_time else min
            self._forgiven_until = max(self._forgiven_until, pick(began))
        losses = self._by_executor.items()
        self._by_executor = {key: each for key, each in losses if each.at > self._forgiven_until}

    def shortages(self, executors: Sequence[Executor], jobs: Sequence[Job]) -> list[Shortage]:
        attributes = {each.id: each.attributes for each in executors}
        unread = [
            (key, loss)
            for key, loss in self._by_executor.items()
            if needs_its_log(loss.reason) and not loss.has_sought_output
        ]
        for key, loss in unread[:_MAX_LOGS_AT_ONCE]:
            loss.output = self._api.connection.executor_output(attributes.get(key, {}))
            loss.has_sought_output = True
        found = (
            shortage_of(each.reason, each.output, ran_python=self._ran_python(each, jobs))
            for each in self._by_executor.values()
            if each.has_sought_output or not needs_its_log(each.reason)
        )
        return [each for each in found if each]

    def _add(self, executor: str, at: float, reason: str | None, stage: Stage | None) -> None:
        reason = (reason or "")[:_REASON_CHARACTERS]
        may_be_for_memory = shortage_of(reason, None, ran_python=False)
        if at > self._forgiven_until and may_be_for_memory:
            loss = self._by_executor.setdefault(executor, _Loss(at))
            loss.at, loss.reason, loss.stage = max(loss.at, at), reason, stage or loss.stage

    def _ran_python(self, loss: _Loss, jobs: Sequence[Job]) -> bool:
        if not (loss.stage and KILLED_BY_YARN.search(loss.reason)):
            return False
        job = next((each for each in jobs if loss.stage.stage_id in each.stage_ids), None)
        plan = self._api.plan(job.job_id) if job else None
        return plan.has(_PYTHON_STEP) if plan else "api.python" in loss.stage.details
