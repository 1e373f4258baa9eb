"""A stage that is short of memory, and goes on slowly."""

import math

from jupyter_capacity.model.problem import Problem
from jupyter_capacity.model.wording import duration, rough_memory
from jupyter_capacity.spark.containers import executor_heap_mib
from jupyter_capacity.spark.diagnosis.fixes import Fix, more_heap, more_partitions
from jupyter_capacity.spark.diagnosis.stages import RunningStage, request_of

_LEAST_SECONDS = 10
_SHARE_IN_COLLECTION = 0.25
_LEAST_COLLECTION_MS = 3000
_LEAST_SHARE_OF_HEAP = 0.5
_LEAST_SPILL_MIB = 128
_SPILLED_SHARE_OF_INPUT = 0.1
# A running task may spill much more than it has so far.
_MARGIN, _MARGIN_WHILE_ALL_RUN = 2, 4
_MIB = 2**20


def garbage_collection(running: RunningStage) -> Problem | None:
    stage, lost_ms = running.stage, running.stage.jvm_gc_time
    least_ms = max(_LEAST_COLLECTION_MS, _SHARE_IN_COLLECTION * stage.executor_run_time)
    if running.age_seconds < _LEAST_SECONDS or lost_ms < least_ms:
        return None
    total_ms = stage.executor_run_time
    if tasks := running.details.running_tasks(stage):
        total_ms += sum(each.duration for each in tasks) * stage.num_active_tasks // len(tasks)
    if not total_ms or lost_ms < _SHARE_IN_COLLECTION * total_ms:
        return None
    settings = running.details.settings()
    heap_mib = executor_heap_mib(request_of(settings))
    # Pauses are also long on a node that is short of processors, and more heap does not help then.
    if 0 < running.peak_heap_bytes < _LEAST_SHARE_OF_HEAP * heap_mib * _MIB:
        return None
    fix, heap = more_heap(settings), rough_memory(heap_mib)
    message = (
        f"{running.name} has lost {min(lost_ms / total_ms, 1):.0%} of its task time "
        f"({duration(lost_ms / 1000)}) to garbage collection, in heaps of {heap}. {fix.words}"
    )
    return Problem("garbage_collection", message, fix.code)


def spill(running: RunningStage) -> Problem | None:
    stage = running.stage
    if (
        running.age_seconds < _LEAST_SECONDS
        or stage.memory_bytes_spilled < _LEAST_SPILL_MIB * _MIB
        or stage.disk_bytes_spilled < _SPILLED_SHARE_OF_INPUT * stage.bytes_read
        or not running.task_memory_bytes
    ):
        return None
    fix = _spill_fix(running)
    message = (
        f"{running.name} has spilled {rough_memory(stage.memory_bytes_spilled / _MIB)} "
        f"({rough_memory(stage.disk_bytes_spilled / _MIB)} on disk), since each task has "
        f"{rough_memory(running.task_memory_bytes / _MIB)} to work in. {fix.words}"
    )
    return Problem("spill", message, fix.code)


def _spill_fix(running: RunningStage) -> Fix:
    stage, plan = running.stage, running.plan
    begun = max(stage.num_complete_tasks + stage.num_active_tasks, 1)
    times_too_large = 1 + stage.memory_bytes_spilled / begun / running.task_memory_bytes
    needs_one_task = plan and any(each.partitions == 1 for each in plan.shuffles)
    if stage.shuffle_read_records and plan and not (needs_one_task and stage.num_tasks == 1):
        margin = _MARGIN if stage.num_complete_tasks else _MARGIN_WHILE_ALL_RUN
        return more_partitions(running, stage.num_tasks * math.ceil(margin * times_too_large))
    settings = running.details.settings()
    return more_heap(settings, times_too_large * executor_heap_mib(request_of(settings)))
