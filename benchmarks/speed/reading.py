"""What reading a cluster and judging a request cost, beside yarn-api-client's check."""

import json
import subprocess
import sys
from collections.abc import Iterator
from statistics import median

from benchmarks.speed.rig import ROOMY_PICK, Row, busy_cluster, cpu_ms, jupyter, prepare_reply
from jupyter_capacity.testing import SimulatedCluster
from tests.support.server import ROOT

SIZES = (50, 500, 5000)

_ROUNDS = 5
_VERDICTS = 500
_TIMES_FLOOR = 1.4

Figures = dict[str, float]


def reading() -> Iterator[Row]:
    measured: dict[int, Figures] = {}
    for queues in SIZES:
        with busy_cluster(queues) as cluster:
            place = f"{queues:,} queues"
            print(f"{place}: a reply of {prepare_reply(cluster) / 1e6:.1f} MB", file=sys.stderr)
            ours, floor, peer = _cold(cluster, f"team{queues - 1}")
            ours |= _refresh(cluster)
            if queues == 500:
                ours["http_ms"] = _verdict_over_http_ms(cluster)
        measured[queues] = ours
        large = queues >= 500
        peer_ms = peer["cpu_ms"]
        yield _less(f"Cold verdict, CPU, {place}", ours["cpu_ms"], peer_ms, 0)
        if large:
            times = ours["cpu_ms"] / floor["cpu_ms"]
            yield Row(
                f"Cold verdict, CPU over receiving and decoding, {place}",
                *(_amount(ours["cpu_ms"], "ms"), f"{_amount(floor['cpu_ms'], 'ms')} for those"),
                *(f"{times:.2f}x", f"at most {_TIMES_FLOOR}x", times <= _TIMES_FLOOR),
            )
        yield _less(
            f"Cold verdict, peak memory, {place}",
            *(ours["peak_mib"], peer["peak_mib"], 3 * large, "MiB"),
        )
        yield _less(f"Longest event-loop stall, {place}", ours["stall_ms"], peer_ms, 5 * large)
        if queues == 500:
            yield _less(f"Warm verdict, {place}", ours["warm_ms"], peer_ms, 100)
            yield _less(f"Warm verdict over HTTP, {place}", ours["http_ms"], peer_ms, 100)
    for key, name, unit in (
        ("cpu_ms", "Cold verdict, CPU", "ms"),
        ("peak_mib", "Cold verdict, peak memory", "MiB"),
        ("refresh_ms", "Refresh of all rows, CPU", "ms"),
    ):
        small, big = measured[500][key], measured[5000][key]
        figures = _amount(big, unit), f"{_amount(small, unit)} at 500", f"{big / small:.1f}x"
        yield Row(f"{name}, 500 to 5,000 queues", *figures, "at most 12x", big / small <= 12)


def _less(measure: str, ours: float, peer: float, times: int, unit: str = "ms") -> Row:
    figures = _amount(ours, unit), _amount(peer, unit), f"{peer / ours:.1f}x less"
    return Row(measure, *figures, f"{times}x" if times else "", peer / ours >= times)


def _amount(value: float, unit: str) -> str:
    return f"{value:,.{0 if value >= 20 else 1 if value >= 1 else 2}f} {unit}"


def _medians(runs: list[Figures]) -> Figures:
    return {name: median(run[name] for run in runs) for name in runs[0]}


def _cold(cluster: SimulatedCluster, queue: str) -> list[Figures]:
    runs: dict[str, list[Figures]] = {"ours": [], "floor": [], "peer": []}
    for side in [*runs] * _ROUNDS:
        command = [sys.executable, "-m", "benchmarks.speed.cold", side, cluster.url, queue]
        runs[side].append(json.loads(subprocess.check_output(command, cwd=ROOT)))
    return [_medians(each) for each in runs.values()]


def _refresh(cluster: SimulatedCluster) -> Figures:
    """Each refresh finds a changed cluster, so all the rows are made anew."""
    runs = []
    with jupyter(cluster, refresh_seconds=0) as server:
        server.call("GET", "capacity/v1/queues")
        for number in range(_ROUNDS):
            cluster.submit(f"team{2 + number}")  # One of 5,000 queues takes only a few.
            prepare_reply(cluster)
            server.call("POST", "benchmark/stall")
            started = cpu_ms(server)
            assert server.call("GET", "capacity/v1/queues")["status"] == "fresh"
            spent = cpu_ms(server) - started
            runs.append({"refresh_ms": spent, **server.call("DELETE", "benchmark/stall")})
    return _medians(runs)


def _verdict_over_http_ms(cluster: SimulatedCluster) -> float:
    with jupyter(cluster, refresh_seconds=3600) as server:
        server.call("POST", "capacity/v1/verdicts", ROOMY_PICK)
        started = cpu_ms(server)
        for _ in range(_VERDICTS):
            assert server.call("POST", "capacity/v1/verdicts", ROOMY_PICK)["outcome"] == "fits"
        return (cpu_ms(server) - started) / _VERDICTS
