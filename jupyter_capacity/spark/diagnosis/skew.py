"""A stage whose last tasks have far more to read than the others had."""

import re
import statistics
from typing import Literal

from jupyter_capacity.model.problem import Problem, TaskSizes
from jupyter_capacity.model.wording import duration, listing, rough_memory
from jupyter_capacity.spark.diagnosis.fixes import (
    AFTER_THE_READ,
    Fix,
    after_its_shuffle,
    in_session,
    partitions_for,
    repartitioned,
)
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

_ADAPTIVE = "spark.sql.adaptive."
_ENABLED = f"{_ADAPTIVE}enabled"
_MERGES_EVENLY = f"{_ADAPTIVE}coalescePartitions.parallelismFirst"
_SPLITS_JOINS = f"{_ADAPTIVE}skewJoin.enabled"
_THRESHOLD = f"{_ADAPTIVE}skewJoin.skewedPartitionThresholdInBytes"
_JOIN = "(SortMerge|ShuffledHash)Join"
_SPLITTABLE_JOIN = f"{_JOIN}(?!.*(FullOuter|skew=true))"
_GROUPING = "Aggregate|Window|Groups"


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
    plan, partitions = running.plan, partitions_for(running)
    if not running.stage.shuffle_read_records:
        words, code = repartitioned(running, partitions, AFTER_THE_READ)
        return Fix(f"The input is split unevenly. {words}", code)
    if not plan:
        words, code = after_its_shuffle(running, partitions)
        unless = "After groupByKey a key's values are one element: use reduceByKey instead."
        return Fix(f"A few keys hold most of the data. {words} {unless}", code)
    if _can_split(plan, task) and (fix := _join_fix(running, plan, task, partitions)):
        return fix
    keys = {each.keys for each in plan.shuffles}
    named = f" of {listing(key)}" if len(keys) == 1 and (key := keys.pop()) else ""
    words, code = _without_a_split(running, plan, partitions)
    return Fix(f"A few values{named} hold most of the rows. {words}", code)


def _without_a_split(running: RunningStage, plan: Plan, partitions: int) -> Fix:
    """A salt changes the result unless other code undoes it, so it is advised in words alone."""
    # A partial aggregate takes its rows as they come, and is followed by a shuffle.
    after, rest = plan.around(f"{_JOIN}|Window|Groups")
    if not rest and all(each.is_asked_for for each in plan.shuffles):
        return repartitioned(running, partitions, "in place of the repartition by column")
    step = "grouping"
    if rest and "Groups" not in rest[0].name:
        step = "window" if "Window" in rest[0].name else "join"
    by_hand = (
        "filter those values out, or add a random salt to the key and combine the partial results."
    )
    if step == "grouping" or not any(each.may_be_slow for each in after):
        return Fix(f"The {step} needs each one's rows in one task, so {by_hand}")
    words, code = repartitioned(running, partitions, f"right after the {step}, before what follows")
    return Fix(
        f"The {step} cannot be split, but the work after it can. {words} "
        f"If the {step} itself is slow, {by_hand}",
        code,
    )


def _can_split(plan: Plan, task: Task) -> bool:
    """Only a join straight from Spark's own shuffles, on a side whose every row it keeps."""
    _, rest = plan.around(_SPLITTABLE_JOIN)
    if not rest or not plan.is_adaptive:
        return bool(rest)
    if any(re.search(_GROUPING, each.name) for each in rest):
        return False
    if any(each.is_asked_for for each in plan.shuffles):
        return False
    sides = [each.rows for each in rest if each.rows is not None]
    if len(sides) != 2 or "Inner" in rest[0].name:
        return True
    return 2 * sides["Right" in rest[0].name] >= task.rows_read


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
    words = f"Adaptive execution {words} {_THRESHOLD} and the advisory size to {part}."
    # Spark 3 does not show what `spark.conf.set` has turned off.
    return in_session(dict.fromkeys([*switches, _SPLITS_JOINS], "true") | changes, words)
