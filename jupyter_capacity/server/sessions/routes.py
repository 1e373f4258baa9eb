"""The route for a kernel's Spark session."""

from typing import Annotated

from msgspec import Meta, Struct

from jupyter_capacity.model.errors import Conflict, NotFound
from jupyter_capacity.model.validation import read_fields
from jupyter_capacity.server.applications.stopping import Stopping
from jupyter_capacity.server.handler import ServerHandler
from jupyter_capacity.server.sessions.checks import SessionChecks
from jupyter_capacity.server.sessions.desk import Desk
from jupyter_capacity.server.sessions.session import SessionStatus, SparkSession
from jupyter_capacity.spark.request import parse_size
from jupyter_capacity.web.operation import operation


class SessionChoice(Struct, forbid_unknown_fields=True):
    """What to change. With only `id`, the session is tried again as it is."""

    id: str
    queue: str | None = None
    partition: str | None = None
    executors: Annotated[int, Meta(ge=1)] | None = None


class SessionHandler(ServerHandler):
    path = "kernels/{kernel_id}/session"
    checks: SessionChecks
    stopping: Stopping

    @operation(raises=[NotFound])
    async def get(self, kernel_id: str) -> SessionStatus:
        """The latest Spark session that a running kernel has built, judged again now."""
        _, session = self._session(kernel_id)
        await session.refresh()
        return session.status

    @operation(body=SessionChoice, raises=[NotFound, Conflict])
    async def post(self, kernel_id: str) -> SessionStatus:
        """Withdraw a session that is `held`, `refused` or `submitted`, and change its next try.

        A cell that still waits for the session tries again by itself. Otherwise the state becomes
        `stopped`, and the change applies when the kernel next asks for the same session.
        """
        await self.require_execution()
        choice = read_fields(self.json_object(), SessionChoice)
        fields = {name: getattr(choice, name) for name in ("queue", "partition", "executors")}
        desk, _ = self._session(kernel_id)
        return (await desk.choose(choice.id, parse_size(fields))).status

    @operation(raises=[NotFound, Conflict])
    async def delete(self, kernel_id: str) -> None:
        """Stop the session if neither it nor its kernel is at work. Python's variables stay."""
        await self.require_execution()
        desk, session = self._session(kernel_id)
        if not (application := await session.live_application()):
            return
        is_busy = self.running_kernel(kernel_id).execution_state == "busy"
        if is_busy or await self.stopping.running_jobs(application):
            raise Conflict("session_busy", "This notebook is at work, so its session was left.")
        if not await desk.release(application):
            await self.stopping.kill(application)
        await self.stopping.wait_until_gone(application)

    def _session(self, kernel_id: str) -> tuple[Desk, SparkSession]:
        self.running_kernel(kernel_id)
        if (desk := self.checks.desk(kernel_id)) and desk.session:
            return desk, desk.session
        raise NotFound("no_session", "This kernel has built no Spark session on YARN.")
