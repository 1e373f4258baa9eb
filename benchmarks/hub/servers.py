"""Simulated servers: the product's own client of the service, without a Jupyter around it."""

import asyncio
import random
import time
from collections import Counter

from benchmarks.hub.site import QUEUES
from jupyter_capacity.admission.interface import Admissions, Caller, Inquiry, NotAdmitted
from jupyter_capacity.admission.schemas import OwnSchema
from jupyter_capacity.hub.client.admissions import RemoteAdmissions
from jupyter_capacity.hub.client.link import ServiceDown
from jupyter_capacity.hub.messages import ViewReply, ViewRequest
from jupyter_capacity.hub.settings import CapacitySettings
from jupyter_capacity.hub.standalone import UNHEARD
from jupyter_capacity.records.state import State
from jupyter_capacity.spark.layers.job import Job
from jupyter_capacity.spark.request import parse_request

POLL_SECONDS = 3  # As the picker does.


def inquiry_of(pick: dict[str, object]) -> Inquiry:
    return Inquiry(Job(parse_request(pick)), "python3")


def any_pick(seed: str) -> dict[str, object]:
    choices = random.Random(seed)
    queue = f"team{choices.randrange(10, QUEUES)}"
    return {"queue": queue, "executors": choices.randint(1, 8), "executor_memory": "2g"}


async def timed_start(
    admissions: Admissions, caller: Caller, pick: dict[str, object]
) -> tuple[float, str | None]:
    """Its seconds, and its tag if it was admitted."""
    inquiry, began = inquiry_of(pick), time.perf_counter()
    try:
        tag = (await admissions.admit(caller, inquiry)).tag
    except NotAdmitted:
        tag = None
    return time.perf_counter() - began, tag


class SimulatedServer:
    def __init__(self, name: str, token: str, service_url: str) -> None:
        self.caller = Caller(name, name)
        settings = CapacitySettings(service_url=service_url, resource_managers=[], log=UNHEARD)
        cluster, state = settings.open_cluster(), State(None, 1, UNHEARD)
        self.admissions = RemoteAdmissions(cluster, state, settings, token)

    async def keep_picker_open(self, polls: Counter[str]) -> None:
        """It fetches each snapshot, but leaves judging the rows to the two real servers."""
        inquiry, known = inquiry_of(any_pick(self.caller.name)), []
        due = time.monotonic() + random.uniform(0, POLL_SECONDS)
        while True:
            await asyncio.sleep(due - time.monotonic())
            due = max(due + POLL_SECONDS, time.monotonic())
            try:
                view, _ = await asyncio.gather(
                    self.admissions.link.call(
                        "view", ViewRequest(False, OwnSchema(), known), ViewReply
                    ),
                    self.admissions.verdict(self.caller, inquiry),
                )
            except ServiceDown:
                polls["failed"] += 1
            else:
                known = [view.snapshot_id]
                polls["answered"] += 1

    async def start(self, pick: dict[str, object]) -> tuple[float, str | None]:
        return await timed_start(self.admissions, self.caller, pick)

    async def end(self, tag: str | None) -> None:
        if tag:
            await self.admissions.release(self.caller, tag)
