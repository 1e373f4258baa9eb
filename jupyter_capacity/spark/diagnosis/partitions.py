"""A stage that leaves most task slots idle because it has too few tasks."""

import re

from jupyter_capacity.model.problem import Problem
from jupyter_capacity.model.wording import count, duration
from jupyter_capacity.spark.diagnosis.fixes import more_partitions, partitions_for
from jupyter_capacity.spark.diagnosis.stages import RunningStage

_LEAST_SECONDS = 15
_ROWS_PER_SLOT = 3
_TAKE = re.compile(r"runJob at PythonRDD|(take|first|isEmpty) at ")
_READS_ALL_FIRST = r"Aggregate|^Sort|Window|Groups"


def too_few_partitions(running: RunningStage) -> Problem | None:
    stage, slots = running.stage, running.slots
    is_half_idle = 2 * max(stage.num_tasks, running.busy_slots) <= slots
    if running.age_seconds < _LEAST_SECONDS or not is_half_idle:
        return None
    if _is_a_peek(running) or (stage.num_tasks == 1 and _may_be_meant(running)):
        return None
    fix = more_partitions(running, partitions_for(running))
    message = (
        f"{running.name} has {count(stage.num_tasks, 'task')} for {slots:,} slots, and has run for "
        f"{duration(running.age_seconds)}. {fix.words}"
    )
    return Problem("too_few_partitions", message, fix.code)


def _is_a_peek(running: RunningStage) -> bool:
    """take() and its kin read few partitions on purpose, but only in their job's last stage."""
    plan, stage = running.plan, running.stage
    if stage.stage_id != max(running.job.stage_ids):
        return False
    if not plan:
        return bool(_TAKE.match(stage.name))
    # Merged into one, the partition that is read for its first rows is the whole input.
    after, rest = plan.around(_READS_ALL_FIRST)
    is_slow_later = any(each.may_be_slow for each in after)
    reads_all = plan.was_merged and rest and not (is_slow_later or rest[0].calls_on_its_results)
    return plan.has("Collect(Limit|Tail)") and not reads_all


def _may_be_meant(running: RunningStage) -> bool:
    """One task is Spark's own choice only after a merge, a limit or an unsplit read."""
    plan, stage = running.plan, running.stage
    if not plan or stage.rows_read < _ROWS_PER_SLOT * running.slots:
        return True
    if "1" in plan.arguments_of("Coalesce"):
        return True
    if stage.shuffle_read_records and plan.is_slow_after_a_limit:
        return False
    if stage.shuffle_read_records:
        return not plan.was_merged or any(each.partitions == 1 for each in plan.shuffles)
    return not plan.has(r"^(Batch)?Scan (?!Existing|OneRow|In-memory)")
