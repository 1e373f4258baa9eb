"""The part of the table of queues that is on one picker's screen."""

from bisect import bisect_left
from typing import Annotated

from msgspec import Meta, Struct

from jupyter_capacity.admission.view import View
from jupyter_capacity.model.snapshot import Place
from jupyter_capacity.model.validation import about
from jupyter_capacity.queues.table import Queues, Window, describe_queues, judged_rows
from jupyter_capacity.spark.layers.job import Job
from jupyter_capacity.spark.request import MAX_NAME_LENGTH

_MAX_ROWS = 200
_Text = Annotated[str, Meta(max_length=MAX_NAME_LENGTH)]


class WindowQuery(Struct):
    limit: Annotated[
        Annotated[int, Meta(ge=1, le=_MAX_ROWS)] | None,
        about("give only this many rows; without it, all rows and no `window`"),
    ] = None
    offset: Annotated[int, Meta(ge=0), about("the first row to give")] = 0
    filter: Annotated[_Text, about("words that a row's queue or partition must hold")] = ""
    picked_queue: Annotated[_Text, about("a queue whose row is wanted too")] = ""
    picked_partition: Annotated[_Text | None, about("its partition; absent is its own")] = None


def describe_window(view: View, job: Job, asked: WindowQuery) -> Queues:
    if asked.limit is None:
        return describe_queues(view, job)
    places = listed = view.index.places() if view.index else []
    for word in set(asked.filter.lower().split()):
        places = [at for at in places if word in f"{at[0]} {at[1] or 'default'}".lower()]
    picked, picked_row = _picked_place(view, asked), None
    if view.index and picked and _index_of(picked, listed) is not None:
        [picked_row] = judged_rows(view, view.index.scheduler.demand(job.request), [picked])
    offset = max(min(asked.offset, len(places) - asked.limit), 0)
    queues = describe_queues(view, job, places[offset : offset + asked.limit])
    queues.window = Window(len(places), offset, picked_row, _index_of(picked, places))
    return queues


def _picked_place(view: View, asked: WindowQuery) -> Place | None:
    if not (
        view.index and asked.picked_queue and (queue := view.index.find_queue(asked.picked_queue))
    ):
        return None
    partition = asked.picked_partition
    return queue.path, queue.default_partition if partition is None else partition


def _index_of(place: Place | None, places: list[Place]) -> int | None:
    index = bisect_left(places, place) if place else len(places)
    return index if places[index : index + 1] == [place] else None
