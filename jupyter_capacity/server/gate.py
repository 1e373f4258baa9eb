"""Takes a kernel start to admission, and holds its claim for as long as the kernel lives."""

import asyncio
from collections.abc import Callable
from typing import NamedTuple

from jupyter_capacity.admission.interface import Admissions, Wait, new_tag
from jupyter_capacity.kernel.starts import Changes, Start
from jupyter_capacity.model.errors import InvalidInput
from jupyter_capacity.model.log import Log
from jupyter_capacity.model.wording import printable
from jupyter_capacity.server.inquiries import Inquiries
from jupyter_capacity.server.kernels import KernelRecord, KernelRecords
from jupyter_capacity.server.sparkmagic_copies import SparkmagicCopies
from jupyter_capacity.spark.request import Request, parse_request


class Launch(NamedTuple):
    record: KernelRecord
    changes: Changes
    """Empty without a pick."""


class Gate:
    def __init__(
        self, admissions: Admissions, kernels: KernelRecords, inquiries: Inquiries, log: Log
    ) -> None:
        self._admissions = admissions
        self._kernels = kernels
        self._inquiries = inquiries
        self._log = log
        self._copies = SparkmagicCopies()
        kernels.on_restart.append(self._renew_files)
        kernels.on_end += [self._release, self._remove_files]

    async def ask_ahead(self, start: Start, pick: object, replaces_kernel: str) -> Wait | None:
        """Begin what `admit` would do, before the client has made a notebook for the start."""
        if not (request := _request(start, pick)):
            await self._admissions.admit_without_pick(
                await self._inquiries.caller(start), start.kernel_name, is_ahead=True
            )
            return None
        layers = await self._inquiries.layers(start)
        inquiry = await self._inquiries.of(start, layers, request, replaces_kernel)
        return await self._admissions.join(await self._inquiries.caller(start), inquiry)

    async def admit(
        self,
        start: Start,
        pick: object,
        client_has_gone: Callable[[], bool] = lambda: False,
        replaces_kernel: str = "",
    ) -> Launch:
        """Raises `Refused` or `InvalidInput`.

        A launch holds room until it is reported as `launch_failed` or its kernel as `ended`.
        """
        pick, wait_id = _without_wait_id(pick)
        caller = await self._inquiries.caller(start)
        if not (request := _request(start, pick)):
            objection = await self._admissions.admit_without_pick(caller, start.kernel_name)
            warning = objection.message if objection else None
            return Launch(KernelRecord(start, caller, new_tag(), warning=warning), {})
        layers = await self._inquiries.layers(start)
        inquiry = await self._inquiries.of(start, layers, request, replaces_kernel)
        admission = await self._admissions.admit(
            caller, inquiry, wait_id=wait_id, has_gone=client_has_gone
        )
        tag, verdict = admission.tag, admission.verdict
        record = KernelRecord(start, caller, tag, request, verdict, claim=tag, is_tagging=True)
        record.warning = verdict.message if verdict.warning else None
        record.began_in_outage = admission.judgement.is_from_outage
        try:
            record.route = self._admissions.cluster.scheduler.route(
                request, admission.judgement, tag, layers
            )
            changes = start.routed(record.route, admission.waited_seconds)
            changes |= await self._write_files(record)
        except BaseException:
            await self._release(record)
            await self._remove_files(record)
            raise
        queue = printable(verdict.queue)
        self._log.info("A kernel on queue %s tags its applications %s.", queue, tag)
        return Launch(record, changes)

    def started(self, kernel_id: str, launch: Launch) -> None:
        self._kernels.add(kernel_id, launch.record)

    def launched(self, kernel_id: str) -> None:
        if record := self._kernels.get(kernel_id):
            self._kernels.announce(self._kernels.on_launch, record)

    def restarting(self, kernel_id: str) -> None:
        if record := self._kernels.get(kernel_id):
            self._kernels.announce(self._kernels.on_restart, record)

    def launch_failed(self, launch: Launch) -> None:
        self._kernels.announce(self._kernels.on_end, launch.record)

    def ended(self, kernel_id: str) -> None:
        if record := self._kernels.pop(kernel_id):
            self._kernels.announce(self._kernels.on_end, record)

    def end_all_but(self, running: Callable[[str], bool]) -> None:
        for kernel_id in self._kernels.ids():
            if not running(kernel_id):
                self.ended(kernel_id)

    async def _release(self, record: KernelRecord) -> None:
        if record.claim:
            await self._admissions.release(record.caller, record.claim)

    async def _write_files(self, record: KernelRecord) -> Changes:
        if not record.route:
            return {}
        return await asyncio.to_thread(self._copies.write, record.start, record.route)

    async def _renew_files(self, record: KernelRecord) -> None:
        """People restart a kernel for it to read their edited configuration."""
        await self._write_files(record)

    async def _remove_files(self, record: KernelRecord) -> None:
        if record.route:
            await asyncio.to_thread(self._copies.remove, record.route)


def _request(start: Start, pick: object) -> Request | None:
    return start.pick() if pick is None else parse_request(pick)


def _without_wait_id(pick: object) -> tuple[object, str | None]:
    """A `wait_id` alone leaves the pick to the kernelspec."""
    if not isinstance(pick, dict) or "wait_id" not in pick:
        return pick, None
    fields = dict(pick)
    wait_id = fields.pop("wait_id")
    if not isinstance(wait_id, str | None):
        raise InvalidInput("wait_id must be the id of a wait.", field="wait_id")
    return fields or None, wait_id
