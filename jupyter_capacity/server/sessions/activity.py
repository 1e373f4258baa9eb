"""What would be lost if a kernel or its Spark session were stopped now. The kernel itself says."""

import ast
import asyncio
import json

from msgspec import Struct

from jupyter_capacity.kernel.sent_source import ACTIVITY_EXPRESSION
from jupyter_capacity.model.errors import Conflict
from jupyter_capacity.model.wording import listing
from jupyter_capacity.server.sessions.link import Link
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


async def activity_of(link: Link) -> KernelActivity:
    try:
        text = await asyncio.wait_for(link.evaluate(ACTIVITY_EXPRESSION), _BUSY_AFTER_SECONDS)
    except asyncio.TimeoutError:
        return KernelActivity(busy=True, jobs=[])
    # The expression raises in a kernel without a live SparkContext.
    job_ids, thread_names = json.loads(ast.literal_eval(text)) if text else ([], [])
    jobs = [f"Spark job {each}" for each in job_ids]
    return KernelActivity(busy=False, jobs=streaming_queries(thread_names) + jobs)
