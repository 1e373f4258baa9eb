"""One `Admissions` with several callers, which a single server's routes cannot show."""

import asyncio
import logging
import math
import threading
from contextlib import closing
from dataclasses import replace

import pytest

from jupyter_capacity.admission.interface import Caller, Inquiry, NotAdmitted, Own
from jupyter_capacity.admission.local import LocalAdmissions
from jupyter_capacity.clusters.index import SnapshotIndex
from jupyter_capacity.hub.settings import CapacitySettings
from jupyter_capacity.model.errors import NotFound
from jupyter_capacity.model.snapshot import Snapshot
from jupyter_capacity.policy.rules import Policy, QueuePolicy
from jupyter_capacity.records.decisions import DecisionFilter
from jupyter_capacity.records.state import State
from jupyter_capacity.spark.layers.job import Job
from jupyter_capacity.spark.request import parse_request
from jupyter_capacity.testing import GIB, Resources

OWNER, OTHER = Caller("owner", "analyst"), Caller("other", "student")
# The driver and its one executor take 45 of the sandbox's 60 GiB.
LARGE = Inquiry(Job(parse_request({"queue": "sandbox", "executors": 1, "executor_memory": "40g"})))


@pytest.fixture
def admissions(simulated_cluster):
    async def current_policy():
        await asyncio.sleep(0)  # Lets other callers in, as a real store does.
        return Policy(QueuePolicy(wait_seconds=0))

    settings = CapacitySettings(
        resource_managers=[simulated_cluster.url], deadline_seconds=60, refresh_seconds=600
    )
    with closing(settings.open_cluster()) as cluster:
        yield LocalAdmissions(cluster, current_policy, State(None, 1, logging.getLogger()), 600)


def test_of_many_at_once_only_as_many_as_fit_are_admitted(admissions):
    async def scenario():
        starts = (admissions.admit(Caller(f"u{n}", f"u{n}"), LARGE) for n in range(30))
        outcomes = await asyncio.gather(*starts, return_exceptions=True)
        assert sum(isinstance(each, NotAdmitted) for each in outcomes) == 29
        assert len({each.user for each in await admissions.decisions(DecisionFilter(), 100)}) == 30

    asyncio.run(scenario())


def test_only_its_owner_can_replace_or_release_a_claim(admissions):
    async def scenario():
        first = await admissions.admit(OWNER, LARGE)
        await admissions.release(OTHER, first.tag)
        for caller, claim in ((OTHER, first.tag), (OWNER, None)):
            with pytest.raises(NotAdmitted):
                await admissions.admit(caller, replace(LARGE, own=Own(claim)))

        stopped = Inquiry(Job(parse_request({"queue": "retired"})))
        with pytest.raises(NotAdmitted):  # A refused replacement keeps the earlier claim.
            await admissions.admit(OWNER, replace(stopped, own=Own(first.tag)))
        assert not (await admissions.verdict(OTHER, LARGE)).allowed

        second = await admissions.admit(OWNER, replace(LARGE, own=Own(first.tag)))
        assert not (await admissions.verdict(OTHER, LARGE)).allowed
        await admissions.release(OWNER, second.tag)
        assert (await admissions.verdict(OTHER, LARGE)).allowed

    asyncio.run(scenario())


def test_only_its_owner_can_see_end_or_use_a_wait(admissions):
    async def scenario():
        wait = await admissions.join(OWNER, replace(LARGE, wait_seconds=math.inf))
        with pytest.raises(NotFound):
            await admissions.poll(OTHER, wait.id)
        await admissions.leave(OTHER, wait.id)
        with pytest.raises(NotAdmitted):
            await admissions.admit(OTHER, LARGE, wait_id=wait.id)

        assert (await admissions.poll(OWNER, wait.id)).state == "ready"
        assert (await admissions.admit(OWNER, LARGE, wait_id=wait.id)).verdict.allowed

    asyncio.run(scenario())


def test_a_failed_listing_of_ones_own_applications_is_not_kept(admissions, simulated_cluster):
    held = simulated_cluster.submit(
        "sandbox", tags=["jupyter-1"], executors=1, executor=Resources(40 * GIB, 1)
    )
    successor = replace(LARGE, own=Own(tag="jupyter-1", applications=frozenset([held.id])))

    async def scenario():
        simulated_cluster.fail(path="/apps")
        assert (await admissions.verdict(OWNER, successor)).outcome != "fits"
        simulated_cluster.heal()
        assert (await admissions.verdict(OWNER, successor)).outcome == "fits"

    asyncio.run(scenario())


def test_refusals_sort_the_queues_once_and_off_the_event_loop(admissions, monkeypatch):
    sort, threads = Snapshot.promising_places.func, []
    monkeypatch.setattr(
        Snapshot.promising_places,
        "func",
        lambda snapshot: threads.append(threading.current_thread()) or sort(snapshot),
    )

    async def scenario():
        await admissions.admit(OWNER, LARGE)
        with pytest.raises(NotAdmitted) as refusal:
            await admissions.admit(OTHER, LARGE)
        assert refusal.value.verdict.alternatives

    asyncio.run(scenario())
    [thread] = threads
    assert thread is not threading.main_thread()


def test_a_start_is_judged_once(admissions, monkeypatch):
    judged, assess = [], SnapshotIndex.assess
    monkeypatch.setattr(
        SnapshotIndex, "assess", lambda *a, **k: judged.append(a) or assess(*a, **k)
    )

    async def scenario():
        await admissions.verdict(OWNER, LARGE)  # The first also learns the queue's access list.
        judged.clear()
        await admissions.admit(OWNER, LARGE)

    asyncio.run(scenario())
    assert len(judged) == 1
