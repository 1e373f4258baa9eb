"""200 simultaneous starts with room for 30."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from statistics import median

from benchmarks.hub.servers import SimulatedServer, timed_start
from benchmarks.hub.site import BURST_PICK, ROOM_FOR, Site
from benchmarks.speed.rig import Row
from jupyter_capacity.admission.interface import Caller
from jupyter_capacity.admission.local import LocalAdmissions
from jupyter_capacity.hub.settings import CapacitySettings
from jupyter_capacity.hub.standalone import UNHEARD
from jupyter_capacity.policy.rules import Policy, QueuePolicy
from jupyter_capacity.records.state import State

AT_ONCE = 200
BURSTS = 5
LONE_STARTS = 11
_PAST_A_REFRESH_SECONDS = 3.5


async def burst(condition: str, servers: Sequence[SimulatedServer]) -> AsyncIterator[Row]:
    lone = []
    for server in servers[AT_ONCE : AT_ONCE + LONE_STARTS]:
        await asyncio.sleep(_PAST_A_REFRESH_SECONDS)
        seconds, tag = await server.start(BURST_PICK)
        assert tag
        lone.append(seconds)
        await server.end(tag)
    crowd, admitted, slow = servers[:AT_ONCE], set(), []
    for _ in range(BURSTS):
        await asyncio.sleep(_PAST_A_REFRESH_SECONDS)
        times, tags = zip(*await asyncio.gather(*(e.start(BURST_PICK) for e in crowd)), strict=True)
        assert not any(each.admissions.link.outage for each in crowd)
        await asyncio.gather(*(server.end(tag) for server, tag in zip(crowd, tags, strict=True)))
        admitted.add(len([*filter(None, tags)]))
        slow.append(sorted(times)[197])

    exactly, usual = (f"exactly {ROOM_FOR}", admitted == {ROOM_FOR}), median(lone)
    counts = ", ".join(map(str, sorted(admitted)))
    yield Row(f"Admitted of {AT_ONCE} at once, {condition}", counts, "", "", *exactly)
    for which, seconds in (("median burst", median(slow)), ("slowest burst", max(slow))):
        yield Row(
            f"99% answered within, {condition}, {which}",
            *(f"{seconds * 1000:,.0f} ms", f"{usual * 1000:.0f} ms for a lone start"),
            *(f"{seconds / usual:.0f}x", "40x", seconds <= 40 * usual),
        )


async def burst_without_service(site: Site) -> Row:
    """In turn, since 200 readings at once would not fit in memory. None submits meanwhile."""
    policy = Policy(QueuePolicy(threshold_percent=100, wait_seconds=0))

    async def current_policy() -> Policy:
        return policy

    admitted = 0
    for number in range(AT_ONCE):
        cluster = CapacitySettings(resource_managers=[site.cluster_url], log=UNHEARD).open_cluster()
        server = LocalAdmissions(cluster, current_policy, State(None, 0, UNHEARD), 30)
        admitted += bool((await timed_start(server, Caller("", f"u{number}"), BURST_PICK))[1])
        await server.close()
    return Row(f"Admitted of {AT_ONCE} by servers alone", "", str(admitted), "")
