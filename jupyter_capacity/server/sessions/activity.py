"""What would be lost if a kernel or its Spark session were stopped now. The kernel itself says."""

import asyncio
from typing import Any

from msgspec import Struct

from jupyter_capacity.model.errors import CapacityError, Conflict
from jupyter_capacity.model.wording import listing
from jupyter_capacity.server.channel.hook import KernelHook
from jupyter_capacity.spark.streaming import streaming_queries

_BUSY_AFTER_SECONDS = 2


class KernelActivity(Struct):
    busy: bool
    """A cell is running. Its kernel cannot be asked for `jobs` then."""
    jobs: list[str]
    """The Spark jobs and streaming queries that run in the background, in words."""

    def require_idle(self) -> None:
        if running := ["a cell"] if self.busy else self.jobs:
            message = f"The session was left as it is, since its kernel runs {listing(running)}."
            raise Conflict("session_busy", message)


async def activity_of(manager: Any, hook: KernelHook | None) -> KernelActivity:
    if not (hook and hook.is_callable):
        return KernelActivity(busy=manager.execution_state == "busy", jobs=[])
    try:
        asking = hook.call("pyspark_internals", "jobs_and_threads")
        job_ids, thread_names = await asyncio.wait_for(asking, _BUSY_AFTER_SECONDS)
    except asyncio.TimeoutError:
        return KernelActivity(busy=True, jobs=[])
    except CapacityError as error:
        # The call fails without a live SparkContext. A kernel out of reach may be at work.
        return KernelActivity(busy=error.code != "check_failed", jobs=[])
    jobs = [f"Spark job {each}" for each in job_ids]
    return KernelActivity(busy=False, jobs=streaming_queries(thread_names) + jobs)
