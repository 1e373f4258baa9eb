"""The route behind the picker's box for a pasted command."""

import asyncio
from typing import ClassVar

from msgspec import Struct

from jupyter_capacity.model.validation import read_fields
from jupyter_capacity.model.verdict import Advice
from jupyter_capacity.spark.request import Request
from jupyter_capacity.spark.submit import parse_spark_submit
from jupyter_capacity.web.handler import JsonHandler
from jupyter_capacity.web.operation import operation


class PastedCommand(Struct):
    command: str | list[str]
    """Shell text, or words that a shell has already split."""


class CommandReading(Struct):
    request: Request
    """The fields that the command sets; `queue` may be absent."""
    notes: tuple[Advice, ...]
    """What could not be learnt from the command."""


class SparkSubmitHandler(JsonHandler):
    path = "spark-submit"
    auth_actions: ClassVar = {"POST": "read"}

    @operation(body=PastedCommand)
    async def post(self) -> CommandReading:
        """Read a pasted spark-submit command, which is never run."""
        pasted = read_fields(self.json_object(), PastedCommand)
        parsed = await asyncio.to_thread(parse_spark_submit, pasted.command)
        return CommandReading(parsed.request, parsed.notes)
