"""The route behind the picker's box for a pasted command."""

import asyncio
import os
from typing import ClassVar

from msgspec import Struct

from jupyter_capacity.model.validation import read_fields
from jupyter_capacity.model.verdict import Advice
from jupyter_capacity.server.handler import ServerHandler
from jupyter_capacity.spark.layers.job import job_of
from jupyter_capacity.spark.layers.pasted import pasted_layers
from jupyter_capacity.spark.layers.reading import Files
from jupyter_capacity.spark.request import Request
from jupyter_capacity.web.route import Route, operation


class PastedCommand(Struct):
    command: str | list[str]
    """Shell text, words that a shell has already split, a kernel.json, a Livy body or a step."""


class CommandReading(Struct):
    request: Request
    """The fields that the command sets, over the site's defaults; `queue` may be absent."""
    notes: tuple[Advice, ...]
    """What could not be learnt from the command."""


class SparkSubmitRoute(Route):
    path = "spark-submit"
    auth_actions: ClassVar = {"POST": "read"}

    @operation(body=PastedCommand)
    async def post(self, handler: ServerHandler) -> CommandReading:
        """Read a pasted spark-submit command, which is never run."""
        pasted = read_fields(handler.json_object(), PastedCommand)
        files = Files(may_read=False)
        job = job_of(await asyncio.to_thread(pasted_layers, pasted.command, os.environ, files))
        return CommandReading(job.request, job.notes)
