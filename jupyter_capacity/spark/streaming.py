"""Finds a driver's streaming queries by their threads.

A query that waits for data runs no job, and Spark's REST API does not list queries.
`spark.streams.active` has only those of one SparkSession.
"""

import re
from collections.abc import Iterable

from jupyter_capacity.model.wording import quoted

_QUERY_THREAD = re.compile(r"stream execution thread for (?:(.*) )?\[id = ([\w-]+)", re.DOTALL)
_DSTREAM_THREAD = "JobGenerator"


def streaming_queries(thread_names: Iterable[str]) -> list[str]:
    """A description of each, for the middle of a sentence."""
    found = set()
    for name in thread_names:
        if query := _QUERY_THREAD.match(name):
            found.add(f"streaming query {quoted(query[1] or query[2])}")
        elif name == _DSTREAM_THREAD:
            found.add("a StreamingContext")
    return sorted(found)
