"""python -m benchmarks.hub [--minutes N]

Prints a Markdown table, and exits with 1 if a target is missed.
"""

import argparse
import asyncio
import gc
import sys
from collections import Counter
from collections.abc import AsyncIterator

from benchmarks.hub.bursts import burst, burst_without_service
from benchmarks.hub.servers import SimulatedServer
from benchmarks.hub.site import Site, running_site
from benchmarks.hub.steady import steady
from benchmarks.speed.rig import Row, print_heading, print_row

PICKERS = 300


async def measure(site: Site, minutes: float) -> AsyncIterator[Row]:
    url = site.hub.service_url
    servers = [SimulatedServer(name, token, url) for name, token in site.tokens.items()]
    for server in servers:  # As each does when it starts.
        await server.admissions.link.probe()
    gc.freeze()  # A real server's collector does not walk a thousand servers' objects.
    async for row in burst("on a quiet Hub", servers[PICKERS:]):
        yield row
    polls: Counter[str] = Counter()
    pickers = [asyncio.create_task(each.keep_picker_open(polls)) for each in servers[:PICKERS]]
    if minutes:
        async for row in steady(site, servers, polls, minutes):
            yield row
    async for row in burst("with the pickers open", servers[::-1]):
        yield row
    for picker in pickers:
        picker.cancel()
    await asyncio.gather(*(each.admissions.close() for each in servers))
    yield await burst_without_service(site)


async def report(site: Site, minutes: float) -> bool:
    met = [print_row(row) async for row in measure(site, minutes)]
    return all(met)


def main() -> int:
    parser = argparse.ArgumentParser(description="Measure the service against its targets.")
    parser.add_argument("--minutes", type=float, default=10, help="of steady load; 0 skips it")
    minutes = parser.parse_args().minutes
    print_heading()
    with running_site() as site:
        return int(not asyncio.run(report(site, minutes)))


if __name__ == "__main__":
    sys.exit(main())
