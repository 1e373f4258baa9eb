"""Asking the gate ahead of a start, as the launcher does."""

import asyncio

import pytest
from prometheus_client import REGISTRY

from jupyter_capacity.admission import lines
from jupyter_capacity.records.monitoring import DECISION_EVENT
from tests.support.harness import eventually

FULL = {"queue": "sandbox"}
# The driver and its one executor take 45 of the sandbox's 60 GiB.
LARGE = {"queue": "sandbox", "executors": 1, "executor_memory": "40g"}


@pytest.fixture(autouse=True)
def _long_lease(monkeypatch):
    monkeypatch.setattr(lines, "LEASE_SECONDS", 600)


async def plan(server, pick, name="probe"):
    return await server.fetch("POST", "capacity/v1/starts", {"name": name, "capacity": pick})


async def poll(server, wait):
    return (await server.fetch("GET", f"capacity/v1/waits/{wait['id']}?hold=true")).body


async def leave(server, wait):
    assert (await server.fetch("DELETE", f"capacity/v1/waits/{wait['id']}")).status == 204


async def decisions(server):
    return (await server.fetch("GET", "capacity/v1/decisions")).body["decisions"]


async def results(server):
    return [each["result"] for each in await decisions(server)]


def refusals_counted():
    labels = {"result": "refused", "code": "over_threshold"}
    return REGISTRY.get_sample_value("jupyter_capacity_decisions_total", labels) or 0


async def test_a_refusal_is_once_in_the_list_the_log_the_events_and_the_metrics(
    server, cluster, monkeypatch
):
    events, logged, counted = [], [], refusals_counted()

    async def listen(logger, schema_id, data):
        events.append(data)

    server.jupyter.event_logger.add_listener(schema_id=DECISION_EVENT, listener=listen)
    monkeypatch.setattr(server.app.log, "info", lambda text, *args: logged.append(text % args))
    cluster.fill("sandbox")
    assert not (await server.verdict(FULL))["allowed"]
    assert await decisions(server) == []

    wait = (await plan(server, FULL)).body
    assert (wait["state"], wait["verdict"]["code"]) == ("refused", "over_threshold")
    cluster.drain()
    assert (await poll(server, wait))["state"] == "refused"
    await leave(server, wait)

    [decision] = await decisions(server)
    assert (decision["result"], decision["kernel_name"]) == ("refused", "probe")
    assert [each["message"] for each in await eventually(lambda: events)] == [decision["message"]]
    assert logged == [f"Refused a kernel (over_threshold): {decision['message']}"]
    assert refusals_counted() == counted + 1
    assert await server.leftovers() == []


async def test_it_waits_for_the_policys_time_and_lets_smaller_starts_pass(server, cluster):
    server.set_policy('[[rules]]\nqueue = "sandbox"\nwait_seconds = 1.5')
    cluster.fill("sandbox", 50)
    wait = (await plan(server, LARGE)).body
    assert (wait["state"], wait["limit_seconds"], wait["position"]) == ("waiting", 1.5, 1)
    assert (await server.verdict(FULL))["allowed"]
    assert await decisions(server) == []

    while wait["state"] == "waiting":
        wait = await poll(server, wait)
    [decision] = await decisions(server)
    assert wait["state"] == decision["result"] == "refused"
    assert decision["waited_seconds"] >= 1.5


async def test_room_that_appears_is_held_and_the_start_is_the_one_decision(server, cluster):
    server.set_policy(wait_seconds=600)
    cluster.fill("sandbox")
    wait = await poll(server, (await plan(server, LARGE)).body)
    cluster.drain()
    assert (await poll(server, wait))["state"] == "ready"
    assert not (await server.verdict(LARGE))["allowed"]
    assert await decisions(server) == []

    assert (await server.start_session(LARGE | {"wait_id": wait["id"]})).status == 201
    [decision] = await decisions(server)
    assert decision["result"] != "refused"
    assert decision["waited_seconds"] >= 1


async def test_giving_up_is_a_refusal(server, cluster, monkeypatch):
    server.set_policy(wait_seconds=600)
    await leave(server, (await plan(server, LARGE)).body)
    assert (await server.verdict(LARGE))["allowed"]
    assert [each["code"] for each in await decisions(server)] == ["turn_not_used"]

    cluster.fill("sandbox")
    cancelled = (await plan(server, FULL)).body
    await leave(server, cancelled)
    await leave(server, cancelled)
    assert await results(server) == ["refused"] * 2

    await plan(server, FULL)
    monkeypatch.setattr(lines, "LEASE_SECONDS", 0)
    assert await results(server) == await results(server) == ["refused"] * 3


async def test_a_start_that_loses_its_room_is_refused_once(server, cluster):
    wait = (await plan(server, LARGE)).body
    cluster.fill("sandbox")
    assert (await server.start_session(LARGE | {"wait_id": wait["id"]})).status == 409
    await leave(server, wait)
    assert await results(server) == ["refused"]


async def test_a_turn_that_waiting_cannot_win_back_is_refused_once(server, cluster):
    wait = (await server.fetch("POST", "capacity/v1/waits", FULL)).body
    cluster.reconfigure(cluster.layout.with_queue("sandbox", state="STOPPED"))
    assert (await server.start_session(FULL | {"wait_id": wait["id"]})).status == 409
    assert (await poll(server, wait))["verdict"]["code"] == "queue_stopped"
    assert await results(server) == ["refused"]


async def test_it_passes_no_line_and_a_line_that_cannot_help_is_a_refusal(
    server, cluster, monkeypatch
):
    monkeypatch.setattr(lines, "closed_seconds", lambda _: 60)
    cluster.fill("sandbox", 50)
    in_line = (await server.fetch("POST", "capacity/v1/waits", LARGE)).body
    assert in_line["limit_seconds"] is None
    assert (await plan(server, FULL)).body["verdict"]["code"] == "waiting_in_line"

    cluster.reconfigure(cluster.layout.with_queue("sandbox", state="STOPPED"))
    for _ in range(2):
        assert (await poll(server, in_line))["state"] == "refused"
    codes = [each["code"] for each in await decisions(server)]
    assert codes == ["queue_stopped", "waiting_in_line"]


async def test_simultaneous_plans_and_starts_never_share_room(server):
    replies = await asyncio.gather(
        *(ask(LARGE) for ask in [server.start_kernel, lambda pick: plan(server, pick)] * 5)
    )
    started, planned = replies[::2], replies[1::2]
    admitted = [each.status == 201 for each in started]
    admitted += [each.body["state"] == "ready" for each in planned]
    assert admitted.count(True) == 1
    assert (await results(server)).count("refused") == 9


async def test_without_a_pick_the_kernelspec_and_the_policy_decide(server, cluster):
    assert (await plan(server, None)).status == 204
    assert (await plan(server, FULL, "no-such-kernel")).status == 204
    assert not cluster.requests

    server.add_kernelspec("site", env={"KERNEL_QUEUE": "etl", "KERNEL_LAUNCH_TIMEOUT": "50"})
    wait = (await plan(server, None, "site")).body
    assert (wait["state"], wait["limit_seconds"]) == ("ready", 10)
    kernel = (await server.start_kernel({"wait_id": wait["id"]}, "site")).body
    assert (await server.environment_of(kernel["id"]))["KERNEL_QUEUE"] == "root.etl"
    assert (await poll(server, wait))["code"] == "no_such_wait"

    server.set_policy('require_pick = ["probe"]')
    refusal = await plan(server, None)
    assert (refusal.status, refusal.body["verdict"]["code"]) == (409, "pick_required")
    assert await results(server) == ["refused", "allowed"]
    assert (await plan(server, {"queue": "a b"})).status == 400


async def test_with_the_gate_off_the_cluster_is_not_asked(server, cluster):
    cluster.fill("sandbox")
    server.set_policy('mode = "off"')
    assert (await plan(server, FULL)).body["state"] == "ready"
    assert not cluster.requests


async def test_without_a_cluster_there_is_nothing_to_check(start_server):
    server = start_server(CapacityApp={"resource_managers": []})
    server.set_policy('require_pick = ["*"]')
    assert [(await plan(server, pick)).status for pick in (FULL, None)] == [204, 204]
