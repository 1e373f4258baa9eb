"""Finding the ResourceManagers from the environment, without using the network."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from jupyter_capacity.clusters.yarn.connection.hadoop_conf import HadoopConf
from jupyter_capacity.model.errors import ClusterError

_CONF_DIR_VARIABLES = ("HADOOP_CONF_DIR", "YARN_CONF_DIR")
_GATEWAY_PREFIXES = ("EG", "GP")  # Enterprise Gateway and gateway-provisioners.
_RM = "yarn.resourcemanager"
_ANY_HOST = ("0.0.0.0", "[::]")


@dataclass(frozen=True)
class Discovery:
    urls: list[str] = field(repr=False)
    source: str
    """Where the URLs came from, or why there are none."""


def discover() -> Discovery:
    for prefix in _GATEWAY_PREFIXES:
        names = [f"{prefix}_YARN_ENDPOINT", f"{prefix}_ALT_YARN_ENDPOINT"]
        if found := {name: _variable(name) for name in names if _variable(name)}:
            return Discovery(list(found.values()), " and ".join(found))
    reasons = []
    for directory in conf_directories():
        path = directory / "yarn-site.xml"
        if not os.path.lexists(path):
            reasons.append(f"{path} is missing or out of reach")
        elif urls := _web_addresses(HadoopConf(path)):
            return Discovery(urls, str(path))
        else:
            reasons.append(f"{path} names no ResourceManager")
    return Discovery([], " and ".join(reasons) or "HADOOP_CONF_DIR and YARN_CONF_DIR are not set")


def conf_directories(variables: Mapping[str, str] = os.environ) -> list[Path]:
    names = dict.fromkeys(variables.get(name, "").strip() for name in _CONF_DIR_VARIABLES)
    return [Path(os.path.expanduser(name)) for name in names if name]


def discover_ca_bundle() -> str:
    bundles = (_variable(f"{prefix}_YARN_CERT_BUNDLE") for prefix in _GATEWAY_PREFIXES)
    # The gateways' default is True, which sites copy into their environment files.
    return next((bundle for bundle in bundles if bundle.lower() not in ("", "true")), "")


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip()


def _web_addresses(conf: HadoopConf) -> list[str]:
    ids = re.findall(r"[^,\s]+", conf.get(f"{_RM}.ha.rm-ids"))
    if ids and conf.get(f"{_RM}.ha.enabled").lower() != "false":
        if urls := [url for rm_id in ids if (url := _web_address(conf, f".{rm_id}"))]:
            return urls
        if not _web_address(conf, ""):
            raise ClusterError(
                "bad_configuration",
                f"{conf.path} lists ResourceManager ids without addresses. "
                f"Set {_RM}.hostname.{ids[0]} and the like, or CapacityApp.resource_managers.",
            )
    url = _web_address(conf, "")
    return [url] if url else []


def _web_address(conf: HadoopConf, suffix: str) -> str | None:
    if conf.get("yarn.http.policy").upper() == "HTTPS_ONLY":
        scheme, key, default_port = "https", "webapp.https.address", "8090"
    else:
        scheme, key, default_port = "http", "webapp.address", "8088"
    address = conf.get(f"{_RM}.{key}{suffix}")
    if "://" in address:
        return address
    host, port = _split_port(address)
    # A wildcard says where the daemon listens, not where to find it.
    for fallback in ("hostname", "address", "webapp.address"):
        if not host or host in _ANY_HOST:
            host = _split_port(conf.get(f"{_RM}.{fallback}{suffix}"))[0] or host
    if not host:
        return None
    return f"{scheme}://{'localhost' if host in _ANY_HOST else host}:{port or default_port}"


def _split_port(address: str) -> tuple[str, str]:
    host, colon, port = address.rpartition(":")
    return (host, port) if colon and not address.endswith("]") else (address, "")
