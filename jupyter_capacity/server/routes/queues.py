"""The table of queues: whole for programs, or the part that a picker shows."""

import asyncio
import hashlib

import msgspec

from jupyter_capacity.admission.view import View
from jupyter_capacity.queues.paging import WindowQuery, describe_window
from jupyter_capacity.queues.table import Queues, on_any_row
from jupyter_capacity.server.handler import ServerHandler
from jupyter_capacity.server.routes.waits import ABOUT_THE_KERNEL, AdmissionsRoute, inquiry_in
from jupyter_capacity.spark.layers.job import Job
from jupyter_capacity.spark.request import Request, parse_size
from jupyter_capacity.web.route import Parameter, operation

_SIZE_PARAMETERS = set(Request.__struct_fields__) - {"queue", "partition"}


class QueuesRoute(AdmissionsRoute):
    path = "queues"
    building: asyncio.Lock = msgspec.field(default_factory=asyncio.Lock)
    """One table at a time: each busy thread competes with the event loop for the interpreter."""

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
    async def get(self, handler: ServerHandler) -> None:
        """A row per leaf queue and partition that it can use.

        Replies 200 whatever the state of the cluster; see `status`. Every row is judged with the
        size parameters, over what the site and the kernelspec set. Other parameters are ignored.
        """
        given = _SIZE_PARAMETERS & handler.request.query_arguments.keys()
        size = parse_size({name: handler.get_query_argument(name) for name in sorted(given)})
        window = (
            handler.query(WindowQuery) if handler.get_query_argument("limit", "") else WindowQuery()
        )
        # Here an empty parameter is the default partition.
        window.picked_partition = handler.get_query_argument("picked_partition", None)
        caller, inquiry = await inquiry_in(handler, on_any_row(size))
        view = await self.admissions.view(caller, own=inquiry.own)
        async with self.building:
            if handler.is_abandoned:
                return
            table, etag = await asyncio.to_thread(_encoded, view, inquiry.job, window)
        age_seconds = view.reading.age_seconds
        handler.set_header("ETag", etag)
        handler.set_header("Cache-Control", "no-cache")
        if age_seconds is not None:
            handler.set_header("Capacity-Age", str(age_seconds))
        if handler.check_etag_header():
            handler.reply(None, 304)
        else:
            handler.finish(table.replace(b"null", msgspec.json.encode(age_seconds), 1))


def _encoded(view: View, job: Job, window: WindowQuery) -> tuple[bytes, str]:
    """The table with a null age, which is its first field, and its ETag."""
    queues = describe_window(view, job, window)
    queues.age_seconds = None
    table = msgspec.json.encode(queues)
    return table, f'W/"{hashlib.sha256(table).hexdigest()[:32]}"'
