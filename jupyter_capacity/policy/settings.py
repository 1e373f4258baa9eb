"""Where the policy is and who may change it: the part of `CapacityApp` that no page can set."""

import os
from pathlib import Path

from jupyter_core.paths import ENV_CONFIG_PATH, SYSTEM_CONFIG_PATH, jupyter_config_dir
from traitlets import Bool, List, Unicode, default
from traitlets.config import Config, Configurable

_FILE_NAME = "capacity_policy.toml"


def _default_policy_file() -> str:
    """The site's file comes before the user's, unlike the rest of Jupyter's configuration."""
    shared = [Path(folder, _FILE_NAME) for folder in (*SYSTEM_CONFIG_PATH, *ENV_CONFIG_PATH)]
    for path in shared:
        if os.path.exists(path):
            return str(path)
    if "JUPYTERHUB_SERVICE_PREFIX" in os.environ:
        return str(Path(SYSTEM_CONFIG_PATH[-1], _FILE_NAME))
    return str(Path(jupyter_config_dir(), _FILE_NAME))


def configured_policy_file(config: Config) -> str:
    """The file that a server with this configuration would read."""
    return str(config.CapacityApp.get("policy_file") or _default_policy_file())


class PolicySettings(Configurable):
    policy_file = Unicode(
        help="""The TOML policy file. It need not exist: every key has a default.

        By default, capacity_policy.toml in Jupyter's system or environment configuration folder
        if there is one; otherwise in /etc/jupyter under JupyterHub, and in ~/.jupyter elsewhere.
        """,
    ).tag(config=True)

    policy_locked = Bool(
        False, help="Let nobody change the policy through this server. Edits to the file apply."
    ).tag(config=True)

    admin_groups = List(
        Unicode(), help="JupyterHub groups whose members may change the policy, like Hub admins."
    ).tag(config=True)

    admin_scope = Unicode(
        "custom:capacity:admin",
        help="The JupyterHub custom scope whose holders may change the policy, like Hub admins.",
    ).tag(config=True)

    @default("policy_file")
    def _policy_file(self) -> str:
        return _default_policy_file()
