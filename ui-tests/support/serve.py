"""Run JupyterLab for the browser tests. The argument is a JSON file of further settings."""

import json
import socket
import sys
from pathlib import Path

from jupyterlab import galata
from jupyterlab.labapp import LabApp
from traitlets.config import Config

settings_file = Path(sys.argv[1])
home = settings_file.parent

# Given port 0, the oldest Jupyter Server that we support does not say which port it got.
with socket.create_server(("127.0.0.1", 0)) as probe:
    port = probe.getsockname()[1]

config = Config()
config.ServerApp.update(
    ip="127.0.0.1",
    port=port,
    allow_root=True,
    open_browser=False,
    root_dir=str(home / "files"),
    jpserver_extensions={"jupyter_lsp": False},
)
config.FileContentsManager.delete_to_trash = False
config.LabApp.update(
    check_for_updates_class="jupyterlab.NeverCheckForUpdate",
    expose_app_in_browser=True,
    extension_manager="readonly",
    extra_labextensions_path=[str(Path(galata.__file__).parent)],
    news_url=None,
)
config.JupyterNotebookApp.expose_app_in_browser = True
config.CapacityApp.policy_file = str(home / "policy" / "policy.toml")
config.merge(Config(json.loads(settings_file.read_text())))

config_dir = home / "config"
(config_dir / "jupyter_server_config.json").write_text(json.dumps(config))
LabApp.launch_instance(argv=[])
