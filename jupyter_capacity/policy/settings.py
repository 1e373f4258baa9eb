"""Where the policy is and who may change it: the part of `CapacityApp` that no page can set."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from jupyter_core.paths import ENV_CONFIG_PATH, SYSTEM_CONFIG_PATH, jupyter_config_dir
from traitlets import Bool, List, Unicode, default
from traitlets.config import Configurable

POLICY_FILE_NAME = "capacity_policy.toml"
LOCKED = "The configuration locks the policy."
ONLY_ADMINISTRATORS = "Only an administrator may change the policy."


class PolicySettings(Configurable):
    policy_file = Unicode(
        help="""The TOML policy file. It need not exist: every key has a default.

        By default, capacity_policy.toml in Jupyter's system or environment configuration folder
        if there is one; otherwise in /etc/jupyter under JupyterHub, in ~/.jupyter elsewhere,
        and in its working folder for the service.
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
        """The site's file comes before the user's, unlike the rest of Jupyter's configuration."""
        shared = [
            Path(folder, POLICY_FILE_NAME) for folder in (*SYSTEM_CONFIG_PATH, *ENV_CONFIG_PATH)
        ]
        for path in shared:
            if os.path.exists(path):
                return str(path)
        if "JUPYTERHUB_SERVICE_PREFIX" in os.environ:
            return str(Path(SYSTEM_CONFIG_PATH[-1], POLICY_FILE_NAME))
        return str(Path(jupyter_config_dir(), POLICY_FILE_NAME))

    def is_administrator(self, hub_user: Mapping[str, Any]) -> bool:
        return bool(
            hub_user.get("admin") is True
            or set(hub_user.get("groups") or ()) & set(self.admin_groups)
            or self.admin_scope in (hub_user.get("scopes") or ())
        )
