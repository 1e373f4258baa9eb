"""What became of a kernel's applications, and what is wrong with those that run."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from functools import partial

from msgspec import Struct, structs

from jupyter_capacity.admission.interface import Admissions, Own
from jupyter_capacity.admission.view import View
from jupyter_capacity.clusters.yarn.applications import Application, Asking, still_asking
from jupyter_capacity.clusters.yarn.diagnostics import ApplicationStatus, problems_of, status_of
from jupyter_capacity.clusters.yarn.forecast.lookup import find_queue, is_same_queue
from jupyter_capacity.clusters.yarn.spark_ui.watch import Sight
from jupyter_capacity.concurrency import shared_task
from jupyter_capacity.model.errors import ClusterError, TooMany
from jupyter_capacity.model.forecast import QueueNotFound
from jupyter_capacity.model.problem import Problem
from jupyter_capacity.model.verdict import Verdict
from jupyter_capacity.server.applications.idleness import idle, idle_after_seconds
from jupyter_capacity.server.applications.listing import Listing, Listings, driven_by
from jupyter_capacity.server.applications.starvation import PATIENCE_SECONDS, Starving, starved
from jupyter_capacity.server.applications.watching import Look, Watcher
from jupyter_capacity.server.kernels import KernelRecord
from jupyter_capacity.spark.tags import detached_tag
from jupyter_capacity.web.errors import Failure

_MOST_SHOWN = 10
_MOST_WATCHED = 3


class KernelApplication(Struct):
    id: str
    name: str
    queue: str
    state: str
    """YARN's own."""
    url: str | None
    """http or https, without credentials."""
    status: ApplicationStatus
    problems: list[Problem]
    blind_spot: str | None = None
    """Why its stages cannot be watched, so that no problem of theirs would be found."""
    before_restart: bool = False
    """It is from before the kernel's latest restart, and does not go on by itself."""


class Applications(Struct):
    applications: list[KernelApplication] = []
    """Empty for a kernel without a pick or a session, and when `error` is set."""
    error: Failure | None = None


class Reports:
    def __init__(self, listings: Listings, admissions: Admissions) -> None:
        self._listings = listings
        self._admissions = admissions
        self._reports: dict[str, tuple[Listing, asyncio.Task[Applications]]] = {}
        self._watchers: dict[str, dict[str, Watcher]] = {}
        """By the kernel's tag and the application's id."""
        self._seen_before_restart: dict[str, set[str]] = {}

    async def of(self, record: KernelRecord) -> Applications:
        """One report serves every tab that is given the same listing."""
        listing = await self._listings.recent(record)
        if record.tag not in self._reports or self._reports[record.tag][0] is not listing:
            self._reports[record.tag] = listing, shared_task(self._report(record, listing))
        return await asyncio.shield(self._reports[record.tag][1])

    def outdate(self, record: KernelRecord) -> None:
        self._reports.pop(record.tag, None)
        for watcher in self._watchers.get(record.tag, {}).values():
            watcher.outdate()

    async def after_restart(self, record: KernelRecord) -> None:
        """The clean-up finds the earlier applications too, but only once YARN has answered."""
        self._reports.pop(record.tag, None)
        self._seen_before_restart[record.tag] = set(self._watchers.get(record.tag, {}))

    async def forget(self, record: KernelRecord) -> None:
        self._seen_before_restart.pop(record.tag, None)
        self._reports.pop(record.tag, None)
        self._watchers.pop(record.tag, None)

    async def _report(self, record: KernelRecord, listing: Listing) -> Applications:
        if listing.error:
            return Applications(error=Failure(listing.error.message, listing.error.code))
        shown = listing.applications[:_MOST_SHOWN]
        if not shown:
            return Applications()
        earlier = self._watchers.get(record.tag, {})
        watchers = {each.id: earlier.get(each.id) or Watcher(self._listings) for each in shown}
        self._watchers[record.tag] = watchers
        described = {each.id: _describe(each, record, watchers[each.id]) for each in shown}
        past = record.earlier_applications | self._seen_before_restart.get(record.tag, set())
        for each in shown:
            is_detached = detached_tag(record.tag) in each.tags and not each.finished
            described[each.id].before_restart = each.id in past and not is_detached
        running = [
            each
            for each in shown
            if each.state == "RUNNING" and not described[each.id].before_restart
        ][:_MOST_WATCHED]
        await asyncio.gather(
            *(self._examine(record, e, watchers[e.id], described[e.id], listing) for e in running)
        )
        return Applications(list(described.values()))

    async def _examine(
        self,
        record: KernelRecord,
        application: Application,
        watcher: Watcher,
        into: KernelApplication,
        listing: Listing,
    ) -> None:
        with suppress(TooMany):  # The next report will do.
            view = await self._admissions.view(record.caller, own=Own(record.claim))
            path, look = _queue_path(application, view), Look()
            if application.is_running_spark:
                look = await watcher.look(application, idle_after_seconds(application, view, path))
            sight, into.blind_spot = look.sight or Sight(), look.blind_spot
            into.problems += sight.problems
            asking = await self._asking(application, look)
            seconds = watcher.asking_seconds(is_asking=asking is not None)
            if asking:
                settings = sight.settings or _settings_of(application, record)
                starving = Starving(application, asking, settings, sight.oldest_job, seconds)
                into.problems += filter(None, [starved(starving, view, path)])
            is_driven = application in driven_by(record, listing.applications)
            if sight.idle_seconds and is_driven:
                told = await idle(application, sight.idle_seconds, view, path, self._listings)
                into.problems += filter(None, [told])

    async def _asking(self, application: Application, look: Look) -> Asking | None:
        """With an executor, it is starved only if tasks wait."""
        sight, has_executor = look.sight or Sight(), application.containers > 1
        # Only the Capacity Scheduler's listing says whether it asks for anything.
        may_ask = any(each.pending.memory_mib for each in application.usage.values())
        may_ask |= sight.oldest_job is not None or not look.sight
        if may_ask and not (has_executor and sight.waited_seconds < PATIENCE_SECONDS):
            with suppress(ClusterError):
                return await self._listings.call(partial(still_asking, application=application))
        return None


def _describe(
    application: Application, record: KernelRecord, watcher: Watcher
) -> KernelApplication:
    problems = list(problems_of(application))
    if status_of(application) == "Failed":
        problems += (structs.replace(each, job=None) for each in watcher.losses)
    verdict = _verdict_on(application, record)
    if verdict and not application.finished and not is_same_queue(verdict.queue, application.queue):
        message = (
            f"The application is in queue {application.queue}, not {verdict.queue} as judged. One "
            "of its own settings, or one of the cluster's placement rules, has moved it."
        )
        problems.append(Problem("other_queue", message))
    return KernelApplication(
        id=application.id,
        name=application.name,
        queue=application.queue,
        state=application.state,
        url=application.url,
        status=status_of(application),
        problems=problems,
    )


def _verdict_on(application: Application, record: KernelRecord) -> Verdict | None:
    return _session_verdict(application, record) or record.verdict


def _session_verdict(application: Application, record: KernelRecord) -> Verdict | None:
    verdicts = record.session_verdicts.items()
    return next((verdict for tag, verdict in verdicts if tag in application.tags), None)


def _settings_of(application: Application, record: KernelRecord) -> Mapping[str, str]:
    """Only a session's verdict is sure to have the settings that Spark used."""
    verdict = _session_verdict(application, record)
    return {each.key: each.value for each in verdict.settings} if verdict else {}


def _queue_path(application: Application, view: View) -> str:
    if snapshot := view.reading.snapshot:
        with suppress(QueueNotFound):
            return find_queue(snapshot, application.queue).path
    return application.queue
