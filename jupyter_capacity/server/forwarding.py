"""Hands a route over to the service, which serves it with the same handler."""

from http import HTTPStatus
from typing import Any

from jupyter_capacity.hub.client.link import ServiceLink
from jupyter_capacity.hub.messages import GUEST_HEADER, READ_ONLY_HEADER
from jupyter_capacity.server.administrators import ServerAdministrators
from jupyter_capacity.server.handler import ServerHandler
from jupyter_capacity.web.handler import PREFIX, JsonHandler

_REPLY_HEADERS = ("ETag", "Cache-Control", "Content-Disposition")


class _ForwardingHandler(ServerHandler):
    link: ServiceLink
    administrators: ServerAdministrators

    async def forward(self, **_: str) -> None:
        """Only the server's own token goes along, never the visitor's."""
        request, headers = self.request, {}
        if if_match := request.headers.get("If-Match"):
            headers["If-Match"] = if_match
        if self.administrators.why_not_owner(self):
            headers[GUEST_HEADER] = "true"
        if reason := await self.administrators.why_barred(self):
            headers[READ_ONLY_HEADER] = reason
        route = PREFIX + request.path.rpartition(PREFIX)[2]
        path = f"{route.removeprefix('/')}?{request.query}"
        self.check_size()
        reply = await self.link.send(request.method or "", path, request.body, headers)
        self.set_status(reply.status)
        for name in _REPLY_HEADERS:
            if name in reply.headers:
                self.set_header(name, reply.headers[name])
        if reply.status == HTTPStatus.NO_CONTENT:
            await self.finish()
            return
        self.send(reply.body, reply.headers.get("Content-Type", "application/json"))


def forwarded(handler: type[JsonHandler], **collaborators: object) -> tuple[str, type, Any]:
    """An entry of Tornado's table."""
    methods = [name for name, method in vars(handler).items() if hasattr(method, "operation")]
    members = dict.fromkeys(methods, _ForwardingHandler.forward)
    return handler.pattern(), type(handler.__name__, (_ForwardingHandler,), members), collaborators
