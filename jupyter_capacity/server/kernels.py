"""What each running kernel was started with."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from jupyter_capacity.admission.interface import Caller
from jupyter_capacity.model.log import Log
from jupyter_capacity.model.verdict import Verdict
from jupyter_capacity.spark.request import Request


@dataclass(frozen=True, slots=True)
class KernelRecord:
    request: Request
    verdict: Verdict
    tag: str
    """On every application that the kernel submits."""
    caller: Caller


EndHook = Callable[[KernelRecord], Awaitable[None]]


class KernelRecords:
    def __init__(self, log: Log) -> None:
        self.on_end: list[EndHook] = []
        """Run once per record, after a shutdown, a final death or a failed launch."""
        self._log = log
        self._records: dict[str, KernelRecord] = {}
        self._running_hooks: set[asyncio.Task[None]] = set()

    def get(self, kernel_id: str) -> KernelRecord | None:
        return self._records.get(kernel_id)

    def add(self, kernel_id: str, record: KernelRecord) -> None:
        self._records[kernel_id] = record

    def ids(self) -> list[str]:
        return list(self._records)

    def pop(self, kernel_id: str) -> KernelRecord | None:
        return self._records.pop(kernel_id, None)

    def announce_end(self, record: KernelRecord) -> None:
        for hook in self.on_end:
            task = asyncio.create_task(self._run(hook, record))
            self._running_hooks.add(task)
            task.add_done_callback(self._running_hooks.discard)

    async def finish_hooks(self) -> None:
        await asyncio.gather(*self._running_hooks)

    async def _run(self, hook: EndHook, record: KernelRecord) -> None:
        try:
            await hook(record)
        except Exception:
            self._log.exception("Cleaning up after a kernel on %s failed.", record.verdict.queue)
