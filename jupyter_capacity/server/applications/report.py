"""What became of a kernel's applications."""

import asyncio
from functools import partial

from msgspec import Struct

from jupyter_capacity.admission.blocking import shared_task
from jupyter_capacity.model.errors import ClusterError
from jupyter_capacity.model.verdict import Advice
from jupyter_capacity.server.applications.listing import Listing, Listings
from jupyter_capacity.server.kernels import KernelRecord
from jupyter_capacity.web.errors import Failure
from jupyter_capacity.yarn.applications import Application, lost_executor_reasons
from jupyter_capacity.yarn.diagnostics import ApplicationStatus, problems_of, status_of

_MOST_SHOWN = 10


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
    """Empty for a kernel without a pick or a session, and when `error` is set."""
    error: Failure | None = None


class Reports:
    def __init__(self, listings: Listings) -> None:
        self._listings = listings
        self._reports: dict[str, tuple[Listing, asyncio.Task[Applications]]] = {}

    async def of(self, record: KernelRecord) -> Applications:
        """One report serves every tab that is given the same listing."""
        listing = await self._listings.recent(record)
        if record.tag not in self._reports or self._reports[record.tag][0] is not listing:
            self._reports[record.tag] = listing, shared_task(self._report(record, listing))
        return await asyncio.shield(self._reports[record.tag][1])

    async def forget(self, record: KernelRecord) -> None:
        self._reports.pop(record.tag, None)

    async def _report(self, record: KernelRecord, listing: Listing) -> Applications:
        try:
            if listing.error:
                raise listing.error
            shown = listing.applications[:_MOST_SHOWN]
            return Applications([_describe(e, record, await self._lost(e)) for e in shown])
        except ClusterError as error:
            return Applications(error=Failure(error.message, error.code))

    async def _lost(self, application: Application) -> list[str]:
        return await self._listings.call(partial(lost_executor_reasons, application=application))


def _describe(
    application: Application, record: KernelRecord, lost_executors: list[str]
) -> KernelApplication:
    problems = list(problems_of(application, lost_executors))
    judged = (
        verdict for tag, verdict in record.session_verdicts.items() if tag in application.tags
    )
    verdict = next(judged, record.verdict)
    if verdict and not application.finished and not _same_queue(verdict.queue, application.queue):
        message = (
            f"The application is in queue {application.queue}, not {verdict.queue} as judged. One "
            "of its own settings, or one of the cluster's placement rules, has moved it."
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
