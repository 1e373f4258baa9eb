"""Hands a request over to the service, which serves it with the same route."""

from http import HTTPStatus

from jupyter_capacity.hub.client.link import ServiceLink
from jupyter_capacity.hub.messages import GUEST_HEADER, READ_ONLY_HEADER
from jupyter_capacity.server.handler import ServerHandler
from jupyter_capacity.web.route import PREFIX, Route

_REPLY_HEADERS = ("ETag", "Cache-Control", "Content-Disposition")


class ForwardingRoute(Route):
    link: ServiceLink

    async def get(self, handler: ServerHandler, **_: str) -> None:
        """Only the server's own token goes along, never the visitor's."""
        request, headers = handler.request, {}
        if if_match := request.headers.get("If-Match"):
            headers["If-Match"] = if_match
        if handler.why_not_owner():
            headers[GUEST_HEADER] = "true"
        if reason := await handler.why_barred():
            headers[READ_ONLY_HEADER] = reason
        route = PREFIX + request.path.rpartition(PREFIX)[2]
        path = f"{route.removeprefix('/')}?{request.query}"
        handler.check_size()
        reply = await self.link.send(request.method or "", path, request.body, headers)
        handler.set_status(reply.status)
        for name in _REPLY_HEADERS:
            if name in reply.headers:
                handler.set_header(name, reply.headers[name])
        if reply.status != HTTPStatus.NO_CONTENT:
            handler.send(reply.body, reply.headers.get("Content-Type", "application/json"))

    post = put = delete = get
