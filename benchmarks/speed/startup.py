"""What the extension adds to a server's start."""

from collections.abc import Iterator
from statistics import median

import psutil

from benchmarks.speed.rig import Row, busy_cluster, cpu_ms, jupyter
from jupyter_capacity.testing import SimulatedCluster

_ROUNDS = 9


def startup() -> Iterator[Row]:
    with busy_cluster(50) as cluster:
        runs = [(*_start(cluster), *_start(None)) for _ in range(_ROUNDS + 1)]
    # The first round may have to compile the source.
    ours_ms, ours_mib, plain_ms, plain_mib = map(median, zip(*runs[1:], strict=True))
    yield Row(
        "Server start, CPU",
        *(f"{ours_ms:,.0f} ms", f"{plain_ms:,.0f} ms without", f"{ours_ms / plain_ms - 1:+.0%}"),
        *("at most +15%", ours_ms <= 1.15 * plain_ms),
    )
    yield Row(
        "Server start, resident memory",
        *(f"{ours_mib:.1f} MiB", f"{plain_mib:.1f} MiB without"),
        *(f"{ours_mib - plain_mib:+.1f} MiB", "at most +12 MiB", ours_mib - plain_mib <= 12),
    )


def _start(cluster: SimulatedCluster | None) -> tuple[float, float]:
    with jupyter(cluster) as server:
        figures = cpu_ms(server), psutil.Process(server.process.pid).memory_info().rss / 2**20
        # Jupyter also starts when an extension has failed to load.
        assert server.send("GET", "capacity/v1/connection").status == (200 if cluster else 404)
        return figures
