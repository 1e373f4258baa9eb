"""Finds a job whose tasks have finished, and whose results the driver will never fetch.

The thread that fetches a result dies when the heap runs out. Spark only logs that, and waits.
"""

import re
from collections.abc import Sequence

from jupyter_capacity.spark.diagnosis.replies import Job, Stage, seconds_of
from jupyter_capacity.spark.driver.api import SparkApi

_COLLECTS = re.compile(r"(collect\w*|toPandas|toArrow|take\w*|head|tail|runJob) at ")
_LEAST_SECONDS = 5
# Each look costs a request, and may cost a thread dump.
_LOOK_EVERY_SECONDS = 6


class LostResults:
    def __init__(self, api: SparkApi) -> None:
        self._api = api
        self._looked_at = 0.0
        self._suspect: tuple[int, int] | None = None
        self._confirmed: tuple[int, int] | None = None

    def of(self, jobs: Sequence[Job], stages: Sequence[Stage]) -> tuple[int, int | None]:
        """How many results, and of which job."""
        last = {max(each.stage_ids): each.job_id for each in jobs if each.stage_ids}
        for stage in stages:
            is_all_begun = stage.num_active_tasks and not stage.waiting_tasks
            if is_all_begun and stage.stage_id in last and _COLLECTS.match(stage.name):
                if self._is_stuck(stage):
                    return stage.num_active_tasks, last[stage.stage_id]
                break
        return 0, None

    def _is_stuck(self, stage: Stage) -> bool:
        """Only at the second look, since a stage may end between two requests."""
        state, now = (stage.stage_id, stage.num_complete_tasks), self._api.now()
        began = (
            seconds_of(stage.first_task_launched_time) if stage.first_task_launched_time else now
        )
        is_due = state == self._suspect or now - self._looked_at >= _LOOK_EVERY_SECONDS
        if state != self._confirmed and is_due and now - began >= _LEAST_SECONDS:
            self._looked_at = now
            # A task whose result waits is counted as active, and not listed as running.
            if self._api.running_tasks(stage) or self._api.is_fetching_results():
                self._suspect = None
            elif state == self._suspect:
                self._confirmed = state
            else:
                self._suspect = state
        return state == self._confirmed
