"""What the service's admission does over minutes, and with its state file."""

import asyncio
import logging
import sqlite3
import time
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest

from jupyter_capacity.admission import limits, lines, reservations
from jupyter_capacity.admission.interface import Caller, Inquiry
from jupyter_capacity.admission.records import decisions, usage
from jupyter_capacity.admission.records.database import SCHEMA_VERSION, Database
from jupyter_capacity.admission.records.decisions import DecisionFilter
from jupyter_capacity.admission.records.kept import Kept
from jupyter_capacity.admission.remote.messages import Profile
from jupyter_capacity.model.errors import NotFound, Unavailable
from jupyter_capacity.policy.store import PolicyStore
from jupyter_capacity.service import app
from jupyter_capacity.spark.layers.job import Job
from jupyter_capacity.spark.request import parse_request
from jupyter_capacity.testing import GIB, Resources
from tests.server.harness import eventually

FIXTURES = Path(__file__).parents[1] / "fixtures" / "state"
ONE, TWO, THREE = (Caller(name, name) for name in ("one", "two", "three"))
LOG = logging.getLogger()


def asking(queue="sandbox", executors=2, **fields):
    request = {"queue": queue, "executors": executors, "executor_memory": "8g"}
    return Inquiry(Job(parse_request(request)), **fields)


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(ahead=0)
    clock.time = lambda: time.time() + clock.ahead
    clock.monotonic = lambda: time.monotonic() + clock.ahead
    for module in (limits, lines, reservations, decisions, usage):
        monkeypatch.setattr(module, "time", clock)
    return clock


def held(admissions):
    return [each.memory_mib // GIB for each in admissions.activity(str).reservations]


def test_a_line_keeps_its_order_while_nobody_gets_through(hub_admissions, simulated_cluster, clock):
    async def scenario():
        async with hub_admissions() as admissions:
            simulated_cluster.fill("sandbox")
            first, second = [await admissions.join(e, asking(), in_line=True) for e in (ONE, TWO)]
            clock.ahead += 300
            simulated_cluster.fill("sandbox", 65)
            assert (await admissions.verdict(THREE, asking())).allowed
            assert (await admissions.poll(TWO, second.id)).state == "waiting"
            assert (await admissions.poll(ONE, first.id)).state == "ready"

            clock.ahead += 30  # It was told, and did not start.
            assert (await admissions.poll(TWO, second.id)).state == "ready"
            with pytest.raises(NotFound):
                await admissions.poll(ONE, first.id)

    asyncio.run(scenario())


def test_a_place_is_given_up_after_an_hour(hub_admissions, simulated_cluster, clock):
    async def scenario():
        async with hub_admissions() as admissions:
            simulated_cluster.fill("sandbox")
            wait = await admissions.join(ONE, asking(), in_line=True)
            clock.ahead += lines.PLACE_KEPT_SECONDS
            with pytest.raises(NotFound):
                await admissions.poll(ONE, wait.id)
        async with hub_admissions() as admissions:
            assert admissions.activity(str).waits == []

    asyncio.run(scenario())


@pytest.mark.parametrize("seconds", [600, -600], ids=["later", "the clock is set back"])
def test_a_claim_outlasts_a_restart_but_not_its_time(hub_admissions, clock, seconds):
    async def scenario():
        async with hub_admissions() as admissions:
            await admissions.admit(ONE, asking())
        async with hub_admissions() as admissions:
            assert held(admissions) == [19]
        clock.ahead += seconds * 2
        async with hub_admissions() as admissions:
            assert held(admissions) == []

    asyncio.run(scenario())


def test_claims_for_a_whole_partition_shut_others_out_only_for_a_while(hub_admissions, clock):
    async def scenario():
        async with hub_admissions() as admissions:
            everything, tag, answers = asking("etl", 22), None, []
            for _ in range(10):
                tag = (await admissions.admit(ONE, everything, replaces=tag)).tag
                answers.append((await admissions.verdict(TWO, asking())).allowed)
                clock.ahead += 60
            assert answers == [False] * 2 + [True] * 8

    asyncio.run(scenario())


def test_a_job_that_must_wait_claims_no_more_than_its_queue_could_give(
    hub_admissions, simulated_cluster
):
    async def scenario():
        async with hub_admissions(mode="warn") as admissions:
            simulated_cluster.fill("sandbox")
            assert (await admissions.admit(ONE, asking(executors=500))).verdict.outcome == "wait"
            assert (await admissions.verdict(TWO, asking("etl"))).code == "fits"

    asyncio.run(scenario())


@pytest.mark.parametrize("fault", [None, 503], ids=["listed", "a listing fails"])
def test_only_its_own_application_uses_up_a_claim(hub_admissions, simulated_cluster, fault):
    containers = {"executor": Resources(9 * GIB, 1), "executors": 2}

    async def scenario():
        async with hub_admissions() as admissions:
            tag = (await admissions.admit(ONE, asking())).tag
            if fault:
                simulated_cluster.fail(fault, path="/apps")
            simulated_cluster.submit("sandbox", user="one", **containers)
            await admissions.view(TWO)
            assert held(admissions) == [19]

            simulated_cluster.heal()
            simulated_cluster.submit("sandbox", user="one", tags=[tag])
            simulated_cluster.submit("etl", user="copier", tags=[tag], **containers)
            await admissions.view(TWO)
            assert held(admissions) == [18]

    asyncio.run(scenario())


def test_decisions_past_their_retention_go(hub_admissions, clock):
    async def scenario():
        async with hub_admissions(retention_days=2) as admissions:
            await admissions.admit(ONE, asking())
            for days, left in ((1, 1), (3, 0)):
                clock.ahead = days * decisions.DAY_SECONDS
                assert len(await admissions.decisions(DecisionFilter(), 10)) == left

    asyncio.run(scenario())


def test_a_locked_file_delays_a_decision_and_loses_none(hub_admissions, state_file):
    async def scenario():
        async with hub_admissions() as admissions:
            with closing(sqlite3.connect(state_file)) as other:
                other.execute("BEGIN EXCLUSIVE")
                assert (await admissions.admit(ONE, asking())).verdict.allowed
                await asyncio.sleep(4)  # Past SQLite's own patience.
            assert len(await admissions.decisions(DecisionFilter(), 10)) == 1

    asyncio.run(scenario())


def test_version_1_of_the_state_file_opens_whole(hub_admissions, state_file, clock):
    with closing(sqlite3.connect(state_file)) as file:
        file.executescript((FIXTURES / "version-1.sql").read_text())
        [(written_at,)] = file.execute('SELECT max("when") FROM decisions')
    clock.ahead = written_at - time.time()

    async def scenario():
        async with hub_admissions() as admissions:
            found = await admissions.decisions(DecisionFilter(), 10)
            assert [(e.user, e.result, e.fullest_percent) for e in found] == [
                ("two", "refused", 96.67),
                ("one", "allowed", 65),
            ]
            activity = admissions.activity(lambda caller: caller.name)
            assert [(each.user, each.memory_mib) for each in activity.reservations] == [
                ("one", 19 * GIB)
            ]
            assert [(e.user, e.position) for e in activity.waits] == [("two", 1), ("three", 2)]
            day = await admissions.state.usage.of(("root.sandbox", ""), "day")
            assert (set(day.used_percent), sum(day.refusals)) == ({None, 65}, 1)
            [profile] = Kept(admissions.state.database, "profile", Profile).load()
            assert profile.policy_text == 'when_unknown = "refuse"\n'

    asyncio.run(scenario())


def test_a_later_releases_file_and_the_services_are_not_a_servers_to_open(state_file):
    asyncio.run(Database(state_file, LOG, is_shared=True).close())
    with pytest.raises(Unavailable, match="it is the service's"):
        Database(state_file, LOG)
    with closing(sqlite3.connect(state_file)) as file:
        file.execute(f"PRAGMA user_version = {SCHEMA_VERSION + 1}")
    with pytest.raises(Unavailable, match="a later release wrote it"):
        Database(state_file, LOG, is_shared=True)


def test_the_service_samples_for_the_charts_while_nobody_asks(
    hub_admissions, simulated_cluster, monkeypatch
):
    monkeypatch.setattr(app, "_SAMPLE_SECONDS", 0.05)
    simulated_cluster.fill("sandbox", 50)

    async def scenario():
        async with hub_admissions() as admissions:

            async def has_sample():
                return (
                    50
                    in (await admissions.state.usage.of(("root.sandbox", ""), "day")).used_percent
                )

            policies = PolicyStore("no-such-file.toml", LOG)
            sampling = asyncio.create_task(app._keep_sampling(admissions, policies))
            await eventually(has_sample)
            sampling.cancel()

    asyncio.run(scenario())
