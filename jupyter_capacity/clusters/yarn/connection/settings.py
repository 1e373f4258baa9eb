"""The settings that say where the cluster is and how to authenticate to it."""

import os
import ssl
from pathlib import Path

from traitlets import Float, List, Unicode, default
from traitlets.config import Config, LoggingConfigurable

from jupyter_capacity.clusters.yarn.connection.client import (
    DEFAULT_DEADLINE_SECONDS,
    MisconfiguredClient,
    ResourceManagerClient,
)
from jupyter_capacity.clusters.yarn.connection.discovery import discover, discover_ca_bundle
from jupyter_capacity.model.accounts import unix_account
from jupyter_capacity.model.errors import ClusterError
from jupyter_capacity.model.text import decode_text

_MAX_PASSWORD_FILE_BYTES = 4096


class _PrivateUrl(str):
    def __repr__(self) -> str:
        return repr(f"...@{self.rpartition('@')[2]}")


class ConnectionSettings(LoggingConfigurable):
    """A mixin of CapacityApp, which the command line also uses without a server."""

    resource_managers = List(
        Unicode(),
        help="""URLs of the cluster's ResourceManagers, such as http://rm.example.com:8088.

        By default they come from Enterprise Gateway's or gateway-provisioners' endpoint variables,
        or else from yarn-site.xml in HADOOP_CONF_DIR or YARN_CONF_DIR. An empty list turns the
        checks off.""",
    ).tag(config=True)

    user = Unicode(
        help="""The name for simple or basic authentication.

        By default HADOOP_USER_NAME, or else the account that runs Jupyter."""
    ).tag(config=True)

    password_file = Unicode(
        help="A file that holds the password for basic authentication, as Knox uses."
    ).tag(config=True)

    ca_bundle = Unicode(
        help="""A PEM file or hashed directory of the certificate authorities to trust.

        By default EG_YARN_CERT_BUNDLE, GP_YARN_CERT_BUNDLE or REQUESTS_CA_BUNDLE, or else
        certifi's."""
    ).tag(config=True)

    deadline_seconds = Float(
        DEFAULT_DEADLINE_SECONDS,
        min=0.01,
        max=3600,
        help="The longest that a read may take, with name lookups, Kerberos and failover.",
    ).tag(config=True)

    resource_managers_source = "CapacityApp.resource_managers"
    """Where the addresses came from, or why there are none."""
    _discovery_error: ClusterError | None = None

    @default("resource_managers")
    def _discover_resource_managers(self) -> list[str]:
        try:
            found = discover()
        except ClusterError as error:
            self._discovery_error = error
            return []
        self.resource_managers_source = found.source
        return found.urls

    @default("user")
    def _default_user(self) -> str:
        return os.environ.get("HADOOP_USER_NAME") or unix_account() or ""

    @default("ca_bundle")
    def _default_ca_bundle(self) -> str:
        return discover_ca_bundle()

    def update_config(self, config: Config) -> None:
        # With --debug, every Jupyter application logs the repr of the configuration they share.
        section = config.get("CapacityApp", {})
        if isinstance(urls := section.get("resource_managers"), list):
            urls[:] = [
                _PrivateUrl(url) if isinstance(url, str) and "@" in url else url for url in urls
            ]
        super().update_config(config)

    def make_client(self) -> ResourceManagerClient | None:
        """None when no cluster is configured. Sends nothing and never raises.

        A bad configuration gives a client whose every request fails with the reason.
        """
        urls = [url for url in self.resource_managers if url.strip()]
        if not urls:
            return MisconfiguredClient(self._discovery_error) if self._discovery_error else None
        try:
            return self.client_for(urls)
        except ClusterError as error:
            return MisconfiguredClient(error)

    def client_for(self, urls: list[str]) -> ResourceManagerClient:
        uses_tls = any(url.strip().lower().startswith("https:") for url in urls)
        return ResourceManagerClient(
            urls,
            user=self.user,
            password=_read_password(self.password_file) if self.password_file else "",
            ca_bundle=_checked_bundle(self.ca_bundle) if self.ca_bundle and uses_tls else "",
            deadline_seconds=self.deadline_seconds,
        )


def _read_password(name: str) -> str:
    # The path is left out of messages, in case the password itself was put in its place.
    try:
        with Path(os.path.expanduser(name)).open("rb") as file:
            data = file.read(_MAX_PASSWORD_FILE_BYTES + 1)
    except OSError as error:
        raise _bad(f"CapacityApp.password_file cannot be read: {error.strerror}.") from None
    password = decode_text(data).strip("\r\n")
    if not password or "\n" in password or len(data) > _MAX_PASSWORD_FILE_BYTES:
        raise _bad("CapacityApp.password_file must hold the password alone, on one line.")
    return password


def _checked_bundle(name: str) -> str:
    path = os.path.expanduser(name)
    if os.path.isdir(path):
        return path
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(path)
    except ssl.SSLError:
        raise _bad(f"The CA bundle {path} holds no certificate. Export it as PEM.") from None
    except OSError as error:
        raise _bad(f"The CA bundle {path} cannot be read: {error.strerror}.") from None
    return path


def _bad(message: str) -> ClusterError:
    return ClusterError("bad_configuration", message)
