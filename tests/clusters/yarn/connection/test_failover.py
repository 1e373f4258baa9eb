import json
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from jupyter_capacity.clusters.yarn.connection.client import Deadline, NotOffered
from jupyter_capacity.model.errors import ClusterError
from tests.support import hosts
from tests.support.hosts import (
    SCHEDULER,
    answering,
    only_at,
    read_scheduler,
    redirecting_to,
    standby,
)

STANDBY_FORMS = {
    "redirect": redirecting_to,
    "no active peer": lambda _: answering(307, b"Can not find any active RM.", {"Refresh": "1"}),
    "retries spent": lambda _: answering(200, b"Can not find any active RM. Please check."),
    "before 2.8": lambda url: answering(
        200, b"This is standby RM. Redirecting to the active RM", {"Refresh": f"3; url={url}"}
    ),
}


@pytest.mark.parametrize("form", STANDBY_FORMS)
def test_a_standby_is_passed_over_at_first_contact_and_later(host, connect, form):
    first, second = host(), host()
    client = connect(first, second)
    assert first.seen == second.seen == []

    for resting, working in [(first, second), (second, first), (first, second)]:
        resting.behaviour, working.behaviour = (
            standby(STANDBY_FORMS[form](working.url)),
            hosts.active,
        )
        assert read_scheduler(client) == SCHEDULER
        assert client.active_url == working.url
        assert client.info["hadoopVersion"] == "3.4.2"

    second.behaviour = standby(STANDBY_FORMS[form](first.url))
    with pytest.raises(ClusterError) as raised:
        read_scheduler(client)
    assert raised.value.code == "standby"


def test_a_standby_that_serves_figures_is_not_believed(host, connect):
    with pytest.raises(ClusterError, match="on standby"):
        read_scheduler(connect(host(standby(hosts.active))))


def test_a_hung_host_leaves_time_for_the_next_and_is_then_left_alone(host, connect):
    first, second = host(hosts.hang), host()
    client = connect(first, second, deadline_seconds=5)
    for _ in range(3):
        assert read_scheduler(client) == SCHEDULER
    assert first.paths == ["/info"]
    assert second.paths == ["/info", *["/scheduler"] * 3]

    first.behaviour, second.behaviour = hosts.active, hosts.dripping(b"HTTP/1.1 200 OK\r\nX:")
    assert read_scheduler(client) == SCHEDULER
    assert client.active_url == first.url


def test_a_slow_host_gets_the_whole_deadline_when_its_peer_is_on_standby(host, connect):
    peer = host(standby(hosts.hang))

    def answer_once_the_peer_was_asked(exchange):
        while not peer.seen and exchange.client_is_waiting():
            pass
        hosts.active(exchange)

    slow = host(only_at("/scheduler", answer_once_the_peer_was_asked))
    assert read_scheduler(connect(slow, peer), deadline=Deadline(5)) == SCHEDULER
    assert slow.paths == ["/info", "/scheduler"]
    assert peer.paths == ["/info"]


def test_the_active_one_is_found_among_many(requests_mock, connect):
    urls = [f"http://rm{number}.invalid:8088" for number in range(12)]
    for url in urls:
        requests_mock.get(f"{url}/ws/v1/cluster/info", status_code=503)
    client = connect(*urls)
    with pytest.raises(ClusterError, match=r"rm0\.invalid.*HTTP 503.* 9 more failed too\.$"):
        read_scheduler(client)

    requests_mock.get(f"{urls[9]}/ws/v1/cluster/info", json={"clusterInfo": {}})
    requests_mock.get(f"{urls[9]}/ws/v1/cluster/scheduler", json=SCHEDULER)
    assert read_scheduler(client) == SCHEDULER
    assert client.active_url == urls[9]


def test_the_error_leads_with_the_most_telling_failure(host, connect, dead_url):
    resting, locked = host(standby(answering(307))), host(answering(401))
    with pytest.raises(ClusterError) as raised:
        read_scheduler(connect(resting, dead_url, locked))
    assert raised.value.code == "authentication_failed"
    assert raised.value.message.startswith(locked.url)
    assert f"{dead_url} cannot be reached" in raised.value.message


def test_threads_share_a_client_through_failovers(host, connect):
    first, second = host(), host()
    client = connect(first, second)
    together = threading.Barrier(6)

    def read(_):
        together.wait(60)
        return read_scheduler(client)

    with ThreadPoolExecutor(6) as pool:
        for resting, working in [(first, second), (second, first)] * 5:
            resting.behaviour, working.behaviour = standby(answering(307)), hosts.active
            assert list(pool.map(read, range(6))) == [SCHEDULER] * 6


def test_a_put_reaches_the_active_one_and_a_refusal_is_final(host, connect):
    first, second = host(), host(only_at("/state", answering(202)))
    client = connect(first, second, user="analyst")
    with pytest.raises(NotOffered) as raised:
        client.put("/apps/gone/state", {"state": "KILLED"})
    assert raised.value.status == 404
    assert second.seen == []

    first.behaviour = standby(redirecting_to(second.url))
    client.put("/apps/one/state", {"state": "KILLED"})
    put = second.seen[-1]
    assert (put.method, put.query) == ("PUT", {"user.name": "analyst"})
    assert (json.loads(put.body), put.headers["Content-Type"]) == (
        {"state": "KILLED"},
        "application/json",
    )


@pytest.mark.parametrize(
    ("reply", "values"),
    [
        ({"json": {"properties": [{"key": "unset"}, {"key": "set", "value": "7"}]}}, {"set": "7"}),
        ({"json": {"properties": None}}, {}),
        ({"status_code": 404}, {}),
        ({"status_code": 403}, {}),
    ],
)
def test_settings_are_read_from_the_conf_servlet(requests_mock, connect, reply, values):
    requests_mock.get("http://rm.invalid/yarn/ws/v1/cluster/info", json={"clusterInfo": {}})
    requests_mock.get("http://rm.invalid/yarn/conf", **reply)
    assert connect("rm.invalid/yarn").conf() == values


def test_a_federation_router_is_named_as_one(requests_mock, connect):
    info = Path(__file__).parents[3] / "fixtures/recorded/router-3.4.2/info.json"
    requests_mock.get("http://rm.invalid/yarn/ws/v1/cluster/info", content=info.read_bytes())
    with pytest.raises(ClusterError, match=r"federation Router.*resource_managers") as raised:
        connect("rm.invalid/yarn").get("/scheduler")
    assert raised.value.code == "federation_router"

    requests_mock.get("http://rm.invalid/yarn/ws/v1/cluster/info", status_code=400)
    with pytest.raises(ClusterError, match="older federation Router"):
        connect("rm.invalid/yarn").get("/scheduler")
