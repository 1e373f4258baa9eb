"""A stage that leaves most task slots idle because it has too few tasks."""

import re

from jupyter_capacity.model.problem import Problem
from jupyter_capacity.model.wording import count, duration
from jupyter_capacity.spark.diagnosis.fixes import more_partitions
from jupyter_capacity.spark.diagnosis.stages import RunningStage

_LEAST_SECONDS = 15
_TASKS_PER_SLOT = 3
# take() and its kin read a few partitions at a time on purpose.
_PEEKING = re.compile(r"runJob at PythonRDD|(take|first|isEmpty) at ")


def too_few_partitions(running: RunningStage) -> Problem | None:
    stage, slots = running.stage, running.slots
    is_half_idle = 2 * max(stage.num_tasks, running.busy_slots) <= slots
    if running.age_seconds < _LEAST_SECONDS or not is_half_idle or _PEEKING.match(stage.name):
        return None
    plan = running.plan
    if (plan and plan.has("CollectLimit")) or (stage.num_tasks == 1 and _may_be_meant(running)):
        return None
    fix = more_partitions(running, _TASKS_PER_SLOT * slots)
    message = (
        f"{running.name} has {count(stage.num_tasks, 'task')} for {slots:,} slots, and has run for "
        f"{duration(running.age_seconds)}. {fix.words}"
    )
    return Problem("too_few_partitions", message, fix.code)


def _may_be_meant(running: RunningStage) -> bool:
    """One task is Spark's choice, not the user's, only after a merge or an unsplit read."""
    plan, stage = running.plan, running.stage
    if not plan or stage.rows_read < _TASKS_PER_SLOT * running.slots:
        return True
    if "1" in plan.arguments_of("Coalesce"):
        return True
    if stage.shuffle_read_records:
        return not plan.was_merged or any(each.partitions == 1 for each in plan.shuffles)
    return not plan.has(r"^(Batch)?Scan (?!Existing|OneRow|In-memory)")
