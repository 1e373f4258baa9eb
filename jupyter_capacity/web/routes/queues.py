"""The table of queues: whole for programs, or the part that a picker shows."""

import asyncio
import hashlib
from collections.abc import Callable
from typing import Annotated, NamedTuple

import msgspec
from msgspec import Meta, Struct

from jupyter_capacity.admission.view import View
from jupyter_capacity.model.validation import about
from jupyter_capacity.queues.paging import Catalogue, Viewport, describe_window
from jupyter_capacity.queues.table import Queues, describe_queues, on_any_row
from jupyter_capacity.spark.layers.job import Job
from jupyter_capacity.spark.request import MAX_NAME_LENGTH, Request, parse_size
from jupyter_capacity.web.operation import Parameter, operation
from jupyter_capacity.web.routes.admissions import ABOUT_THE_KERNEL, AdmissionsHandler

_MAX_ROWS = 200
_SIZES_KEPT = 4
_SIZE_PARAMETERS = set(Request.__struct_fields__) - {"queue", "partition"}

_Text = Annotated[str, Meta(max_length=MAX_NAME_LENGTH)]


class WindowQuery(Struct):
    limit: Annotated[
        Annotated[int, Meta(ge=1, le=_MAX_ROWS)] | None,
        about("give only this many rows; without it, all rows and no `window`"),
    ] = None
    offset: Annotated[int, Meta(ge=0), about("the first row to give")] = 0
    filter: Annotated[_Text, about("words that a row's queue or partition must hold")] = ""
    picked_queue: Annotated[_Text, about("a queue whose row is wanted too")] = ""
    picked_partition: Annotated[_Text | None, about("its partition; absent is its own")] = None


class _EncodedTable(NamedTuple):
    json: bytes
    """With a null age, which comes first."""
    etag: str

    @classmethod
    def of(cls, queues: Queues) -> "_EncodedTable":
        queues.age_seconds = None
        json = msgspec.json.encode(queues)
        return cls(json, f'W/"{hashlib.sha256(json).hexdigest()[:32]}"')

    def with_age(self, age_seconds: float | None) -> bytes:
        return self.json.replace(b"null", msgspec.json.encode(age_seconds), 1)


class QueueTables:
    """Goes through all queues once per view, in a thread."""

    def __init__(self) -> None:
        self._tables: tuple[View, dict[Job, _EncodedTable]] | None = None
        self._catalogue: tuple[View, Catalogue] | None = None
        # One at a time: each busy thread takes turns with the event loop for the interpreter.
        self._building = asyncio.Lock()

    async def whole(
        self, view: View, size: Job, is_abandoned: Callable[[], bool]
    ) -> _EncodedTable | None:
        async with self._building:
            if self._tables is None or not view.shows_the_same_as(self._tables[0]):
                self._tables = view, {}
            tables = self._tables[1]
            if (table := tables.pop(size, None)) is None:
                if is_abandoned():
                    return None
                table = await asyncio.to_thread(
                    lambda: _EncodedTable.of(describe_queues(view, size))
                )
            tables[size] = table
            if len(tables) > _SIZES_KEPT:
                del tables[next(iter(tables))]
            return table

    async def window(self, view: View, size: Job, viewport: Viewport) -> _EncodedTable:
        async with self._building:
            if self._catalogue is None or not view.shows_the_same_as(self._catalogue[0]):
                self._catalogue = view, await asyncio.to_thread(Catalogue, view)
            return _EncodedTable.of(describe_window(view, size, self._catalogue[1], viewport))


class QueuesHandler(AdmissionsHandler):
    path = "queues"
    tables: QueueTables
    _is_abandoned = False

    @operation(
        parameters=[
            Parameter("size", "query", Request, "All but `queue` and `partition` count."),
            Parameter("window", "query", WindowQuery, "Which rows to give."),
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
        viewport = self._viewport()
        caller, inquiry = await self.inquire(on_any_row(size))
        view = await self.admissions.view(caller, own=inquiry.own)
        if viewport:
            table = await self.tables.window(view, inquiry.job, viewport)
        elif whole := await self.tables.whole(view, inquiry.job, lambda: self._is_abandoned):
            table = whole
        else:
            return
        age_seconds = view.reading.age_seconds
        self.set_header("ETag", table.etag)
        self.set_header("Cache-Control", "no-cache")
        if age_seconds is not None:
            self.set_header("Capacity-Age", str(age_seconds))
        if self.check_etag_header():
            self.reply(None, 304)
        else:
            self.finish(table.with_age(age_seconds))

    def on_connection_close(self) -> None:
        self._is_abandoned = True
        super().on_connection_close()

    def _viewport(self) -> Viewport | None:
        if not self.get_query_argument("limit", ""):
            return None
        asked = self.query(WindowQuery)
        # Here an empty parameter is the default partition.
        partition = self.get_query_argument("picked_partition", None)
        return Viewport(asked.limit or 0, asked.offset, asked.filter, asked.picked_queue, partition)
