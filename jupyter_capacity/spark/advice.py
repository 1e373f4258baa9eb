"""Whether a job is sized sensibly. Advice never blocks, and always says what to set."""

import math
from collections.abc import Iterator

from jupyter_capacity.model.verdict import Advice
from jupyter_capacity.model.wording import rough_memory
from jupyter_capacity.spark.containers import (
    executor_heap_mib,
    executor_overhead_mib,
    initial_executors,
)
from jupyter_capacity.spark.request import Request
from jupyter_capacity.spark.settings import SHUFFLE
from jupyter_capacity.spark.sizes import parse_mib, spark_size

# Spark's own figures.
_DEFAULT_SHUFFLE_PARTITIONS = 200
_INPUT_SPLIT_MIB = 128
_RESERVED_HEAP_MIB = 300
_SMALLEST_HEAP_MIB = 450
_WORKING_SHARE_OF_HEAP = 0.6

# Rules of thumb, explained in docs/users/spark.md.
_GROWTH_IN_MEMORY = 2
_LARGEST_PARTITION_MIB = 2048
_LARGEST_HEAP_MIB = 24 * 1024
_MOST_CORES = 5
_LEAST_MIB_PER_PYTHON_WORKER = 200
_AMPLE_MIB_PER_PYTHON_WORKER = 512


def advise(request: Request) -> tuple[Advice, ...]:
    if not request.has_size or request.unread:
        return ()
    rules = (_no_executors, _few_partitions, _large_partitions, _heap, _cores, _python_overhead)
    return tuple(advice for rule in rules for advice in rule(request))


def _tasks_per_executor(request: Request) -> int:
    return max(int((request.executor_cores or 1) / (request.task_cores or 1)), 1)


def _task_slots(request: Request) -> int:
    """Dynamic allocation adds executors only for tasks that exist, so its ceiling is no guide."""
    return initial_executors(request) * _tasks_per_executor(request)


def _partitions(request: Request) -> tuple[int, str, str]:
    """The count, where it comes from in words, and what to set to change it."""
    count, setting = request.data_partitions, request.data_partitions_setting
    if count is None:
        count = _DEFAULT_SHUFFLE_PARTITIONS
        return count, f"Spark's default of {count} shuffle partitions", SHUFFLE
    words = "1 partition" if count == 1 else f"{count} partitions"
    if setting is None:
        return count, words, "the partition count"
    if setting.startswith("spark."):
        return count, f"{words} ({setting})", setting
    return count, f"{words} (the application's own argument {setting})", setting


def _no_executors(request: Request) -> Iterator[Advice]:
    if request.executors == 0 and not request.dynamic_allocation:
        yield Advice(
            "no_executors",
            "Only the driver was judged, but Spark does not run without executors. "
            "Ask for at least one, or turn on dynamic allocation.",
        )


def _few_partitions(request: Request) -> Iterator[Advice]:
    count, source, setting = _partitions(request)
    slots = _task_slots(request)
    # The default may never be used, so it is only mentioned when it would leave cores idle.
    if count >= (2 * slots if request.data_partitions else slots):
        return
    effect = (
        f"at most {count} of {slots} task slots can work at once"
        if count < slots
        else f"one slow task leaves the rest of {slots} task slots idle"
    )
    yield Advice(
        "too_few_partitions",
        f"With {source}, {effect}. Set {setting} to at least {2 * slots} "
        f"({2 * slots} to {3 * slots} gives each slot two to three tasks).",
    )


def _large_partitions(request: Request) -> Iterator[Advice]:
    if request.input_size is None:
        return
    count, source, setting = _partitions(request)
    input_mib = parse_mib(request.input_size)
    heap_mib = max(executor_heap_mib(request), _SMALLEST_HEAP_MIB)
    working_mib = (heap_mib - _RESERVED_HEAP_MIB) * _WORKING_SHARE_OF_HEAP
    working_mib += parse_mib(request.executor_offheap_memory or "0")
    task_mib = working_mib / _tasks_per_executor(request)
    most_mib = min(task_mib / _GROWTH_IN_MEMORY, _LARGEST_PARTITION_MIB)
    if input_mib / count <= most_mib:
        return
    enough = max(math.ceil(input_mib / min(most_mib, _INPUT_SPLIT_MIB)), 2 * _task_slots(request))
    yield Advice(
        "partitions_too_large",
        f"With {source}, each task gets {rough_memory(input_mib / count)} of input and has "
        f"{rough_memory(task_mib)} of executor memory to work in, so it may spill or run out. "
        f"Set {setting} to at least {enough}.",
    )


def _heap(request: Request) -> Iterator[Advice]:
    heap_mib = executor_heap_mib(request)
    if heap_mib > _LARGEST_HEAP_MIB:
        yield Advice(
            "heap_too_large",
            f"An executor heap of {rough_memory(heap_mib)} can stall in garbage collection. Set "
            f"spark.executor.memory to {spark_size(_LARGEST_HEAP_MIB)} or less and add executors.",
        )
    for role, heap in (("executor", request.executor_memory), ("driver", request.driver_memory)):
        if heap is not None and parse_mib(heap) < _SMALLEST_HEAP_MIB:
            yield Advice(
                "heap_too_small",
                f"Spark does not start with a heap under {_SMALLEST_HEAP_MIB} MiB. "
                f"Set spark.{role}.memory to at least 512m.",
            )


def _cores(request: Request) -> Iterator[Advice]:
    tasks = _tasks_per_executor(request)
    if tasks > _MOST_CORES:
        yield Advice(
            "too_many_cores",
            f"With {request.executor_cores} cores, {tasks} tasks share each executor's heap and "
            "all stall when it collects garbage. Set spark.executor.cores to "
            f"{max(int(_MOST_CORES * (request.task_cores or 1)), 1)} or fewer and add executors.",
        )


def _python_overhead(request: Request) -> Iterator[Advice]:
    if request.python is False:
        return
    workers, heap_mib = _tasks_per_executor(request), executor_heap_mib(request)
    room_mib = executor_overhead_mib(request) + parse_mib(request.executor_pyspark_memory or "0")
    if room_mib >= max(workers * _LEAST_MIB_PER_PYTHON_WORKER, heap_mib // 10):
        return
    ample_gib = math.ceil(max(workers * _AMPLE_MIB_PER_PYTHON_WORKER, heap_mib / 5) / 1024)
    sharers = "its Python worker" if workers == 1 else f"its {workers} Python workers"
    yield Advice(
        "python_overhead_too_small",
        f"Each executor has {rough_memory(room_mib)} outside the heap for the JVM and {sharers}, "
        "and YARN kills a container that outgrows it. Set spark.executor.memoryOverhead to "
        f"{ample_gib}g or more.",
    )
