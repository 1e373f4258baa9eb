"""What a large policy and many pickers cost at 5,000 queues."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from statistics import median
from urllib.parse import urlencode

from benchmarks.speed.rig import (
    FULL_PICK,
    POLL_SECONDS,
    WINDOW,
    Row,
    busy_cluster,
    cpu_ms,
    jupyter,
    prepare_reply,
)
from jupyter_capacity.policy.document import MAX_RULES
from jupyter_capacity.testing import SimulatedCluster
from tests.support.server import Server

_QUEUES = 5000
_ROUNDS = 3
_TABS = 20
_POLLS = 6
_MOST_BYTES = 100_000
_RULES = [{"queue": f"*.team{number}", "threshold_percent": 90} for number in range(MAX_RULES)]
_POLICIES = {
    "": {"rules": _RULES},
    ", with every queue hidden": {"rules": _RULES, "hidden": True},
}


def scale() -> Iterator[Row]:
    with busy_cluster(_QUEUES) as cluster:
        for condition, policy in _POLICIES.items():
            runs = [_refusal_after_save(cluster, policy) for _ in range(_ROUNDS)]
            read_ms, stall_ms = map(median, zip(*runs, strict=True))
            yield Row(
                f"Stall of a refusal after saving {MAX_RULES} rules{condition}",
                *(f"{stall_ms:.0f} ms", f"{read_ms:,.0f} ms for a cold read"),
                *(f"{read_ms / stall_ms:.1f}x less", "5x", 5 * stall_ms <= read_ms),
            )
        one, twenty = (_share_of_a_core(cluster, sizes) for sizes in (1, _TABS))
        yield Row(
            "CPU for twenty tabs with twenty sizes, of one core",
            *(f"{twenty:.0%}", f"{one:.0%} with one size", f"{twenty / one:.1f}x"),
            *("at most 2x", twenty <= 2 * one),
        )
        with jupyter(cluster) as server:
            part, whole = (
                len(server.send("GET", f"capacity/v1/queues?{query}").body)
                for query in (WINDOW, "")
            )
        yield Row(
            "A picker's poll of a changed cluster",
            *(f"{part / 1e3:.0f} kB", f"{whole / 1e6:.1f} MB for all rows"),
            *(f"{whole / part:.0f}x less", "under 100 kB", part < _MOST_BYTES),
        )


def _refusal_after_save(cluster: SimulatedCluster, policy: object) -> tuple[float, float]:
    with jupyter(cluster, refresh_seconds=3600) as server:
        started = cpu_ms(server)
        assert server.call("GET", "capacity/v1/connection")["status"] == "fresh"
        read_ms = cpu_ms(server) - started
        assert server.send("PUT", "capacity/v1/policy", policy).status == 200
        server.call("POST", "benchmark/stall")
        assert not server.call("POST", "capacity/v1/verdicts", FULL_PICK)["allowed"]
        return read_ms, server.call("DELETE", "benchmark/stall")["stall_ms"]


def _share_of_a_core(cluster: SimulatedCluster, sizes: int) -> float:
    """Each tab asks for its rows and its verdict, as a picker does."""
    cluster.submit("team2")
    prepare_reply(cluster)
    with jupyter(cluster) as server, ThreadPoolExecutor(_TABS) as pool:
        server.call("GET", "capacity/v1/connection")

        def poll(number: int) -> None:
            time.sleep(number * POLL_SECONDS / _TABS)
            tab: Server = replace(server)
            size = {"executors": 1 + number % sizes, "executor_memory": "4g"}
            with closing(tab.connection):
                for _ in range(_POLLS):
                    tab.call("GET", f"capacity/v1/queues?{WINDOW}&{urlencode(size)}")
                    tab.call("POST", "capacity/v1/verdicts", {"queue": "team0", **size})
                    time.sleep(POLL_SECONDS)

        began, started = time.monotonic(), cpu_ms(server)
        list(pool.map(poll, range(_TABS)))
        return (cpu_ms(server) - started) / 1000 / (time.monotonic() - began)
