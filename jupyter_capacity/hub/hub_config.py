"""Adds the service to a JupyterHub's configuration, keeping all that the site has set there."""

import inspect
import sys
from collections.abc import Iterable
from typing import Any

from jupyterhub.roles import get_default_roles
from traitlets.config import Config
from traitlets.config.loader import LazyConfigValue

from jupyter_capacity.hub.settings import SERVICE_URL_VARIABLE

_ACCESS, _ADMIN = "access:services!service=capacity", "custom:capacity:admin"


def add_service(
    c: Config,
    config_file: str,
    *,
    hub_url: str,
    url: str = "http://127.0.0.1:10101",
    admins: Iterable[str] = (),
    **service: Any,
) -> None:
    """Call it last in jupyterhub_config.py.

    `hub_url` is the Hub's public address as users' servers reach it, and `url` is where the
    service listens. Other keywords, such as `environment`, join the service's definition.
    """
    command = [sys.executable, "-m", "jupyter_capacity", "service", "--config", config_file]
    managed = {} if "api_token" in service else {"command": command}
    c.JupyterHub.services.append(
        {"name": "capacity", "url": url, "display": False, **managed, **service}
    )
    c.JupyterHub.custom_scopes.update({_ADMIN: {"description": "Manage the cluster policy"}})
    roles = c.JupyterHub.load_roles = _value(c.JupyterHub.load_roles)
    _add_to_role(roles, "user", [_ACCESS])
    _add_to_role(roles, "server", [_ACCESS, _ADMIN])
    roles.append({"name": "capacity-admin", "scopes": [_ADMIN], "users": list(admins)})

    # What a site sets on its own spawner's class replaces what is set on Spawner.
    variables = {SERVICE_URL_VARIABLE: f"{hub_url.rstrip('/')}/services/capacity/"}
    c.Spawner.environment.update(variables)
    for section in c.values():
        if isinstance(section, Config) and "environment" in section:
            section.environment.update(variables)
        # Where it is set, it replaces the role `server`.
        if isinstance(section, Config) and section.get("server_token_scopes"):
            section.server_token_scopes = _with_our_scopes(_value(section.server_token_scopes))


def _value(setting: Any) -> Any:
    return setting.get_value([]) if isinstance(setting, LazyConfigValue) else setting


def _add_to_role(roles: list[dict[str, Any]], name: str, scopes: list[str]) -> None:
    role = next((each for each in roles if each["name"] == name), None)
    if role is None:
        roles.append(role := {"name": name})
    default = next(each["scopes"] for each in get_default_roles() if each["name"] == name)
    role["scopes"] = [*role.get("scopes", default), *scopes]


def _with_our_scopes(theirs: Any) -> Any:
    async def scopes_for(spawner: object) -> list[str]:
        given = theirs(spawner)
        return [*(await given if inspect.isawaitable(given) else given), _ACCESS, _ADMIN]

    return scopes_for if callable(theirs) else [*theirs, _ACCESS, _ADMIN]
