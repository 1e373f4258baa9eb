"""Turns a pick into the job that a kernel would submit, with what that job would replace."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

from jupyter_capacity.admission.interface import NOTHING_OWN, Caller, Inquiry, Own
from jupyter_capacity.concurrency import Threads
from jupyter_capacity.kernel.starts import Start
from jupyter_capacity.server.applications.listing import Listings, driven_by
from jupyter_capacity.server.kernels import KernelRecords
from jupyter_capacity.spark.layers.job import job_of
from jupyter_capacity.spark.layers.site import unread_site
from jupyter_capacity.spark.layers.stack import Layers
from jupyter_capacity.spark.request import Request

T = TypeVar("T")

_PATIENCE_SECONDS = 2
_MAX_READS_AT_ONCE = 64


class Inquiries:
    def __init__(self, kernels: KernelRecords, listings: Listings) -> None:
        self._kernels = kernels
        self._listings = listings
        self._threads = Threads(_MAX_READS_AT_ONCE)

    async def caller(self, start: Start) -> Caller:
        return await self._read(start.caller, start.names_hadoop_files, Caller("", None))

    async def layers(self, start: Start) -> Layers:
        unread = unread_site("the disk did not answer in time")
        return await self._read(start.layers, start.names_files, unread)

    async def of(
        self, start: Start, layers: Layers, pick: Request, replaces_kernel: str
    ) -> Inquiry:
        return Inquiry(
            job_of(layers, pick),
            start.kernel_name,
            start.threshold_percent(),
            start.wait_seconds(),
            own=await self._held_by(replaces_kernel),
        )

    async def _read(self, read: Callable[[], T], opens_files: bool, on_timeout: T) -> T:
        if not opens_files:
            return read()
        try:
            return await self._threads.run(read, _PATIENCE_SECONDS)
        except asyncio.TimeoutError:
            return on_timeout

    async def _held_by(self, kernel_id: str) -> Own:
        if not (record := self._kernels.get(kernel_id)):
            return NOTHING_OWN
        driven = driven_by(record, (await self._listings.recent(record)).applications)
        return Own(record.claim, record.tag, frozenset(e.id for e in driven if not e.finished))
