"""Looks at one running application, and remembers enough to ask little the next time."""

import math
import time
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from msgspec import structs

from jupyter_capacity.model.application import Application
from jupyter_capacity.model.cells import Interruption
from jupyter_capacity.model.errors import NotOffered
from jupyter_capacity.model.problem import Problem
from jupyter_capacity.spark.diagnosis.driver_memory import OVER_THE_LIMIT
from jupyter_capacity.spark.diagnosis.losses import killed_for_memory
from jupyter_capacity.spark.diagnosis.memory import garbage_collection, spill
from jupyter_capacity.spark.diagnosis.partitions import too_few_partitions
from jupyter_capacity.spark.diagnosis.replies import Executor, Job, Stage, seconds_of
from jupyter_capacity.spark.diagnosis.skew import skew
from jupyter_capacity.spark.diagnosis.stages import RunningStage
from jupyter_capacity.spark.driver.api import SparkApi
from jupyter_capacity.spark.driver.interrupted import InterruptedJobs
from jupyter_capacity.spark.driver.losses import Losses
from jupyter_capacity.spark.driver.results import LostResults
from jupyter_capacity.spark.versions import unsupported

_MAX_STAGES = 2
# A thread dump is the largest reply that we ask for.
_STREAMS_CACHED_SECONDS = 30
# The last of several small jobs that shared the slots has not left them idle.
_BUSY_WINDOW_SECONDS = 15


class Observation(NamedTuple):
    problems: Sequence[Problem] = ()
    oldest_job: int | None = None
    """Of those that run."""
    waited_seconds: float = 0
    """How long that job has run, if tasks are waiting for a slot."""
    idle_seconds: float = 0
    """Zero while it is less than was asked about."""
    settings: Mapping[str, str] = {}
    lost_results: int = 0
    """The finished tasks of `stuck_job` whose results the driver will never fetch."""
    stuck_job: int | None = None


class SparkWatch:
    """For one thread at a time. Raises `ClusterError`."""

    def __init__(self, api: SparkApi) -> None:
        self._api = api
        self._losses = Losses(self._api)
        self._interrupted = InterruptedJobs(self._api)
        self._results = LostResults(self._api)
        self._jobs: Sequence[Job] = ()
        self._tasks_begun: int | None = None
        self._looked_at = -math.inf
        self._worked_since = -math.inf
        self._past_jobs: list[Job] | None = None
        self._no_streams_at = -math.inf
        self._busy: deque[tuple[float, int]] = deque()

    def poll(
        self,
        application: Application,
        idle_after_seconds: float,
        interruptions: Sequence[Interruption],
    ) -> Observation:
        api = self._api
        api.begin()
        executors, jobs = api.executors(), api.running_jobs()
        stages = api.stages("active") if jobs else []
        self._note_work(executors, jobs)
        problems = [*self._killed(executors, jobs, stages)]
        lost_results, stuck_job = self._results.of(jobs, stages)
        if not lost_results:
            problems += self._slow_stages(application, executors, jobs, stages)
        problems += self._interrupted.problems(jobs, interruptions)
        if not jobs:
            idle_seconds = 0.0
            with suppress(NotOffered):  # Then it is not known to be idle.
                idle_seconds = self._idle_seconds(application, idle_after_seconds)
            return Observation(problems, idle_seconds=idle_seconds, settings=api.settings())
        oldest = min(jobs, key=lambda each: each.job_id)
        is_waiting = oldest.submission_time and any(each.waiting_tasks for each in stages)
        waited = api.now() - seconds_of(oldest.submission_time or "") if is_waiting else 0
        return Observation(
            problems, oldest.job_id, waited, 0, api.settings(), lost_results, stuck_job
        )

    def has_job_since(self, moment: float) -> bool:
        """As of the last `poll`."""
        self._api.begin()
        began = (each.submission_time for each in self._jobs or self._finished_jobs())
        return any(seconds_of(each) > moment for each in began if each)

    def tasks_over_the_limit(self) -> int | None:
        """How many the newest stage has whose results passed spark.driver.maxResultSize."""
        self._api.begin()
        failed = sorted(self._api.stages("failed"), key=lambda each: -each.stage_id)
        over = (each for each in failed if OVER_THE_LIMIT.search(each.failure_reason or ""))
        return next((each.num_tasks for each in over), None)

    def idle_seconds(self, application: Application, at_least: float) -> float:
        """Only that figure of `poll`, in fewer requests."""
        if time.monotonic() - self._worked_since < at_least:
            return 0
        self._api.begin()
        executors, jobs = self._api.executors(), self._api.running_jobs()
        self._note_work(executors, jobs)
        return 0 if jobs else self._idle_seconds(application, at_least)

    def _note_work(self, executors: Sequence[Executor], jobs: Sequence[Job]) -> None:
        now, begun = time.monotonic(), sum(each.total_tasks for each in executors)
        # The count also falls, when Spark forgets an executor that it lost long ago.
        has_worked = self._tasks_begun is not None and begun > self._tasks_begun
        if jobs or has_worked:
            self._worked_since = now if jobs else max(self._worked_since, self._looked_at)
        if jobs or begun != self._tasks_begun:
            self._past_jobs = None
        self._jobs, self._tasks_begun, self._looked_at = jobs, begun, now

    def _finished_jobs(self) -> list[Job]:
        """The newest few."""
        if self._past_jobs is None:
            ended = [each for each in self._api.all_jobs() if each.completion_time]
            self._past_jobs = sorted(ended, key=lambda each: each.completion_time or "")[-10:]
        return self._past_jobs

    def _idle_seconds(self, application: Application, at_least: float) -> float:
        age = application.elapsed_seconds
        idle_seconds = self._api.age_seconds() if age is None else age
        if min(idle_seconds, time.monotonic() - self._worked_since) < at_least:
            return 0
        if jobs := self._finished_jobs():
            idle_seconds = self._api.now() - seconds_of(jobs[-1].completion_time or "")
        now = time.monotonic()
        self._worked_since = now - idle_seconds
        if idle_seconds < at_least:
            return 0
        if now - self._no_streams_at >= min(at_least, _STREAMS_CACHED_SECONDS):
            if self._api.streaming_queries():
                self._worked_since = now
                return 0
            self._no_streams_at = now
        return idle_seconds

    def _killed(
        self, executors: Sequence[Executor], jobs: Sequence[Job], stages: Sequence[Stage]
    ) -> Iterator[Problem]:
        self._losses.gather(executors, stages)
        if not self._losses:
            return
        recent = jobs or self._finished_jobs()
        self._losses.forgive(recent)
        shortages = self._losses.shortages(executors, recent)
        job_id = min((each.job_id for each in jobs), default=None)
        for problem in killed_for_memory(shortages, self._api.settings()):
            yield structs.replace(problem, job=job_id)

    def _most_busy_slots(self, stages: Sequence[Stage]) -> int:
        now = time.monotonic()
        self._busy.append((now, sum(each.num_active_tasks for each in stages)))
        while now - self._busy[0][0] > _BUSY_WINDOW_SECONDS:
            self._busy.popleft()
        return max(busy for _, busy in self._busy)

    def _slow_stages(
        self,
        application: Application,
        executors: Sequence[Executor],
        jobs: Sequence[Job],
        stages: Sequence[Stage],
    ) -> Iterator[Problem]:
        if stages and unsupported(self._api.spark_version()):
            return
        live = [each for each in executors if each.is_active]
        slots = sum(each.max_tasks for each in live)
        peaks = [each.peak_memory_metrics for each in live if each.peak_memory_metrics]
        busy_slots = self._most_busy_slots(stages)
        begun = [each for each in stages if each.first_task_launched_time and slots]
        begun.sort(key=lambda each: each.first_task_launched_time or "")
        for stage in begun[:_MAX_STAGES]:
            job = next((each for each in jobs if stage.stage_id in each.stage_ids), None)
            if job is None:
                continue
            now = self._api.now()
            running = RunningStage(
                stage,
                job,
                now,
                age_seconds=now - seconds_of(stage.first_task_launched_time or ""),
                slots=slots,
                busy_slots=busy_slots,
                task_memory_bytes=sum(each.max_memory for each in live) / slots,
                peak_heap_bytes=max((each.heap_bytes for each in peaks), default=0),
                details=self._api,
            )
            page = f"stages/stage/?id={stage.stage_id}&attempt={stage.attempt_id}"
            url = application.url and f"{application.url.rstrip('/')}/{page}"
            for problem in _problems_of(running):
                yield structs.replace(problem, job=job.job_id, url=url)


def _problems_of(running: RunningStage) -> list[Problem]:
    """A skewed task also spills, and leaves slots idle, but more partitions would not mend it."""
    if uneven := skew(running):
        return [uneven]
    found = (too_few_partitions(running), spill(running), garbage_collection(running))
    return [each for each in found if each]
