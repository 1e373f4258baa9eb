"""Takes a kernel start to admission, and holds its claim for as long as the kernel lives."""

from collections.abc import Callable
from typing import NamedTuple

from jupyter_capacity.admission.interface import Admissions, Inquiry, Wait
from jupyter_capacity.model.errors import InvalidInput
from jupyter_capacity.server.kernels import KernelRecord, KernelRecords
from jupyter_capacity.server.starts import Changes, Start
from jupyter_capacity.spark.request import parse_request


class Launch(NamedTuple):
    record: KernelRecord
    changes: Changes


class Gate:
    def __init__(self, admissions: Admissions, kernels: KernelRecords) -> None:
        self._admissions = admissions
        self._kernels = kernels
        kernels.on_end.append(lambda record: admissions.release(record.caller, record.tag))

    async def ask_ahead(self, start: Start, pick: object) -> Wait | None:
        """Begin what `admit` would do, before the client has made a notebook for the start."""
        if inquiry := await self._inquiry(start, pick):
            return await self._admissions.join(start.caller(), inquiry, in_line=False)
        return None

    async def admit(
        self, start: Start, pick: object, client_has_gone: Callable[[], bool]
    ) -> Launch | None:
        """None lets a start without a pick through. Raises `Refused` or `InvalidInput`.

        A launch holds room until it is reported as `launch_failed` or its kernel as `ended`.
        """
        pick, wait_id = _without_wait_id(pick)
        if not (inquiry := await self._inquiry(start, pick)):
            return None
        caller, request = start.caller(), inquiry.request
        admission = await self._admissions.admit(
            caller, inquiry, replaces=wait_id, has_gone=client_has_gone
        )
        try:
            changes = start.routed(request, admission)
        except InvalidInput:
            await self._admissions.release(caller, admission.tag)
            raise
        return Launch(KernelRecord(request, admission.verdict, admission.tag, caller), changes)

    def started(self, kernel_id: str, launch: Launch) -> None:
        self._kernels.add(kernel_id, launch.record)

    def launch_failed(self, launch: Launch) -> None:
        self._kernels.announce_end(launch.record)

    def ended(self, kernel_id: str) -> None:
        if record := self._kernels.pop(kernel_id):
            self._kernels.announce_end(record)

    def end_all_but(self, running: Callable[[str], bool]) -> None:
        for kernel_id in self._kernels.ids():
            if not running(kernel_id):
                self.ended(kernel_id)

    async def _inquiry(self, start: Start, pick: object) -> Inquiry | None:
        request = start.pick() if pick is None else parse_request(pick)
        if request is None:
            await self._admissions.admit_without_pick(start.caller(), start.kernel_name)
            return None
        return Inquiry(request, start.kernel_name, start.threshold_percent(), start.wait_seconds())


def _without_wait_id(pick: object) -> tuple[object, str | None]:
    """A `wait_id` alone leaves the pick to the kernelspec."""
    if not isinstance(pick, dict) or "wait_id" not in pick:
        return pick, None
    fields = dict(pick)
    wait_id = fields.pop("wait_id")
    if not isinstance(wait_id, str | None):
        raise InvalidInput("wait_id must be the id of a wait.", field="wait_id")
    return fields or None, wait_id
