"""Admission without a server, on the settings in Jupyter's configuration files."""

from __future__ import annotations

import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from jupyter_core.paths import jupyter_config_path
from traitlets import TraitError
from traitlets.config import Config
from traitlets.config.loader import JSONFileConfigLoader, PyFileConfigLoader

from jupyter_capacity.admission.local import LocalAdmissions
from jupyter_capacity.model.errors import ClusterError
from jupyter_capacity.policy.file import load_policy
from jupyter_capacity.policy.rules import Policy
from jupyter_capacity.policy.settings import PolicySettings, configured_policy_file
from jupyter_capacity.yarn.connection.client import MisconfiguredClient, ResourceManagerClient
from jupyter_capacity.yarn.connection.settings import ConnectionSettings

# The caller is given each error, so the log would only repeat them.
_UNHEARD = logging.Logger(__name__, logging.CRITICAL)
_REFRESH_SECONDS = 3
# As `jupyter lab` merges them: a later name overrides an earlier one.
_CONFIG_NAMES = (
    "jupyter_lab_config",
    "jupyter_capacity_config",
    "jupyter_config",
    "jupyter_server_config",
)


class Configuration(ConnectionSettings, PolicySettings):
    section: Config
    """All of `c.CapacityApp`, for the settings that this class lacks."""
    has_gateway: bool
    """Whether kernels run on another machine."""

    def require_client(self) -> ResourceManagerClient:
        client = self.make_client()
        if isinstance(client, MisconfiguredClient):
            raise client.error
        if client is None:
            raise ClusterError(
                "not_configured",
                f"No cluster is configured ({self.resource_managers_source}). Pass --url, set "
                "CapacityApp.resource_managers in jupyter_server_config.py, or point "
                "HADOOP_CONF_DIR at the directory of yarn-site.xml.",
            )
        return client


@contextmanager
def open_admissions(urls: Sequence[str] = ()) -> Iterator[LocalAdmissions]:
    settings = load_settings(urls)
    policy = load_policy(configured_policy_file(Config(CapacityApp=settings.section)))

    async def current_policy() -> Policy:
        return policy

    with closing(settings.require_client()) as client:
        yield LocalAdmissions(
            client,
            current_policy,
            _UNHEARD,
            deadline_seconds=settings.deadline_seconds,
            refresh_seconds=_REFRESH_SECONDS,
            reservation_seconds=0,
        )


def load_settings(urls: Sequence[str] = ()) -> Configuration:
    """`c.CapacityApp` as the server would see it, with `urls` in place of its ResourceManagers."""
    settings, config = Configuration(), _load_config()
    settings.section = config.CapacityApp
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
        settings.resource_managers_source = "--url"
    return settings


def _load_config() -> Config:
    config = Config()
    for name in _CONFIG_NAMES:
        for directory in reversed(jupyter_config_path()):
            for suffix, loader in ((".py", PyFileConfigLoader), (".json", JSONFileConfigLoader)):
                path = Path(directory, name + suffix)
                try:
                    if path.is_file():
                        config.merge(loader(path.name, path=directory).load_config())
                except Exception as error:
                    # The error's own text may quote a line that holds a password.
                    message = f"Cannot load {path} ({type(error).__name__}). Correct the file."
                    raise ClusterError("bad_configuration", message) from None
    return config
