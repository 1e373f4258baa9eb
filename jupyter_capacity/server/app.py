"""The Jupyter Server extension: its settings, its collaborators and its routes."""

import asyncio
import os
from contextlib import AsyncExitStack
from typing import NamedTuple

from jupyter_events import EventLogger
from jupyter_server.extension.application import ExtensionApp
from tornado.ioloop import IOLoop
from traitlets import Instance

from jupyter_capacity.admission.interface import Admissions
from jupyter_capacity.admission.local import LocalAdmissions
from jupyter_capacity.clusters.base import Cluster
from jupyter_capacity.functions.constants import OWN_ENVIRONMENT
from jupyter_capacity.hub.settings import SERVICE_URL_VARIABLE, CapacitySettings
from jupyter_capacity.policy.store import PolicyStore
from jupyter_capacity.queues.holders import HolderLists
from jupyter_capacity.records.monitoring import Monitoring
from jupyter_capacity.records.state import State
from jupyter_capacity.server.applications.clean_up import CleanUp
from jupyter_capacity.server.applications.listing import Listings
from jupyter_capacity.server.applications.owners import Owners
from jupyter_capacity.server.applications.report import Reports
from jupyter_capacity.server.applications.stopping import Stopping
from jupyter_capacity.server.function_check.settings import FunctionSettings
from jupyter_capacity.server.gate import Gate
from jupyter_capacity.server.handler import ServerContext, ServerHandler
from jupyter_capacity.server.hang_up import stop_on_hang_up
from jupyter_capacity.server.inquiries import Inquiries
from jupyter_capacity.server.jupyter_internals import install_gate
from jupyter_capacity.server.kernels import KernelRecords
from jupyter_capacity.server.routes import applications, function_checks, kernels, sessions, waits
from jupyter_capacity.server.routes.preview import PreviewRoute
from jupyter_capacity.server.routes.queues import QueuesRoute
from jupyter_capacity.server.routes.spark_submit import SparkSubmitRoute
from jupyter_capacity.server.sessions.checks import SessionChecks
from jupyter_capacity.server.sessions.controller import Services
from jupyter_capacity.server.sparkmagic_copies import remove_abandoned_copies
from jupyter_capacity.web.route import Route
from jupyter_capacity.web.routes.shared import SHARED_ROUTES, shared_routes


class _Backend(NamedTuple):
    """What differs between a server that judges alone and one that has a service."""

    admissions: Admissions
    holders: applications.HolderSource
    listings: Listings
    routes: dict[str, Route]
    """The shared ones, by their patterns."""


class CapacityApp(CapacitySettings, FunctionSettings, ExtensionApp):
    name = "jupyter_capacity"
    config_file_name = "jupyter_capacity_config"
    _until_stop = Instance(AsyncExitStack, args=())

    def initialize_settings(self) -> None:
        server = self.serverapp
        assert server is not None
        assert server.event_logger is not None
        # JupyterLab gives the server jupyter_lab_config.py only after this extension has linked.
        self.update_config(server.config)
        cluster = self.open_cluster()
        has_gate = bool(cluster.is_configured or self.service_url)
        state = self.open_state() if has_gate else State(None, self.retention_days, self.log)
        monitoring = Monitoring(server.event_logger)
        monitoring.watch(state)
        if self.service_url:
            backend = self._use_service(cluster, state)
        else:
            backend = self._judge_alone(cluster, state, monitoring)
        self.admissions = backend.admissions
        self._until_stop.push_async_callback(self.admissions.close)
        gate, checks = self._serve(backend, server.event_logger, has_gate=has_gate)
        IOLoop.current().add_callback(asyncio.to_thread, remove_abandoned_copies)
        server.web_app.settings.setdefault("page_config_data", {})["capacityConfigured"] = has_gate
        if not has_gate:
            self.log.info("No cluster is configured, so kernels start unchecked.")
            return
        if cluster.is_configured and cluster.problem:
            self.log.error("%s", cluster.problem.message)
        elif not self.service_url:
            self.log.info("Checking kernel starts against %s.", ", ".join(cluster.addresses))
        install_gate(gate, server.kernel_manager, server.session_manager)
        # Jupyter copies these settings over the web application's once this method returns.
        checks.install(server.kernel_manager, self.settings)
        self._until_stop.enter_context(stop_on_hang_up(server))

    async def stop_extension(self) -> None:
        await self._until_stop.aclose()

    def _judge_alone(self, cluster: Cluster, state: State, monitoring: Monitoring) -> _Backend:
        policies = PolicyStore(self.policy_file, self.log)
        policies.observers.append(monitoring.record_change)
        # So that a broken file is in the log at start-up.
        IOLoop.current().add_callback(policies.current)
        local = LocalAdmissions(cluster, policies.current, state, self.reservation_seconds)
        holders = HolderLists(local, self.user)
        listings = Listings(
            cluster.tagged_applications, lambda: None, self.user, self.refresh_seconds
        )
        routes = {each.pattern(): each for each in shared_routes(local, holders, policies)}
        return _Backend(local, holders.of, listings, routes)

    def _use_service(self, cluster: Cluster, state: State) -> _Backend:
        # Their HTTP library is large, and other servers never need it.
        from jupyter_capacity.hub.client.admissions import RemoteAdmissions
        from jupyter_capacity.server.routes.forwarding import ForwardingRoute

        self.log.info("Checking kernel starts with the capacity service.")
        remote = RemoteAdmissions(cluster, state, self)
        # So that the policy is at hand if the service goes down before anyone asks.
        IOLoop.current().add_callback(remote.link.probe)
        # For terminals and scripts, which do not see a setting from this server's command line.
        if SERVICE_URL_VARIABLE not in os.environ:
            os.environ[SERVICE_URL_VARIABLE] = self.service_url
            self._until_stop.callback(os.environ.pop, SERVICE_URL_VARIABLE, None)
        listings = Listings(
            remote.tagged_applications, lambda: remote.link.profile, self.user, self.refresh_seconds
        )
        patterns = (each.pattern() for each in SHARED_ROUTES)
        return _Backend(
            remote, remote.holders, listings, dict.fromkeys(patterns, ForwardingRoute(remote.link))
        )

    def _serve(
        self, backend: _Backend, events: EventLogger, *, has_gate: bool
    ) -> tuple[Gate, SessionChecks]:
        """Builds all that attends to kernels, and the routes."""
        admissions, holders, listings, shared = backend
        records = self.kernels = KernelRecords(self.log)
        clean_up = CleanUp(admissions.cluster, listings, events, self.log)
        stopping = Stopping(admissions.cluster, listings, self.log)
        owners = Owners(records, listings, bool(self.service_url), self.user, self.share_names)
        inquiries = Inquiries(records, listings)
        gate = Gate(admissions, records, inquiries, self.log)
        services = Services(admissions, inquiries, listings, clean_up, self.log)
        checks = SessionChecks(records, services, self.target_environments)
        reports = Reports(listings, admissions, checks.hook)
        records.on_restart += [clean_up.after_restart, reports.after_restart]
        records.on_end += [owners.remember, clean_up.after_end]

        @self._until_stop.push_async_callback
        async def end_kernels() -> None:
            """Jupyter shuts the kernels down next, but would not wait for our hooks then."""
            clean_up.hurry()
            gate.end_all_but(running=lambda _: False)
            await records.finish_hooks()

        paths = {OWN_ENVIRONMENT: None, **self.target_environments}
        targets = function_checks.Targets(paths, self.function_timeout_seconds)
        pending: dict[str, function_checks.PendingCheck] = {}
        own = [
            QueuesRoute(admissions),
            waits.VerdictsRoute(admissions),
            waits.WaitsRoute(admissions),
            waits.WaitRoute(admissions),
            SparkSubmitRoute(),
            PreviewRoute(admissions),
            kernels.StartsRoute(gate if has_gate else None),
            kernels.KernelPickRoute(records, admissions, checks),
            kernels.WarningRoute(records),
            sessions.KernelActivityRoute(checks),
            sessions.SessionRoute(checks, stopping),
            applications.ApplicationsRoute(records, reports),
            applications.JobRoute(records, reports, stopping),
            applications.HoldersRoute(holders),
            applications.HolderRoute(checks, stopping),
            function_checks.ChecksRoute(pending, targets),
            function_checks.CheckRoute(pending),
            function_checks.CellFunctionsRoute(pending),
            function_checks.SampleChoicesRoute(pending),
            function_checks.OptionsRoute(targets),
        ]
        context = ServerContext(self, inquiries, owners)
        for pattern, route in ({each.pattern(): each for each in own} | shared).items():
            self.handlers.append((pattern, ServerHandler, {"route": route, "context": context}))
        return gate, checks
