"""Admission without a server, on the settings in Jupyter's configuration files."""

import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from jupyter_capacity.admission.interface import Admissions
from jupyter_capacity.admission.local import LocalAdmissions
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
    admissions = _of_service(settings) if settings.service_url else _own(settings)
    try:
        yield admissions
    finally:
        await admissions.close()


def _own(settings: Configuration) -> Admissions:
    cluster, policy = settings.require_cluster(), current_policy(settings.policy_file)

    async def get_policy() -> Policy:
        return policy

    return LocalAdmissions(cluster, get_policy, State(None, 0, UNHEARD), reservation_seconds=0)


def _of_service(settings: Configuration) -> Admissions:
    # Its HTTP library takes a while to import.
    from jupyter_capacity.hub.client.admissions import RemoteAdmissions

    return RemoteAdmissions(settings.open_cluster(), settings.open_state(), settings)
