"""What the service's admission does over minutes."""

import asyncio
from dataclasses import replace

import pytest

from jupyter_capacity.admission import lines
from jupyter_capacity.admission.interface import Own
from jupyter_capacity.hub.service import app
from jupyter_capacity.model.errors import NotFound
from jupyter_capacity.records import decisions
from jupyter_capacity.records.decisions import DecisionFilter
from jupyter_capacity.testing import GIB, Resources
from tests.support.admissions import ONE, THREE, TWO, activity_in, asking, held, when_free
from tests.support.harness import eventually


def test_a_line_keeps_its_order_while_nobody_gets_through(hub_admissions, simulated_cluster, clock):
    async def scenario():
        async with hub_admissions() as admissions:
            simulated_cluster.fill("sandbox")
            first, second = [await admissions.join(e, when_free()) for e in (ONE, TWO)]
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
            wait = await admissions.join(ONE, when_free())
            clock.ahead += lines.PLACE_KEPT_SECONDS
            with pytest.raises(NotFound):
                await admissions.poll(ONE, wait.id)
        async with hub_admissions() as admissions:
            assert activity_in(admissions).waits == []

    asyncio.run(scenario())


def test_a_restart_gives_no_turn_to_a_waiter_who_had_gone(hub_admissions, simulated_cluster, clock):
    async def scenario():
        async with hub_admissions() as admissions:
            simulated_cluster.fill("sandbox")
            gone = await admissions.join(ONE, when_free())
            clock.ahead += 300
            there = await admissions.join(TWO, when_free())
        async with hub_admissions() as admissions:
            assert [each.user for each in activity_in(admissions).waits] == ["two"]
            assert (await admissions.poll(TWO, there.id)).position == 1
            assert (await admissions.poll(ONE, gone.id)).position == 1

    asyncio.run(scenario())


def test_a_waiter_who_was_away_keeps_its_place_through_a_restart(
    hub_admissions, simulated_cluster, clock
):
    async def scenario():
        async with hub_admissions() as admissions:
            simulated_cluster.fill("sandbox")
            first = await admissions.join(ONE, when_free())
            clock.ahead += 300
            await admissions.join(TWO, when_free())
            await admissions.poll(ONE, first.id)
        async with hub_admissions() as admissions:
            assert [each.user for each in activity_in(admissions).waits] == ["one", "two"]

    asyncio.run(scenario())


def test_a_restart_makes_no_turn_longer(hub_admissions, clock):
    async def scenario():
        async with hub_admissions() as admissions:
            await admissions.join(ONE, when_free())
        async with hub_admissions() as admissions:
            assert held(admissions) == [19]
            clock.ahead += lines.LEASE_SECONDS
            assert held(admissions) == []

    asyncio.run(scenario())


def test_a_claim_outlasts_a_restart_but_not_its_time(hub_admissions, clock):
    async def scenario():
        async with hub_admissions() as admissions:
            await admissions.admit(ONE, asking())
        async with hub_admissions() as admissions:
            assert held(admissions) == [19]
        clock.ahead += 601
        async with hub_admissions() as admissions:
            assert held(admissions) == []

    asyncio.run(scenario())


def test_claims_for_a_whole_partition_shut_others_out_only_for_a_while(hub_admissions, clock):
    async def scenario():
        async with hub_admissions() as admissions:
            everything, tag, answers = asking("etl", 22), None, []
            for _ in range(10):
                tag = (await admissions.admit(ONE, replace(everything, own=Own(tag)))).tag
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

            sampling = asyncio.create_task(app._keep_sampling(admissions))
            await eventually(has_sample)
            sampling.cancel()

    asyncio.run(scenario())
