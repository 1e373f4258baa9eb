"""Starts go on through the outages of a service that the Hub does not manage."""

import asyncio
import itertools
import math
import random
from contextlib import suppress
from dataclasses import replace

import psutil
import pytest

from jupyter_capacity.admission.interface import NotAdmitted
from jupyter_capacity.hub.client import fallback, link
from jupyter_capacity.hub.messages import POLICY_HEADER
from tests.support.external_service import CALLER, THIRD
from tests.support.harness import eventually
from tests.support.hub import SIX, call


def test_six_starts_admit_three_on_one_read(service, simulated_cluster):
    service.start(refresh_seconds=600, share_names=True)

    async def start(name):
        async with service.server(name) as server:
            await server.view(CALLER)
            with suppress(NotAdmitted):
                return await server.admit(CALLER, THIRD)

    async def scenario():
        return await asyncio.gather(*map(start, SIX))

    admitted = [name for name, each in zip(SIX, asyncio.run(scenario()), strict=True) if each]
    assert (len(admitted), simulated_cluster.requests["/scheduler"]) == (3, 1)
    shown = service.get("analyst", "activity")["reservations"]
    assert sorted(each["user"] for each in shown) == admitted
    service.process.terminate()
    assert (service.process.wait(), "Traceback" in service.log) == (0, False), service.log


def test_a_kill_at_any_moment_loses_no_decision_and_doubles_none(service):
    def start():
        service.start("mode = 'off'", user_requests_per_second=10_000)

    async def count_starts_until_an_outage(server):
        for count in itertools.count(1):
            await server.release(CALLER, (await server.admit(CALLER, THIRD)).tag)
            if server.link.outage:
                return count

    def count_recorded():
        export = call(
            "GET", f"{service.url}capacity/v1/decisions/csv", service.hub.token_of("admin")
        )
        return len(export.content.splitlines()) - 1

    async def scenario():
        answered = 0
        async with service.server("user1") as server:
            for _ in range(3):
                await asyncio.to_thread(start)
                await server.link.probe()
                starting = asyncio.create_task(count_starts_until_an_outage(server))
                await asyncio.sleep(random.uniform(0.1, 0.3))
                service.kill()
                answered += await starting
            await asyncio.to_thread(start)
            await server.link.probe()
            await eventually(lambda: count_recorded() == answered)

    asyncio.run(scenario())


def test_the_last_policy_outlasts_the_server_too(service):
    service.start('when_unknown = "refuse"\nnote = "Ask us."', yarn_users={"*": "shared"})

    async def scenario():
        async with service.server("user1") as server:
            assert (await server.verdict(CALLER, THIRD)).allowed
        service.kill()
        async with service.server("user1") as server:
            verdict = await server.verdict(CALLER, THIRD)
            assert (verdict.allowed, verdict.outcome, verdict.note) == (False, "unknown", "Ask us.")
            assert "capacity service cannot be reached" in verdict.message
            assert (await server.view(CALLER)).user == "shared"

    asyncio.run(scenario())


def test_only_a_long_outage_lets_a_waiter_go_by_its_servers_own_reading(
    service, simulated_cluster, monkeypatch
):
    service.start()
    simulated_cluster.fill("sandbox")

    async def scenario():
        async with service.server("user1", True) as reading, service.server("user2") as plain:
            line = [
                (e, await e.join(CALLER, replace(THIRD, wait_seconds=math.inf)))
                for e in (reading, plain)
            ]

            async def states():
                return [(await each.poll(CALLER, wait.id)).state for each, wait in line]

            service.kill()
            simulated_cluster.drain()
            assert await states() == ["waiting", "waiting"]
            monkeypatch.setattr(fallback, "OUTAGE_WAITED_SECONDS", 0)
            assert await states() == ["ready", "waiting"]
            assert (await reading.admit(CALLER, THIRD, wait_id=line[0][1].id)).verdict.warning

    asyncio.run(scenario())


def test_a_start_that_waits_for_room_waits_out_an_outage(service, simulated_cluster):
    service.start("wait_seconds = 200")
    simulated_cluster.fill("sandbox")

    async def scenario():
        async with service.server("user1") as server:
            starting = asyncio.create_task(server.admit(CALLER, THIRD))
            await eventually(lambda: service.get("admin", "activity")["waits"])
            await asyncio.sleep(0.5)
            service.kill()
            await eventually(lambda: server.link.outage)
            await asyncio.to_thread(service.start, "wait_seconds = 200")
            assert not starting.done()
            simulated_cluster.drain()
            assert (await starting).verdict.code == "fits"

    asyncio.run(scenario())
    [decision] = service.get("admin", "decisions")["decisions"]
    assert (decision["result"], decision["waited_seconds"] > 1) == ("allowed", True)


def test_a_start_whose_time_runs_out_in_an_outage_does_not_pass_the_line(
    service, simulated_cluster
):
    service.start("wait_seconds = 3")
    simulated_cluster.fill("sandbox")

    async def scenario():
        async with service.server("user1") as server:
            cancelled = await server.join(CALLER, replace(THIRD, wait_seconds=math.inf))
            starting = asyncio.create_task(server.admit(CALLER, THIRD))
            await eventually(lambda: len(service.get("admin", "activity")["waits"]) == 2)
            await asyncio.sleep(0.5)
            service.kill()
            await server.leave(CALLER, cancelled.id)
            with pytest.raises(NotAdmitted, match=r"is 100% full.*service cannot be reached"):
                await starting
            await asyncio.to_thread(service.start)
            await server.link.probe()
            await eventually(lambda: service.get("admin", "decisions")["decisions"])
            waits = service.get("admin", "activity")["waits"]
            assert cancelled.id not in [each["id"] for each in waits]

    asyncio.run(scenario())
    [decision] = service.get("admin", "decisions")["decisions"]
    assert (decision["queue"], decision["waited_seconds"] >= 3) == ("root.sandbox", True)


def test_a_turn_that_is_used_in_an_outage_is_one_decision(service):
    service.start()

    async def scenario():
        async with service.server("user1") as server:
            wait = await server.join(CALLER, replace(THIRD, wait_seconds=math.inf))
            service.kill()
            await server.admit(CALLER, THIRD, wait_id=wait.id)
            await asyncio.to_thread(service.start)
            await server.link.probe()
            return await eventually(lambda: service.get("admin", "decisions")["decisions"])

    assert [each["result"] for each in asyncio.run(scenario())] == ["warned"]
    assert service.get("admin", "activity") == {"waits": [], "reservations": []}


def test_a_locked_policy_binds_admins_who_still_see_everyone(service):
    service.start(policy_locked=True, resource_manager="typo")
    assert "locks the policy" in service.get("admin", "policy/status")["read_only_reason"]
    assert service.get("admin", "decisions")["scope"] == "everyone"
    assert "Did you mean resource_managers?" in service.log


def test_a_request_that_a_proxy_gives_up_on_is_no_outage(service, monkeypatch):
    service.start()

    async def scenario():
        async with service.server("user1") as server:
            request = server.link._request

            async def through_proxy(method, path, *rest):
                if path.endswith(("capacity/v1/decisions", "/start")):
                    raise link.ServiceDown("service_unavailable", "HTTP 503")
                return await request(method, path, *rest)

            monkeypatch.setattr(server.link, "_request", through_proxy)
            with pytest.raises(link.ServiceDown):
                await server.link.send("GET", "capacity/v1/decisions", b"")
            assert server.link.outage is None
            assert (await server.verdict(CALLER, THIRD)).code == "fits"
            await server.admit(CALLER, THIRD)
            await eventually(lambda: service.get("admin", "decisions")["decisions"])

    asyncio.run(scenario())


def test_a_hung_service_is_not_waited_for_without_a_pick(service, monkeypatch):
    monkeypatch.setattr(link, "_PROBE_SECONDS", 100)
    service.start('require_pick = ["spark*"]')

    async def scenario():
        async with service.server("user1") as server:
            await server.link.probe()
            process = psutil.Process(service.process.pid)
            process.suspend()
            assert await server.admit_without_pick(CALLER, "python3") is None
            with pytest.raises(NotAdmitted, match="needs a cluster queue"):
                await server.admit_without_pick(CALLER, "spark3")
            assert server.link.outage is None  # Both were answered before any request timed out.
            process.resume()
            await eventually(lambda: service.get("admin", "decisions")["decisions"])

    asyncio.run(scenario())
    assert [each["code"] for each in service.get("admin", "decisions")["decisions"]] == [
        "pick_required"
    ]


def test_a_server_and_a_service_of_different_releases_say_so(service, monkeypatch):
    service.start()
    # A server of protocol 1 sends no header, and shows the message of a reply without the policy's.
    earlier = call("POST", f"{service.url}admission/v1/profile", service.hub.token_of("user1"), {})
    assert (earlier.body["code"], POLICY_HEADER in earlier.headers) == ("release_mismatch", False)
    assert "different releases of jupyter-capacity (protocols 1 and 2)" in earlier.body["message"]

    monkeypatch.setattr(link, "PROTOCOL", "3")
    assert "different releases of jupyter-capacity (protocols 3 and 2)" in service.doctor("user1")

    async def scenario():
        async with service.server("user1") as server:
            verdict = await server.verdict(CALLER, THIRD)
            assert (verdict.outcome, "different releases" in verdict.message) == ("unknown", True)

            # A service that does not check the header answers as if all were well.
            monkeypatch.setattr(link, "PROTOCOL_HEADER", "Capacity-Unknown")
            with pytest.raises(link.ServiceDown, match="protocols 3 and 1"):
                await server.link._request("GET", "capacity/v1/policy", b"", {})

    asyncio.run(scenario())


def test_a_start_that_begins_in_an_outage_waits_on_its_servers_own_reading(
    service, simulated_cluster
):
    service.start("wait_seconds = 200")
    simulated_cluster.fill("sandbox")

    async def scenario():
        async with service.server("user1", reads_cluster=True) as server:
            await server.link.probe()
            service.kill()
            reads = simulated_cluster.requests["/scheduler"]
            starting = asyncio.create_task(server.admit(CALLER, THIRD))
            await eventually(lambda: simulated_cluster.requests["/scheduler"] > reads + 1)
            assert not starting.done()
            simulated_cluster.drain()
            assert "judges alone" in (await starting).verdict.message
            await asyncio.to_thread(service.start)
            await server.link.probe()
            return await eventually(lambda: service.get("admin", "decisions")["decisions"])

    [decision] = asyncio.run(scenario())
    assert (decision["result"], decision["waited_seconds"] >= 1) == ("warned", True)
