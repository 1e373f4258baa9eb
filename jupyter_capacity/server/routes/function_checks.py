"""The routes of "Check my function"."""

import asyncio
import uuid
from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple

import msgspec

from jupyter_capacity.concurrency import shared_task
from jupyter_capacity.functions.constants import SERIALIZER_MODULES
from jupyter_capacity.model.errors import Conflict, InvalidInput, NotFound, TooMany, Unavailable
from jupyter_capacity.model.validation import read_fields
from jupyter_capacity.model.wording import quoted
from jupyter_capacity.server.function_check import schemas
from jupyter_capacity.server.function_check.kernel_requests import ask_kernel
from jupyter_capacity.server.handler import ServerHandler
from jupyter_capacity.web.route import Route, operation

MAX_PENDING_CHECKS = 32
_NO_ANSWER = [NotFound, Conflict, TooMany, Unavailable]


class Targets(NamedTuple):
    paths: Mapping[str, str | None]
    """By name; None is the kernel's own interpreter."""
    timeout_seconds: float


class PendingCheck(NamedTuple):
    progress: schemas.CheckProgress
    task: asyncio.Task[dict[str, Any]]


class _KernelRoute(Route):
    """An expression is code, so these need the same right as the kernel's WebSocket."""

    auth_resource = "kernels"
    auth_actions: ClassVar[dict[str, str]] = dict.fromkeys(("GET", "POST", "DELETE"), "execute")
    pending: dict[str, PendingCheck]

    async def ask(
        self, handler: ServerHandler, question: schemas.KernelQuestion, request: dict[str, Any]
    ) -> object:
        check_id = question.id or uuid.uuid4().hex
        if check_id in self.pending:
            raise InvalidInput("id must be one that no other check uses.", field="id")
        if len(self.pending) >= MAX_PENDING_CHECKS:
            message = (
                f"{MAX_PENDING_CHECKS} checks are under way already. Wait for one, or cancel it."
            )
            raise TooMany("too_many_checks", message)
        manager, progress = handler.running_kernel(question.kernel_id), schemas.CheckProgress()
        task = shared_task(
            ask_kernel(manager, request, lambda: setattr(progress, "state", "running"))
        )
        self.pending[check_id], handler.on_close = PendingCheck(progress, task), task.cancel
        try:
            await asyncio.wait([task])
        finally:
            del self.pending[check_id]
        if task.cancelled():
            raise Conflict("cancelled", "The check was cancelled.")
        return task.result()


class ChecksRoute(_KernelRoute):
    path = "function-checks"
    targets: Targets

    @operation(body=schemas.FunctionCheck, raises=_NO_ANSWER)
    async def post(self, handler: ServerHandler) -> schemas.FunctionReport:
        """Check whether a function in a kernel can be shipped.

        Needs the right to execute on `kernels`. Waits up to ten minutes for a busy kernel.
        Closing the connection cancels the check.
        """
        check = read_fields(handler.json_object(), schemas.FunctionCheck)
        if check.environment is not None and check.environment not in self.targets.paths:
            message = (
                f"There is no target environment {quoted(check.environment)}. Choose from "
                f"{', '.join(self.targets.paths)}: names from the server's configuration, "
                "never a path."
            )
            raise InvalidInput(message, field="environment", code="unknown_environment")
        options = msgspec.structs.asdict(check)
        del options["kernel_id"], options["id"], options["expression"]
        options["python"] = self.targets.paths.get(check.environment or "")
        options["timeout_seconds"] = self.targets.timeout_seconds
        reply = await self.ask(handler, check, {"expression": check.expression, "options": options})
        return msgspec.convert(reply, schemas.FunctionReport)


class CheckRoute(_KernelRoute):
    path = "function-checks/{id}"

    @operation(raises=[NotFound])
    async def get(self, handler: ServerHandler, id: str) -> schemas.CheckProgress:
        """Whether a check is still waiting for its kernel."""
        return self._find(id).progress

    @operation(raises=[NotFound])
    async def delete(self, handler: ServerHandler, id: str) -> None:
        """Cancel a check, whose POST then replies 409.

        One that was waiting never runs. Of one that has begun, the target's process and the
        check's Spark jobs are ended. The kernel is not interrupted.
        """
        self._find(id).task.cancel()

    def _find(self, check_id: str) -> PendingCheck:
        if check_id not in self.pending:
            raise NotFound("no_such_check", "No check with that id is under way.")
        return self.pending[check_id]


class CellFunctionsRoute(_KernelRoute):
    path = "cell-functions"

    @operation(body=schemas.CellText, raises=_NO_ANSWER)
    async def post(self, handler: ServerHandler) -> schemas.CellFunctions:
        """Find the functions in a cell's source, which is not run.

        Is authorized, waits and is cancelled like a function check.
        """
        cell = read_fields(handler.json_object(), schemas.CellText)
        reply = await self.ask(handler, cell, {"source": cell.source, "cursor": cell.cursor})
        return msgspec.convert(reply, schemas.CellFunctions)


class SampleChoicesRoute(_KernelRoute):
    path = "sample-choices"

    @operation(body=schemas.SampleQuestion, raises=_NO_ANSWER)
    async def post(self, handler: ServerHandler) -> schemas.SampleChoices:
        """List the kernel's DataFrames and RDDs, on which a function could be tried.

        It runs no Spark job. Is authorized, waits and is cancelled like a function check.
        """
        asked = read_fields(handler.json_object(), schemas.SampleQuestion)
        request = {"data_for": asked.expression, "sources": asked.sources}
        return msgspec.convert(await self.ask(handler, asked, request), schemas.SampleChoices)


class OptionsRoute(Route):
    path = "function-check-options"
    targets: Targets

    @operation()
    async def get(self, handler: ServerHandler) -> schemas.CheckChoices:
        """The environments and serializers that a check can name."""
        return schemas.CheckChoices(list(self.targets.paths), list(SERIALIZER_MODULES))
