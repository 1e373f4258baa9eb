"""Finds the jobs that an interrupted cell has left running, and that nobody waits for."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from jupyter_capacity.model.cells import Interruption
from jupyter_capacity.model.problem import Problem
from jupyter_capacity.model.wording import duration
from jupyter_capacity.spark.diagnosis.replies import Job, seconds_of
from jupyter_capacity.spark.driver.api import SparkApi

# Spark takes a moment to list a job under its query, and to end one that PySpark has cancelled.
_SETTLING_SECONDS = 2
# A query that is being planned, or is between two stages, has no job for a while.
_FORGOTTEN_AFTER_SECONDS = 60
_REPEATED_WITHIN_SECONDS = 3
_MAX_JOBS = 8
_OF_A_STREAM = re.compile(r"^runId = |^Streaming job ", re.MULTILINE)


class _Action(NamedTuple):
    """One call from Python: a query, which may run job after job, or a job on RDDs."""

    name: str
    began_at: float


class InterruptedJobs:
    def __init__(self, api: SparkApi) -> None:
        self._api = api
        self._left: dict[_Action, Interruption] = {}
        self._seen_at = self._forgotten_until = -math.inf

    def problems(self, jobs: Sequence[Job], interruptions: Sequence[Interruption]) -> list[Problem]:
        if not (recent := [each for each in interruptions if each.at > self._forgotten_until]):
            return []
        now = self._api.now()
        running = self._actions(jobs, now)
        for each in recent:
            if now - each.at >= _SETTLING_SECONDS:
                self._left |= dict.fromkeys(self._left_by(each, list(running)), each)
        left = {action: job for action, job in running.items() if action in self._left}
        if left:
            self._seen_at = now
        elif now - max(self._seen_at, recent[-1].at) > _FORGOTTEN_AFTER_SECONDS:
            self._left, self._forgotten_until = {}, recent[-1].at
        return [_problem(job, now - self._left[action].at) for action, job in left.items()]

    def _actions(self, jobs: Sequence[Job], now: float) -> dict[_Action, Job]:
        """Each with its oldest job. Those of streaming queries are left out."""
        actions: dict[_Action, Job] = {}
        for job in sorted(jobs, key=lambda each: each.job_id)[:_MAX_JOBS]:
            began_at = seconds_of(job.submission_time) if job.submission_time else now
            if now - began_at < _SETTLING_SECONDS or _OF_A_STREAM.search(job.description):
                continue
            query = self._api.query(job.job_id)
            if not (query and query.submission_time):
                actions[_Action(f"job {job.job_id}", began_at)] = job
            elif not _OF_A_STREAM.search(query.description):
                action = _Action(f"query {query.id}", seconds_of(query.submission_time))
                actions.setdefault(action, job)
        return actions

    def _left_by(self, cell: Interruption, running: Sequence[_Action]) -> list[_Action]:
        """None unless an older action accounts for each other thread that waited for Spark."""
        older = [e for e in running if e.began_at < cell.began_at and e not in self._left]
        own = [each for each in running if cell.began_at <= each.began_at <= cell.at]
        if not cell.waiting_threads:
            return own
        # An interrupt makes Py4J cut the other threads' calls too, and send them again.
        own = [each for each in own if each.began_at < cell.at - _REPEATED_WITHIN_SECONDS]
        return own if len(own) == 1 and len(older) >= cell.waiting_threads else []


def _problem(job: Job, seconds: float) -> Problem:
    message = (
        f"The cell was interrupted {duration(seconds)} ago, but its Spark job {job.job_id} still "
        "runs. It takes task slots from later cells, and a write goes on writing."
    )
    return Problem("left_running", message, job=job.job_id)
