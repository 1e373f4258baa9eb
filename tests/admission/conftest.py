"""Admission as the service runs it, in this process, so that tests can move its clock."""

import logging
from contextlib import asynccontextmanager, closing

import pytest

from jupyter_capacity.admission.limits import UserLimits
from jupyter_capacity.admission.local import LocalAdmissions
from jupyter_capacity.admission.records.state import State
from jupyter_capacity.admission.settings import AdmissionSettings
from jupyter_capacity.policy.rules import Policy, QueuePolicy
from jupyter_capacity.yarn.connection.client import ResourceManagerClient


@pytest.fixture
def state_file(tmp_path):
    return tmp_path / "state.sqlite"


@pytest.fixture
def hub_admissions(simulated_cluster, state_file):
    @asynccontextmanager
    async def opened(retention_days=30, mode="enforce", **settings):
        policy = Policy(QueuePolicy(wait_seconds=0, mode=mode))

        async def current_policy():
            return policy

        settings = AdmissionSettings(
            **{"refresh_seconds": 0, "reservation_seconds": 600} | settings
        )
        state = State(state_file, retention_days, logging.getLogger(), is_shared=True)
        with closing(ResourceManagerClient([simulated_cluster.url])) as client:
            limits = UserLimits(claims=10, reserved_percent=50, waits=10)
            admissions = LocalAdmissions(client, current_policy, state, settings, limits)
            try:
                yield admissions
            finally:
                await admissions.close()

    return opened
