"""The routes for verdicts and waits."""

import math
from dataclasses import replace
from typing import Annotated, ClassVar

from msgspec import Meta

from jupyter_capacity.admission.interface import Admissions, Caller, Inquiry, Wait
from jupyter_capacity.model.errors import NotFound
from jupyter_capacity.model.verdict import Verdict
from jupyter_capacity.server.handler import ServerHandler
from jupyter_capacity.spark.request import Request, parse_request
from jupyter_capacity.web.route import Parameter, Route, operation

WITH_QUEUE = Meta(extra_json_schema={"required": ["queue"]})
_Pick = Annotated[Request, WITH_QUEUE]

ABOUT_THE_KERNEL = (
    Parameter(
        "kernel_name",
        "query",
        str,
        "Judge as for this kernelspec, whose environment may set sizes, a user or a threshold.",
    ),
    Parameter(
        "replaces_kernel",
        "query",
        str,
        "The id of a kernel that the start would replace. What it holds counts as free.",
    ),
)
_HOLD = Parameter(
    "hold",
    "query",
    bool,
    "While the wait lasts, delay the reply by about a second, for a client without a timer.",
)


async def inquiry_in(handler: ServerHandler, request: Request) -> tuple[Caller, Inquiry]:
    kernel_name, replaces = (handler.get_query_argument(p.name, "") for p in ABOUT_THE_KERNEL)
    return await handler.inquiry(request, kernel_name, replaces)


class AdmissionsRoute(Route):
    admissions: Admissions


class VerdictsRoute(AdmissionsRoute):
    path = "verdicts"
    auth_actions: ClassVar = {"POST": "read"}

    @operation(body=_Pick, parameters=ABOUT_THE_KERNEL)
    async def post(self, handler: ServerHandler) -> Verdict:
        """Judge a request. Reserves nothing, records nothing and never waits for room."""
        request = parse_request(handler.json_object())
        return await self.admissions.verdict(*await inquiry_in(handler, request))


class WaitsRoute(AdmissionsRoute):
    path = "waits"

    @operation(body=_Pick, parameters=ABOUT_THE_KERNEL, status=201)
    async def post(self, handler: ServerHandler) -> Wait:
        """Join the line for a queue and partition ("Start when free").

        Poll the wait until it is `ready`, then start the kernel with the same request plus
        `wait_id`. A wait that is not polled for 20 seconds is dropped.
        """
        caller, inquiry = await inquiry_in(handler, parse_request(handler.json_object()))
        return await self.admissions.join(caller, replace(inquiry, wait_seconds=math.inf))


class WaitRoute(AdmissionsRoute):
    path = "waits/{wait_id}"
    reads_are_activity = True

    @operation(parameters=[_HOLD], raises=[NotFound])
    async def get(self, handler: ServerHandler, wait_id: str) -> Wait:
        """Poll a wait, which keeps it alive."""
        wait = await self.admissions.poll(handler.caller(), wait_id)
        hold = handler.get_query_argument(_HOLD.name, "").lower() in ("true", "1")
        if hold and wait.state == "waiting":
            await wait.pause()
            return await self.admissions.poll(handler.caller(), wait_id)
        return wait

    @operation()
    async def delete(self, handler: ServerHandler, wait_id: str) -> None:
        """End a wait, if it has not ended, and give back any room that it holds."""
        await self.admissions.leave(handler.caller(), wait_id)
