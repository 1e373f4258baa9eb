"""What would become of a demand: the queue that it lands in, and its fate there."""

from collections.abc import Iterator
from itertools import chain, islice

from jupyter_capacity.clusters.yarn.forecast import lookup
from jupyter_capacity.clusters.yarn.forecast.doubts import doubt_about
from jupyter_capacity.clusters.yarn.forecast.landing import (
    REJECTED,
    UNDECIDED,
    Landing,
    land,
    land_on,
    land_pick,
)
from jupyter_capacity.clusters.yarn.forecast.placement import Placement, SizedDemand
from jupyter_capacity.clusters.yarn.forecast.prediction import forecast_for, predict
from jupyter_capacity.clusters.yarn.forecast.rounding import rounded_containers
from jupyter_capacity.clusters.yarn.snapshot import YarnSnapshot
from jupyter_capacity.model.demand import Demand
from jupyter_capacity.model.forecast import Forecast, Prediction, QueueNotFound
from jupyter_capacity.model.resources import Resources
from jupyter_capacity.model.snapshot import DEFAULT_QUEUE, Queue
from jupyter_capacity.model.verdict import Advice

_PLACED_ELSEWHERE = "placed_elsewhere"
_IN_ANY_QUEUE = ("container_too_large", "unknown_partition")
_OTHERS_TRIED = 100


class YarnForecaster:
    def __init__(self, snapshot: YarnSnapshot, demand: Demand) -> None:
        self.snapshot = snapshot
        self.demand = demand
        self._sized = SizedDemand(snapshot, demand)

    def find_queue(self, name: str) -> Queue:
        return lookup.find_queue(self.snapshot, name)

    def footprint(self) -> Resources:
        return rounded_containers(self.demand, self.snapshot.rounding).total

    def rules_out(self, queue: Queue) -> bool:
        return bool(queue.max_container and not self.demand.executor.fits_in(queue.max_container))

    def forecast(self, queue: Queue, partition: str | None) -> Forecast:
        try:
            landing = land_on(self.snapshot, queue, self.demand)
        except QueueNotFound as error:
            stray = predict("never", REJECTED, error.message)
            if not error.is_rejected:
                stray = predict("unknown", UNDECIDED, error.message)
        else:
            if landing.queue.path == queue.path:
                return self._forecast_in(landing, partition)
            stray = predict("never", _PLACED_ELSEWHERE, _moved_to(landing.queue))
        placement = Placement(self._sized, queue, partition)
        return Forecast(placement, placement.billed, stray)

    def forecast_as_asked(self) -> Forecast:
        find = land_pick if self.demand.is_pick else land
        landing = find(self.snapshot, self.demand.queue, self.demand)
        forecast = self._forecast_in(landing, self.demand.partition)
        prediction = forecast.prediction
        is_overruled = self.demand.queue != DEFAULT_QUEUE and self._is_moved(landing)
        if is_overruled and prediction.code == "fits":
            message = f"{_moved_to(landing.queue)} {prediction.message}"
            prediction = prediction._replace(code=_PLACED_ELSEWHERE, message=message)
        return forecast._replace(
            prediction=prediction,
            notes=tuple(self._notes(landing)),
            submit_name="" if landing.name == landing.queue.path else landing.name,
        )

    def _notes(self, landing: Landing) -> Iterator[Advice]:
        queue, snapshot, asked = landing.queue, self.snapshot, self.demand.queue
        if self._is_moved(landing):
            yield Advice(_PLACED_ELSEWHERE, _moved_to(queue))
        elif landing.name != asked and self._reads_otherwise(queue):
            message = f"In a command of your own, call this queue {landing.name}, not {asked}."
            yield Advice("queue_name", message)
        if queue.path not in snapshot.queues:
            yield Advice("new_queue", f"YARN would make the queue {queue.path} for this job.")
        if landing.doubt and any(self._other_queues(queue)):
            yield Advice("mappings_not_read", landing.doubt)

    def _reads_otherwise(self, queue: Queue) -> bool:
        """Whether the scheduler might not take the name that was asked for to mean this queue."""
        asked, rules = self.demand.queue, self.snapshot.queue_rules
        if asked == DEFAULT_QUEUE and (rules is None or rules.rules):
            return any(self._other_queues(queue))
        return lookup.existing_queue(self.snapshot, asked) is not queue

    def _is_moved(self, landing: Landing) -> bool:
        is_as_named = f".{landing.queue.path}".endswith(f".{self.demand.queue}")
        return not (is_as_named or self.snapshot.ignores_queue_names)

    def _forecast_in(self, landing: Landing, partition: str | None) -> Forecast:
        placement = Placement(self._sized, landing.queue, partition)
        forecast = forecast_for(placement)
        here = forecast.driver_held_up or forecast.prediction
        if landing.undecided:
            if here.code in _IN_ANY_QUEUE and not self._others_do_better(placement, here):
                return forecast
            message = f"{landing.undecided} If it is put in {landing.queue.path}: {here.message}"
            return Forecast(placement, placement.billed, predict("unknown", UNDECIDED, message))
        if landing.doubt and self._others_do_better(placement, here):
            return forecast._replace(doubt=landing.doubt, doubt_is_about_queue=True)
        doubt = doubt_about(here, placement)
        return forecast._replace(doubt=doubt) if doubt else forecast

    def _others_do_better(self, placement: Placement, here: Prediction) -> bool:
        """If no other queue would, then a refusal holds wherever rules may put the job."""
        as_bad = ("never",) if here.outcome == "never" else ("never", "wait")
        for other in self._other_queues(placement.queue):
            there = forecast_for(Placement(self._sized, other, self.demand.partition))
            if (there.driver_held_up or there.prediction).outcome not in as_bad:
                return True
        return False

    def _other_queues(self, queue: Queue) -> Iterator[Queue]:
        """Those that would be made, then the roomiest."""
        queues = self.snapshot.queues
        leaves = (queues[path] for path, _ in self.snapshot.promising_places if path != queue.path)
        templates = (each.template for each in queues.values() if each.template)
        return islice(chain(templates, leaves), _OTHERS_TRIED)


def _moved_to(queue: Queue) -> str:
    return f"The cluster's rules put this job in queue {queue.path}."
