"""A sick host gives an error with a code, within the deadline, and leaves nothing behind."""

import gc
import gzip
import itertools
import socket
import subprocess
import sys
import threading
import tracemalloc

import psutil
import pytest

from jupyter_capacity.clusters.yarn.connection.client import Deadline, NotOffered
from jupyter_capacity.model.errors import ClusterError
from tests.support import hosts
from tests.support.hosts import (
    SCHEDULER,
    answering,
    eventually,
    failure,
    only_at,
    our_threads,
    read_scheduler,
    sending,
)

OK = b"HTTP/1.1 200 OK\r\n"
MEGABYTE = b" " * 2**20
FAULTS = {
    "reset": (hosts.reset, "connection_lost"),
    "closed": (sending(b""), "connection_lost"),
    "short body": (sending(OK + b"Content-Length: 99\r\n\r\n{"), "connection_lost"),
    "short chunk": (sending(OK + b"Transfer-Encoding: chunked\r\n\r\nff\r\n{"), "connection_lost"),
    "not http": (sending(b"\x00\x01org.apache.hadoop.ipc\r\n"), "bad_reply"),
    "endless header": (sending(OK + b"X: " + b"x" * 70_000), "bad_reply"),
    "truncated json": (answering(200, b'{"scheduler": {"sched'), "bad_reply"),
    "empty": (answering(200), "bad_reply"),
    "xml": (answering(200, b'<?xml version="1.0"?><scheduler/>'), "bad_reply"),
    "bad gzip": (answering(200, b"{}", {"Content-Encoding": "gzip"}), "bad_reply"),
    "bad location": (answering(307, headers={"Location": "http://[oops"}), "bad_reply"),
    "login form": (answering(200, b"\n<!DOCTYPE html><form>"), "login_page"),
    "login redirect": (answering(302, headers={"Location": "/sso/login"}), "login_page"),
    "401": (answering(401), "authentication_failed"),
    "403": (answering(403), "forbidden"),
    "404": (answering(404), "http_error"),
    "500": (answering(500, b"java.lang.NullPointerException"), "http_error"),
    "endless 503": (hosts.dripping(b"HTTP/1.1 503 Busy\r\n\r\n"), "http_error"),
    "declared huge": (
        hosts.dripping(OK + b"Content-Length: 9999999999\r\n\r\n"),
        "reply_too_large",
    ),
}
BOMBS = {"gzip": hosts.gzip_bomb, "endless": hosts.chunked(lambda: itertools.repeat(MEGABYTE))}
STALLS = {
    "hang": hosts.hang,
    "dripping status": hosts.dripping(b"HTTP/1.1"),
    "dripping header": hosts.dripping(OK + b"X-Slow:"),
    "dripping body": hosts.dripping(OK + b"Content-Length: 999999\r\n\r\n{"),
    "dripping chunk size": hosts.dripping(OK + b"Transfer-Encoding: chunked\r\n\r\n1"),
}


@pytest.mark.parametrize("path", ["/info", "/scheduler"])
@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_has_a_code_is_failed_over_and_heals(host, connect, fault, path):
    behaviour, code = FAULTS[fault]
    sick, healthy = host(only_at(path, behaviour)), host()
    alone, paired = connect(sick), connect(sick, healthy)

    error = failure(alone)
    assert error.code == code
    assert sick.url in error.message or error.message == "The reply is not JSON."
    assert alone.active_url is None

    assert read_scheduler(paired) == SCHEDULER
    assert paired.active_url == healthy.url

    sick.behaviour = hosts.active
    assert read_scheduler(alone) == SCHEDULER


@pytest.mark.parametrize("stall", STALLS)
def test_a_stall_ends_at_the_deadline(host, connect, stall):
    sick = host()
    client = connect(sick)
    read_scheduler(client)
    sick.behaviour = STALLS[stall]
    assert failure(client, deadline=Deadline(0.3)).code == "timed_out"


@pytest.mark.parametrize("stall", STALLS)
def test_a_stalled_host_is_hung_up_on_and_read_again_once_healed(host, connect, stall):
    """Fails if urllib3 or http.client stops using the hooks in transport.py."""
    sick = host(only_at("/scheduler", STALLS[stall]))
    client = connect(sick)
    eventually(
        lambda: failure(client, deadline=Deadline(0.1)) and sick.paths.count("/scheduler") > 2
    )
    eventually(lambda: not our_threads())
    sick.behaviour = hosts.active
    assert read_scheduler(client) == SCHEDULER


def test_a_proxy_that_drips_instead_of_tunnelling_is_hung_up_on(host, connect, monkeypatch):
    proxy = host(STALLS["dripping header"])
    monkeypatch.setenv("no_proxy", "unrelated.invalid")
    monkeypatch.setenv("https_proxy", proxy.url)
    client = connect("https://rm.invalid:8090")
    eventually(lambda: failure(client, deadline=Deadline(0.3)) and proxy.seen)
    eventually(lambda: not our_threads())
    assert proxy.seen[0].method == "CONNECT"


def test_a_silent_tls_handshake_ends_at_the_deadline(connect):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        client = connect(f"https://127.0.0.1:{listener.getsockname()[1]}", deadline_seconds=0.3)
        assert failure(client).code == "timed_out"


def test_a_stuck_name_lookup_ends_at_the_deadline_and_holds_one_thread(connect, monkeypatch):
    released, lookups = threading.Event(), []

    def stuck(*args, **kwargs):
        lookups.append(args)
        released.wait()
        raise socket.gaierror

    monkeypatch.setattr(socket, "getaddrinfo", stuck)
    monkeypatch.setenv("no_proxy", "*")
    client = connect("http://rm.invalid:8088")
    try:
        while not lookups:
            failure(client, deadline=Deadline(0.1))
        assert {failure(client, deadline=Deadline(0.05)).code for _ in range(4)} == {"timed_out"}
        assert len(lookups) == 1
    finally:
        released.set()
    error = failure(client)
    assert error.code == "unreachable"
    assert "check the host name rm.invalid" in error.message


def test_a_stuck_name_lookup_spares_the_peer_and_sends_nothing_late(host, connect, monkeypatch):
    released, resolve = threading.Event(), socket.getaddrinfo

    def stuck_on_localhost(name, *args):
        if name == "localhost":
            released.wait()
        return resolve(name, *args)

    stuck, healthy = host(name="localhost"), host()
    monkeypatch.setattr(socket, "getaddrinfo", stuck_on_localhost)
    try:
        assert read_scheduler(connect(stuck, healthy, deadline_seconds=4)) == SCHEDULER
    finally:
        released.set()
    assert read_scheduler(connect(stuck)) == SCHEDULER
    assert stuck.paths == ["/info", "/scheduler"]


def test_a_stuck_name_lookup_does_not_delay_exit(dead_url):
    code = f"""
import socket, threading
from jupyter_capacity.clusters.yarn.connection.client import ResourceManagerClient
socket.getaddrinfo = lambda *args: threading.Event().wait()
ResourceManagerClient([{dead_url!r}], deadline_seconds=0.3).get("/scheduler")
"""
    ended = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "did not answer in time" in ended.stderr


def test_a_silent_address_leaves_time_for_the_hosts_next(host, connect, cleanup, monkeypatch):
    silent = cleanup.enter_context(socket.create_server(("127.0.0.1", 0), backlog=0))
    cleanup.enter_context(socket.create_connection(silent.getsockname()))  # Fills the backlog.
    rm = host(name="localhost")
    addresses = [
        (socket.AF_INET, socket.SOCK_STREAM, 0, "", address)
        for address in (silent.getsockname(), rm.server_address)
    ]
    monkeypatch.setattr(socket, "getaddrinfo", lambda *args: addresses)
    assert read_scheduler(connect(rm, deadline_seconds=4)) == SCHEDULER


@pytest.mark.parametrize(("path", "limit_mib"), [("/info", 1), ("/scheduler", 256)])
@pytest.mark.parametrize("bomb", BOMBS)
def test_an_oversized_reply_is_refused_at_the_limit(host, connect, cleanup, bomb, path, limit_mib):
    client = connect(host(only_at(path, BOMBS[bomb])))
    tracemalloc.start()
    cleanup.callback(tracemalloc.stop)
    error = failure(client)
    held, peak = tracemalloc.get_traced_memory()
    assert error.code == "reply_too_large"
    assert f"more than {limit_mib} MiB" in error.message
    assert peak < (limit_mib * 1.2 + 8) * 2**20
    assert held < 8 * 2**20


def test_a_large_reply_is_held_once_even_across_a_failover(host, connect, cleanup):
    large = only_at("/scheduler", hosts.chunked(lambda: [b"{", *[MEGABYTE] * 40, b"}"]))
    client = connect(host(large), host(large))
    sizes = []

    def reject_the_first(body):
        sizes.append(len(body))
        if len(sizes) == 1:
            raise ClusterError("bad_reply", "Rejected.")

    tracemalloc.start()
    cleanup.callback(tracemalloc.stop)
    client.get("/scheduler", parse=reject_the_first)
    assert sizes == [40 * 2**20 + 2] * 2
    assert tracemalloc.get_traced_memory()[1] < 1.3 * sizes[0]


def test_a_compressed_reply_is_read(host, connect):
    packed = answering(200, gzip.compress(b'{"a": 1}'), {"Content-Encoding": "gzip"})
    assert read_scheduler(connect(host(only_at("/scheduler", packed)))) == {"a": 1}


def test_faults_leak_no_thread_or_descriptor(host, connect, dead_url, cleanup):
    sick = host(name="localhost")
    client, process = connect(dead_url, sick), psutil.Process()
    gc.collect()
    gc.disable()  # A collection would close what the client forgot to.
    cleanup.callback(gc.enable)
    threads, descriptors = threading.active_count(), process.num_fds()

    errors = []
    for behaviour in [*(fault for fault, _ in FAULTS.values()), *STALLS.values()]:
        sick.behaviour = only_at("/scheduler", behaviour)
        errors.append(failure(client, deadline=Deadline(0.2)))

    eventually(lambda: threading.active_count() <= threads and process.num_fds() <= descriptors)


@pytest.mark.parametrize("fault", [*FAULTS, "hang", "dripping header"])
def test_an_optional_endpoint_may_fail_in_any_way_and_change_nothing(host, connect, fault):
    first = host(only_at("/nodes", STALLS.get(fault) or FAULTS[fault][0]))
    second = host()
    client = connect(first, second)
    read_scheduler(client)
    deadline = Deadline(3 if fault in STALLS else 60)

    with pytest.raises(ClusterError) as raised:
        client.get("/nodes", parse=hosts.parse_json, optional=True, deadline=deadline)

    assert isinstance(raised.value, NotOffered) == (fault in ("403", "404"))
    assert deadline.remaining() > 0
    assert client.active_url == first.url
    assert read_scheduler(client) == SCHEDULER
    assert first.paths == ["/info", "/scheduler", "/nodes", "/scheduler"]
    assert second.seen == []
