"""Advice in words and as code, which must say the same."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from jupyter_capacity.model.wording import listing
from jupyter_capacity.spark.containers import executor_heap_mib
from jupyter_capacity.spark.diagnosis.stages import RunningStage, request_of
from jupyter_capacity.spark.settings import FIELD_SETTINGS, MERGES_PARTITIONS, SHUFFLE
from jupyter_capacity.spark.sizes import spark_size

GIB = 1024
_TO_SPLIT_A_READ = {
    "JDBC": "If the read itself is slow, give it partitionColumn, its bounds and numPartitions.",
    "Scan (parquet|orc|avro|csv|json|text)": (
        "If the read itself is slow, lower spark.sql.files.maxPartitionBytes; a gzip file cannot "
        "be split."
    ),
}


class Fix(NamedTuple):
    words: str
    code: str = ""


def in_session(settings: Mapping[str, object]) -> Fix:
    lines = [f'spark.conf.set("{key}", "{value}")' for key, value in settings.items()]
    return Fix(f"Set {_listed(settings)}.", "\n".join(lines))


def in_new_session(settings: Mapping[str, object]) -> Fix:
    lines = [f'.config("{key}", "{value}")' for key, value in settings.items()]
    return Fix(f"Stop the session and build it with {_listed(settings)}.", "\n".join(lines))


def _listed(settings: Mapping[str, object]) -> str:
    return listing([f"{key}={value}" for key, value in settings.items()])


def more_heap(settings: Mapping[str, str], at_least_mib: float = 0) -> Fix:
    heap_mib = max(2 * executor_heap_mib(request_of(settings)), 2 * GIB, at_least_mib)
    size = spark_size(math.ceil(heap_mib / GIB) * GIB)
    return in_new_session({FIELD_SETTINGS["executor_memory"]: size})


def repartitioned(running: RunningStage, partitions: int, where: str) -> Fix:
    name = "df" if running.plan else "rdd"
    code = f"{name} = {name}.repartition({partitions})"
    return Fix(f"Call repartition({partitions}) {where}.", code)


def more_partitions(running: RunningStage, partitions: int) -> Fix:
    """Names whatever gave the stage its present count."""
    plan, tasks = running.plan, running.stage.num_tasks
    if plan and str(tasks) in plan.arguments_of("Coalesce"):
        return repartitioned(running, partitions, f"in place of coalesce({tasks})")
    if not running.stage.shuffle_read_records:
        words, code = repartitioned(running, partitions, "right after the data is read")
        hints = (text for source, text in _TO_SPLIT_A_READ.items() if plan and plan.has(source))
        return Fix(f"{words} {next(hints, '')}".rstrip(), code)
    if not plan or not (shuffles := plan.shuffles):
        return repartitioned(running, partitions, "before the slow step")
    if any(each.has_own_count and each.partitions == tasks for each in shuffles):
        return repartitioned(running, partitions, f"in place of repartition({tasks})")
    # Left on, adaptive execution would merge the new partitions again.
    changes: dict[str, object] = {MERGES_PARTITIONS: "false"} if plan.is_adaptive else {}
    if not plan.was_merged or max(each.partitions for each in shuffles) < partitions:
        changes[SHUFFLE] = partitions
    words, code = in_session(changes)
    if plan.was_merged:
        words = f"Adaptive execution merged its partitions, going by their bytes alone. {words}"
    return Fix(words, code)
