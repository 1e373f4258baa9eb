"""Starts of mixed sizes that come and go in the simulated sandbox, on a clock that is moved."""

import random
from typing import NamedTuple

from jupyter_capacity.admission.interface import Caller
from jupyter_capacity.testing import GIB, Resources, SimulatedCluster
from tests.support.admissions import asking, movable_clock, open_admissions, when_free

# Heaps of one executor. With overhead and a driver they take 5, 10 and 45 of the queue's 60 GiB.
SMALL, MEDIUM, LARGE = "3g", "8g", "40g"
_STEP_SECONDS = 10


class Start(NamedTuple):
    size: str
    waited_seconds: float
    has_started: bool


async def churn(seed, minutes, *, every_seconds=30, held_gib=0):
    """Everyone waits without a time limit, and runs for one to three minutes.

    A small or medium start arrives at each interval, and a large one every 30 minutes from the
    second minute. `held_gib` is taken by a job that never ends.
    """
    chance, waiting, running, starts = random.Random(seed), {}, {}, []

    async def start_if_ready(caller):
        size, run_seconds, wait = waiting[caller]
        wait = await admissions.poll(caller, wait.id)
        waiting[caller] = size, run_seconds, wait
        if wait.state == "ready":
            admission = await admissions.admit(caller, asking("sandbox", 1, size), wait_id=wait.id)
            containers = {"executor": admission.judgement.claim.executor, "executors": 1}
            job = cluster.submit("sandbox", user=caller.name, tags=[admission.tag], **containers)
            running[job] = clock.ahead + run_seconds
            starts.append(Start(size, wait.waited_seconds, has_started=True))
            del waiting[caller]

    with SimulatedCluster() as cluster, movable_clock() as clock:
        if held_gib:
            cluster.submit("sandbox", executor=Resources((held_gib - 1) * GIB, 1), executors=1)
        async with open_admissions(cluster.url, None, refresh_seconds=5) as admissions:
            for clock.ahead in range(0, 60 * minutes, _STEP_SECONDS):
                for job in [job for job, ends_at in running.items() if ends_at <= clock.ahead]:
                    job.kill()
                    del running[job]
                if clock.ahead % every_seconds == 0:
                    size = chance.choice([SMALL, SMALL, MEDIUM])
                    size = LARGE if clock.ahead % 1800 == 120 else size
                    caller = Caller(f"u{clock.ahead}", f"u{clock.ahead}")
                    wait = await admissions.join(caller, when_free("sandbox", 1, size))
                    waiting[caller] = size, chance.uniform(60, 180), wait
                for caller in list(waiting):
                    await start_if_ready(caller)
    return starts + [Start(size, wait.waited_seconds, False) for size, _, wait in waiting.values()]
