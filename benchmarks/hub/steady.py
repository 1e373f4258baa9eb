"""Ten minutes of pickers and starts, with one real server of each design among them."""

import asyncio
import itertools
import time
from collections import Counter
from collections.abc import AsyncIterator, Sequence
from contextlib import ExitStack
from statistics import median

import psutil

from benchmarks.hub.relay import Relay
from benchmarks.hub.servers import POLL_SECONDS, SimulatedServer, any_pick
from benchmarks.hub.site import USERS, Site
from benchmarks.speed.rig import Row
from tests.support.server import Server, running_server

_WARM_UP_SECONDS = 60
_REFRESH_SECONDS = 3
_HELD_SECONDS = 10


def cpu_seconds(process: psutil.Process) -> float:
    return float(sum(process.cpu_times()[:2]))


async def _keep_starting(servers: Sequence[SimulatedServer]) -> None:
    """One a second, each of which holds its room for a while."""

    async def start(server: SimulatedServer) -> None:
        _, tag = await server.start(any_pick(server.caller.name))
        await asyncio.sleep(_HELD_SECONDS)
        await server.end(tag)

    async def in_turn(offset: int) -> None:
        await asyncio.sleep(offset)
        for server in itertools.cycle(servers[offset::_HELD_SECONDS]):
            await start(server)

    await asyncio.gather(*map(in_turn, range(_HELD_SECONDS)))


async def _keep_polling(server: Server) -> None:
    def poll() -> None:
        assert server.call("GET", "capacity/v1/queues")["status"] == "fresh"
        server.call("POST", "capacity/v1/verdicts", any_pick("real"))

    while True:
        await asyncio.to_thread(poll)
        await asyncio.sleep(POLL_SECONDS)


async def steady(
    site: Site, starters: Sequence[SimulatedServer], polls: Counter[str], minutes: float
) -> AsyncIterator[Row]:
    to_service = Relay(site.hub.service_url)
    to_cluster = Relay(site.cluster_url)
    token = {"JUPYTERHUB_API_TOKEN": site.tokens[USERS[-1]]}
    with ExitStack() as stack:
        of_the_hub = running_server(
            None, token, CapacityApp={"service_url": await to_service.start()}
        )
        ours = await asyncio.to_thread(stack.enter_context, of_the_hub)
        alone = await asyncio.to_thread(
            stack.enter_context, running_server(await to_cluster.start())
        )
        work = [*map(_keep_polling, (ours, alone)), _keep_starting(starters)]
        tasks = [asyncio.create_task(each) for each in work]
        service = site.hub.service()
        processes = [service, *(psutil.Process(each.process.pid) for each in (ours, alone))]

        def counters() -> list[float]:
            return [
                time.monotonic(),
                site.scheduler_reads() - to_cluster.scheduler_reads,
                to_cluster.scheduler_reads,
                to_service.received_bytes,
                to_cluster.received_bytes,
                polls["answered"],
                polls["failed"],
                *map(cpu_seconds, processes),
            ]

        await asyncio.sleep(_WARM_UP_SECONDS)
        before, resident_mib = counters(), []
        while time.monotonic() - before[0] < 60 * minutes:
            await asyncio.sleep(1)
            resident_mib.append(service.memory_info().rss / 2**20)
        seconds, *counts = (now - then for now, then in zip(counters(), before, strict=True))
        for task in tasks:
            assert not task.done(), task.exception()
            task.cancel()
        await asyncio.sleep(1)
    to_service.close()
    to_cluster.close()
    for row in _rows([60 * each / seconds for each in counts], resident_mib):
        yield row


def _rows(per_minute: list[float], resident_mib: list[float]) -> list[Row]:
    reads, reads_alone, received, received_alone, answered, failed, *cpu = per_minute
    service_cpu, our_cpu, cpu_alone = (100 * each / 60 for each in cpu)
    most_reads, fifth = 60 / _REFRESH_SECONDS, len(resident_mib) // 5
    first, last = median(resident_mib[:fifth]), median(resident_mib[-fifth:])
    return [
        Row("Pickers' polls a minute", f"{answered:,.0f}", "", f"{failed:,.0f} failed"),
        Row(
            "Scheduler reads a minute",
            *(f"{reads:.1f} for all", f"{reads_alone:.1f} for each server", ""),
            *(f"at most {most_reads:g}", reads <= most_reads),
        ),
        Row(
            "Bytes to a server a minute",
            *(f"{received / 1e6:.2f} MB", f"{received_alone / 1e6:.0f} MB"),
            *(f"{received_alone / received:.0f}x less", "50x", 50 * received <= received_alone),
        ),
        Row(
            "CPU of a server with a picker open",
            *(f"{our_cpu:.1f}%", f"{cpu_alone:.1f}%", f"{cpu_alone / our_cpu:.1f}x less"),
        ),
        Row(
            "CPU of the service, of one core",
            *(f"{service_cpu:.0f}%", f"{cpu_alone:.1f}% for each server", ""),
            *("under 60%", service_cpu < 60),
        ),
        Row(
            "Its resident memory, at most",
            *(f"{max(resident_mib):.0f} MiB", "", "", "under 300 MiB", max(resident_mib) < 300),
        ),
        Row(
            "Its resident memory, last fifth of the run",
            *(f"{last:.0f} MiB", f"{first:.0f} MiB in the first", f"{last / first - 1:+.1%}"),
            *("at most +3%", last <= 1.03 * first),
        ),
    ]
