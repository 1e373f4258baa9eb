"""The Jupyter Server extension: its settings, its collaborators and its routes."""

from jupyter_server.extension.application import ExtensionApp
from tornado.ioloop import IOLoop
from traitlets import Float

from jupyter_capacity.admission.access import QueueAccess
from jupyter_capacity.admission.advisor import Advisor
from jupyter_capacity.admission.queue_table import QueueTables
from jupyter_capacity.admission.reservations import Reservations
from jupyter_capacity.admission.snapshots import SnapshotCache
from jupyter_capacity.policy.settings import PolicySettings
from jupyter_capacity.policy.store import PolicyStore
from jupyter_capacity.server import applications_handler, handlers
from jupyter_capacity.server.admin import handlers as admin
from jupyter_capacity.server.admin.activity import Activity
from jupyter_capacity.server.applications import KernelApplications
from jupyter_capacity.server.function_check import handlers as function_checks
from jupyter_capacity.server.function_check.settings import FunctionSettings
from jupyter_capacity.server.gate import Gate
from jupyter_capacity.server.jupyter_internals import install_gate
from jupyter_capacity.server.kernels import KernelRecords
from jupyter_capacity.yarn.applications import tagged_applications
from jupyter_capacity.yarn.connection.client import MisconfiguredClient
from jupyter_capacity.yarn.connection.settings import ConnectionSettings
from jupyter_capacity.yarn.reader import ClusterReader


class CapacityApp(ConnectionSettings, PolicySettings, FunctionSettings, ExtensionApp):
    name = "jupyter_capacity"
    config_file_name = "jupyter_capacity_config"

    refresh_seconds = Float(
        3, min=0, help="How long one read of the cluster serves every caller."
    ).tag(config=True)

    reservation_seconds = Float(
        30,
        min=0,
        help="The longest that an admitted start counts against its queue before YARN shows it.",
    ).tag(config=True)

    def initialize_settings(self) -> None:
        assert self.serverapp is not None
        assert self.serverapp.event_logger is not None
        # JupyterLab gives the server jupyter_lab_config.py only after this extension has linked.
        self.update_config(self.serverapp.config)
        self.client = self.make_client()
        reader = ClusterReader(self.client) if self.client else None
        self.policies = PolicyStore(self.policy_file, self.log)
        self.snapshots = SnapshotCache(
            reader.read if reader else None,
            refresh_seconds=self.refresh_seconds,
            deadline_seconds=self.deadline_seconds,
            log=self.log,
        )
        access = QueueAccess(lambda queue, user: reader.may_submit(queue, user) if reader else None)
        reservations = Reservations(
            self.reservation_seconds,
            lambda tags: tagged_applications(self.client, tags) if self.client else [],
        )
        self.advisor = Advisor(self.snapshots, self.policies, access, reservations)
        self.tables = QueueTables()
        self.kernels = KernelRecords(self.log)
        self.gate = Gate(self.advisor, self.policies, reservations, self.kernels, self.log)
        self.applications = KernelApplications(self)
        self.activity = Activity(self.serverapp.event_logger)
        self.gate.observers.append(self.activity.record_decision)
        self.policies.observers.append(self.activity.record_change)
        # So that a broken file is in the log at start-up.
        IOLoop.current().add_callback(self.policies.current)

        self.settings["capacity_app"] = self
        page_config = self.serverapp.web_app.settings.setdefault("page_config_data", {})
        page_config["capacityConfigured"] = self.client is not None
        if self.client is None:
            self.log.info("No cluster is configured, so kernels start unchecked.")
            return
        if isinstance(self.client, MisconfiguredClient):
            self.log.error("%s", self.client.error.message)
        else:
            self.log.info("Checking kernel starts against %s.", ", ".join(self.client.urls))
        install_gate(self.gate, self.serverapp.kernel_manager, self.serverapp.session_manager)

    def initialize_handlers(self) -> None:
        routes = [
            *handlers.ROUTES,
            *applications_handler.ROUTES,
            *admin.ROUTES,
            *function_checks.ROUTES,
        ]
        self.handlers.extend((f"/capacity/v1/{pattern}", handler) for pattern, handler in routes)

    async def stop_extension(self) -> None:
        # Jupyter shuts the kernels down next, but would not wait for our hooks then.
        self.gate.end_all_but(running=lambda _: False)
        await self.kernels.finish_hooks()
        if self.client:
            self.client.close()
