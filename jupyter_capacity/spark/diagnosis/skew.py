"""A stage whose last tasks have far more to read than the others had."""

import statistics
from typing import Literal

from jupyter_capacity.model.problem import Problem, TaskSizes
from jupyter_capacity.model.wording import duration, listing, rough_memory
from jupyter_capacity.spark.diagnosis.fixes import Fix, in_session, repartitioned
from jupyter_capacity.spark.diagnosis.plans import Plan
from jupyter_capacity.spark.diagnosis.replies import Task, seconds_of
from jupyter_capacity.spark.diagnosis.stages import RunningStage
from jupyter_capacity.spark.settings import FORCES_SKEW_JOIN
from jupyter_capacity.spark.versions import has_setting

_LEAST_SECONDS = 10
_TIMES_THE_MEDIAN = 5  # Spark's own, for a skewed partition.
_TIMES_A_MERGED_MEDIAN = 2.5
_TIMES_AS_SLOW = 2
_SECONDS_LONGER = 5
_TIMES_AN_EVEN_SHARE = 1.5
# Below these, one row more or less would make the ratio.
_LEAST = {"rows": 100, "bytes": 32 * 1024}
_TASKS_PER_SLOT = 3

_ADAPTIVE = "spark.sql.adaptive."
_ENABLED = f"{_ADAPTIVE}enabled"
_MERGES_EVENLY = f"{_ADAPTIVE}coalescePartitions.parallelismFirst"
_SPLITS_JOINS = f"{_ADAPTIVE}skewJoin.enabled"
_THRESHOLD = f"{_ADAPTIVE}skewJoin.skewedPartitionThresholdInBytes"
_SPLITTABLE_JOIN = r"(SortMerge|ShuffledHash)Join(?!.*(FullOuter|skew=true))"


def skew(running: RunningStage) -> Problem | None:
    stage = running.stage
    is_at_its_tail = not stage.waiting_tasks and stage.num_active_tasks <= stage.num_complete_tasks
    has_idle_slot = stage.num_active_tasks < max(running.slots, 2)
    if running.age_seconds < _LEAST_SECONDS or not (is_at_its_tail and has_idle_slot):
        return None
    tasks = running.details.running_tasks(stage)
    slow = [each for each in tasks if _age_seconds(running, each) >= _LEAST_SECONDS]
    if not slow:
        return None
    finished = running.details.finished_tasks(stage)
    usual_seconds = statistics.median(finished.executor_run_time or [0]) / 1000
    # Where tasks take minutes, twice as long would keep the user waiting for minutes.
    late_seconds = min(_TIMES_AS_SLOW * usual_seconds, usual_seconds + _SECONDS_LONGER)
    slow = [each for each in slow if _age_seconds(running, each) >= late_seconds]
    # In a shuffle of Python objects, Spark counts batches as rows.
    units: tuple[Literal["rows", "bytes"], ...] = ("rows", "bytes")
    for unit in reversed(units) if "api.python" in stage.details else units:
        read = f"{unit}_read"
        largest = max(slow, key=lambda each: getattr(each, read), default=None)
        sizes = sorted(getattr(each, read) for each in tasks)
        picture = TaskSizes(unit, tuple(getattr(finished, read)), tuple(sizes))
        if largest and _stands_out(getattr(largest, read), getattr(stage, read), picture, running):
            fix = _fix(running, largest)
            message = f"{_figures(running, largest, getattr(largest, read), picture)} {fix.words}"
            return Problem("skew", message, fix.code, tasks=picture)
    return None


def _age_seconds(running: RunningStage, task: Task) -> float:
    return running.now - seconds_of(task.launch_time)


def _stands_out(size: int, total: int, sizes: TaskSizes, running: RunningStage) -> bool:
    """Spreading it out must also promise to end the stage sooner."""
    even_share = total / max(running.slots, 2)
    if not sizes.done or size < max(_LEAST[sizes.unit], _TIMES_AN_EVEN_SHARE * even_share):
        return False
    median = statistics.median(sizes.done)
    return size >= _TIMES_THE_MEDIAN * median or (
        size >= _TIMES_A_MERGED_MEDIAN * median and _was_evened_out(running.plan)
    )


def _was_evened_out(plan: Plan | None) -> bool:
    """Merging the small partitions raises the median, and hides how far the large one is out."""
    if not plan or not plan.was_merged:
        return False
    # Merging to the advisory size leaves a remainder, which would pass for the usual size.
    return _is_left_on(plan, _MERGES_EVENLY)


def _is_left_on(plan: Plan, switch: str) -> bool:
    return plan.settings.get(switch, "true").lower() == "true"


def _figures(running: RunningStage, task: Task, size: int, sizes: TaskSizes) -> str:
    stage, median = running.stage, statistics.median(sizes.done)
    which = "the last" if stage.num_active_tasks == 1 else "the largest of the rest"
    amount = f"{size:,} rows" if sizes.unit == "rows" else _bytes(size)
    compared = f"{size / median:,.0f} times the median's" if median else "and most others read none"
    return (
        f"{running.name}: {stage.num_complete_tasks:,} of {stage.num_tasks:,} tasks are done; "
        f"{which} has run for {duration(_age_seconds(running, task))} and read {amount}, "
        f"{compared}."
    )


def _bytes(size: int) -> str:
    return f"{size // 1024} KiB" if size < 2**20 else rough_memory(size / 2**20)


def _fix(running: RunningStage, task: Task) -> Fix:
    plan, partitions = running.plan, _TASKS_PER_SLOT * max(running.slots, 2)
    if not running.stage.shuffle_read_records:
        words, code = repartitioned(running, partitions, "right after the data is read")
        return Fix(f"The input is split unevenly. {words}", code)
    if not plan:
        where = "before the slow step. If that needs all of a key's values, use reduceByKey"
        words, code = repartitioned(running, partitions, where)
        return Fix(f"A few keys hold most of the data. {words}", code)
    if plan.has(_SPLITTABLE_JOIN) and (fix := _join_fix(running, plan, task, partitions)):
        return fix
    keys = {each.keys for each in plan.shuffles}
    named = f" of {listing(key)}" if len(keys) == 1 and (key := keys.pop()) else ""
    lead = f"A few values{named} hold most of the rows"
    is_asked_for = all(each.is_asked_for for each in plan.shuffles)
    if is_asked_for and not plan.has(r"(SortMerge|ShuffledHash)Join|Window|Groups"):
        words, code = repartitioned(running, partitions, "without a column")
        return Fix(f"{lead}. {words}", code)
    return Fix(
        f"{lead}, and adaptive execution cannot split this step. Filter such values out, or add "
        "a salt column to the key and combine the results afterwards.",
        f'df = df.selectExpr("*", "int(rand() * {partitions}) AS salt")',
    )


def _join_fix(running: RunningStage, plan: Plan, task: Task, partitions: int) -> Fix | None:
    """None if adaptive execution already has every reason to split the task's partition."""
    part_kib = 2 ** min(max(task.bytes_read // partitions // 1024, 1).bit_length() - 1, 16)
    part = f"{part_kib // 1024}m" if part_kib >= 1024 else f"{part_kib}k"
    wanted = {
        _THRESHOLD: part,
        f"{_ADAPTIVE}advisoryPartitionSizeInBytes": part,
    }
    if has_setting(running.details.spark_version(), FORCES_SKEW_JOIN):
        wanted[FORCES_SKEW_JOIN] = "true"
    changes = {key: text for key, text in wanted.items() if plan.settings.get(key) != text}
    splits = _is_left_on(plan, _SPLITS_JOINS)
    switches = [_ENABLED] * (not plan.is_adaptive) + [_SPLITS_JOINS] * (not splits)
    if switches:
        words = f"could split the join's large partition. Turn on {listing(switches)}, and set"
    elif changes:
        words = f"is on, but has not split the join's partition of {_bytes(task.bytes_read)}. Set"
    else:
        return None
    code = in_session(dict.fromkeys(switches, "true") | changes).code
    return Fix(f"Adaptive execution {words} {_THRESHOLD} and the advisory size to {part}.", code)
