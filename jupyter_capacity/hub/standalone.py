"""Admission without a server, on the settings in Jupyter's configuration files."""

import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from jupyter_capacity.admission.interface import Admissions
from jupyter_capacity.admission.local import LocalAdmissions
from jupyter_capacity.clusters.yarn.connection.client import ResourceManagerClient
from jupyter_capacity.hub.configuration import Configuration, load_settings
from jupyter_capacity.policy.rules import Policy
from jupyter_capacity.policy.state import current_policy
from jupyter_capacity.records.state import State

# The caller is given each error, so the log would only repeat them.
UNHEARD = logging.Logger(__name__, logging.CRITICAL)
_REFRESH_SECONDS = 3


@asynccontextmanager
async def open_admissions(urls: Sequence[str] = ()) -> AsyncIterator[Admissions]:
    """With `urls`, those ResourceManagers are asked even where a service is configured."""
    settings = load_settings(urls)
    settings.log, settings.refresh_seconds = UNHEARD, _REFRESH_SECONDS
    client = settings.make_client() if settings.service_url else settings.require_client()
    try:
        admissions = (
            _of_service(client, settings) if settings.service_url else _own(client, settings)
        )
        try:
            yield admissions
        finally:
            await admissions.close()
    finally:
        if client:
            client.close()


def _own(client: ResourceManagerClient | None, settings: Configuration) -> Admissions:
    policy = current_policy(settings.policy_file)

    async def get_policy() -> Policy:
        return policy

    settings.reservation_seconds = 0
    return LocalAdmissions(client, get_policy, State(None, 0, UNHEARD), settings)


def _of_service(client: ResourceManagerClient | None, settings: Configuration) -> Admissions:
    # Its HTTP library takes a while to import.
    from jupyter_capacity.hub.client.admissions import RemoteAdmissions

    return RemoteAdmissions(client, settings.open_state(), settings)
