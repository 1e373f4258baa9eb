"""The settings of `CapacityApp` that a server, the service and the command line share."""

import os
from pathlib import Path

from jupyter_core.paths import jupyter_data_dir
from traitlets import Bool, Callable, Dict, Float, Integer, Unicode, Union, default

from jupyter_capacity.admission.limits import UserLimits
from jupyter_capacity.clusters.kinds import ClusterSettings
from jupyter_capacity.policy.settings import PolicySettings
from jupyter_capacity.records.state import State

SERVICE_URL_VARIABLE = "JUPYTER_CAPACITY_SERVICE_URL"
STATE_FILE_NAME = "capacity_state.sqlite"


class CapacitySettings(ClusterSettings, PolicySettings):
    service_url = Unicode(
        help="""The JupyterHub service that judges this server's starts and holds the policy.

        Such as https://hub.example.org/services/capacity/. By default
        JUPYTER_CAPACITY_SERVICE_URL. Without it, this server judges by itself."""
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

    yarn_users = Union(
        [Dict(Unicode()), Callable()],
        default_value={},
        help="""For the service: YARN's name for a Hub user, whatever their server finds.

        A mapping, in which "*" stands for everyone else, or a function of the Hub's name.""",
    ).tag(config=True)

    share_names = Bool(
        None,
        allow_none=True,
        help="""Let every user see others' names: who holds a queue, as far as YARN would tell them.

        In the service, also who waits and who changed the policy. By default the service names
        nobody except to administrators, and a server without it does.""",
    ).tag(config=True)

    user_claims = Integer(
        10, min=1, help="For the service: how many reservations one user may hold."
    ).tag(config=True)

    user_reserved_percent = Float(
        50,
        min=0,
        max=100,
        help="""For the service: how much of a queue or a partition one user may reserve.

        It is a percentage of memory. One reservation may hold more, for two minutes in ten.""",
    ).tag(config=True)

    user_waits = Integer(10, min=1, help="For the service: how many waits one user may have.").tag(
        config=True
    )

    user_requests_per_second = Float(
        20,
        min=1,
        help="For the service: one user's lasting rate. Ten seconds' worth may come at once.",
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

    def user_limits(self) -> UserLimits:
        return UserLimits(self.user_claims, self.user_reserved_percent, self.user_waits)

    def has_own_account(self, hub_name: str) -> bool:
        """Whether, as far as the settings show, nobody else submits under this user's name."""
        names = self.yarn_users
        if callable(names):  # It may give a whole team one account.
            own_names = hub_name.lower(), hub_name.lower().partition("@")[0]
            return self.yarn_user(hub_name).lower() in own_names
        others = (account for name, account in names.items() if name != hub_name)
        return self.yarn_user(hub_name) not in others

    def yarn_user(self, hub_name: str) -> str:
        return self.mapped_user(hub_name) or hub_name

    def mapped_user(self, hub_name: str) -> str:
        """Empty unless the operator has said who they are."""
        names = self.yarn_users
        return str(
            (names(hub_name) if callable(names) else names.get(hub_name, names.get("*"))) or ""
        )
