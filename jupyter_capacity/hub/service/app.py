"""The service: its collaborators, its routes and its life."""

import asyncio
import errno
import os
import re
import signal
from collections.abc import Callable, Iterable
from contextlib import AsyncExitStack, suppress
from socket import socket
from typing import TypeVar
from urllib.parse import urlsplit

from jupyter_events import EventLogger
from prometheus_client import REGISTRY
from tornado import web
from tornado.httpserver import HTTPServer
from tornado.netutil import bind_sockets

from jupyter_capacity.admission.local import LocalAdmissions
from jupyter_capacity.concurrency import start_in_daemon_thread
from jupyter_capacity.hub.configuration import Configuration
from jupyter_capacity.hub.messages import VERB_PREFIX
from jupyter_capacity.hub.service.handler import ServiceContext, ServiceHandler
from jupyter_capacity.hub.service.identities import HubIdentities
from jupyter_capacity.hub.service.lock import StateLock
from jupyter_capacity.hub.service.metrics import AdmissionMetrics, MetricsHandler, count_request
from jupyter_capacity.hub.service.packed import PackedSnapshots
from jupyter_capacity.hub.service.rates import RateLimit
from jupyter_capacity.hub.service.standby import AliveHandler, Standby
from jupyter_capacity.hub.service.verbs import VerbHandler
from jupyter_capacity.hub.settings import STATE_FILE_NAME
from jupyter_capacity.model.errors import CapacityError
from jupyter_capacity.model.log import Log
from jupyter_capacity.policy.store import PolicyStore
from jupyter_capacity.queues.holders import HolderLists
from jupyter_capacity.records.monitoring import Monitoring
from jupyter_capacity.web.handler import MAX_BODY_BYTES, JsonHandler
from jupyter_capacity.web.route import Route
from jupyter_capacity.web.routes.shared import shared_routes

T = TypeVar("T")

_START_SECONDS = 2
_RETRY_SECONDS = 1
_SAMPLE_SECONDS = 60
_BACKLOG = 2048
_REQUIRED_VARIABLES = ("JUPYTERHUB_SERVICE_NAME", "JUPYTERHUB_SERVICE_URL", "JUPYTERHUB_API_URL")


def serve(load_settings: Callable[[], Configuration], log: Log) -> None:
    """Until SIGTERM or SIGINT. Only having nowhere to listen ends it sooner."""
    if missing := [name for name in _REQUIRED_VARIABLES if not os.environ.get(name)]:
        message = f"Set {', '.join(missing)}. JupyterHub does so for a service that it manages."
        raise CapacityError("bad_configuration", message)
    with suppress(asyncio.CancelledError):
        asyncio.run(_Service(load_settings, log).run())


class _Service:
    def __init__(self, load_settings: Callable[[], Configuration], log: Log) -> None:
        self._load_settings = load_settings
        self._log = log
        self._name, self._url, _ = (os.environ[each] for each in _REQUIRED_VARIABLES)
        prefix = os.environ.get("JUPYTERHUB_SERVICE_PREFIX", f"/services/{self._name}")
        self._prefix = re.escape(prefix.rstrip("/"))
        self._standby = Standby(self._prefix, HubIdentities(Configuration(), self._name))
        self._has_tried = asyncio.Event()

    async def run(self) -> None:
        running = asyncio.current_task()
        assert running
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, running.cancel)
        sockets = await self._bind()
        server = HTTPServer(self._standby, max_body_size=2 * MAX_BODY_BYTES)
        serving = asyncio.create_task(self._keep_trying())
        try:
            # After an ordinary start, the first requests are served and not turned away.
            with suppress(asyncio.TimeoutError):
                await asyncio.wait_for(self._has_tried.wait(), _START_SECONDS)
            server.add_sockets(sockets)
            await asyncio.shield(serving)
        finally:
            server.stop()
            await server.close_all_connections()
            serving.cancel()
            await asyncio.wait([serving])

    async def _bind(self) -> list[socket]:
        """The copy that this one replaces may still have the port."""
        while True:
            try:
                address = urlsplit(self._url)
                if not (address.hostname and address.port):
                    raise ValueError("it needs a host and a port")
                return bind_sockets(address.port, address.hostname, backlog=_BACKLOG)
            except (OSError, ValueError) as error:
                message = f"It cannot listen at {self._url}: {error}."
                if getattr(error, "errno", None) != errno.EADDRINUSE:
                    raise CapacityError("cannot_listen", message) from None
                self._stand_by(message)
            await asyncio.sleep(_RETRY_SECONDS)

    async def _keep_trying(self) -> None:
        while True:
            try:
                await self._serve()
            except CapacityError as error:
                self._stand_by(error.message)
            except Exception as error:
                self._stand_by("It failed to start. Its log has the cause.", error)
            self._has_tried.set()
            await asyncio.sleep(_RETRY_SECONDS)

    def _stand_by(self, cause: str, error: Exception | None = None) -> None:
        if cause != self._standby.cause:
            self._log.error("The service cannot serve, and keeps trying. %s", cause, exc_info=error)
        self._standby.cause = cause

    async def _serve(self) -> None:
        """Until it is cancelled, or finds that it must not serve."""
        log = self._log
        async with AsyncExitStack() as stack:
            settings = await _in_thread(self._load_settings)
            cluster = await _in_thread(lambda: settings.require_cluster(has_many_users=True))
            stack.callback(cluster.close)
            policies = PolicyStore(settings.policy_file, log)
            if "state_file" not in settings.section or not settings.state_file:
                settings.state_file = str(policies.path.with_name(STATE_FILE_NAME))
            lock = StateLock(settings.state_path, log)
            stack.callback(lock.release)
            await lock.acquire()
            monitoring = Monitoring(EventLogger(config=settings.all_sections))
            policies.observers.append(monitoring.record_change)
            await policies.current()
            state = await _in_thread(lambda: settings.open_state(is_shared=True))
            stack.push_async_callback(state.close)
            monitoring.watch(state)
            limits = settings.user_limits()
            admissions = LocalAdmissions(
                cluster, policies.current, state, settings.reservation_seconds, limits
            )
            REGISTRY.register(metrics := AdmissionMetrics(admissions))
            stack.callback(REGISTRY.unregister, metrics)
            stack.callback(asyncio.create_task(_keep_sampling(admissions)).cancel)

            context = ServiceContext(
                settings,
                HubIdentities(settings, self._name),
                RateLimit(settings.user_requests_per_second),
                policies,
                admissions,
                HolderLists(admissions, settings.user),
                PackedSnapshots(),
            )
            self._standby.application = web.Application(
                [(self._prefix + at, handler, given) for at, handler, given in _routes(context)],
                log_function=count_request,
            )
            self._has_tried.set()
            log.info(
                "Serving at %s, with %s and %s.", self._url, policies.path, settings.state_path
            )
            try:
                while True:
                    await asyncio.sleep(_RETRY_SECONDS)
                    await lock.acquire()
                    state.database.poll()
            finally:
                self._standby.application = None


async def _in_thread(call: Callable[[], T]) -> T:
    """A hung disk must keep the service neither from answering nor from stopping."""
    return await asyncio.wrap_future(start_in_daemon_thread(call))


def _routes(context: ServiceContext) -> Iterable[tuple[str, type[JsonHandler], dict[str, object]]]:
    yield "/?", AliveHandler, {"is_serving": True}
    yield "/metrics", MetricsHandler, {"identities": context.identities}
    yield f"/{VERB_PREFIX}(?P<verb>[a-z-]+)", VerbHandler, {"context": context, "route": Route()}
    for route in shared_routes(context.admissions, context.holders, context.policies):
        yield route.pattern(), ServiceHandler, {"context": context, "route": route}


async def _keep_sampling(admissions: LocalAdmissions) -> None:
    """For the charts. While anyone is looking, this shares their read."""
    while True:
        await asyncio.sleep(_SAMPLE_SECONDS)
        await admissions.refresh(await admissions.current_policy())
        admissions.state.decisions.retention.prune()
