"""Advice in words and as code, which must say the same."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from jupyter_capacity.model.wording import listing
from jupyter_capacity.spark.containers import executor_heap_mib
from jupyter_capacity.spark.diagnosis.plans import Shuffle
from jupyter_capacity.spark.diagnosis.stages import RunningStage, request_of
from jupyter_capacity.spark.settings import FIELD_SETTINGS, MERGES_PARTITIONS, SHUFFLE
from jupyter_capacity.spark.sizes import spark_size

GIB = 1024
AFTER_THE_READ = "right after the call that reads or creates the data, before any other step"
_TASKS_PER_SLOT = 3
# RDD.repartition deals Python objects out in batches of ten, so few of them stay together.
_ELEMENTS_PER_PARTITION = 100
_TO_SPLIT_A_READ = {
    "JDBC": "If the read itself is slow, give it partitionColumn, its bounds and numPartitions.",
    "Scan (parquet|orc|avro|csv|json|text)": (
        "If the read itself is slow, lower spark.sql.files.maxPartitionBytes; a gzip file cannot "
        "be split."
    ),
    "Scan ExistingRDD": "If it is made from an RDD with a slow function, split that RDD first.",
}


class Fix(NamedTuple):
    words: str
    code: str = ""


def in_session(settings: Mapping[str, object], words: str = "") -> Fix:
    """A DataFrame that has run keeps its plan, whatever is set afterwards."""
    lines = [f'spark.conf.set("{key}", "{value}")' for key, value in settings.items()]
    where = "Run this code, and then the cells that build the DataFrame again."
    return Fix(f"{words or f'Set {_listed(settings)}.'} {where}", "\n".join(lines))


def in_new_session(
    settings: Mapping[str, object], first: str = "Stop the session and build it"
) -> Fix:
    lines = [f'.config("{key}", "{value}")' for key, value in settings.items()]
    where = "Put this code just before .getOrCreate()."
    return Fix(f"{first} with {_listed(settings)}. {where}", "\n".join(lines))


def _listed(settings: Mapping[str, object]) -> str:
    return listing([f"{key}={value}" for key, value in settings.items()])


def more_heap(settings: Mapping[str, str], at_least_mib: float = 0) -> Fix:
    heap_mib = max(2 * executor_heap_mib(request_of(settings)), 2 * GIB, at_least_mib)
    size = spark_size(math.ceil(heap_mib / GIB) * GIB)
    return in_new_session({FIELD_SETTINGS["executor_memory"]: size})


def partitions_for(running: RunningStage) -> int:
    """A multiple of the slots, and more than the data has or is given later."""
    slots, plan = max(running.slots, 2), running.plan
    present = max(running.stage.num_tasks, plan.most_asked_for if plan else 0)
    return slots * max(_TASKS_PER_SLOT, present // slots + 1)


def repartitioned(running: RunningStage, partitions: int, where: str) -> Fix:
    words = f"Spread it over {partitions} partitions: put this code {where}."
    if _is_about_an_rdd(running):
        has_many = running.stage.rows_read >= _ELEMENTS_PER_PARTITION * partitions
        if has_many or _is_coalesced(running):
            return Fix(words, f"rdd = rdd.repartition({partitions})")
        step = max(partitions // running.stage.num_tasks, 1)
        return Fix(
            f"{words} repartition() would leave a few elements together, in batches of ten.",
            f"rdd = rdd.mapPartitionsWithIndex(lambda i, part: enumerate(part, {step} * i))\n"
            f"rdd = rdd.partitionBy({partitions}).values()",
        )
    code, steps = f"df = df.repartition({partitions})", running.plan.steps if running.plan else ()
    if any(each.name == "Filter" and each.may_be_slow for each in steps):
        why = "Without cache(), Spark would run the filter before the repartition."
        return Fix(f"{words} {why}", f"{code}.cache()")
    return Fix(words, code)


def _is_about_an_rdd(running: RunningStage) -> bool:
    """`df.rdd` and `df.foreach` have no plan, and `rdd.toDF()` has one."""
    if not (plan := running.plan):
        return "javaToPython" not in running.details.operations(running.stage)
    is_made_from_one = plan.has("Scan ExistingRDD") and not running.stage.shuffle_read_records
    return is_made_from_one and not any(each.may_be_slow for each in plan.steps)


def after_its_shuffle(running: RunningStage, partitions: int) -> Fix:
    """For a stage without a plan."""
    call = "the call that shuffles the data (a join, a grouping or partitionBy)"
    return repartitioned(running, partitions, f"right after {call}, before the slow step")


def more_partitions(running: RunningStage, partitions: int) -> Fix:
    """Names whatever gave the stage its present count."""
    plan, tasks = running.plan, running.stage.num_tasks
    if _is_coalesced(running):
        return repartitioned(running, partitions, f"in place of coalesce({tasks})")
    if not running.stage.shuffle_read_records:
        words, code = repartitioned(running, partitions, AFTER_THE_READ)
        hints = (text for source, text in _TO_SPLIT_A_READ.items() if plan and plan.has(source))
        return Fix(f"{words} {next(hints, '')}".rstrip() if code.startswith("df") else words, code)
    if plan and tasks == 1 and plan.is_slow_after_a_limit:
        return repartitioned(running, partitions, "right after limit(), before the slow step")
    if not plan or not (shuffles := plan.shuffles):
        return after_its_shuffle(running, partitions)
    if own := [each for each in shuffles if each.has_own_count and each.partitions == tasks]:
        return _with_another_count(running, own[0], partitions)
    # Left on, adaptive execution would merge the new partitions again.
    changes: dict[str, object] = {MERGES_PARTITIONS: "false"} if plan.is_adaptive else {}
    if all(each.has_own_count or each.partitions < partitions for each in shuffles):
        changes[SHUFFLE] = partitions
    if not changes:
        return after_its_shuffle(running, partitions)
    words, code = in_session(changes)
    if plan.was_merged:
        words = f"Adaptive execution merged its partitions, going by their bytes alone. {words}"
    return Fix(words, code)


def _is_coalesced(running: RunningStage) -> bool:
    if plan := running.plan:
        return str(running.stage.num_tasks) in plan.arguments_of("Coalesce")
    # RDD.repartition is drawn as itself, and a DataFrame's coalesce with a capital.
    return bool({"coalesce", "Coalesce"} & running.details.operations(running.stage))


def _with_another_count(running: RunningStage, shuffle: Shuffle, partitions: int) -> Fix:
    """Later code may count on the rows of a key being together."""
    if shuffle.is_round_robin:
        return repartitioned(running, partitions, f"in place of repartition({shuffle.partitions})")
    if not shuffle.keys:
        return Fix(f"Raise the count in its repartition from {shuffle.partitions} to {partitions}.")
    keys = "".join(f', "{each}"' for each in shuffle.keys)
    where = f"in place of repartition({shuffle.partitions}{keys})"
    return Fix(
        f"Spread it over {partitions} partitions: put this code {where}.",
        f"df = df.repartition({partitions}{keys})",
    )
