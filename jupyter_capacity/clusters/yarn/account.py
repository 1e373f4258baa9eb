"""Whom Hadoop takes a process for, as its login module decides. This blocks."""

import re
import subprocess
from collections.abc import Mapping
from pathlib import Path

from cachetools.func import ttl_cache

from jupyter_capacity.clusters.yarn.connection.discovery import conf_directories
from jupyter_capacity.clusters.yarn.connection.hadoop_conf import HadoopConf
from jupyter_capacity.model.accounts import unix_account
from jupyter_capacity.model.errors import ClusterError

_CACHED_SECONDS = 5
_KERBEROS_VARIABLES = ("PATH", "KRB5CCNAME", "KRB5_CONFIG")
_PRINCIPAL = re.compile(r"[Pp]rincipal: (\S+)@(\S+)")
_RULE = re.compile(
    r"(DEFAULT)|RULE:\[(\d+):([^\]]*)\](?:\(([^)]*)\))?(?:s/([^/]*)/([^/]*)/(g)?)?/?(L)?"
)


def hadoop_account(variables: Mapping[str, str]) -> str | None:
    """None if that cannot be told, as under Kerberos before `kinit`."""
    directory = next(iter(conf_directories(variables)), None)
    rules = _kerberos_rules(directory) if directory else None
    if proxied := variables.get("HADOOP_PROXY_USER"):
        return proxied
    if rules is None:
        return variables.get("HADOOP_USER_NAME") or unix_account()
    ticket = _ticket(
        tuple((key, variables[key]) for key in _KERBEROS_VARIABLES if key in variables)
    )
    return ticket and local_name(*ticket, rules)


def local_name(name: str, realm: str, rules: str) -> str | None:
    """What hadoop.security.auth_to_local makes of a principal. Any realm counts as the default."""
    parts = [realm, *name.split("/")]
    try:
        for is_default, size, form, must_match, old, new, every, lower in _RULE.findall(rules):
            if is_default:
                return parts[1]
            if int(size) != len(parts) - 1:
                continue
            text = re.sub(r"\$(\d)", lambda found: parts[int(found[1])], form)
            if not must_match or re.fullmatch(must_match, text):
                text = re.sub(old, re.sub(r"\$(\d)", r"\\g<\1>", new), text, count=int(not every))
                return text.lower() if lower else text
    except (re.error, IndexError):
        pass
    return None


@ttl_cache(ttl=_CACHED_SECONDS)
def _kerberos_rules(directory: Path) -> str | None:
    """None where Kerberos is off."""
    try:
        conf = HadoopConf(directory / "core-site.xml")
    except ClusterError:
        return None
    is_on = conf.get("hadoop.security.authentication").lower() == "kerberos"
    return (conf.get("hadoop.security.auth_to_local") or "DEFAULT") if is_on else None


@ttl_cache(ttl=_CACHED_SECONDS)
def _ticket(variables: tuple[tuple[str, str], ...]) -> tuple[str, str] | None:
    """The name and the realm of its principal."""
    try:
        listed = subprocess.check_output(
            ["klist"], env=dict(variables), stderr=subprocess.DEVNULL, text=True, timeout=5
        )
    except (OSError, ValueError, subprocess.SubprocessError):
        return None
    found = _PRINCIPAL.search(listed)
    return found and (found[1], found[2])
