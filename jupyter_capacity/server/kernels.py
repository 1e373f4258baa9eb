"""What each running kernel was started with, and what it has done since."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from jupyter_capacity.admission.interface import Caller
from jupyter_capacity.concurrency import shared_task
from jupyter_capacity.kernel.starts import Start
from jupyter_capacity.model.log import Log
from jupyter_capacity.model.verdict import Verdict
from jupyter_capacity.spark.launch import Route
from jupyter_capacity.spark.request import Request


@dataclass(eq=False)
class KernelRecord:
    start: Start
    caller: Caller
    tag: str
    """On every application that the kernel submits."""
    request: Request | None = None
    """The pick. Without one there is no `verdict` or `route` either."""
    verdict: Verdict | None = None
    route: Route | None = None
    warning: str | None = None
    """What its user is told about the start."""
    began_in_outage: bool = False
    kernel_id: str = ""
    """Empty until it has been launched."""
    claim: str | None = None
    """The tag of the admission that holds room for it."""
    session_verdicts: dict[str, Verdict] = field(default_factory=dict)
    """By the tag of each Spark session that it has built."""
    is_tagging: bool = False
    """It has a pick or has built a session, so that it may have applications."""
    accounts: set[str] = field(default_factory=set)
    """Those that its sessions have submitted as."""
    earlier_applications: set[str] = field(default_factory=set)
    """The ids of those from before its latest restart."""


Hook = Callable[[KernelRecord], Awaitable[None]]


class KernelRecords:
    def __init__(self, log: Log) -> None:
        self.on_launch: list[Hook] = []
        """Run when a kernel's process has been launched, also by a restart."""
        self.on_restart: list[Hook] = []
        """Run as a restart begins."""
        self.on_end: list[Hook] = []
        """Run once per record, after a shutdown, a final death or a failed launch."""
        self._log = log
        self._records: dict[str, KernelRecord] = {}
        self._running_hooks: set[asyncio.Task[None]] = set()

    def get(self, kernel_id: str) -> KernelRecord | None:
        return self._records.get(kernel_id)

    def add(self, kernel_id: str, record: KernelRecord) -> None:
        record.kernel_id = kernel_id
        self._records[kernel_id] = record

    def ids(self) -> list[str]:
        return list(self._records)

    def pop(self, kernel_id: str) -> KernelRecord | None:
        return self._records.pop(kernel_id, None)

    def announce(self, hooks: list[Hook], record: KernelRecord) -> None:
        for hook in hooks:
            task = shared_task(self._run(hook, record))
            self._running_hooks.add(task)
            task.add_done_callback(self._running_hooks.discard)

    async def finish_hooks(self) -> None:
        await asyncio.gather(*self._running_hooks)

    async def _run(self, hook: Hook, record: KernelRecord) -> None:
        try:
            await hook(record)
        except Exception:
            self._log.exception("Attending to the kernel with tag %s failed.", record.tag)
