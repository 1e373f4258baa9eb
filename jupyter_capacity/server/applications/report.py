"""What became of a kernel's applications, and what is wrong with those that run."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from weakref import WeakKeyDictionary

from async_lru import alru_cache
from msgspec import Struct, structs

from jupyter_capacity.admission.interface import Admissions, Own
from jupyter_capacity.clusters.drivers import Driver
from jupyter_capacity.model.application import Application, ApplicationStatus, PendingContainers
from jupyter_capacity.model.errors import ClusterError, TooMany
from jupyter_capacity.model.experience import experience_of
from jupyter_capacity.model.problem import Problem
from jupyter_capacity.model.verdict import Verdict
from jupyter_capacity.server.applications.idleness import idle, idle_after_seconds
from jupyter_capacity.server.applications.listing import Listing, Listings, driven_by
from jupyter_capacity.server.applications.starvation import PATIENCE_SECONDS, Starving, starved
from jupyter_capacity.server.channel.cells import EndedCells
from jupyter_capacity.server.channel.hook import KernelHook
from jupyter_capacity.server.kernels import KernelRecord
from jupyter_capacity.spark.diagnosis.driver_memory import out_of_memory, stopped_fetching
from jupyter_capacity.spark.driver.watch import Observation
from jupyter_capacity.spark.settings import FIELD_SETTINGS
from jupyter_capacity.spark.tags import detached_tag
from jupyter_capacity.web.errors import Failure

_MOST_SHOWN = 10
_MOST_WATCHED = 3
_MAX_CACHED = 1024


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
    def __init__(
        self, listings: Listings, admissions: Admissions, hook: Callable[[str], KernelHook | None]
    ) -> None:
        self._hook = hook
        self._listings = listings
        self._admissions = admissions
        self._cluster = admissions.cluster
        # One report serves every tab that is given the same listing.
        self._cached = alru_cache(_MAX_CACHED, ttl=self._cluster.refresh_seconds)(self._report)
        self._shown: WeakKeyDictionary[KernelRecord, set[str]] = WeakKeyDictionary()
        self._before_restart: WeakKeyDictionary[KernelRecord, set[str]] = WeakKeyDictionary()

    async def of(self, record: KernelRecord) -> Applications:
        return await self._cached(record, await self._listings.recent(record))

    def invalidate(self) -> None:
        self._cached.cache_clear()

    async def after_restart(self, record: KernelRecord) -> None:
        """The clean-up finds the earlier applications too, but only once the cluster answers."""
        self.invalidate()
        self._before_restart[record] = self._shown.get(record, set())

    async def _report(self, record: KernelRecord, listing: Listing) -> Applications:
        if listing.error:
            return Applications(error=Failure(listing.error.message, listing.error.code))
        shown = listing.applications[:_MOST_SHOWN]
        await self._learn_from_launch(record, listing.applications)
        self._shown[record] = {each.id for each in shown}
        past = record.earlier_applications | self._before_restart.get(record, set())
        described: list[KernelApplication] = []
        examining: list[Awaitable[None]] = []
        for each in shown:
            entry = _describe(each, record, self._cluster.driver(each.id))
            is_detached = detached_tag(record.tag) in each.tags and not each.finished
            entry.before_restart = each.id in past and not is_detached
            described.append(entry)
            if each.is_running and not entry.before_restart and len(examining) < _MOST_WATCHED:
                is_driven = each in driven_by(record, listing.applications)
                examining.append(self._examine(record, each, entry, is_driven))
        await asyncio.gather(*examining)
        for each, entry in zip(shown, described, strict=True):
            await self._add_failure(record, each, entry)
        return Applications(described)

    def _cells(self, record: KernelRecord) -> EndedCells:
        hook = self._hook(record.kernel_id)
        return hook.cells if hook else EndedCells()

    async def _add_failure(
        self, record: KernelRecord, application: Application, into: KernelApplication
    ) -> None:
        """Until the next job begins. It needs no UI, and may have ended the application."""
        cells, driver = self._cells(record), self._cluster.driver(application.id)
        if not (failure := cells.failure) or failure.application != application.id:
            return
        if not await driver.has_job_since(failure):
            tasks, is_set = (
                await driver.tasks_of(failure),
                _starts_with_its_heap(application, record),
            )
            into.problems += filter(None, [out_of_memory(failure, tasks, is_set_at_start=is_set)])
        elif cells.failure is failure:
            cells.failure = None

    async def _learn_from_launch(self, record: KernelRecord, listed: list[Application]) -> None:
        """No code has had a say in the queue of a kernel that Spark launches."""
        if record.route and record.start.is_launched_by_spark and not self._shown.get(record):
            for launch in listed[-1:]:
                await self._admissions.learn(
                    record.caller, experience_of(launch, record.route.queue)
                )

    async def _examine(
        self,
        record: KernelRecord,
        application: Application,
        into: KernelApplication,
        is_driven: bool,
    ) -> None:
        with suppress(TooMany):  # The next report will do.
            view = await self._admissions.view(record.caller, own=Own(record.claim))
            path, driver = view.path_of(application.queue), self._cluster.driver(application.id)
            if application.is_running_spark:
                idle_after = idle_after_seconds(application, view, path)
                interruptions = list(self._cells(record).interruptions) if is_driven else []
                await driver.poll(application, idle_after, interruptions)
            seen, into.blind_spot = driver.latest or Observation(), driver.blind_spot
            into.problems += seen.problems
            if seen.lost_results:
                is_set = _starts_with_its_heap(application, record)
                stuck = stopped_fetching(seen.lost_results, seen.settings, is_set_at_start=is_set)
                into.problems.append(structs.replace(stuck, job=seen.stuck_job))
            pending = await self._pending(application, driver.latest)
            seconds = driver.pending_seconds(is_pending=pending is not None)
            if pending:
                settings = seen.settings or _settings_of(application, record)
                starving = Starving(application, pending, settings, seen.oldest_job, seconds)
                into.problems += filter(None, [starved(starving, view, path)])
            if seen.idle_seconds and is_driven:
                told = await idle(application, seen.idle_seconds, view, path, self._cluster)
                into.problems += filter(None, [told])

    async def _pending(
        self, application: Application, seen: Observation | None
    ) -> PendingContainers | None:
        """With an executor, it is starved only if tasks wait."""
        # Only the Capacity Scheduler's listing says whether it asks for anything.
        may_ask = any(each.pending.memory_mib for each in application.usage.values())
        may_ask |= seen is None or seen.oldest_job is not None
        tasks_wait = (seen.waited_seconds if seen else 0) >= PATIENCE_SECONDS
        if may_ask and (not application.executors or tasks_wait):
            with suppress(ClusterError):
                return await self._cluster.pending_containers(application)
        return None


def _describe(application: Application, record: KernelRecord, driver: Driver) -> KernelApplication:
    problems = list(application.problems)
    if application.status == "Failed":
        problems += (structs.replace(each, job=None) for each in driver.losses)
    verdict = _session_verdict(application, record) or record.verdict
    if (
        verdict
        and not application.finished
        and not _is_same_queue(verdict.queue, application.queue)
    ):
        message = (
            f"The application is in queue {application.queue}, not {verdict.queue} as judged. One "
            "of its own settings, or one of the cluster's placement rules, has moved it."
        )
        problems.append(Problem("other_queue", message))
    named = application.id, application.name, application.queue
    return KernelApplication(
        *named, application.state, application.url, application.status, problems
    )


def _starts_with_its_heap(application: Application, record: KernelRecord) -> bool:
    """Options that the driver's JVM is started with beat the session's builder."""
    verdict = _session_verdict(application, record) or record.verdict
    sources = {each.key: each.source for each in verdict.settings} if verdict else {}
    is_given = sources.get(FIELD_SETTINGS["driver_memory"]) in ("pick", "kernelspec")
    return is_given or record.start.is_launched_by_spark


def _is_same_queue(one: str, other: str) -> bool:
    """Either may be a short name."""
    return f".{one}".endswith(f".{other}") or f".{other}".endswith(f".{one}")


def _session_verdict(application: Application, record: KernelRecord) -> Verdict | None:
    verdicts = record.session_verdicts.items()
    return next((verdict for tag, verdict in verdicts if tag in application.tags), None)


def _settings_of(application: Application, record: KernelRecord) -> Mapping[str, str]:
    """Only a session's verdict is sure to have the settings that Spark used."""
    verdict = _session_verdict(application, record)
    return {each.key: each.value for each in verdict.settings} if verdict else {}
