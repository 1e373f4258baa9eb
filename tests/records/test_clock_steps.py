"""The wall clock is stepped, forwards or back, while no time passes."""

import asyncio
import sqlite3
from contextlib import closing

import pytest

from jupyter_capacity.records.decisions import DAY_SECONDS, DecisionFilter
from tests.support.admissions import ONE, THREE, TWO, activity_in, asking, held, when_free

HOUR = 3600
EIGHT_DAYS = 8 * DAY_SECONDS


@pytest.fixture
def stored(state_file):
    def count():
        with closing(sqlite3.connect(state_file)) as file:
            query = "SELECT (SELECT count(*) FROM decisions), (SELECT count(*) FROM samples)"
            return file.execute(query).fetchone()

    return count


async def decide_and_sample(admissions):
    await admissions.release(ONE, (await admissions.admit(ONE, asking())).tag)
    await admissions.state.usage.finish()
    await admissions.state.database.flush()


@pytest.mark.parametrize("step", [45, -45, EIGHT_DAYS, -EIGHT_DAYS])
def test_reservations_and_waits_last_their_own_time(hub_admissions, clock, step):
    async def scenario():
        async with hub_admissions(reservation_seconds=15) as admissions:
            await admissions.admit(ONE, asking(executors=6))
            wait = await admissions.join(TWO, when_free())
            clock.step = step
            assert (await admissions.poll(TWO, wait.id)).state == "waiting"
            activity = activity_in(admissions)
            ages = [each.age_seconds for each in activity.reservations + activity.waits]
            assert [abs(age) < 15 for age in ages] == [True, True]
            clock.ahead += 15
            assert held(admissions) == []

    asyncio.run(scenario())


def test_a_reservation_from_before_a_step_back_counts_after_a_restart(hub_admissions, clock):
    async def scenario():
        async with hub_admissions() as admissions:
            await admissions.admit(ONE, asking())
        clock.step = -EIGHT_DAYS
        async with hub_admissions() as admissions:
            assert held(admissions) == [19]
            clock.ahead += 600
            assert held(admissions) == []

    asyncio.run(scenario())


def test_a_brief_outage_stays_brief_and_keeps_the_line(hub_admissions, simulated_cluster, clock):
    async def scenario():
        async with hub_admissions() as admissions:
            simulated_cluster.fill("sandbox")
            await admissions.join(TWO, when_free())
            simulated_cluster.fail()
            clock.step = EIGHT_DAYS
            assert (await admissions.verdict(THREE, asking())).code == "waiting_in_line"

    asyncio.run(scenario())


def test_a_brief_step_deletes_nothing_and_stops_no_samples(hub_admissions, clock, stored):
    async def scenario():
        async with hub_admissions(retention_days=7) as admissions:
            for count, clock.step in enumerate((0, EIGHT_DAYS, 0, 0), 1):
                await decide_and_sample(admissions)
                assert stored() == (count, count)
                assert len(await admissions.decisions(DecisionFilter(), 10)) == count
                clock.ahead += HOUR

    asyncio.run(scenario())


def test_samples_go_on_after_a_step_back(hub_admissions, clock, stored):
    async def scenario():
        async with hub_admissions() as admissions:
            for count, clock.step in enumerate((0, -HOUR, -EIGHT_DAYS), 1):
                await decide_and_sample(admissions)
                assert stored() == (count, count)

    asyncio.run(scenario())


def test_nor_do_restarts_during_the_step(hub_admissions, clock, stored):
    async def scenario():
        for count, clock.step in enumerate((0, EIGHT_DAYS, EIGHT_DAYS, 0), 1):
            async with hub_admissions(retention_days=7) as admissions:
                await decide_and_sample(admissions)
            assert stored() == (count, count)
            clock.ahead += 60

    asyncio.run(scenario())


def test_a_step_that_lasts_is_believed(hub_admissions, clock, stored):
    async def scenario():
        async with hub_admissions(retention_days=7) as admissions:
            for clock.step in (0, EIGHT_DAYS, EIGHT_DAYS):
                await decide_and_sample(admissions)
                clock.ahead += HOUR
            assert stored() == (2, 2)

    asyncio.run(scenario())


def test_servers_that_never_run_for_an_hour_prune_too(hub_admissions, clock, stored):
    async def scenario():
        for days in (0, 8, 9):
            clock.ahead = days * DAY_SECONDS
            async with hub_admissions(retention_days=7) as admissions:
                await decide_and_sample(admissions)
        assert stored() == (2, 2)

    asyncio.run(scenario())
