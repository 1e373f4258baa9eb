"""The service: its collaborators, its routes and its life."""

import asyncio
import os
import re
import signal
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from socket import socket
from urllib.parse import urlsplit

from jupyter_events import EventLogger
from prometheus_client import REGISTRY
from tornado import web
from tornado.httpserver import HTTPServer
from tornado.netutil import bind_sockets

from jupyter_capacity.admission.configuration import Configuration
from jupyter_capacity.admission.local import LocalAdmissions
from jupyter_capacity.admission.records.state import State
from jupyter_capacity.admission.remote.messages import VERB_PREFIX
from jupyter_capacity.admission.settings import STATE_FILE_NAME
from jupyter_capacity.model.errors import CapacityError
from jupyter_capacity.policy.store import PolicyStore
from jupyter_capacity.server.monitoring import Monitoring
from jupyter_capacity.service.handler import Door, ServiceAdministrators, ServiceHandler
from jupyter_capacity.service.identities import HubIdentities
from jupyter_capacity.service.listings import SharedListings
from jupyter_capacity.service.metrics import AdmissionMetrics, MetricsHandler, count_request
from jupyter_capacity.service.packed import PackedSnapshots
from jupyter_capacity.service.rates import RateLimit
from jupyter_capacity.service.verbs import VerbHandler
from jupyter_capacity.web.handler import MAX_BODY_BYTES, JsonHandler
from jupyter_capacity.web.routes.shared import shared_routes
from jupyter_capacity.yarn.connection.client import ResourceManagerClient

_SAMPLE_SECONDS = 60
_BACKLOG = 2048
_REQUIRED_VARIABLES = ("JUPYTERHUB_SERVICE_NAME", "JUPYTERHUB_SERVICE_URL", "JUPYTERHUB_API_URL")


class _AliveHandler(web.RequestHandler):
    """The Hub asks at start-up, and stops if nothing answers."""

    def get(self) -> None:
        self.finish({"service": "jupyter-capacity"})


def serve(settings: Configuration) -> None:
    """Until SIGTERM or SIGINT."""
    if missing := [name for name in _REQUIRED_VARIABLES if not os.environ.get(name)]:
        message = f"Set {', '.join(missing)}. JupyterHub does so for a service that it manages."
        raise CapacityError("bad_configuration", message)
    name, url, _ = (os.environ[each] for each in _REQUIRED_VARIABLES)
    prefix = os.environ.get("JUPYTERHUB_SERVICE_PREFIX", f"/services/{name}").rstrip("/")
    log = settings.log
    with closing(settings.require_client()) as client:
        sockets = _bind(url)  # First, so that a second copy never opens the state file.
        policies = PolicyStore(settings.policy_file, log)
        path = settings.section.get("state_file") or policies.path.with_name(STATE_FILE_NAME)
        state = State(Path(path).expanduser(), settings.retention_days, log, is_shared=True)
        limits = settings.user_limits()
        admissions = LocalAdmissions(client, policies.current, state, settings, limits)
        monitoring = Monitoring(EventLogger(config=settings.all_sections))
        state.decisions.observers.append(monitoring.record_decision)
        policies.observers.append(monitoring.record_change)
        REGISTRY.register(AdmissionMetrics(admissions))

        rates = RateLimit(settings.user_requests_per_second)
        door = Door(settings, HubIdentities(settings, name), rates, policies)
        routes = _routes(door, admissions, client)
        application = web.Application(
            [(re.escape(prefix) + at, handler, given) for at, handler, given in routes],
            log_function=count_request,
        )
        log.info("Serving at %s, with %s and %s.", url, policies.path, path)
        asyncio.run(_run(application, sockets, admissions, policies))


async def _run(
    application: web.Application,
    sockets: list[socket],
    admissions: LocalAdmissions,
    policies: PolicyStore,
) -> None:
    stopping = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stopping.set)
    await policies.current()
    server = HTTPServer(application, max_body_size=2 * MAX_BODY_BYTES)
    server.add_sockets(sockets)
    sampling = asyncio.create_task(_keep_sampling(admissions, policies))
    await stopping.wait()
    server.stop()
    sampling.cancel()
    await server.close_all_connections()
    await admissions.close()


def _bind(url: str) -> list[socket]:
    try:
        address = urlsplit(url)
        if not (address.hostname and address.port):
            raise ValueError("it needs a host and a port")
        return bind_sockets(address.port, address.hostname, backlog=_BACKLOG)
    except (OSError, ValueError) as error:
        raise CapacityError("cannot_listen", f"Cannot listen at {url}: {error}.") from None


def _routes(
    door: Door, admissions: LocalAdmissions, client: ResourceManagerClient
) -> Iterable[tuple[str, type[web.RequestHandler], dict[str, object]]]:
    yield "/?", _AliveHandler, {}
    yield "/metrics", MetricsHandler, {"identities": door.identities}
    answering = {
        "admissions": admissions,
        "packed": PackedSnapshots(),
        "listings": SharedListings(client, door.settings.deadline_seconds),
        "resource_managers": client.urls,
    }
    yield f"/{VERB_PREFIX}(?P<verb>[a-z-]+)", VerbHandler, {"door": door, **answering}
    shared = shared_routes(admissions, door.policies, ServiceAdministrators(), client)
    for handler, collaborators in shared.items():
        served: type[JsonHandler] = type(handler.__name__, (handler, ServiceHandler), {})
        yield handler.pattern(), served, {"door": door, **collaborators}


async def _keep_sampling(admissions: LocalAdmissions, policies: PolicyStore) -> None:
    """For the charts. While anyone is looking, this shares their read."""
    while True:
        await asyncio.sleep(_SAMPLE_SECONDS)
        await admissions.refresh(await policies.current())
        admissions.decision_log.prune()
