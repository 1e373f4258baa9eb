"""An application that runs, while YARN does not give it its executors."""

from bisect import bisect_left
from collections.abc import Mapping
from dataclasses import dataclass, replace

from msgspec import structs

from jupyter_capacity.admission.view import View
from jupyter_capacity.clusters.index import SnapshotIndex
from jupyter_capacity.judging.alternatives import describe_alternative, find_alternatives
from jupyter_capacity.model.application import Application, PendingContainers
from jupyter_capacity.model.demand import Demand
from jupyter_capacity.model.forecast import Forecast, Forecaster
from jupyter_capacity.model.problem import Problem
from jupyter_capacity.model.resources import Resources
from jupyter_capacity.model.snapshot import Snapshot
from jupyter_capacity.model.wording import amount, count, memory, scarcest
from jupyter_capacity.spark.containers import executor_container, executor_heap_mib
from jupyter_capacity.spark.diagnosis.fixes import GIB, Fix, in_new_session
from jupyter_capacity.spark.diagnosis.stages import request_of
from jupyter_capacity.spark.layers.pick import pick_settings
from jupyter_capacity.spark.layers.stack import NO_LAYERS
from jupyter_capacity.spark.request import Request
from jupyter_capacity.spark.settings import FIELD_SETTINGS
from jupyter_capacity.spark.sizes import spark_size

PATIENCE_SECONDS = 15
"""YARN takes a moment even where there is room."""

_PLAIN_SHORTAGES = ("queue_full", "partition_full")


@dataclass(frozen=True)
class Starving:
    application: Application
    asking: PendingContainers
    settings: Mapping[str, str]
    """Spark's. Empty if they are not known."""
    job: int | None
    asking_seconds: float

    @property
    def started(self) -> int:
        return self.application.executors or 0

    @property
    def wanted(self) -> int:
        return self.started + self.asking.number

    @property
    def is_serious(self) -> bool:
        """Dynamic allocation asks for all that it could use, and is content with some."""
        is_static = not request_of(self.settings).dynamic_allocation
        return not self.started or (is_static and 2 * self.started <= self.wanted)


def starved(starving: Starving, view: View, queue: str) -> Problem | None:
    if not starving.is_serious:
        return None
    lead = f"{starving.started:,} of {count(starving.wanted, 'executor')} "
    lead += "has started" if 1 in (starving.started, starving.wanted) else "have started"
    index, each = view.current, starving.asking.each
    if index and queue in index.snapshot.queues:
        freed = index.with_use([], [starving.application], checks_nodes=True)
        room = _Room(starving, view, freed, queue)
        forecast = room.forecast(each, starving.wanted)
        is_short = forecast.prediction.outcome in ("wait", "partial", "never")
        if is_short and forecast.prediction.executors_now <= starving.started:
            fix = room.smaller_executors() or room.other_queue()
            message = f"{lead}: {room.shortage(forecast)} {fix.words}"
            return Problem("starved", message, fix.code, job=starving.job)
    if starving.job is None or starving.asking_seconds < PATIENCE_SECONDS:
        return None
    message = (
        f"{lead}: each needs {memory(each.memory_mib)}, and YARN has not placed the rest. "
        "Other applications may be ahead of it."
    )
    return Problem("starved", message, job=starving.job)


@dataclass(frozen=True)
class _Room:
    """What would become of the application if it were stopped and submitted again."""

    starving: Starving
    view: View
    index: SnapshotIndex
    queue: str

    @property
    def snapshot(self) -> Snapshot:
        return self.index.snapshot

    def forecaster(self, each: Resources, executors: int) -> Forecaster:
        application, asking = self.starving.application, self.starving.asking
        driver = application.allocated.minus(asking.each.times(self.starving.started))
        demand = Demand(self.queue, asking.partition, application.user, driver, each, executors)
        labels = (name for name, usage in application.usage.items() if usage.driver.memory_mib)
        demand = replace(
            demand, experience=self.view.experience, driver_partition=next(labels, None)
        )
        return self.index.forecaster(demand)

    def forecast(self, each: Resources, executors: int) -> Forecast:
        queue, partition = self.snapshot.queues[self.queue], self.starving.asking.partition
        return self.forecaster(each, executors).forecast(queue, partition)

    def shortage(self, forecast: Forecast) -> str:
        prediction, place = forecast.prediction, forecast.destination
        each = self.snapshot.counted(self.starving.asking.each)
        if prediction.code not in _PLAIN_SHORTAGES or place.free is None:
            limit = prediction.message.removeprefix(f"{prediction.status} would start now. ")
            return f"each needs {memory(each.memory_mib)}. {limit}"
        held = self.starving.application.usage.get(place.partition)
        free = place.free.minus(held.used) if held else place.free
        short = scarcest(each, free)
        return f"each needs {amount(each, short)} and {place.name} has {amount(free, short)} free."

    def smaller_executors(self) -> Fix | None:
        """The largest of which two more would start, or else one."""
        request, started = request_of(self.starving.settings), self.starving.started
        if not self.starving.settings or request.unread:
            return None
        heaps = [*range((executor_heap_mib(request) - 1) // GIB * GIB, 0, -GIB), GIB // 2]
        for executors in dict.fromkeys(
            min(started + more, self.starving.wanted) for more in (2, 1)
        ):
            for cores in dict.fromkeys([request.executor_cores or 1, 1]):

                def fits(heap_mib: int, cores: int = cores, executors: int = executors) -> bool:
                    size = spark_size(heap_mib)
                    smaller = structs.replace(request, executor_memory=size, executor_cores=cores)
                    forecast = self.forecast(executor_container(smaller), executors)
                    return forecast.prediction.code == "fits"

                if (index := bisect_left(heaps, True, key=fits)) < len(heaps):
                    return self._resized(executors, heaps[index], cores)
        return None

    def _resized(self, executors: int, heap_mib: int, cores: int) -> Fix:
        """With every other setting that would beat these, or contradict them."""
        settings, heap = self.starving.settings, spark_size(heap_mib)
        fewer_cores = None if cores == (request_of(settings).executor_cores or 1) else cores
        size = Request(executors=executors, executor_memory=heap, executor_cores=fewer_cores)
        words, code = in_new_session(pick_settings(size, NO_LAYERS.with_settings(settings, "code")))
        return Fix(f"{count(executors, 'executor')} of {heap} would start now. {words}", code)

    def other_queue(self) -> Fix:
        asking, wanted = self.starving.asking, self.starving.wanted
        forecaster, place = self.forecaster(asking.each, wanted), (self.queue, asking.partition)
        for each in find_alternatives(
            forecaster, self.view.policy, place, executors_here=self.starving.started
        ):
            if each.partition == asking.partition:
                name = self.index.scheduler.submit_name(
                    self.snapshot, self.snapshot.queues[each.queue]
                )
                words, code = in_new_session({FIELD_SETTINGS["queue"]: name})
                return Fix(f"{describe_alternative(self.snapshot, each)} {words}", code)
        return Fix("Wait for room, or stop another application of yours.")
