"""Answers for the service while that cannot serve, since the Hub stops if nothing answers."""

from typing import Any

from prometheus_client import Gauge
from tornado import web
from tornado.httputil import HTTPMessageDelegate, HTTPServerRequest
from tornado.routing import Router

from jupyter_capacity.hub.service.handler import token_of
from jupyter_capacity.hub.service.identities import HubIdentities
from jupyter_capacity.hub.service.metrics import MetricsHandler, count_request
from jupyter_capacity.model.errors import Unavailable
from jupyter_capacity.web.handler import JsonHandler

_SERVING = Gauge("jupyter_capacity_serving", "0 while the service only says why it cannot serve")


class Standby(Router):
    def __init__(self, prefix: str, identities: HubIdentities) -> None:
        """`prefix` is a pattern."""
        self.application: web.Application | None = None
        """The service's routes, while it serves."""
        self.cause = "It is starting, or a disk does not answer."
        self._own = web.Application(
            [
                (f"{prefix}/?", AliveHandler, {"is_serving": False}),
                (f"{prefix}/metrics", MetricsHandler, {"identities": identities}),
                (".*", _UnavailableHandler, {"standby": self, "identities": identities}),
            ],
            log_function=count_request,
        )
        _SERVING.set_function(lambda: self.application is not None)

    def find_handler(self, request: HTTPServerRequest, **kwargs: Any) -> HTTPMessageDelegate:
        return (self.application or self._own).find_handler(request, **kwargs)


class AliveHandler(JsonHandler):
    """The Hub asks at start-up, and takes a 503 for no answer."""

    def initialize(self, is_serving: bool) -> None:
        self.is_serving = is_serving

    def get(self) -> None:
        self.finish({"service": "jupyter-capacity", "serving": self.is_serving})


class _UnavailableHandler(JsonHandler):
    def initialize(self, standby: Standby, identities: HubIdentities) -> None:
        self.standby, self.identities = standby, identities

    async def prepare(self) -> None:
        await self.identities.holder(token_of(self))  # The cause is not for the public.
        raise Unavailable("service_unavailable", self.standby.cause)
