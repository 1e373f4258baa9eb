"""python -m benchmarks.hub.waiters: what fifty waiters do to a Hub, behind each of its proxies."""

import asyncio
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import aiohttp

from benchmarks.hub.servers import SimulatedServer, inquiry_of
from benchmarks.hub.site import install_proxy
from benchmarks.speed.rig import Row, print_heading, print_row
from jupyter_capacity.admission.interface import for_program
from jupyter_capacity.testing import SimulatedCluster
from tests.support.hub import Hub

WAITERS, STARTS, REQUESTS = 50, 20, 100
USERS = [f"person{number}" for number in range(WAITERS + STARTS)]
FULL = inquiry_of({"queue": "sandbox"})


async def hub_seconds(hub: Hub) -> float:
    times = []
    async with aiohttp.ClientSession() as session:
        for _ in range(REQUESTS):
            began = time.perf_counter()
            async with session.get(f"{hub.url}/hub/api/") as reply:
                await reply.read()
            times.append(time.perf_counter() - began)
            await asyncio.sleep(0.1)
    return median(times)


async def measure(hub: Hub, proxy: str) -> list[Row]:
    servers = [SimulatedServer(name, hub.token_of(name), hub.service_url) for name in USERS]
    for each in servers:
        await each.admissions.link.probe()
    quiet, waits = await hub_seconds(hub), []
    for each in servers[:WAITERS]:
        waits.append(
            asyncio.create_task(each.admissions.admit(each.caller, for_program(FULL, None)))
        )
        await asyncio.sleep(1 / WAITERS)
    busy = await hub_seconds(hub)
    starts = await asyncio.gather(*(each.start({"queue": "sandbox"}) for each in servers[WAITERS:]))
    passed = sum(tag is not None for _, tag in starts) + sum(each.done() for each in waits)
    for each in waits:
        each.cancel()
    await asyncio.wait(waits)
    await asyncio.gather(*(each.admissions.close() for each in servers))
    return [
        Row(
            f"A request to the Hub, behind {proxy}",
            *(f"{busy * 1000:.1f} ms", f"{quiet * 1000:.1f} ms without waiters"),
            *(f"{busy / quiet:.1f}x", "at most 2x", busy <= 2 * quiet),
        ),
        Row(f"Starts into the full queue, behind {proxy}", str(passed), "", "", "none", not passed),
    ]


def main() -> int:
    print_heading()
    met = []
    for name in ("npm's proxy", "PyPI's proxy"):
        with tempfile.TemporaryDirectory() as home, SimulatedCluster() as cluster:
            cluster.fill("sandbox")
            choices = {"proxy": install_proxy(Path(home))} if name.startswith("npm") else {}
            with Hub(Path(home), cluster.url, users=USERS, **choices) as hub:
                met += map(print_row, asyncio.run(measure(hub, name)))
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
