"""A line holds up only those who compete with it, and nobody for ever."""

import asyncio
from contextlib import suppress
from dataclasses import replace

import pytest

from jupyter_capacity.admission import interface
from jupyter_capacity.admission.activity import activity_of, end_entry
from jupyter_capacity.admission.interface import NotAdmitted
from jupyter_capacity.admission.lines import closed_seconds
from jupyter_capacity.model.errors import CapacityError, NotFound
from jupyter_capacity.records.decisions import DecisionFilter
from jupyter_capacity.testing import GIB, Resources
from tests.support.admissions import ONE, THREE, TWO, activity_in, asking, held, when_free
from tests.support.churn import LARGE, churn
from tests.support.harness import eventually

# A driver of 1 GiB and one executor, of the sandbox's 60 GiB.
SMALL = asking(executors=1, memory="3g")
ALMOST_ALL = when_free(executors=1, memory="40g")
FIFTY_SEVEN = when_free(executors=7, memory="7g")


async def wait_for(admissions, clock, caller, wait, seconds):
    for _ in range(seconds // 10):
        clock.ahead += 10
        wait = await admissions.poll(caller, wait.id)
    return wait


async def codes(admissions):
    return [each.code for each in reversed(await admissions.decisions(DecisionFilter(), 100))]


@pytest.mark.parametrize("limit", ["user_limit", "own threshold", "too_many_claims"])
def test_someone_held_by_a_limit_of_their_own_holds_nobody_up(
    hub_admissions, simulated_cluster, clock, limit
):
    async def scenario():
        async with hub_admissions() as admissions:
            inquiry = when_free()
            if limit == "too_many_claims":
                await admissions.admit(ONE, asking())
            else:
                simulated_cluster.submit(
                    "sandbox", user="one", executor=Resources(9 * GIB, 1), executors=2
                )
            if limit == "user_limit":
                layout = simulated_cluster.layout.with_queue("sandbox", user_limit_factor=0.5)
                simulated_cluster.reconfigure(layout)
            elif limit == "own threshold":
                inquiry = replace(inquiry, threshold_percent=10)
            wait = await wait_for(admissions, clock, ONE, await admissions.join(ONE, inquiry), 90)
            assert wait.state == "waiting"
            assert wait.verdict.code == limit.replace("own threshold", "over_threshold")
            assert (await admissions.view(TWO)).lines == {}
            assert (await admissions.admit(TWO, SMALL)).verdict.code == "fits"

    asyncio.run(scenario())


def test_a_large_waiter_closes_its_queue_only_for_a_while(hub_admissions, simulated_cluster, clock):
    async def scenario():
        async with hub_admissions() as admissions:
            simulated_cluster.fill("sandbox", 30)
            wait, seen = await admissions.join(ONE, ALMOST_ALL), []
            many = asking(executors=20)
            assert (await admissions.verdict(TWO, many)).code == "waiting_in_line"
            await wait_for(admissions, clock, ONE, wait, 30)
            for _ in range(10):
                seen.append(await admissions.verdict(TWO, SMALL))
                await wait_for(admissions, clock, ONE, wait, 60)
            assert "".join("+" if each.allowed else "-" for each in seen) == "+--++----+"
            assert "Smaller starts may pass again within 2 min" in seen[1].message

    asyncio.run(scenario())


def test_no_closure_lasts_more_than_half_an_hour():
    closures = [closed_seconds(seconds) for seconds in range(0, 7 * 24 * 3600, 10)]
    assert max(closures) == 1800
    assert closures.count(0) / len(closures) == pytest.approx(1 / 3, abs=0.01)


def test_under_churn_a_large_start_gets_its_turn_and_small_ones_pass_meanwhile():
    starts = asyncio.run(churn(seed=0, minutes=12, every_seconds=20))
    [large] = [each for each in starts if each.size == LARGE]
    passed = starts[6 : starts.index(large)]
    assert (large.has_started, large.waited_seconds > 60, len(passed) > 0) == (True, True, True)
    assert max(each.waited_seconds for each in starts) < 10 * 60


def test_under_churn_a_large_start_that_can_never_fit_starves_nobody():
    starts = asyncio.run(churn(seed=0, minutes=15, held_gib=20))
    assert [each.has_started for each in starts if each.size == LARGE] == [False]
    assert sum(each.has_started for each in starts) >= 15
    assert max(each.waited_seconds for each in starts if each.size != LARGE) < 7 * 60


@pytest.mark.parametrize("habit", ["never polls", "polls", "cancels"])
def test_turns_that_are_never_used_keep_nobody_out_and_leave_a_record(hub_admissions, clock, habit):
    async def scenario():
        async with hub_admissions() as admissions:
            waits, allowed = [], []
            for _ in range(30):
                for wait in waits if habit != "never polls" else ():
                    with suppress(NotFound):
                        await (admissions.poll if habit == "polls" else admissions.leave)(
                            ONE, wait.id
                        )
                with suppress(CapacityError):
                    waits = [*waits[-12:], await admissions.join(ONE, FIFTY_SEVEN)]
                allowed.append((await admissions.verdict(TWO, asking())).code == "fits")
                clock.ahead += 10
            assert (allowed[0], all(allowed[2:])) == (False, True)
            assert (await codes(admissions)).count("turn_not_used") >= 10

    asyncio.run(scenario())


@pytest.mark.parametrize(
    ("unused_in", "seconds", "gib"), [("sandbox", 2, 45), ("etl", 19, 45), ("sandbox", 19, 30)]
)
def test_only_a_turn_that_kept_others_out_there_cuts_a_users_next_reservation(
    hub_admissions, clock, unused_in, seconds, gib
):
    async def scenario():
        async with hub_admissions() as admissions:
            wait = await admissions.join(ONE, when_free(unused_in))
            clock.ahead += seconds
            await admissions.leave(ONE, wait.id)
            await admissions.join(ONE, ALMOST_ALL)
            assert held(admissions) == [gib]

    asyncio.run(scenario())


def test_the_list_says_why_each_waits_and_whose_turn_has_come(hub_admissions, simulated_cluster):
    async def scenario():
        async with hub_admissions() as admissions:
            await admissions.admit(ONE, asking())
            await admissions.join(TWO, when_free())
            for _ in range(2):
                await admissions.join(ONE, when_free())
            activity = activity_in(admissions)
            assert [each.is_turn for each in activity.reservations] == [False, True]
            assert [each.position for each in activity.waits] == [1, 2]
            assert "You hold 19 GiB for 1 start" in activity.waits[0].reason
            assert "this one needs 19 GiB" in activity.waits[0].reason
            assert activity_of(admissions.ledger, str).waits[0].reason is None

    asyncio.run(scenario())


def test_the_limit_for_one_user_holds_in_each_queue(hub_admissions, clock):
    async def scenario():
        async with hub_admissions() as admissions:
            await admissions.admit(ONE, asking())
            with pytest.raises(NotAdmitted, match=r"at most 50% of queue root\.sandbox"):
                await admissions.admit(ONE, asking())
            assert (await admissions.admit(ONE, asking("etl"))).verdict.allowed

    asyncio.run(scenario())


def test_a_waiter_whose_workers_vanish_during_its_turn_keeps_its_place(
    hub_admissions, simulated_cluster
):
    workers = [worker.name for worker in simulated_cluster.layout.workers]

    async def scenario():
        async with hub_admissions() as admissions:
            wait = await admissions.join(ONE, when_free())
            assert (wait.state, held(admissions)) == ("ready", [19])
            for name in workers:
                simulated_cluster.stop_worker(name)
            with pytest.raises(NotAdmitted, match="may pass if workers come back"):
                await admissions.admit(ONE, asking(), wait_id=wait.id)
            assert ((await admissions.poll(ONE, wait.id)).state, held(admissions)) == (
                "waiting",
                [],
            )
            for name in workers:
                simulated_cluster.start_worker(name)
            assert (await admissions.poll(ONE, wait.id)).state == "ready"
            await admissions.admit(ONE, asking(), wait_id=wait.id)
            assert (held(admissions), await codes(admissions)) == ([19], ["no_nodes", "fits"])

    asyncio.run(scenario())


def test_plain_starts_are_listed_keep_their_order_and_can_be_ended(
    hub_admissions, simulated_cluster, monkeypatch
):
    monkeypatch.setattr(interface, "POLL_SECONDS", 0.05)

    async def scenario():
        async with hub_admissions() as admissions:
            simulated_cluster.fill("sandbox")
            starts = []
            for caller in (ONE, TWO, THREE):
                inquiry = asking(executors=1, memory="16g", wait_seconds=600)
                starts.append(asyncio.ensure_future(admissions.admit(caller, inquiry)))
                await eventually(lambda: len(activity_in(admissions).waits) == len(starts))
            waits = activity_in(admissions).waits
            assert [(e.user, e.position) for e in waits] == [("one", 1), ("two", 2), ("three", 3)]

            end_entry(admissions.ledger, waits[0].id)
            with pytest.raises(NotAdmitted, match="An administrator ended this wait"):
                await starts[0]
            simulated_cluster.fill("sandbox", 65)
            await starts[1]
            [reservation] = activity_in(admissions).reservations
            assert (reservation.user, starts[2].done()) == ("two", False)

            end_entry(admissions.ledger, reservation.id)
            await starts[2]
            assert await codes(admissions) == ["wait_ended", "fits", "fits"]

    asyncio.run(scenario())
