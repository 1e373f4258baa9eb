"""A sick cluster never makes Jupyter sick."""

import asyncio
import gc
import itertools
import logging
import threading

import psutil

from jupyter_capacity.clusters import base, snapshots
from jupyter_capacity.clusters.kinds import ClusterSettings
from jupyter_capacity.model.errors import ClusterError
from tests.support.harness import eventually

FULL = {"queue": "sandbox"}


def cache_of(read, deadline_seconds=60):
    settings = ClusterSettings(
        resource_managers=["http://127.0.0.1:1"],
        refresh_seconds=0,
        deadline_seconds=deadline_seconds,
        log=logging.getLogger("capacity-test"),
    )
    cluster = settings.open_cluster()
    cluster._read_snapshot = read
    return cluster.snapshots


def our_threads():
    return sum(thread.name == "jupyter-capacity" for thread in threading.enumerate())


async def test_old_figures_are_shown_as_stale_and_never_refuse(server, cluster, caplog):
    cluster.fill("sandbox")
    assert not (await server.row("root.sandbox"))["allowed"]

    cluster.fail()
    stale, row = await server.queues(), await server.row("root.sandbox")
    assert (stale["status"], "127.0.0.1" in stale["message"]) == ("stale", True)
    assert (row["used_percent"], row["outcome"], row["allowed"]) == (100, "unknown", True)
    pick = await server.pick_of((await server.start_kernel(FULL)).body["id"])
    assert (pick["status"], pick["verdict"]["warning"]) == ("stale", True)
    assert "127.0.0.1" in pick["warning"]

    server.set_policy('when_unknown = "refuse"')
    refusal = await server.start_kernel({"queue": "etl"})
    assert (refusal.status, refusal.body["verdict"]["outcome"]) == (409, "unknown")
    assert not (await server.row("root.etl"))["allowed"]

    cluster.heal()

    async def has_recovered():
        return (await server.queues())["status"] == "fresh"

    await eventually(has_recovered)
    assert (await server.pick_of(pick["kernel_id"]))["warning"] is None
    assert (await server.start_kernel(FULL)).body["code"] == "over_threshold"
    assert [caplog.text.count(text) for text in ("cannot be read", "can be read again")] == [1, 1]


async def test_other_requests_are_served_while_the_cluster_hangs(start_server, cluster):
    server = start_server(CapacityApp={"deadline_seconds": 100})
    cluster.hang()
    looking = asyncio.ensure_future(server.queues())
    await eventually(lambda: cluster.requests)
    assert (await server.start_kernel()).status == 201
    assert not looking.done()
    cluster.heal()
    assert (await looking)["status"] == "fresh"


async def test_a_hung_cluster_is_unknown_at_the_deadline(start_server, cluster):
    server = start_server(CapacityApp={"deadline_seconds": 0.2})
    cluster.hang()
    verdict = await server.verdict(FULL)
    assert (verdict["outcome"], verdict["code"]) == ("unknown", "timed_out")
    queues = await server.queues()
    assert (queues["status"], queues["age_seconds"], queues["queues"]) == ("unavailable", None, [])


async def test_reads_that_ignore_the_deadline_are_abandoned_but_do_not_pile_up(monkeypatch):
    monkeypatch.setattr(snapshots, "_LONGEST_BACK_OFF_SECONDS", 0)
    monkeypatch.setattr(base, "_GRACE_SECONDS", 0)
    await eventually(lambda: not our_threads())
    unstuck = threading.Event()
    cache = cache_of(lambda: unstuck.wait() and "snapshot", deadline_seconds=0.05)
    try:
        for _ in range(10):
            assert (await cache.get()).error.code == "timed_out"
        assert our_threads() == 3
    finally:
        unstuck.set()

    async def has_recovered():
        return (await cache.get()).status == "fresh"

    await eventually(has_recovered)


async def test_failures_back_off_with_jitter_and_are_logged_once(monkeypatch, caplog):
    class Clock:
        now = 0
        monotonic = time = staticmethod(lambda: Clock.now)

    monkeypatch.setattr(snapshots, "time", Clock)
    monkeypatch.setattr(snapshots, "_RETRY_PATIENCE_SECONDS", None)
    attempts = []

    def read():
        attempts.append(Clock.now)
        raise ClusterError("unreachable", "It is down.") if attempts[1:] else ZeroDivisionError

    cache = cache_of(read)
    for tenth in range(3000):
        Clock.now = tenth / 10
        assert (await cache.get()).status == "unavailable"

    gaps = [round(later - earlier, 1) for earlier, later in itertools.pairwise(attempts)]
    for failures, gap in enumerate(gaps):
        longest = min(2**failures, 15)
        assert longest / 2 <= gap <= longest + 0.1
    assert len(set(gaps[4:])) > 3
    assert len(caplog.records) == 1


async def test_verdicts_and_refusals_leave_nothing_behind(start_server, cluster):
    server = start_server(CapacityApp={"refresh_seconds": 0.2})
    server.jupyter.log.setLevel("CRITICAL")
    server.app.log.setLevel("CRITICAL")
    server.app.admissions.state.decisions.observers.clear()
    cluster.fill("sandbox")

    async def footprint_after(numbers):
        for number in numbers:
            await server.verdict({"queue": f"unknown{number}"})
            await server.verdict({"queue": "etl", "executors": number})
            await server.fetch("GET", f"capacity/v1/kernels/{number}")
            assert (await server.start_session(FULL, path=f"{number}.ipynb")).status == 409
        await eventually(lambda: not our_threads())
        gc.collect()
        return len(gc.get_objects()), threading.active_count(), psutil.Process().num_fds()

    before = await footprint_after(range(20))
    after = await footprint_after(range(20, 120))
    objects, threads, descriptors = (now - then for now, then in zip(after, before, strict=True))
    assert objects < 100
    assert threads <= 2  # Pools fill lazily.
    assert descriptors <= 2
    assert await server.leftovers() == []
