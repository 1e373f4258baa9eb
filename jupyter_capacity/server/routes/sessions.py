"""The routes for a kernel's Spark session."""

from typing import Annotated

from jupyter_core.utils import ensure_async
from msgspec import Meta, Struct

from jupyter_capacity.model.errors import Conflict, NotFound
from jupyter_capacity.model.validation import read_fields
from jupyter_capacity.server.applications.stopping import Stopping
from jupyter_capacity.server.handler import ServerHandler
from jupyter_capacity.server.sessions.activity import KernelActivity, activity_of
from jupyter_capacity.server.sessions.checks import SessionChecks
from jupyter_capacity.server.sessions.controller import SessionController
from jupyter_capacity.server.sessions.session import SessionStatus, SparkSession
from jupyter_capacity.spark.request import parse_size
from jupyter_capacity.web.route import Route, operation


class SessionChoice(Struct, forbid_unknown_fields=True):
    """What to change. With only `id`, the session is tried again as it is."""

    id: str
    queue: str | None = None
    partition: str | None = None
    executors: Annotated[int, Meta(ge=1)] | None = None
    interrupt: bool = False
    """Also if a cell or a job is running, which is then ended. Otherwise that is a 409."""


class KernelActivityRoute(Route):
    path = "kernels/{kernel_id}/activity"
    checks: SessionChecks

    @operation(raises=[NotFound])
    async def get(self, handler: ServerHandler, kernel_id: str) -> KernelActivity:
        """What a kernel is running, to be named before it or its Spark session is stopped."""
        return await activity_of(handler.running_kernel(kernel_id), self.checks.hook(kernel_id))


class SessionRoute(Route):
    path = "kernels/{kernel_id}/session"
    checks: SessionChecks
    stopping: Stopping

    @operation(raises=[NotFound])
    async def get(self, handler: ServerHandler, kernel_id: str) -> SessionStatus:
        """The latest Spark session that a running kernel has built, judged again now."""
        _, session = self._session(handler, kernel_id)
        await session.refresh()
        return session.status

    @operation(body=SessionChoice, raises=[NotFound, Conflict])
    async def post(self, handler: ServerHandler, kernel_id: str) -> SessionStatus:
        """Withdraw a session that is `held`, `refused` or `submitted`, and change its next try.

        A cell that still waits for the session tries again by itself. Otherwise the state becomes
        `stopped`, and the change applies when the kernel next asks for the same session.
        """
        await handler.require_execution()
        choice = read_fields(handler.json_object(), SessionChoice)
        fields = {name: getattr(choice, name) for name in ("queue", "partition", "executors")}
        size, (controller, _) = parse_size(fields), self._session(handler, kernel_id)
        if controller.waiting_session(choice.id).is_built:
            activity = await self._activity(handler, kernel_id)
            if not choice.interrupt:
                activity.require_idle()
            elif activity.busy:
                controller.waiting_session(choice.id)  # It may have got its executors meanwhile.
                await ensure_async(handler.running_kernel(kernel_id).interrupt_kernel())
        return (await controller.choose(choice.id, size)).status

    @operation(raises=[NotFound, Conflict])
    async def delete(self, handler: ServerHandler, kernel_id: str) -> None:
        """Stop the session, unless a cell, job or stream is running. Python's variables stay."""
        await handler.require_execution()
        controller, session = self._session(handler, kernel_id)
        if not (application := await session.live_application()):
            return
        (await self._activity(handler, kernel_id)).require_idle()
        if not await controller.release(application):
            await self.stopping.kill(application)
        await self.stopping.wait_until_gone(application)

    async def _activity(self, handler: ServerHandler, kernel_id: str) -> KernelActivity:
        return await activity_of(handler.running_kernel(kernel_id), self.checks.hook(kernel_id))

    def _session(
        self, handler: ServerHandler, kernel_id: str
    ) -> tuple[SessionController, SparkSession]:
        handler.running_kernel(kernel_id)
        if (controller := self.checks.controller(kernel_id)) and controller.session:
            return controller, controller.session
        raise NotFound("no_session", "This kernel has built no Spark session on YARN.")
