"""Where admission happens and what it remembers: part of `CapacityApp`."""

import os
from pathlib import Path

from jupyter_core.paths import jupyter_data_dir
from traitlets import Float, Unicode, default

from jupyter_capacity.clusters.yarn.connection.settings import ConnectionSettings
from jupyter_capacity.policy.settings import PolicySettings
from jupyter_capacity.records.state import State

SERVICE_URL_VARIABLE = "JUPYTER_CAPACITY_SERVICE_URL"
STATE_FILE_NAME = "capacity_state.sqlite"


class AdmissionSettings(ConnectionSettings, PolicySettings):
    service_url = Unicode(
        help="""The JupyterHub service that judges this server's starts and holds the policy.

        Such as https://hub.example.org/services/capacity/. By default
        JUPYTER_CAPACITY_SERVICE_URL. Without it, this server judges by itself."""
    ).tag(config=True)

    refresh_seconds = Float(
        3, min=0, help="How long one read of the cluster serves every caller."
    ).tag(config=True)

    reservation_seconds = Float(
        30,
        min=0,
        help="The longest that an admitted start counts against its queue before YARN shows it.",
    ).tag(config=True)

    state_file = Unicode(
        help="""The SQLite file for decisions, the charts' samples and the service's waits.

        By default capacity_state.sqlite: in Jupyter's data folder for a server, and beside the
        policy file for the service."""
    ).tag(config=True)

    retention_days = Float(
        30, min=0, help="How long decisions are kept. The charts' samples are kept a week at most."
    ).tag(config=True)

    @default("service_url")
    def _service_url(self) -> str:
        return os.environ.get(SERVICE_URL_VARIABLE, "")

    @default("state_file")
    def _state_file(self) -> str:
        return str(Path(jupyter_data_dir(), STATE_FILE_NAME))

    @property
    def state_path(self) -> Path:
        return Path(os.path.expanduser(self.state_file))

    def open_state(self, *, is_shared: bool = False) -> State:
        return State(self.state_path, self.retention_days, self.log, is_shared=is_shared)
