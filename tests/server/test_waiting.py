"""Start when free."""

import asyncio

import pytest

from jupyter_capacity.admission import ledger, lines
from jupyter_capacity.clusters import snapshots
from jupyter_capacity.testing import DEFAULT_LAYOUT, GIB, Resources
from tests.support.harness import eventually

SMALL = {"queue": "sandbox"}
# The driver and its one executor take 45 of the sandbox's 60 GiB.
LARGE = {"queue": "sandbox", "executors": 1, "executor_memory": "40g"}


@pytest.fixture(autouse=True)
def _long_lease(monkeypatch):
    monkeypatch.setattr(lines, "LEASE_SECONDS", 600)


@pytest.fixture
def closed(monkeypatch):
    monkeypatch.setattr(lines, "closed_seconds", lambda _: 60)


async def join(server, pick):
    reply = await server.fetch("POST", "capacity/v1/waits", pick)
    assert reply.status == 201, reply
    return reply.body


async def poll(server, wait, query=""):
    return (await server.fetch("GET", f"capacity/v1/waits/{wait['id']}{query}")).body


async def places(server, *waits):
    return [((now := await poll(server, wait))["state"], now["position"]) for wait in waits]


async def test_waiters_go_in_order_and_nobody_passes_a_closed_line(start_server, cluster, closed):
    server = start_server(CapacityApp={"reservation_seconds": 600})
    decisions = []
    server.app.admissions.state.decisions.observers.append(decisions.append)
    cluster.reconfigure(cluster.layout.with_queue("sandbox", am_percent=10))
    cluster.fill("sandbox")
    cluster.submit("sandbox", driver=Resources(8 * GIB, 1))
    first, second, third = [await join(server, pick) for pick in (LARGE, LARGE, SMALL)]
    assert [wait["position"] for wait in (first, second, third)] == [1, 2, 3]
    held = await poll(server, first, "?hold=true")
    assert held["waited_seconds"] >= 1
    assert held["verdict"]["applications_ahead"] == 1
    assert "sandbox" in held["verdict"]["message"]

    cluster.drain()
    cluster.reconfigure(DEFAULT_LAYOUT)
    cluster.fill("sandbox", 50)
    assert (await poll(server, third))["verdict"]["code"] == "waiting_in_line"
    newcomer = await server.start_kernel(SMALL)
    assert (newcomer.status, newcomer.body["code"]) == (409, "waiting_in_line")
    assert "Retry-After" in newcomer.headers
    assert (await server.row("root.sandbox"))["code"] == "waiting_in_line"
    assert (await server.start_kernel(SMALL | {"wait_id": first["id"]})).status == 409
    assert (await server.start_kernel(SMALL | {"wait_id": third["id"]})).status == 409
    assert (await server.start_kernel({"queue": "etl"})).status == 201
    assert (await join(server, {"queue": "research"}))["state"] == "ready"

    cluster.drain()
    assert await places(server, third, second, first) == [
        ("waiting", 2),
        ("waiting", 1),
        ("ready", 0),
    ]
    started = await server.start_session(LARGE | {"wait_id": first["id"]})
    assert (await server.pick_of(started.body["kernel"]["id"]))["request"] == LARGE
    assert decisions[-1].waited_seconds >= 1
    assert (await poll(server, first))["code"] == "no_such_wait"
    assert await places(server, second, third) == [("waiting", 1), ("waiting", 2)]

    assert (await server.fetch("DELETE", f"capacity/v1/waits/{second['id']}")).status == 204
    assert await places(server, third) == [("ready", 0)]


async def test_a_waiter_that_loses_its_room_keeps_its_place(server, cluster):
    first, second = await join(server, LARGE), await join(server, LARGE)
    assert not (await server.verdict(LARGE))["allowed"]
    cluster.fill("sandbox")
    assert (await server.start_kernel(LARGE | {"wait_id": first["id"]})).status == 409
    assert await places(server, first, second) == [("waiting", 1), ("waiting", 2)]


async def test_an_outage_starts_no_waiter_and_a_stopped_queue_ends_the_wait(server, cluster):
    cluster.fill("sandbox")
    wait = await join(server, SMALL)
    cluster.fail()
    during = await poll(server, wait)
    assert (during["state"], during["verdict"]["outcome"]) == ("waiting", "unknown")
    assert (await server.verdict({"queue": "etl"}))["allowed"]

    cluster.heal()
    cluster.reconfigure(cluster.layout.with_queue("sandbox", state="STOPPED"))

    async def is_refused():
        return (await poll(server, wait))["state"] == "refused"

    await eventually(is_refused)


async def test_the_line_is_bounded_and_forgets_clients_that_have_gone(
    server, cluster, monkeypatch, closed
):
    monkeypatch.setattr(lines, "MAX_WAITERS", 2)
    cluster.fill("sandbox", 50)
    gone = [await join(server, LARGE) for _ in range(2)]
    full = await server.fetch("POST", "capacity/v1/waits", LARGE)
    assert (full.status, full.body["code"]) == (429, "too_many_waiting")
    assert not (await server.verdict(SMALL))["allowed"]

    monkeypatch.setattr(lines, "LEASE_SECONDS", 0)
    assert (await server.start_kernel(SMALL)).status == 201
    assert (await poll(server, gone[0]))["code"] == "no_such_wait"


async def plan(server, pick):
    return (await server.fetch("POST", "capacity/v1/starts", {"capacity": pick})).body


@pytest.mark.parametrize("when_unknown", ["allow", "refuse"])
async def test_a_brief_outage_neither_admits_nor_ends_a_start_that_waits(
    server, cluster, when_unknown
):
    server.set_policy(f"when_unknown = '{when_unknown}'", wait_seconds=600)
    cluster.fill("sandbox")
    planned = await plan(server, SMALL)
    before = cluster.requests.total()
    direct = asyncio.ensure_future(server.start_kernel(SMALL))
    await eventually(lambda: cluster.requests.total() > before)
    await poll(server, planned, "?hold=true")

    cluster.fail()
    for _ in range(3):
        during = await poll(server, planned, "?hold=true")
        assert (during["state"], during["verdict"]["outcome"]) == ("waiting", "unknown")
    assert not direct.done()

    cluster.drain()
    cluster.heal()
    assert (await direct).status == 201
    assert (await poll(server, planned))["state"] == "ready"


async def test_nobody_passes_the_line_until_an_outage_is_a_long_one(server, cluster, monkeypatch):
    cluster.fill("sandbox")
    wait = await join(server, SMALL)
    cluster.fail()
    for name in ("sandbox", "root.sandbox"):
        assert (await server.start_kernel({"queue": name})).body["code"] == "waiting_in_line"
    assert (await server.row("root.sandbox"))["code"] == "waiting_in_line"
    assert (await server.start_kernel({"queue": "etl"})).status == 201

    monkeypatch.setattr(snapshots, "BRIEF_OUTAGE_SECONDS", 0)
    assert (await server.start_kernel(SMALL)).status == 201
    assert await places(server, wait) == [("waiting", 1)]


async def test_a_wait_outlasts_workers_that_vanish_but_not_for_ever(server, cluster, monkeypatch):
    server.set_policy(wait_seconds=600)
    cluster.fill("sandbox")
    waits = [await join(server, LARGE), await join(server, SMALL), await plan(server, SMALL)]
    workers = [worker.name for worker in cluster.layout.workers]

    def lose_the_workers():
        for name in workers:
            cluster.stop_worker(name)

    lose_the_workers()
    for wait in waits:
        now = await poll(server, wait, "?hold=true")
        assert (now["state"], now["verdict"]["outcome"]) == ("waiting", "never")
    assert (await join(server, SMALL))["state"] == "refused"

    for name in workers:
        cluster.start_worker(name)
    cluster.drain()
    assert [state for state, _ in await places(server, *waits)] == ["ready"] * 3

    stranded = await join(server, LARGE)
    lose_the_workers()
    assert (await poll(server, stranded))["state"] == "waiting"
    monkeypatch.setattr(ledger, "WORKERS_AWAITED_SECONDS", 0)
    assert (await poll(server, stranded))["state"] == "refused"
