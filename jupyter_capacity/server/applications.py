"""The applications that a kernel submitted: what became of them, and ending them with it."""

import asyncio
import re
import time
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from jupyter_events import EventLogger
from msgspec import Struct

from jupyter_capacity.admission.blocking import Threads, shared_task
from jupyter_capacity.model.errors import ClusterError
from jupyter_capacity.model.log import Log
from jupyter_capacity.model.verdict import Advice
from jupyter_capacity.server.kernels import KernelRecord
from jupyter_capacity.web.errors import Failure
from jupyter_capacity.yarn.applications import (
    Application,
    kill_application,
    lost_executor_reasons,
    tagged_applications,
)
from jupyter_capacity.yarn.connection.client import NotOffered, ResourceManagerClient
from jupyter_capacity.yarn.diagnostics import ApplicationStatus, problems_of, status_of

T = TypeVar("T")

LEFT_BEHIND_EVENT = "https://events.jupyter.org/jupyter_capacity/application_left_behind/v1"
_MOST_SHOWN = 10
_MAX_CALLS_AT_ONCE = 64
# Spark usually ends its application as its kernel exits, and is then recorded as a success.
_SECONDS_TO_END_BY_ITSELF = 5


class KernelApplication(Struct):
    id: str
    name: str
    queue: str
    state: str
    """YARN's own."""
    url: str | None
    """http or https, without credentials."""
    status: ApplicationStatus
    problems: list[Advice]


class Applications(Struct):
    applications: list[KernelApplication] = []
    """Empty for a kernel without a pick, and when `error` is set."""
    error: Failure | None = None


class KernelApplications:
    def __init__(
        self,
        client: ResourceManagerClient | None,
        events: EventLogger,
        log: Log,
        *,
        server_account: str,
        refresh_seconds: float,
        deadline_seconds: float,
    ) -> None:
        self._client = client
        self._events = events
        self._log = log
        self._server_account = server_account
        self._refresh_seconds = refresh_seconds
        self._deadline_seconds = deadline_seconds
        self._threads = Threads(_MAX_CALLS_AT_ONCE)
        self._reports: dict[str, asyncio.Task[tuple[float, Applications]]] = {}

    async def report(self, record: KernelRecord) -> Applications:
        """One read serves every tab that asks at about the same time."""
        task = self._reports.get(record.tag)
        if task is None or (task.done() and task.result()[0] <= time.monotonic()):
            task = self._reports[record.tag] = shared_task(self._read_report(record))
        return (await asyncio.shield(task))[1]

    async def _read_report(self, record: KernelRecord) -> tuple[float, Applications]:
        """When the report goes out of date, and the report."""
        report = Applications()
        try:
            own = [each for each in await self._tagged(record) if self._owns(record, each)]
            report.applications = [
                _describe(each, record, await self._lost_executors(each))
                for each in own[:_MOST_SHOWN]
            ]
        except ClusterError as error:
            report.error = Failure(error.message, error.code)
        return time.monotonic() + self._refresh_seconds, report

    async def _lost_executors(self, application: Application) -> list[str]:
        return await self._call(partial(lost_executor_reasons, application=application))

    async def end_with_kernel(self, record: KernelRecord) -> None:
        self._reports.pop(record.tag, None)
        try:
            live = await self._unfinished(record)
            running = {each.id for each in live if each.state == "RUNNING"}
            await self._kill_all(record, [each for each in live if each.id not in running])
            if running:
                await asyncio.sleep(_SECONDS_TO_END_BY_ITSELF)
                live = await self._unfinished(record)
                await self._kill_all(record, [each for each in live if each.id in running])
        except ClusterError as error:
            self._say(
                f"A kernel on queue {record.verdict.queue} has ended, and an application of it "
                f"may be left. {error.message} To look for one, run: "
                f"yarn application -list -appTags {record.tag}"
            )

    async def _unfinished(self, record: KernelRecord) -> list[Application]:
        return [each for each in await self._tagged(record) if not each.finished]

    async def _kill_all(self, record: KernelRecord, applications: list[Application]) -> None:
        for application in applications:
            if obstacle := await self._kill(record, application):
                self._say(
                    f"{application.id} is still in queue {application.queue} although its kernel "
                    f"has ended: {obstacle} To end it, run: yarn application -kill {application.id}"
                )

    async def _kill(self, record: KernelRecord, application: Application) -> str | None:
        """Why it could not be killed, if it could not."""
        if not self._owns(record, application):
            return f"it belongs to {application.user}, not to the kernel's user, so it was left."
        reason = "Its Jupyter kernel has ended."
        try:
            await self._call(partial(kill_application, application=application, reason=reason))
        except NotOffered:
            return "the ResourceManager does not let this server kill it."
        except ClusterError as error:
            return f"it could not be killed. {error.message}"
        self._log.info("Killed %s, whose kernel has ended.", application.id)
        return None

    def _owns(self, record: KernelRecord, application: Application) -> bool:
        """Tags are visible to every user, so the tag alone proves nothing."""
        # Without impersonation, a kernel submits as the server's own account.
        accounts = [account for account in (record.caller.account, self._server_account) if account]
        short_names = [re.split("[/@]", account)[0] for account in accounts]  # Kerberos
        return application.user in (*accounts, *short_names)

    async def _tagged(self, record: KernelRecord) -> list[Application]:
        return await self._call(partial(tagged_applications, tags=[record.tag]))

    async def _call(self, call: Callable[[ResourceManagerClient], T]) -> T:
        assert self._client is not None  # Without a cluster, no kernel has a record.
        # The client's own timeout should come first, because its message names the host.
        timeout_seconds = self._deadline_seconds + 1
        return await self._threads.run(partial(call, self._client), timeout_seconds)

    def _say(self, message: str) -> None:
        self._log.warning("%s", message if message.isprintable() else ascii(message))
        self._events.emit(schema_id=LEFT_BEHIND_EVENT, data={"message": message})


def _describe(
    application: Application, record: KernelRecord, lost_executors: list[str]
) -> KernelApplication:
    problems = list(problems_of(application, lost_executors))
    picked = record.verdict.queue
    if not application.finished and not _same_queue(picked, application.queue):
        message = (
            f"The application is in queue {application.queue}, not {picked} as picked. A setting "
            "in the notebook's code, or one of the cluster's placement rules, overrides the pick."
        )
        problems.append(Advice("other_queue", message))
    return KernelApplication(
        id=application.id,
        name=application.name,
        queue=application.queue,
        state=application.state,
        url=application.url,
        status=status_of(application),
        problems=problems,
    )


def _same_queue(one: str, other: str) -> bool:
    """Either may be a short name."""
    return f".{one}".endswith(f".{other}") or f".{other}".endswith(f".{one}")
