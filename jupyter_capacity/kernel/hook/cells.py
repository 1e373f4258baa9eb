"""Tells the server of a cell that has ended inside a call to Spark, by an interrupt or for memory.

Spark's own figures show neither: nothing there says that a job's caller has gone, and a job whose
result then fills the driver has succeeded.
"""

from __future__ import annotations

import re
import sys
import threading
import time
import traceback
from contextlib import suppress
from types import FrameType
from typing import Any, Iterable

from . import channel

_TIMEOUT_SECONDS = 1
_ERROR_CHARACTERS = 20_000
_ABOUT_MEMORY = re.compile("OutOfMemoryError|maxResultSize|TaskResultLost|Not enough memory")
_WAITS = re.compile(r"py4j\.\w+:send_command|pyspark\.[\w.]*serializers:.*")

_began_at = 0.0


def watch() -> None:
    """Idempotent."""
    events = channel.shell().events
    if _after_cell not in events.callbacks["post_run_cell"]:
        events.register("pre_run_cell", _before_cell)
        events.register("post_run_cell", _after_cell)


def _before_cell(_: object) -> None:
    global _began_at
    _began_at = time.time()


def _after_cell(result: Any) -> None:
    with suppress(Exception):  # IPython would print it under the user's own error.
        if "pyspark" in sys.modules and (error := result.error_in_exec):
            # PySpark's clean-up may fail on the connection that the interrupt has closed.
            interrupts = [each for each in _chain(error) if isinstance(each, KeyboardInterrupt)]
            places = _places(traceback.walk_tb((interrupts or [error])[-1].__traceback__))
            if body := _interruption(places) if interrupts else _shortage(error, places):
                channel.ask("cell", body, _TIMEOUT_SECONDS)


def _chain(error: BaseException) -> list[BaseException]:
    chain = [error]
    while (earlier := chain[-1].__context__) and earlier not in chain:
        chain.append(earlier)
    return chain


def _interruption(places: list[str]) -> dict[str, Any] | None:
    if not _waits_for_a_job(places):
        return None
    frames = sys._current_frames()
    del frames[threading.get_ident()]
    waiting = [_waits_for_a_job(_places(traceback.walk_stack(each))) for each in frames.values()]
    times = {"began_at": _began_at, "at": time.time()}
    return {"type": "Interruption", **times, "waiting_threads": sum(waiting)}


def _shortage(error: BaseException, places: list[str]) -> dict[str, Any] | None:
    if not any(each.startswith("pyspark.") for each in places):
        return None
    is_pythons = isinstance(error, MemoryError)
    text = "" if is_pythons else str(error)[:_ERROR_CHARACTERS]
    if not (is_pythons or _ABOUT_MEMORY.search(text)):
        return None
    context = sys.modules["pyspark"].SparkContext._active_spark_context
    return {
        "type": "MemoryFailure",
        "application": context.applicationId,
        "at": time.time(),
        "error": text,
        "heap_mib": context._jvm.Runtime.getRuntime().maxMemory() >> 20,
    }


def _places(frames: Iterable[tuple[FrameType, int]]) -> list[str]:
    return [f"{each.f_globals.get('__name__')}:{each.f_code.co_name}" for each, _ in frames]


def _waits_for_a_job(places: list[str]) -> bool:
    awaits_a_stream = any(re.search(":await(Any)?Termination", each) for each in places)
    return not awaits_a_stream and any(map(_WAITS.fullmatch, places))
