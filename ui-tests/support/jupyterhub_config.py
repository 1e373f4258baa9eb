"""A JupyterHub on loopback for the browser tests, with each way of being an administrator."""

import json
import os
import socket
import sys
from contextlib import ExitStack
from pathlib import Path

from traitlets.config import get_config

home = Path.cwd()
with ExitStack() as stack:
    sockets = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(3)]
    public, proxy_api, hub_api = (f"http://127.0.0.1:{s.getsockname()[1]}" for s in sockets)

c = get_config()
c.JupyterHub.bind_url = public
c.JupyterHub.hub_bind_url = hub_api
c.ConfigurableHTTPProxy.api_url = proxy_api

c.JupyterHub.authenticator_class = "dummy"
c.Authenticator.allowed_users = {"analyst", "operator", "steward"}
c.Authenticator.admin_users = {"admin"}
c.JupyterHub.load_groups = {
    "platform": {"users": ["operator"]},
    "analysts": {"users": ["analyst"]},
}
c.JupyterHub.custom_scopes = {"custom:capacity:admin": {"description": "Change the cluster policy"}}
c.JupyterHub.load_roles = [
    {"name": "capacity-admin", "scopes": ["custom:capacity:admin"], "users": ["steward"]}
]
c.Spawner.oauth_client_allowed_scopes = ["custom:capacity:admin"]

server_config = {
    "ServerApp": {"allow_root": True, "jpserver_extensions": {"jupyter_lsp": False}},
    "LabApp": {
        "check_for_updates_class": "jupyterlab.NeverCheckForUpdate",
        "extension_manager": "readonly",
        "news_url": None,
    },
    "CapacityApp": {
        "resource_managers": [os.environ["RESOURCE_MANAGER"]],
        "policy_file": str(home / "policy.toml"),
        "admin_groups": ["platform"],
    },
}
(home / "jupyter_server_config.json").write_text(json.dumps(server_config))

c.JupyterHub.spawner_class = "simple"
c.SimpleLocalProcessSpawner.home_dir_template = str(home / "{username}")
c.Spawner.cmd = [sys.executable, "-m", "jupyterhub.singleuser"]
c.Spawner.ip = "127.0.0.1"
c.Spawner.environment = {"JUPYTER_CONFIG_PATH": str(home)}
c.Spawner.start_timeout = c.Spawner.http_timeout = 180
