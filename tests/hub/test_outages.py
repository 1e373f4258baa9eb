"""The service killed, hung or restarted with its Hub, while users go on."""

import os
import signal
import time
from types import SimpleNamespace

import pytest

from jupyter_capacity.testing import SimulatedCluster, wait_until
from tests.hub.harness import Hub, at_once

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
