"""The Jupyter Server extension: its settings, its collaborators and its routes."""

import asyncio
import os
from contextlib import AsyncExitStack
from functools import partial
from typing import Any

from jupyter_events import EventLogger
from jupyter_server.extension.application import ExtensionApp
from tornado.ioloop import IOLoop

from jupyter_capacity.admission.interface import Admissions
from jupyter_capacity.admission.local import LocalAdmissions
from jupyter_capacity.functions.report import OWN_ENVIRONMENT
from jupyter_capacity.hub.settings import SERVICE_URL_VARIABLE, CapacitySettings
from jupyter_capacity.policy.store import PolicyStore
from jupyter_capacity.queues.holders import HolderLists
from jupyter_capacity.records.monitoring import Monitoring
from jupyter_capacity.records.state import State
from jupyter_capacity.server import application_routes as applications
from jupyter_capacity.server import kernel_routes
from jupyter_capacity.server.administrators import ServerAdministrators
from jupyter_capacity.server.applications.clean_up import CleanUp
from jupyter_capacity.server.applications.listing import Listings
from jupyter_capacity.server.applications.owners import Owners
from jupyter_capacity.server.applications.report import Reports
from jupyter_capacity.server.applications.stopping import Stopping
from jupyter_capacity.server.function_check import handlers as checks
from jupyter_capacity.server.function_check.settings import FunctionSettings
from jupyter_capacity.server.gate import Gate
from jupyter_capacity.server.handler import route
from jupyter_capacity.server.hang_up import stop_on_hang_up
from jupyter_capacity.server.inquiries import Inquiries
from jupyter_capacity.server.jupyter_internals import install_gate, kernelspec_names
from jupyter_capacity.server.kernels import KernelRecords
from jupyter_capacity.server.sessions.checks import SessionChecks
from jupyter_capacity.server.sessions.controller import Services
from jupyter_capacity.server.sessions.routes import ActivityHandler, SessionHandler
from jupyter_capacity.server.sparkmagic_copies import remove_abandoned_copies
from jupyter_capacity.web.routes import admissions, cluster, queues, spark_submit
from jupyter_capacity.web.routes.shared import SHARED_HANDLERS, shared_routes


class CapacityApp(CapacitySettings, FunctionSettings, ExtensionApp):
    name = "jupyter_capacity"
    config_file_name = "jupyter_capacity_config"

    admissions: Admissions
    _holders: applications.HolderSource

    def initialize_settings(self) -> None:
        assert self.serverapp is not None
        assert self.serverapp.event_logger is not None
        # JupyterLab gives the server jupyter_lab_config.py only after this extension has linked.
        self.update_config(self.serverapp.config)
        self._until_stop = AsyncExitStack()
        self.cluster = self.open_cluster()
        self._has_gate = bool(self.cluster.is_configured or self.service_url)
        state = self.open_state() if self._has_gate else State(None, self.retention_days, self.log)
        monitoring = Monitoring(self.serverapp.event_logger)
        monitoring.watch(state)
        self._shared_routes: list[tuple[str, type, Any]] = []
        if self.service_url:
            self._use_service(state)
        else:
            self._judge_alone(state, monitoring)
        self._until_stop.push_async_callback(self.admissions.close)
        self._attend_to_kernels(self.serverapp.event_logger)
        IOLoop.current().add_callback(asyncio.to_thread, remove_abandoned_copies)

        page_config = self.serverapp.web_app.settings.setdefault("page_config_data", {})
        page_config["capacityConfigured"] = self._has_gate
        if not self._has_gate:
            self.log.info("No cluster is configured, so kernels start unchecked.")
            return
        if self.cluster.is_configured and self.cluster.problem:
            self.log.error("%s", self.cluster.problem.message)
        elif not self.service_url:
            self.log.info("Checking kernel starts against %s.", ", ".join(self.cluster.addresses))
        install_gate(self.gate, self.serverapp.kernel_manager, self.serverapp.session_manager)
        # Jupyter copies these settings over the web application's once this method returns.
        self.session_checks.install(self.serverapp.kernel_manager, self.settings)
        self._until_stop.enter_context(stop_on_hang_up(self.serverapp))

    def _judge_alone(self, state: State, monitoring: Monitoring) -> None:
        policies = PolicyStore(self.policy_file, self.log)
        policies.observers.append(monitoring.record_change)
        # So that a broken file is in the log at start-up.
        IOLoop.current().add_callback(policies.current)
        local = self.admissions = LocalAdmissions(
            self.cluster, policies.current, state, self.reservation_seconds
        )
        holders = HolderLists(local, self.user)
        shared = shared_routes(local, holders, policies, ServerAdministrators(self))
        self._shared_routes = [route(handler, **given) for handler, given in shared.items()]
        self._holders = holders.of
        self._listings = Listings(
            self.cluster.tagged_applications, lambda: None, self.user, self.refresh_seconds
        )

    def _use_service(self, state: State) -> None:
        # Its HTTP library is large, and other servers never need it.
        from jupyter_capacity.hub.client.admissions import RemoteAdmissions
        from jupyter_capacity.server.forwarding import forwarded

        self.log.info("Checking kernel starts with the capacity service.")
        remote = self.admissions = RemoteAdmissions(self.cluster, state, self)
        # So that the policy is at hand if the service goes down before anyone asks.
        IOLoop.current().add_callback(remote.link.probe)
        self._holders = remote.holders
        self._listings = Listings(
            remote.tagged_applications, lambda: remote.link.profile, self.user, self.refresh_seconds
        )
        given = {"link": remote.link, "administrators": ServerAdministrators(self)}
        self._shared_routes = [forwarded(handler, **given) for handler in SHARED_HANDLERS]
        # For terminals and scripts, which do not see a setting from this server's command line.
        if SERVICE_URL_VARIABLE not in os.environ:
            os.environ[SERVICE_URL_VARIABLE] = self.service_url
            self._until_stop.callback(os.environ.pop, SERVICE_URL_VARIABLE, None)

    def _attend_to_kernels(self, events: EventLogger) -> None:
        self.kernels = KernelRecords(self.log)
        listings = self._listings
        clean_up = self._clean_up = CleanUp(self.cluster, listings, events, self.log)
        self.reports = Reports(listings, self.admissions)
        self._stopping = Stopping(self.cluster, listings, self.log)
        self._owners = Owners(
            self.kernels, listings, bool(self.service_url), self.user, self.share_names
        )
        self.inquiries = Inquiries(self.kernels, listings)
        self.gate = Gate(self.admissions, self.kernels, self.inquiries, self.log)
        services = Services(self.admissions, self.inquiries, listings, clean_up, self.log)
        self.session_checks = SessionChecks(self.kernels, services, self.target_environments)
        self.kernels.on_restart += [clean_up.after_restart, self.reports.after_restart]
        self.kernels.on_end += [self._owners.remember, clean_up.after_end]

    def initialize_handlers(self) -> None:
        admitting, records = {"admissions": self.admissions}, self.kernels
        judging = {**admitting, "inquiries": self.inquiries}
        sessions, stopping, owners = self.session_checks, self._stopping, self._owners
        reporting = {"reports": self.reports, "records": records}
        paths = {OWN_ENVIRONMENT: None, **self.target_environments}
        targets = checks.Targets(paths, self.function_timeout_seconds)
        assert self.serverapp is not None
        list_kernels = partial(kernelspec_names, self.serverapp.kernel_manager)
        pending: dict[str, checks.PendingCheck] = {}
        self.handlers += [
            route(queues.QueuesHandler, **judging, building=asyncio.Lock()),
            route(admissions.VerdictsHandler, **judging),
            route(admissions.WaitsHandler, **judging),
            route(admissions.WaitHandler, **admitting),
            route(spark_submit.SparkSubmitHandler),
            route(kernel_routes.StartsHandler, gate=self.gate if self._has_gate else None),
            route(kernel_routes.KernelPickHandler, **admitting, records=records, checks=sessions),
            route(kernel_routes.WarningHandler, records=records),
            route(ActivityHandler, checks=sessions),
            route(SessionHandler, checks=sessions, stopping=stopping),
            route(applications.ApplicationsHandler, **reporting),
            route(applications.JobHandler, **reporting, stopping=stopping),
            route(applications.HoldersHandler, holders=self._holders, owners=owners),
            route(applications.HolderHandler, checks=sessions, stopping=stopping, owners=owners),
            route(cluster.PreviewHandler, **admitting, kernel_names=list_kernels),
            *((at, kind, {**given, "owners": owners}) for at, kind, given in self._shared_routes),
            route(checks.ChecksHandler, pending=pending, targets=targets),
            route(checks.CheckHandler, pending=pending),
            route(checks.CellFunctionsHandler, pending=pending),
            route(checks.SampleChoicesHandler, pending=pending),
            route(checks.OptionsHandler, targets=targets),
        ]

    async def stop_extension(self) -> None:
        self._clean_up.hurry()
        # Jupyter shuts the kernels down next, but would not wait for our hooks then.
        self.gate.end_all_but(running=lambda _: False)
        await self.kernels.finish_hooks()
        await self._until_stop.aclose()
