"""The service joins a site's JupyterHub configuration, and takes nothing from it."""

import asyncio

from traitlets.config import Config

from jupyter_capacity.hub.hub_config import add_service

OURS = ["access:services!service=capacity", "custom:capacity:admin"]


def test_the_sites_scopes_and_environment_stay():
    c = Config()
    c.JupyterHub.load_roles.append({"name": "server", "scopes": ["access:services!service=dask"]})
    c.Docker.environment = {"TEAM": "risk"}
    c.Docker.server_token_scopes = ["read:groups"]
    c.Batch.server_token_scopes = lambda spawner: [spawner]
    add_service(c, "capacity.py", hub_url="https://hub.example.org/")

    scopes = {role["name"]: role["scopes"] for role in c.JupyterHub.load_roles}
    assert scopes["server"] == ["access:services!service=dask", *OURS]
    assert scopes["user"] == ["self", OURS[0]]
    assert list(c.Docker.environment.values()) == [
        "risk",
        "https://hub.example.org/services/capacity/",
    ]
    assert c.Docker.server_token_scopes == ["read:groups", *OURS]
    assert asyncio.run(c.Batch.server_token_scopes("own")) == ["own", *OURS]
    assert "server_token_scopes" not in c.Spawner
