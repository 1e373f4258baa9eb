"""The cluster's Kerberos realm. Its keys and tickets are in a folder that only we can read."""

from __future__ import annotations

from pathlib import Path
from urllib.parse import quote

from jupyter_capacity.testing.hadoop.daemon import ACCOUNT, Controller

NAME = "CAPACITY.TEST"


class Realm:
    def __init__(self, directory: Path, host: str, port: int) -> None:
        self._directory, self._port = directory / "realm", port
        self._config = self._directory / "krb5.conf"
        self._keytab = str(self._directory / "daemons.keytab")
        self._daemons, self._web = (f"{name}/{host}@{NAME}" for name in (ACCOUNT, "HTTP"))
        self.java_option = f"-Djava.security.krb5.conf={self._config}"
        self._directory.mkdir()
        self._config.write_text(
            f"[libdefaults]\ndefault_realm = {NAME}\nudp_preference_limit = 1\n"
            "dns_lookup_kdc = false\ndns_canonicalize_hostname = false\nrdns = false\n"
            f"[realms]\n{NAME} = {{\nkdc = {host}:{port}\n}}\n"
        )

    @property
    def properties(self) -> dict[str, str]:
        """RPC takes only tickets. So does the web port, if a layout changes its type."""
        return {
            "hadoop.security.authentication": "kerberos",
            "hadoop.http.filter.initializers": (
                "org.apache.hadoop.security.AuthenticationFilterInitializer,"
                "org.apache.hadoop.http.lib.StaticUserWebFilter"
            ),
            "hadoop.http.authentication.kerberos.principal": self._web,
            "hadoop.http.authentication.kerberos.keytab": self._keytab,
            "yarn.resourcemanager.principal": self._daemons,
            "yarn.resourcemanager.keytab": self._keytab,
            "yarn.web-proxy.principal": self._daemons,
            "yarn.web-proxy.keytab": self._keytab,
            "yarn.nodemanager.principal": self._daemons,
            "yarn.nodemanager.keytab": self._keytab,
        }

    def start(self, controller: Controller) -> None:
        principals = [self._daemons, self._web]
        controller.call(
            "start the KDC", name=NAME, port=self._port, path=self._keytab, principals=principals
        )

    def log_in(self, controller: Controller, user: str) -> dict[str, str]:
        cache = self._directory / f"ticket-{quote(user, safe='')}"
        if not cache.exists():
            controller.call("issue a ticket", user=user, path=str(cache))
        return {"KRB5CCNAME": str(cache), "KRB5_CONFIG": str(self._config)}
