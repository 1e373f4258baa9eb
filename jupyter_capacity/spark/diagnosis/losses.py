"""Executors and tasks that died for want of memory. Each kind of memory has its own cure."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

from jupyter_capacity.model.problem import Problem
from jupyter_capacity.model.wording import count, rough_memory
from jupyter_capacity.spark.containers import executor_heap_mib, executor_overhead_mib
from jupyter_capacity.spark.diagnosis.fixes import GIB, Fix, in_new_session, more_heap
from jupyter_capacity.spark.diagnosis.stages import request_of
from jupyter_capacity.spark.request import Request
from jupyter_capacity.spark.settings import FIELD_SETTINGS
from jupyter_capacity.spark.sizes import parse_mib, spark_size

Shortage = Literal[
    "heap",
    "heap_perhaps",
    "other_of_the_jvm",
    "container",
    "container_with_python",
    "container_perhaps",
    "python",
    "virtual",
]

KILLED_BY_YARN = re.compile(
    r"running (\d+B )?beyond (the ')?(physical|virtual)'? memory limit"
    r"|exceeding (physical |virtual )?memory limits|(exitCode|Exit status): -10[34]\b",
    re.IGNORECASE,
)
VIRTUAL_LIMIT = re.compile(
    r"(beyond (the ')?|exceeding )virtual'? memory limit|(exitCode|Exit status): -103\b"
    r"|exceeding memory limits\. [^\n]{0,40} virtual memory used",
    re.IGNORECASE,
)
HEAP_RAN_OUT = re.compile(r"OutOfMemoryError: (Java heap space|GC overhead)|SparkOutOfMemoryError")
_JVM_RAN_OUT = re.compile(r"java\.lang\.OutOfMemoryError|Exit status: 52\b")
_PYTHON_RAN_OUT = re.compile(r"(?<!OutOf)(?<!OutOfDirect)MemoryError\b")
_NOT_THE_HEAP = re.compile(r"OutOfMemoryError: \w")
_SIGNALLED = re.compile(r"Exit status: (137|143)\b")
_PYTHON_MEMORY = FIELD_SETTINGS["executor_pyspark_memory"]


def needs_its_log(reason: str) -> bool:
    """Spark has a JVM kill itself when its heap runs out, and only its output says why."""
    return bool(_SIGNALLED.search(reason))


def shortage_of(reason: str, output: str | None, *, ran_python: bool) -> Shortage | None:
    """`output` is the end of the executor's, or None if that could not be read."""
    if VIRTUAL_LIMIT.search(reason):
        return "virtual"
    if KILLED_BY_YARN.search(reason):
        return "container_with_python" if ran_python else "container"
    if HEAP_RAN_OUT.search(reason) or HEAP_RAN_OUT.search(output or ""):
        return "heap"
    if _JVM_RAN_OUT.search(reason) or _JVM_RAN_OUT.search(output or ""):
        return "other_of_the_jvm" if _NOT_THE_HEAP.search(f"{reason} {output}") else "heap"
    if _PYTHON_RAN_OUT.search(reason):
        return "python"
    if signalled := _SIGNALLED.search(reason):
        if signalled[1] == "137":
            return "container_perhaps"
        return "heap_perhaps" if output is None else None
    return None


def killed_for_memory(
    shortages: Sequence[Shortage], settings: Mapping[str, str]
) -> Iterator[Problem]:
    request = request_of(settings)
    for shortage, number in Counter(shortages).items():
        fix = more_heap(settings) if "heap" in shortage else _more_outside(shortage, request)
        if shortage == "other_of_the_jvm":
            fix = Fix("Its log says what ran out: follow the application's link.")
        elif shortage == "virtual":
            fix = Fix("Ask the cluster's administrator about yarn.nodemanager.vmem-check-enabled.")
        what = _what_happened(shortage, count(number, "executor"), request)
        yield Problem("killed_for_memory", f"{what} {fix.words}", fix.code)


def _what_happened(shortage: Shortage, executors: str, request: Request) -> str:
    heap = rough_memory(executor_heap_mib(request))
    outside = f"the {rough_memory(executor_overhead_mib(request))} of overhead outside the heap"
    limit, cores = request.executor_pyspark_memory, request.executor_cores or 1
    return {
        "heap": f"{executors} ran out of heap, which is {heap} (OutOfMemoryError).",
        "heap_perhaps": (
            f"{executors} ended with exit status 143, as one does when its heap ({heap}) runs "
            "out. Its log, which would confirm that, could not be read."
        ),
        "other_of_the_jvm": f"{executors} had an OutOfMemoryError that is not about the heap.",
        "virtual": f"YARN killed {executors} for passing its limit on virtual memory.",
        "container": f"YARN killed {executors} for using more than {outside}.",
        "container_with_python": (
            f"YARN killed {executors} for using more than {outside}. The stage ran Python "
            "workers, which live there: have the function hold less at once, or give them more."
        ),
        "container_perhaps": (
            f"{executors} ended with exit status 137, as one does when the system finds it "
            f"using more than {outside}."
        ),
        "python": (
            f"A Python worker ran out of memory (MemoryError) on {executors}"
            + (f", where each may use {rough_memory(parse_mib(limit) / cores)}." if limit else ".")
        ),
    }[shortage]


def _more_outside(shortage: Shortage, request: Request) -> Fix:
    key, mib = FIELD_SETTINGS["executor_memory_overhead"], executor_overhead_mib(request)
    more_mib = GIB
    if shortage == "python" and request.executor_pyspark_memory:
        key, mib = _PYTHON_MEMORY, parse_mib(request.executor_pyspark_memory)
        more_mib *= request.executor_cores or 1  # Spark divides it among an executor's cores.
    return in_new_session({key: spark_size(math.ceil((mib + max(mib, more_mib)) / GIB) * GIB)})
