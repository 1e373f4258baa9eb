"""The two things that the real cluster asks of the web port. A secured port skips both."""

from __future__ import annotations

import re
from contextlib import closing
from http.client import HTTPConnection, HTTPException
from urllib.parse import urlsplit

from jupyter_capacity.testing.application import PATIENCE_SECONDS

_SCHEDULER_EVENTS = "/jmx?qry=Hadoop:service=ResourceManager,name=*.SchedulerEventType"


def warm_up(url: str) -> None:
    """Take the first, slow request, which could outlast a client's deadline."""
    _get(url, "/ws/v1/cluster/scheduler")


def heartbeats_handled(url: str) -> int | None:
    """How many node heartbeats the scheduler has acted on."""
    found = re.search(rb'"NODE_UPDATE_event_count"\s*:\s*(\d+)', _get(url, _SCHEDULER_EVENTS))
    return int(found[1]) if found else None


def _get(url: str, path: str) -> bytes:
    if not url.startswith("http:"):
        return b""
    try:
        with closing(HTTPConnection(urlsplit(url).netloc, timeout=PATIENCE_SECONDS)) as connection:
            connection.request("GET", path)
            return connection.getresponse().read()
    except (OSError, HTTPException):
        return b""
