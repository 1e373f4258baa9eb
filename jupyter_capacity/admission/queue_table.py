"""The body of `GET queues`, which the command line prints too."""

import asyncio
import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import msgspec
from msgspec import structs

from jupyter_capacity.admission.assess import assess, demand_of
from jupyter_capacity.admission.lines import IN_LINE, Place, keeps_order
from jupyter_capacity.admission.snapshots import Reading
from jupyter_capacity.judging.judge import unknown_verdict
from jupyter_capacity.judging.rows import overview, row_for
from jupyter_capacity.model.demand import Demand
from jupyter_capacity.model.errors import CapacityError
from jupyter_capacity.policy.rules import Policy
from jupyter_capacity.spark.advice import advise
from jupyter_capacity.spark.request import Request
from jupyter_capacity.yarn.forecast.lookup import find_queue

Row = dict[str, Any]

_SIZES_KEPT = 4


@dataclass(frozen=True, slots=True)
class View:
    """All that the rows depend on, apart from the size."""

    reading: Reading
    policy: Policy
    user: str | None = None
    denied_queues: frozenset[str] = frozenset()
    lines: Mapping[Place, int] = field(default_factory=dict)

    def shows_the_same_as(self, other: "View") -> bool:
        return (
            self.reading.snapshot is other.reading.snapshot
            and self.reading.error is other.reading.error
            and self.policy is other.policy
            and (self.user, self.denied_queues) == (other.user, other.denied_queues)
            and self.lines == other.lines
        )


def describe_queues(view: View, size: Request) -> dict[str, Any]:
    """All but `age_seconds`, which alone changes between reads of an unchanged cluster."""
    reading, snapshot = view.reading, view.reading.snapshot
    rows = _rows(view, size)
    footprint = None
    if snapshot and rows and size.has_size:
        # Containers are rounded alike in every queue.
        anywhere = structs.replace(size, queue=rows[0]["queue"], partition=rows[0]["partition"])
        footprint = assess(snapshot, anywhere, view.policy).footprint._asdict()
    return {
        "status": reading.status,
        "message": reading.error.message if reading.error else "",
        "simulated": bool(snapshot and snapshot.simulated),
        "scheduler": snapshot.scheduler if snapshot else None,
        "default_queue": _default_queue(view),
        "require_pick": list(view.policy.require_pick),
        "note": view.policy.defaults.note,
        "contact_url": view.policy.defaults.contact_url,
        "footprint": footprint,
        "advice": [{"code": each.code, "message": each.message} for each in advise(size)],
        "queues": rows,
    }


def row_of(view: View, queue: str, partition: str | None) -> Row | None:
    snapshot = view.reading.snapshot
    demand = Demand(queue, partition, view.user, denied_queues=view.denied_queues)
    row = row_for(snapshot, demand, view.policy) if snapshot else None
    return row and _as_the_gate_sees(row, view)


def _rows(view: View, size: Request) -> list[Row]:
    if view.reading.snapshot is None:
        return []
    demand = replace(demand_of(size, view.user), denied_queues=view.denied_queues)
    return [
        _as_the_gate_sees(row, view) for row in overview(view.reading.snapshot, demand, view.policy)
    ]


def _as_the_gate_sees(row: Row, view: View) -> Row:
    """The gate does not judge old figures, and lets nobody pass a waiter."""
    place = row["queue"], row["partition"]
    if view.reading.error:
        verdict = unknown_verdict(Demand(*place), view.policy, view.reading.error)
        judged = ("outcome", "allowed", "warning", "code", "executors_now", "preemption")
        return row | {name: getattr(verdict, name) for name in judged} | {"status": "Not known now"}
    if row["allowed"] and (ahead := view.lines.get(place)) and keeps_order(view.policy, place):
        status = f"{ahead} ahead in line"
        return row | {"allowed": False, "warning": False, "code": IN_LINE, "status": status}
    return row


def _default_queue(view: View) -> str | None:
    name, snapshot = view.policy.default_queue, view.reading.snapshot
    try:
        return find_queue(snapshot, name).path if name and snapshot else name or None
    except CapacityError:
        return name


@dataclass(frozen=True, slots=True)
class EncodedTable:
    json: bytes
    etag: str

    def with_age(self, age_seconds: float | None) -> bytes:
        return b'{"age_seconds":%s,%s' % (msgspec.json.encode(age_seconds), self.json[1:])


class QueueTables:
    """Builds each table once per view, in a thread, however many tabs ask for it."""

    def __init__(self) -> None:
        self._view: View | None = None
        self._tables: dict[Request, asyncio.Task[EncodedTable]] = {}
        self._building = asyncio.Lock()

    async def get(self, view: View, size: Request) -> EncodedTable:
        if self._view is None or not view.shows_the_same_as(self._view):
            self._view, self._tables = view, {}
        table = self._tables.pop(size, None)
        if table is None:
            table = asyncio.create_task(self._build(view, size))
        self._tables[size] = table
        if len(self._tables) > _SIZES_KEPT:
            del self._tables[next(iter(self._tables))]
        return await asyncio.shield(table)

    async def _build(self, view: View, size: Request) -> EncodedTable:
        # One at a time: each busy thread takes turns with the event loop for the interpreter.
        async with self._building:
            return await asyncio.to_thread(_encode, view, size)


def _encode(view: View, size: Request) -> EncodedTable:
    json = msgspec.json.encode(describe_queues(view, size))
    return EncodedTable(json, f'W/"{hashlib.sha256(json).hexdigest()[:32]}"')
