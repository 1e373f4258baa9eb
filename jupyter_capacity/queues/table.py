"""The table of queues, for the picker and the command line."""

from collections.abc import Iterable
from dataclasses import replace

from msgspec import UNSET, Struct, UnsetType, structs

from jupyter_capacity.admission.view import IN_LINE, View, keeps_order
from jupyter_capacity.clusters.snapshots import Status
from jupyter_capacity.judging.judge import unforecast_verdict
from jupyter_capacity.judging.rows import Row, own_row, rows_at
from jupyter_capacity.model.demand import Demand
from jupyter_capacity.model.forecast import Forecaster
from jupyter_capacity.model.snapshot import DEFAULT_PARTITION, Place
from jupyter_capacity.model.verdict import Advice, Amount, Setting
from jupyter_capacity.spark.advice import advise
from jupyter_capacity.spark.layers.job import Job
from jupyter_capacity.spark.request import Request
from jupyter_capacity.spark.settings import AM_LABEL, FIELD_SETTINGS


class Window(Struct):
    """Which of the rows a reply holds."""

    total: int
    """How many match the filter."""
    offset: int
    picked: Row | None
    """The picked place's row, if it is listed, whatever the filter."""
    picked_index: int | None
    """Among those that match the filter."""


class Queues(Struct):
    age_seconds: float | None
    """Since the figures were read. It is not part of the ETag."""
    status: Status
    """`stale`: the last read failed, and these are earlier figures. `unavailable`: none yet."""
    message: str
    """What is wrong and what to do; empty when all is well."""
    simulated: bool
    scheduler: str | None
    default_queue: str | None
    """The policy's default queue, as a full path where it was found."""
    require_pick: tuple[str, ...]
    """Globs of the kernelspecs that may not start without a pick."""
    note: str
    contact_url: str
    footprint: Amount | None
    """Null without a size."""
    advice: tuple[Advice, ...]
    settings: tuple[Setting, ...]
    """The Spark settings behind the size that each row is judged with."""
    unread: tuple[str, ...]
    """What may change the size and could not be read; see the request field."""
    queues: list[Row]
    window: Window | UnsetType = UNSET
    """Only with a `limit`."""


def on_any_row(size: Request) -> Request:
    """Picking a row names its partition, which beats a label that the site sets."""
    return structs.replace(size, partition=DEFAULT_PARTITION)


def describe_queues(view: View, job: Job, places: Iterable[Place] | None = None) -> Queues:
    """By default with every listed place."""
    reading, index, size = view.reading, view.index, job.request
    rows, footprint, snapshot = [], None, reading.snapshot
    if index:
        demand = index.scheduler.demand(size)
        rows = judged_rows(view, demand, index.places() if places is None else places)
        if size.has_size and (first := next(index.snapshot.places(), None)):
            footprint = Amount(*_forecaster(view, demand).forecast(*first).containers.total)
    return Queues(
        age_seconds=reading.age_seconds,
        status=reading.status,
        message=reading.error.message if reading.error else view.caveat,
        simulated=bool(snapshot and snapshot.simulated),
        scheduler=snapshot.scheduler if snapshot else None,
        default_queue=view.path_of(name) if (name := view.policy.default_queue) else None,
        require_pick=view.policy.require_pick,
        note=view.policy.defaults.note,
        contact_url=view.policy.defaults.contact_url,
        footprint=footprint,
        advice=advise(size) + job.notes,
        settings=tuple(each for each in job.settings if not _is_of_the_row(each)),
        unread=tuple(size.unread.split(",")) if size.unread else (),
        queues=rows,
    )


def judged_rows(view: View, demand: Demand, places: Iterable[Place]) -> list[Row]:
    rows = rows_at(_forecaster(view, demand), view.policy, places)
    return [_as_the_gate_sees(row, view) for row in rows]


def row_of(view: View, queue: str, partition: str | None) -> Row | None:
    if view.index is None:
        return None
    row = own_row(_forecaster(view, Demand(queue, partition)), view.policy)
    return row and _as_the_gate_sees(row, view)


def _is_of_the_row(setting: Setting) -> bool:
    is_label = setting.key in (FIELD_SETTINGS["partition"], AM_LABEL)
    return setting.key == FIELD_SETTINGS["queue"] or (is_label and setting.source == "pick")


def _forecaster(view: View, demand: Demand) -> Forecaster:
    assert view.index
    return view.index.forecaster(replace(demand, user=view.user, experience=view.experience))


def _as_the_gate_sees(row: Row, view: View) -> Row:
    """The gate does not judge old figures, and keeps the order of a line."""
    place = row.queue, row.partition
    if view.reading.error:
        verdict = unforecast_verdict(Demand(*place), view.policy, view.reading.error)
        names = ("outcome", "allowed", "warning", "code", "executors_now", "preemption")
        judged = {name: getattr(verdict, name) for name in names}
        row = structs.replace(row, status="Not known now", above=None, **judged)
        if not view.reading.before_brief_outage:
            return row
    line = view.lines.get(place) if row.allowed and keeps_order(view.policy, place) else None
    if line and (view.reading.error or line.holds_back(row.outcome)):
        status = f"{line.length} ahead in line"
        return structs.replace(row, allowed=False, warning=False, code=IN_LINE, status=status)
    return row
