"""The service killed, hung or restarted with its Hub, while users go on."""

import json
import os
import signal
import time
from types import SimpleNamespace

import pytest
from filelock import FileLock

from jupyter_capacity.testing import SimulatedCluster, wait_until
from tests.support.damage import damage_page
from tests.support.harness import PROBE
from tests.support.hub import Hub, at_once, call

THIRD = {"queue": "sandbox", "executors": 2, "executor_memory": "8g"}


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    """`operator`'s server can read the cluster by itself. The others have only the service."""
    home, settings = tmp_path_factory.mktemp("hub"), {"reservation_seconds": 600}
    choices = {"settings": settings | {"refresh_seconds": 0.5}, "cleanup_servers": False}
    with SimulatedCluster() as cluster, Hub(home, cluster.url, **choices) as hub:
        (home / "operator" / ".jupyter").mkdir(parents=True)
        own = f"c.CapacityApp.resource_managers = [{cluster.url!r}]"
        (home / "operator" / ".jupyter" / "jupyter_server_config.py").write_text(own)
        admin, plain, reading = hub.spawn("admin", "analyst", "operator")
        yield SimpleNamespace(cluster=cluster, hub=hub, admin=admin, plain=plain, reading=reading)


@pytest.fixture
def site(running):
    yield running
    for user in (running.admin, running.plain, running.reading):
        wait_for_service(user)
        user.end_kernels()
    running.cluster.reset()
    running.hub.set_policy()
    wait_until(lambda: running.plain.verdict(THIRD)["code"] == "fits", "an empty queue")


def wait_for_service(user):
    wait_until(lambda: user.fetch("GET", "capacity/v1/activity").status == 200, "the service")


def fill(site):
    site.cluster.fill("sandbox")
    wait_until(lambda: not site.plain.verdict(THIRD)["allowed"], "the service to see it")


def test_a_hung_service_is_said_worked_around_and_told_afterwards(site):
    began = time.time()
    site.admin.save({"wait_seconds": 0, "rules": [{"queue": "etl", "when_unknown": "refuse"}]})
    fill(site)
    for user in (site.plain, site.reading):
        assert user.get("queues")["message"] == ""
    service = site.hub.service()
    service.suspend()
    try:
        unknown, own = at_once(lambda user: user.start(THIRD), [site.plain, site.reading])
        verdict = site.plain.get(f"kernels/{unknown.body['id']}")["verdict"]
        assert (verdict["outcome"], verdict["code"]) == ("unknown", "service_unavailable")
        assert verdict["warning"]
        assert site.plain.start({"queue": "etl"}).status == 409
        queues = site.plain.get("queues")
        assert (queues["status"], bool(queues["queues"])) == ("stale", True)
        assert "capacity service did not answer" in queues["message"]

        assert (own.status, own.body["code"]) == (409, "over_threshold")
        assert "This server judges alone" in own.body["message"]
        queues = site.reading.get("queues")
        assert (queues["status"], "capacity service" in queues["message"]) == ("fresh", True)
        page = site.admin.fetch("GET", "capacity/v1/policy")
        assert (page.status, page.body["code"]) == (503, "service_unavailable")
    finally:
        service.resume()

    for user in (site.plain, site.reading, site.admin):
        wait_until(lambda user=user: user.get("queues")["message"] == "", "it to recover")

    def told():
        found = site.admin.get(f"decisions?since={began}")["decisions"]
        return sorted((each["user"], each["result"]) for each in found)

    made = [("analyst", "refused"), ("analyst", "warned"), ("operator", "refused")]
    wait_until(lambda: told() == made, "the servers' own decisions, each once")
    assert site.admin.get("activity")["reservations"] == []


@pytest.mark.parametrize("blow", ["the service is killed", "the Hub restarts"])
def test_no_policy_decision_claim_or_place_is_lost(site, blow):
    began = time.time()
    assert site.admin.save({"wait_seconds": 0, "note": blow}).status == 200
    assert site.admin.start({"queue": "etl"}).status == 201
    fill(site)
    line = [(user, user.join(THIRD)) for user in (site.reading, site.plain, site.admin)]
    assert site.plain.start(THIRD).status == 409

    if blow == "the service is killed":
        os.kill(site.hub.service().pid, signal.SIGKILL)
        site.cluster.fill("sandbox", 65)
        for place, (user, wait) in enumerate(line, 1):
            during = user.get(f"waits/{wait['id']}")
            assert (during["state"], during["position"]) == ("waiting", place)
            assert "Your place is kept" in during["verdict"]["message"]
    else:
        site.hub.stop()
        site.cluster.fill("sandbox", 65)
        site.hub.start()
    for user, _ in line:
        wait_for_service(user)

    assert [user.poll(wait) for user, wait in reversed(line)] == [
        ("waiting", 2),
        ("waiting", 1),
        ("ready", 0),
    ]
    assert site.plain.get("policy")["note"] == blow
    decisions = site.admin.get(f"decisions?since={began}")["decisions"]
    assert [(each["user"], each["result"]) for each in decisions] == [
        ("analyst", "refused"),
        ("admin", "allowed"),
    ]
    assert site.admin.get("activity")["reservations"][0]["queue"] == "root.etl"
    assert site.reading.start(THIRD | {"wait_id": line[0][1]["id"]}).status == 201
    for user, wait in line[1:]:
        user.leave(wait)


def test_a_wait_that_begins_in_an_outage_joins_the_hubs_line_afterwards(site):
    fill(site)
    first = site.admin.join(THIRD)
    service = site.hub.service()
    service.suspend()
    try:
        later = site.plain.join(THIRD)
        assert site.plain.poll(later) == ("waiting", 1)
    finally:
        service.resume()
    assert site.admin.poll(first) == ("waiting", 1)
    wait_until(lambda: site.plain.poll(later) == ("waiting", 2), "it to join the line")
    assert [each["user"] for each in site.admin.get("activity")["waits"]] == ["admin", "analyst"]
    site.admin.leave(first)
    site.plain.leave(later)


def test_a_hung_service_lifts_no_rule_for_kernels_without_a_pick(site):
    (folder := site.hub.home / "kernels" / "queued").mkdir()
    spec = {"argv": PROBE, "display_name": "q", "language": "none", "env": {"KERNEL_QUEUE": "etl"}}
    (folder / "kernel.json").write_text(json.dumps(spec))
    site.admin.save({"wait_seconds": 0, "require_pick": ["python3"], "when_unknown": "refuse"})
    assert site.plain.get("queues")["require_pick"] == ["python3"]
    service = site.hub.service()
    service.suspend()
    try:
        assert site.plain.start(None).status == 201
        assert site.plain.start(None, "python3").body["code"] == "pick_required"
        assert site.plain.start(None, "queued").body["code"] == "service_unavailable"
    finally:
        service.resume()


def doctors_failures(user):
    report = json.loads(user.run("-m", "jupyter_capacity", "doctor", "--json").stdout)
    return {e["check"]: e["message"] for e in report["findings"] if e["status"] == "failed"}


def test_the_hub_starts_with_a_damaged_state_file_and_promises_no_room_twice(site):
    def is_broken():
        metrics = call("GET", f"{site.hub.service_url}metrics", site.hub.token).content
        return b"jupyter_capacity_state_broken 1.0" in metrics

    began, file = time.time(), site.hub.home / "capacity_state.sqlite"
    assert [user.start(THIRD).status for user in (site.plain, site.reading)] == [201, 201]
    site.hub.stop()
    damaged = damage_page(file, "decisions_by_time")
    site.hub.start()
    for user in (site.admin, site.plain):
        wait_for_service(user)
    assert [user.start(THIRD).status for user in (site.admin, site.plain)] == [201, 409]
    assert len(site.admin.get(f"decisions?since={began}")["decisions"]) == 4
    assert "malformed" in site.admin.get("connection")["state_problem"]
    assert "malformed" in doctors_failures(site.admin)["state"]
    assert (is_broken(), file.read_bytes()) == (True, damaged)

    file.unlink()
    wait_until(lambda: not site.admin.get("connection")["state_problem"], "a new file")
    assert len(site.admin.get(f"decisions?since={began}")["decisions"]) == 4
    assert (is_broken(), doctors_failures(site.admin)) == (False, {})


def test_the_hub_starts_while_the_service_cannot_serve(site):
    """Another copy has the state file. A bad configuration takes the same way."""
    site.hub.stop()
    with FileLock(site.hub.home / "capacity_state.sqlite.lock"):
        site.hub.start()
        wait_until(lambda: "Another copy" in site.plain.verdict(THIRD)["message"], "its cause")
        assert site.plain.start(None).status == 201
        assert "Another copy" in site.admin.fetch("GET", "capacity/v1/policy").body["message"]
        assert "Another copy" in doctors_failures(site.admin)["service"]
    wait_until(lambda: site.plain.verdict(THIRD)["code"] == "fits", "it to take over")
