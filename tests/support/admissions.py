"""Admission as the service runs it, in this process, so that tests can move its clock."""

import logging
import math
import time
from contextlib import asynccontextmanager, contextmanager
from functools import partial
from types import SimpleNamespace

import pytest

from jupyter_capacity.admission import activity, decisions, ledger, limits, lines, reservations
from jupyter_capacity.admission.interface import Caller, Inquiry
from jupyter_capacity.admission.local import LocalAdmissions
from jupyter_capacity.clusters import snapshots
from jupyter_capacity.hub.settings import CapacitySettings
from jupyter_capacity.policy.rules import Policy, QueuePolicy
from jupyter_capacity.records import retention, usage
from jupyter_capacity.records.state import State
from jupyter_capacity.spark.layers.job import Job
from jupyter_capacity.spark.request import parse_request
from jupyter_capacity.testing import GIB

ONE, TWO, THREE = (Caller(name, name) for name in ("one", "two", "three"))


def asking(queue="sandbox", executors=2, memory="8g", **fields):
    """By default a third of the sandbox."""
    request = {"queue": queue, "executors": executors, "executor_memory": memory}
    return Inquiry(Job(parse_request(request)), **fields)


def when_free(*arguments, **fields):
    return asking(*arguments, wait_seconds=math.inf, **fields)


def activity_in(admissions):
    return activity.activity_of(admissions.ledger, lambda caller: caller.name, may_end=True)


def held(admissions):
    return [each.memory_mib // GIB for each in activity_in(admissions).reservations]


@contextmanager
def movable_clock():
    """`ahead` is time that has passed. `step` moves the wall clock alone."""
    clock = SimpleNamespace(ahead=0, step=0)
    clock.time = lambda: time.time() + clock.ahead + clock.step
    clock.monotonic = lambda: time.monotonic() + clock.ahead
    of_admission = activity, decisions, ledger, limits, lines, reservations
    with pytest.MonkeyPatch.context() as patch:
        for module in (*of_admission, retention, snapshots, usage):
            patch.setattr(module, "time", clock)
        yield clock


@asynccontextmanager
async def open_admissions(
    url, state_file, retention_days=30, mode="enforce", reservation_seconds=600, refresh_seconds=0
):
    policy = Policy(QueuePolicy(wait_seconds=0, mode=mode))

    async def current_policy():
        return policy

    settings = CapacitySettings(resource_managers=[url], refresh_seconds=refresh_seconds)
    cluster = settings.open_cluster(has_many_users=True)
    state = State(state_file, retention_days, logging.getLogger(), is_shared=True)
    admissions = LocalAdmissions(
        cluster, current_policy, state, reservation_seconds, settings.user_limits()
    )
    try:
        yield admissions
    finally:
        await admissions.close()


@pytest.fixture
def clock():
    with movable_clock() as clock:
        yield clock


@pytest.fixture
def state_file(tmp_path):
    return tmp_path / "state.sqlite"


@pytest.fixture
def hub_admissions(simulated_cluster, state_file):
    return partial(open_admissions, simulated_cluster.url, state_file)
