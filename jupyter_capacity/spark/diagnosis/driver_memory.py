"""A driver that has no room for what collect(), toPandas() or a broadcast brings to it."""

import math
import re
from collections.abc import Mapping

from jupyter_capacity.model.cells import MemoryFailure
from jupyter_capacity.model.problem import Problem
from jupyter_capacity.model.wording import count, rough_memory
from jupyter_capacity.spark.diagnosis.fixes import GIB, Fix, in_new_session
from jupyter_capacity.spark.diagnosis.stages import request_of
from jupyter_capacity.spark.settings import FIELD_SETTINGS
from jupyter_capacity.spark.sizes import parse_mib, spark_size

OVER_THE_LIMIT = re.compile(
    r"serialized results of ([1-9]\d{0,8}) tasks \((\d{1,9}(?:\.\d)?) ([KMGT]i)?B\) is bigger than"
)
_HEAP_RAN_OUT = re.compile(
    r"java\.lang\.OutOfMemoryError: (Java heap space|GC overhead)|Not enough memory to build"
)
_IN_A_TASK = re.compile(r"Job aborted|Lost task|Driver stacktrace|TaskRunner|Python worker")
_MIB_BY_UNIT = {None: 2**-20, "Ki": 2**-10, "Mi": 1, "Gi": 2**10, "Ti": 2**20}
_HEAP, _LIMIT = FIELD_SETTINGS["driver_memory"], "spark.driver.maxResultSize"
_LEAST_HEAP_MIB = 4 * GIB
# The driver holds the results as they came, compressed, and then also as rows.
_HEAP_PER_RESULT = 4
_BRING_LESS = "Bring less to the kernel: aggregate first, use limit(), or write to files."


def out_of_memory(
    failure: MemoryFailure, tasks: int | None, *, is_set_at_start: bool
) -> Problem | None:
    """`tasks` is the count of the stage that passed the limit. None if an executor ran out."""
    text, heap = failure.error, rough_memory(failure.heap_mib)
    if not text:
        what = "The kernel's Python ran out of memory (MemoryError), which no Spark setting adds."
        return Problem("driver_memory", f"{what} {_BRING_LESS}")
    if over := OVER_THE_LIMIT.search(text):
        size_mib = float(over[2]) * _MIB_BY_UNIT[over[3]] * max((tasks or 0) / int(over[1]), 1)
        size = f"{'about' if tasks else 'at least'} {rough_memory(size_mib)}"
        what, need_mib = f"The result is {size}, more than {_LIMIT}.", _HEAP_PER_RESULT * size_mib
        if tasks and need_mib <= failure.heap_mib:
            limit = {_LIMIT: spark_size(math.ceil(need_mib / 2))}
            return _problem(what, in_new_session(limit, "Or stop the session and build it"))
        return _problem(what, _more_heap(failure.heap_mib, is_set_at_start, need_mib))
    if "TaskResultLost" in text:
        what = (
            "The driver could not fetch a task's result (TaskResultLost), as happens when its "
            f"heap of {heap} is full."
        )
    elif _HEAP_RAN_OUT.search(text) and not _IN_A_TASK.search(text):
        what = f"The driver ran out of heap, which is {heap}. Larger executors would not help."
    else:
        return None
    return _problem(what, _more_heap(failure.heap_mib, is_set_at_start))


def stopped_fetching(tasks: int, settings: Mapping[str, str], *, is_set_at_start: bool) -> Problem:
    what = (
        f"The driver has stopped fetching the results of {count(tasks, 'finished task')}, as "
        "happens when its heap runs out. This job will never end."
    )
    heap_mib = parse_mib(request_of(settings).driver_memory or "1g")
    return _problem(what, _more_heap(heap_mib, is_set_at_start))


def _problem(what: str, fix: Fix) -> Problem:
    return Problem("driver_memory", f"{what} {_BRING_LESS} {fix.words}", fix.code)


def _more_heap(heap_mib: int, is_set_at_start: bool, need_mib: float = 0) -> Fix:
    """The JVM outlives `spark.stop()`, and the builder cannot override the options of its start."""
    size = spark_size(math.ceil(max(2 * heap_mib, _LEAST_HEAP_MIB, need_mib) / GIB) * GIB)
    if is_set_at_start:
        return Fix(
            f"Or raise {_HEAP} and {_LIMIT} to {size} in the kernel's pick or kernelspec, which "
            "the builder cannot override, and start a new kernel."
        )
    first = "Or restart the kernel, since spark.stop() keeps the heap, and build the session"
    return in_new_session({_HEAP: size, _LIMIT: size}, first)
