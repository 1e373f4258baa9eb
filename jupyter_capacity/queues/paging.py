"""The part of the table of queues that is on one picker's screen."""

from bisect import bisect_left
from dataclasses import dataclass

from jupyter_capacity.admission.view import View
from jupyter_capacity.clusters.yarn.forecast.lookup import queue_meant_by
from jupyter_capacity.judging.rows import listed_places
from jupyter_capacity.model.snapshot import Place
from jupyter_capacity.queues.table import Queues, Window, describe_queues, judged_rows
from jupyter_capacity.spark.containers import demand_of
from jupyter_capacity.spark.layers.job import Job


@dataclass(frozen=True, slots=True)
class Viewport:
    limit: int
    offset: int
    filter: str
    picked_queue: str
    picked_partition: str | None


class Catalogue:
    """A view's listed places. They do not depend on the size, so all pickers share them."""

    def __init__(self, view: View) -> None:
        snapshot = view.reading.snapshot
        self.places = listed_places(snapshot, view.policy) if snapshot else []
        self._texts = [f"{queue} {label or 'default'}".lower() for queue, label in self.places]

    def matching(self, text: str) -> list[Place]:
        """Those that hold every word."""
        found: range | list[int] = range(len(self.places))
        for word in set(text.lower().split()):
            found = [index for index in found if word in self._texts[index]]
        return [self.places[index] for index in found] if text.strip() else self.places


def describe_window(view: View, job: Job, catalogue: Catalogue, viewport: Viewport) -> Queues:
    places, picked = catalogue.matching(viewport.filter), _picked_place(view, viewport)
    picked_index, picked_row = _index_of(picked, places), None
    if picked and _index_of(picked, catalogue.places) is not None:
        [picked_row] = judged_rows(view, demand_of(job.request), [picked])
    offset = max(min(viewport.offset, len(places) - viewport.limit), 0)
    queues = describe_queues(view, job, places[offset : offset + viewport.limit])
    queues.window = Window(len(places), offset, picked_row, picked_index)
    return queues


def _picked_place(view: View, viewport: Viewport) -> Place | None:
    if not (view.reading.snapshot and viewport.picked_queue):
        return None
    if not (queue := queue_meant_by(view.reading.snapshot, viewport.picked_queue)):
        return None
    partition = viewport.picked_partition
    return queue.path, queue.default_partition if partition is None else partition


def _index_of(place: Place | None, places: list[Place]) -> int | None:
    index = bisect_left(places, place) if place else len(places)
    return index if places[index : index + 1] == [place] else None
