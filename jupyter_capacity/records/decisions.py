"""The record of which starts and sessions went ahead and which did not."""

from collections.abc import Callable, Sequence
from typing import Annotated, Literal

from msgspec import Meta, Struct, structs

from jupyter_capacity.model.log import Log
from jupyter_capacity.model.verdict import Outcome, Result
from jupyter_capacity.records.database import Database
from jupyter_capacity.records.retention import Retention

DAY_SECONDS = 24 * 3600
_MAX_TEXT_CHARACTERS = 2000

Moment = Literal["start", "session", "wait"]


# The fields are the table's columns, in order.
class Decision(Struct, frozen=True):
    when: float
    """Seconds since the epoch."""
    user: str | None
    """With the service, the Hub's name for them; otherwise as `account`."""
    kernel_name: str
    queue: str
    partition: str | None
    result: Result
    outcome: Outcome
    code: str
    message: str
    waited_seconds: float
    moment: Moment
    """A kernel's start, a Spark session being built, or `wait_for_room`."""
    account: str | None
    """The user in YARN."""
    fullest_percent: float | None
    """The figure that the threshold was held against; null if there was none."""
    id: str


class DecisionFilter(Struct, frozen=True):
    user: str | None = None
    queue: str | None = None
    """Its full path, or any ending of that after a dot."""
    code: str | None = None
    result: Result | None = None
    since: Annotated[float, Meta(ge=0)] | None = None
    """Seconds since the epoch."""
    until: Annotated[float, Meta(ge=0)] | None = None


_CONDITIONS = {
    "user": "user = ?",
    "queue": "instr('.' || queue || ' ', '.' || ? || ' ')",
    "code": "code = ?",
    "result": "result = ?",
    "since": '"when" >= ?',
    "until": '"when" <= ?',
}
_INSERT = (
    f"INSERT OR IGNORE INTO decisions VALUES ({', '.join('?' * len(structs.fields(Decision)))})"
)


class DecisionLog:
    def __init__(self, database: Database, retention_days: float, log: Log) -> None:
        self.observers: list[Callable[[Decision], None]] = []
        self._database = database
        self.retention = Retention(database, "decisions", '"when"', retention_days * DAY_SECONDS)
        self.log = log

    def add(self, decision: Decision) -> None:
        """One whose id is already there is not stored again."""
        self._store(decision)
        for observe in self.observers:
            try:
                observe(decision)
            except Exception:
                self.log.exception("Recording a decision failed.")

    def correct(self, decision: Decision) -> None:
        """Made and observed elsewhere, it replaces the same user's decision with that id."""
        query = "DELETE FROM decisions WHERE id = ? AND user = ?"
        self._database.write(query, decision.id, decision.user)
        self._store(decision)

    async def find(self, wanted: DecisionFilter, limit: int, skip: int = 0) -> list[Decision]:
        """Newest first."""
        self.retention.prune()
        wanted = structs.replace(wanted, since=max(wanted.since or 0, self.retention.oldest))
        given = {key: value for key, value in structs.asdict(wanted).items() if value is not None}
        where = " AND ".join(_CONDITIONS[key] for key in given)
        query = f'SELECT * FROM decisions WHERE {where} ORDER BY "when" DESC LIMIT ? OFFSET ?'
        rows = await self._database.read(query, *given.values(), limit, skip)
        return [Decision(*row) for row in rows]

    def forget(self, decisions: Sequence[Decision]) -> None:
        for decision in decisions:
            self._database.write("DELETE FROM decisions WHERE id = ?", decision.id)

    def _store(self, decision: Decision) -> None:
        self.retention.prune()
        values = structs.astuple(decision)
        cut = (each[:_MAX_TEXT_CHARACTERS] if isinstance(each, str) else each for each in values)
        self._database.write(_INSERT, *cut)
