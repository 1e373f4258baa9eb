"""`c.CapacityApp` for a program that is no Jupyter server."""

import json
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from jupyter_core.paths import jupyter_config_path
from traitlets import TraitError
from traitlets.config import Config
from traitlets.config.loader import PyFileConfigLoader

from jupyter_capacity.clusters.base import Cluster
from jupyter_capacity.hub.settings import CapacitySettings
from jupyter_capacity.model.errors import ClusterError
from jupyter_capacity.model.text import decode_text

# As `jupyter lab` merges them: a later name overrides an earlier one.
_CONFIG_NAMES = (
    "jupyter_lab_config",
    "jupyter_capacity_config",
    "jupyter_config",
    "jupyter_server_config",
)


class Configuration(CapacitySettings):
    section: Config
    """All of `c.CapacityApp`, for the settings that this class lacks."""
    all_sections: Config
    has_gateway: bool
    """Whether kernels run on another machine."""
    warnings: Sequence[str] = ()
    """What the service found amiss in its configuration, for `doctor`."""

    def require_cluster(self, *, has_many_users: bool = False) -> Cluster:
        cluster = self.open_cluster(has_many_users=has_many_users)
        if cluster.problem:
            raise cluster.problem
        return cluster


def load_settings(urls: Sequence[str] = (), file: Path | None = None) -> Configuration:
    """As `file` has it, or else as the server would see it. `urls` replace its cluster."""
    settings, config = Configuration(), _load_config([file] if file else _jupyter_files())
    settings.section, settings.all_sections = config.CapacityApp, config
    gateway_url = config.GatewayClient.get("url") or os.environ.get("JUPYTER_GATEWAY_URL")
    settings.has_gateway = bool(gateway_url)
    for name in settings.section.keys() & set(settings.trait_names(config=True)):
        try:
            value = settings.section[name]
            if hasattr(value, "get_value"):  # c.CapacityApp.resource_managers.append(...)
                value = value.get_value(getattr(settings, name))
            setattr(settings, name, value)
        except TraitError:
            expected = settings.traits()[name].info()
            message = f"CapacityApp.{name} has an unusable value: it should be {expected}."
            raise ClusterError("bad_configuration", message) from None
    if urls:
        settings.resource_managers = list(urls)
        settings.service_url = ""
        settings.resource_managers_source = "--url"
    return settings


def _jupyter_files() -> list[Path]:
    paths = (
        Path(directory, name + suffix)
        for name in _CONFIG_NAMES
        for directory in reversed(jupyter_config_path())
        for suffix in (".py", ".json")
    )
    return [path for path in paths if os.path.isfile(path)]


def _load_config(paths: Iterable[Path]) -> Config:
    config = Config()
    for path in paths:
        try:
            if path.suffix.lower() == ".json":
                config.merge(Config(json.loads(decode_text(path.read_bytes()))))
            else:
                config.merge(PyFileConfigLoader(path.name, path=str(path.parent)).load_config())
        except (Exception, SystemExit) as error:
            # The error's own text may quote a line that holds a password.
            line = f", line {error.lineno}" if hasattr(error, "lineno") else ""
            message = f"Cannot load {path} ({type(error).__name__}{line}). Correct the file."
            raise ClusterError("bad_configuration", message) from None
    return config
