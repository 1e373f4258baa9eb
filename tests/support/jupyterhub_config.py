"""A JupyterHub on loopback for the tests, with each way of being an administrator.

What it needs of jupyter-capacity is taken from the manual as printed, with only the addresses and
the folder replaced. Its working folder has `hub.json`, which holds the choices.
"""

import json
import re
import socket
import sys
from contextlib import ExitStack
from pathlib import Path

c = get_config()  # noqa: F821
home = Path.cwd()
choices = json.loads((home / "hub.json").read_text())
if "urls" not in choices:  # They must survive a restart.
    with ExitStack() as stack:
        sockets = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(4)]
        choices["urls"] = [f"http://127.0.0.1:{each.getsockname()[1]}" for each in sockets]
    (home / "hub.json").write_text(json.dumps(choices))
public, proxy_api, hub_api, service = choices["urls"]


def printed(page):
    text = (Path(__file__).parents[2] / "docs" / "operators" / page).read_text()
    for example, ours in {
        "https://rm1.example.org:8090": choices["resource_manager"],
        "http://127.0.0.1:8000": public,
        "http://127.0.0.1:10101": service,
        "/srv/jupyterhub/": f"{home}/",
        "/srv/jupyter-capacity/policy.toml": f"{home}/capacity_policy.toml",
    }.items():
        text = text.replace(example, ours)
    return re.findall(r"(?s)```python\n(.*?)```", text)


c.JupyterHub.bind_url = public
c.JupyterHub.hub_bind_url = hub_api
c.ConfigurableHTTPProxy.api_url = proxy_api
c.ConfigurableHTTPProxy.command = [choices.get("proxy", "configurable-http-proxy")]
c.JupyterHub.cleanup_servers = choices.get("cleanup_servers", True)
c.JupyterHub.authenticator_class = "dummy"
c.Authenticator.allowed_users = {"analyst", "operator", "steward", *choices.get("users", ())}
c.Authenticator.admin_users = {"admin"}
c.JupyterHub.load_groups = {"platform": {"users": ["operator"]}}
if token := choices.get("token"):
    c.JupyterHub.services = [{"name": "tests", "api_token": token, "admin": True}]

c.JupyterHub.spawner_class = "simple"
c.SimpleLocalProcessSpawner.home_dir_template = str(home / "{username}")
c.Spawner.cmd = [sys.executable, "-m", "jupyterhub.singleuser"]
c.Spawner.ip = "127.0.0.1"
environment = {
    "JUPYTER_CONFIG_PATH": str(home),
    "JUPYTER_PATH": str(home),
    # In place of a Unix account for each.
    "HADOOP_USER_NAME": lambda spawner: spawner.user.name,
}
c.Spawner.start_timeout = c.Spawner.http_timeout = 180
server_config = {
    "ServerApp": {"allow_root": True, "jpserver_extensions": {"jupyter_lsp": False}},
    "KernelManager": {"shutdown_wait_time": 0.2},
    "LabApp": {
        "check_for_updates_class": "jupyterlab.NeverCheckForUpdate",
        "extension_manager": "readonly",
        "news_url": None,
    },
}
(home / "jupyter_server_config.json").write_text(json.dumps(server_config))

has_service = choices.get("has_service", True)
(c.SimpleLocalProcessSpawner if has_service else c.Spawner).environment = environment
own_scopes = ["users:activity!user", "access:servers!server", "read:users:name!user"]
c.JupyterHub.load_roles = [{"name": "server", "scopes": own_scopes}]
settings, of_the_hub, *_ = printed("service.md" if has_service else "jupyterhub.md")
settings += "".join(f"c.CapacityApp.{k} = {v!r}\n" for k, v in choices.get("settings", {}).items())
(home / ("capacity_config.py" if has_service else "jupyter_server_config.py")).write_text(settings)
exec(of_the_hub)
if "service_environment" in choices:
    c.JupyterHub.services[-1]["environment"] = choices["service_environment"]
