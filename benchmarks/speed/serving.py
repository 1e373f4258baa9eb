"""What the extension adds to a running server: kernel starts, many tabs, a long life."""

import json
import shutil
import subprocess
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from statistics import median

import zmq
from jupyter_client.blocking.client import BlockingKernelClient

from benchmarks.speed.rig import (
    FULL_PICK,
    POLL_SECONDS,
    ROOMY_PICK,
    WINDOW,
    Row,
    busy_cluster,
    jupyter,
)
from tests.support.notebook import Notebook
from tests.support.server import Server

_STARTS = 21
_START_MEASURES = ("until a first cell has run", "until the kernel answers", "the request alone")
_POLLING_SECONDS = 20
_LAG_MS = 100


def starts() -> Iterator[Row]:
    with (
        busy_cluster(500) as cluster,
        jupyter(cluster, refresh_seconds=3600) as gated,
        jupyter(None) as plain,
    ):
        pairs = [(_start_ms(gated, ROOMY_PICK), _start_ms(plain, None)) for _ in range(_STARTS + 1)]
    ours, stock = zip(*pairs[1:], strict=True)
    for index, measure in enumerate(_START_MEASURES):
        with_us, without = (median(each[index] for each in side) for side in (ours, stock))
        row = Row(
            f"Kernel start, {measure}",
            f"{with_us:.1f} ms",
            f"{without:.1f} ms without",
            f"{with_us / without - 1:+.1%}",
        )
        yield row._replace(target="within 5%", met=with_us <= 1.05 * without) if index < 2 else row


def _start_ms(server: Server, pick: object) -> tuple[float, float, float]:
    started = time.perf_counter()
    with Notebook(server, "python3", pick) as notebook:
        notebook.run("1")
        first_cell_ms = (time.perf_counter() - started) * 1000

    started = time.perf_counter()
    kernel_id = server.call("POST", "api/kernels", {"capacity": pick}, expect=201)["id"]
    accepted = time.perf_counter()
    with zmq.Context() as context:
        context.setsockopt(zmq.RECONNECT_IVL, 5)  # The default would round to 100 ms.
        client = BlockingKernelClient(context=context)
        client.load_connection_file(str(server.directory / f"kernel-{kernel_id}.json"))
        client.kernel_info(reply=True, timeout=300)
        answered = time.perf_counter()
        client.shell_channel.close()
    server.call("DELETE", f"api/kernels/{kernel_id}", expect=204)
    return first_cell_ms, (answered - started) * 1000, (accepted - started) * 1000


def tabs() -> Iterator[Row]:
    with ThreadPoolExecutor() as pool:
        (one, _), (twenty, statuses) = pool.map(_poll_from, (1, 20))
    yield Row(
        f"ResourceManager reads in {_POLLING_SECONDS} s, twenty tabs",
        *(str(twenty), f"{one} with one tab", f"{twenty - one:+}", "no more", twenty <= one),
    )
    polls, unchanged = statuses.total(), statuses[304]
    figures = f"{unchanged} of {polls}", "", f"{unchanged / polls:.0%}"
    yield Row("Unchanged polls answered 304", *figures, "all", unchanged == polls)


def _poll_from(tab_count: int) -> tuple[int, Counter[int]]:
    """The tabs are spread evenly over the polling interval, which is the worst case."""
    with busy_cluster(50) as cluster, jupyter(cluster) as server:
        cluster.requests.clear()
        ends = time.monotonic() + _POLLING_SECONDS

        def poll(number: int) -> list[int]:
            time.sleep(number * POLL_SECONDS / tab_count)
            tab, statuses = replace(server), []
            with closing(tab.connection):
                etag = tab.send("GET", f"capacity/v1/queues?{WINDOW}").etag
                while time.monotonic() + POLL_SECONDS < ends:
                    time.sleep(POLL_SECONDS)
                    statuses.append(
                        tab.send("GET", f"capacity/v1/queues?{WINDOW}", etag=etag).status
                    )
            return statuses

        with ThreadPoolExecutor(tab_count) as pool:
            statuses = Counter(each for tab in pool.map(poll, range(tab_count)) for each in tab)
        return cluster.requests["/scheduler"], statuses


def growth() -> Iterator[Row]:
    with busy_cluster(50) as cluster, jupyter(cluster) as server:
        before = _holdings_after(server, verdicts=1000, refusals=200)
        after = _holdings_after(server, verdicts=10_000, refusals=200)
    for key, name, tolerance in (
        ("blocks", "Python's memory blocks", 0.005),
        # The allocator may or may not be keeping the buffers of the last reply or two.
        ("resident_mib", "Resident MiB", 0.03),
        ("threads", "Threads", 0),
        ("descriptors", "File descriptors", 0),
    ):
        change = after[key] / before[key] - 1
        yield Row(
            f"{name} after 10,000 verdicts and 200 refusals",
            *(f"{after[key]:,.0f}", f"{before[key]:,.0f} before", f"{change:+.1%}"),
            *(f"at most {tolerance:+.1%}" if tolerance else "no growth", change <= tolerance),
        )


def _holdings_after(server: Server, verdicts: int, refusals: int) -> dict[str, float]:
    for number in range(verdicts):
        # No two are alike, which would hide a cache that grows.
        size = {"executor_memory": f"{verdicts + number}m", "executors": 1 + number % 7}
        server.call("POST", "capacity/v1/verdicts", {"queue": f"team{number % 50}", **size})
    for _ in range(refusals):
        server.call("POST", "api/kernels", {"capacity": FULL_PICK}, expect=409)
    time.sleep(0.5)  # The thread of the last read may still be ending.
    return dict(server.call("GET", "benchmark/holdings"))


def picker() -> Iterator[Row]:
    browsers = filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome")))
    browser = next(browsers, None)
    if browser is None:
        raise SystemExit("Measuring the picker needs Chromium on PATH.")
    slowest = {}
    for queues in (500, 5000):
        with busy_cluster(queues) as cluster, jupyter(cluster, refresh_seconds=3600) as server:
            url = f"http://127.0.0.1:{server.port}/lab?token={server.token}"
            script = Path(__file__).with_name("picker.mjs")
            keys = json.loads(subprocess.check_output(["node", script, browser, url]))
        slowest[queues] = max(keys)
    small, big = slowest.values()
    yield Row(
        "Slowest keystroke in the filter, 5,000 queues",
        *(f"{big:.0f} ms", f"{small:.0f} ms at 500", f"{big / small:.1f}x"),
        *(f"under {_LAG_MS} ms", big < _LAG_MS),
    )
