"""Admission as the service runs it, in this process, so that tests can move its clock."""

import logging
import time
from contextlib import asynccontextmanager, closing
from types import SimpleNamespace

import pytest

from jupyter_capacity.admission import activity, limits, lines, recording, reservations
from jupyter_capacity.admission.limits import UserLimits
from jupyter_capacity.admission.local import LocalAdmissions
from jupyter_capacity.admission.settings import AdmissionSettings
from jupyter_capacity.clusters import snapshots
from jupyter_capacity.clusters.yarn.connection.client import ResourceManagerClient
from jupyter_capacity.policy.rules import Policy, QueuePolicy
from jupyter_capacity.records import retention, usage
from jupyter_capacity.records.state import State


@pytest.fixture
def clock(monkeypatch):
    """`ahead` is time that has passed. `step` moves the wall clock alone."""
    clock = SimpleNamespace(ahead=0, step=0)
    clock.time = lambda: time.time() + clock.ahead + clock.step
    clock.monotonic = lambda: time.monotonic() + clock.ahead
    for module in (activity, limits, lines, recording, reservations, retention, snapshots, usage):
        monkeypatch.setattr(module, "time", clock)
    return clock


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
            of_users = UserLimits(claims=10, reserved_percent=50, waits=10)
            admissions = LocalAdmissions(client, current_policy, state, settings, of_users)
            try:
                yield admissions
            finally:
                await admissions.close()

    return opened
