"""The picker's route, whose reply is built once for all the tabs that poll it."""

import asyncio
import hashlib
from typing import NamedTuple

import msgspec

from jupyter_capacity.admission.blocking import shared_task
from jupyter_capacity.admission.queues import Queues, View, describe_queues, on_any_row
from jupyter_capacity.spark.layers.job import Job
from jupyter_capacity.spark.request import Request, parse_size
from jupyter_capacity.web.operation import Parameter, operation
from jupyter_capacity.web.routes.admissions import ABOUT_THE_KERNEL, AdmissionsHandler

_SIZES_KEPT = 4
_SIZE_PARAMETERS = set(Request.__struct_fields__) - {"queue", "partition"}


class _EncodedTable(NamedTuple):
    json: bytes
    """With a null age, which comes first."""
    etag: str

    def with_age(self, age_seconds: float | None) -> bytes:
        return self.json.replace(b"null", msgspec.json.encode(age_seconds), 1)


class QueueTables:
    """Builds each table once per view, in a thread."""

    def __init__(self) -> None:
        self._view: View | None = None
        self._tables: dict[Job, asyncio.Task[_EncodedTable]] = {}
        self._building = asyncio.Lock()

    async def get(self, view: View, size: Job) -> _EncodedTable:
        if self._view is None or not view.shows_the_same_as(self._view):
            self._view, self._tables = view, {}
        table = self._tables.pop(size, None)
        if table is None:
            table = shared_task(self._build(view, size))
        self._tables[size] = table
        if len(self._tables) > _SIZES_KEPT:
            del self._tables[next(iter(self._tables))]
        return await asyncio.shield(table)

    async def _build(self, view: View, size: Job) -> _EncodedTable:
        # One at a time: each busy thread takes turns with the event loop for the interpreter.
        async with self._building:
            return await asyncio.to_thread(_encode, view, size)


def _encode(view: View, size: Job) -> _EncodedTable:
    queues = describe_queues(view, size)
    queues.age_seconds = None
    json = msgspec.json.encode(queues)
    return _EncodedTable(json, f'W/"{hashlib.sha256(json).hexdigest()[:32]}"')


class QueuesHandler(AdmissionsHandler):
    path = "queues"
    tables: QueueTables

    @operation(
        parameters=[
            Parameter("size", "query", Request, "All but `queue` and `partition` count."),
            *ABOUT_THE_KERNEL,
            Parameter("If-None-Match", "header", str, "Gives a 304 if only the age has changed."),
        ],
        reply_headers=[
            Parameter("ETag", "header", str, "Of all but the age."),
            Parameter("Capacity-Age", "header", float, "As `age_seconds`; absent if that is null."),
        ],
        cached_reply=Queues,
    )
    async def get(self) -> None:
        """A row per leaf queue and partition that it can use.

        Replies 200 whatever the state of the cluster; see `status`. Every row is judged with the
        size parameters, over what the site and the kernelspec set. Other parameters are ignored.
        """
        given = _SIZE_PARAMETERS & self.request.query_arguments.keys()
        size = parse_size({name: self.get_query_argument(name) for name in sorted(given)})
        caller, inquiry = await self.inquire(on_any_row(size))
        view = await self.admissions.view(caller, own=inquiry.own)
        table = await self.tables.get(view, inquiry.job)
        age_seconds = view.reading.age_seconds
        self.set_header("ETag", table.etag)
        self.set_header("Cache-Control", "no-cache")
        if age_seconds is not None:
            self.set_header("Capacity-Age", str(age_seconds))
        if self.check_etag_header():
            self.reply(None, 304)
        else:
            self.finish(table.with_age(age_seconds))
