"""The routes for what has been decided, who waits now, and how full the queues have been."""

import csv
import io
from collections.abc import Iterable, Sequence
from datetime import datetime, timezone
from typing import Literal

from msgspec import Struct, structs

from jupyter_capacity.admission.activity import Activity, activity_of, end_entry
from jupyter_capacity.admission.local import LocalAdmissions
from jupyter_capacity.model.errors import Forbidden, InvalidInput, NotFound, Unavailable
from jupyter_capacity.model.snapshot import ROOT
from jupyter_capacity.model.wording import printable
from jupyter_capacity.records.decisions import Decision, DecisionFilter
from jupyter_capacity.records.usage import Period, Usage
from jupyter_capacity.web.handler import JsonHandler
from jupyter_capacity.web.route import Parameter, Route, operation

MAX_DECISIONS = 200
MAX_EXPORTED = 100_000
_EXPORTED_AT_ONCE = 1000
_FILTER = Parameter("filter", "query", DecisionFilter, "")


class Decisions(Struct):
    decisions: Sequence[Decision]
    scope: Literal["server", "own", "everyone"]
    """Whose they are: this server's or, with the service, the caller's or the whole Hub's."""


class UsageQuery(Struct):
    queue: str
    """Its path, with or without `root.`."""
    partition: str = ""
    period: Period = "day"


class _RecordsRoute(Route):
    admissions: LocalAdmissions
    cost = 5

    def wanted(self, handler: JsonHandler) -> DecisionFilter:
        wanted, audience = handler.query(DecisionFilter), handler.audience()
        if audience.scope != "own":
            return wanted
        is_own = wanted.user in (None, audience.name)
        return structs.replace(wanted, user=audience.name, until=wanted.until if is_own else 0)

    async def latest(self, handler: JsonHandler, limit: int) -> list[Decision]:
        """Finding none in a faulty state file does not mean that there were none."""
        found = await self.admissions.decisions(self.wanted(handler), limit)
        if not found and await self.admissions.state.database.check():
            found = await self.admissions.decisions(self.wanted(handler), limit)
            if not found:
                message = "None was found, but the state file cannot be used, so there may be some."
                raise Unavailable("state_unreadable", message)
        return found


class DecisionsRoute(_RecordsRoute):
    path = "decisions"

    @operation(parameters=[_FILTER])
    async def get(self, handler: JsonHandler) -> Decisions:
        """The latest 200 decisions that match, newest first.

        With the service, an administrator gets everyone's, and anyone else their own.
        """
        return Decisions(await self.latest(handler, MAX_DECISIONS), handler.audience().scope)


class ExportRoute(_RecordsRoute):
    path = "decisions/csv"
    cost = 50

    @operation(parameters=[_FILTER], media_type="text/csv")
    async def get(self, handler: JsonHandler) -> None:
        """Every decision that matches, as CSV. More than 100,000 is a 400."""
        newest = await self.latest(handler, 1)
        # Later ones would shift the pages.
        wanted = structs.replace(self.wanted(handler), until=newest[0].when if newest else 0)
        if await self.admissions.decisions(wanted, 1, skip=MAX_EXPORTED):
            message = f"More than {MAX_EXPORTED:,} decisions match. Export a shorter time."
            raise InvalidInput(message, code="too_large")
        # Without the byte-order mark, Excel would not read it as UTF-8.
        parts = [b"\xef\xbb\xbf", _csv([Decision.__struct_fields__])]
        for skip in range(0, MAX_EXPORTED, _EXPORTED_AT_ONCE):
            if not (page := await self.admissions.decisions(wanted, _EXPORTED_AT_ONCE, skip)):
                break
            parts.append(_csv(map(_cells, page)))
        handler.set_header("Content-Disposition", 'attachment; filename="decisions.csv"')
        handler.send(b"".join(parts), "text/csv; charset=utf-8")


def _cells(decision: Decision) -> list[object]:
    when = datetime.fromtimestamp(decision.when, timezone.utc).isoformat(timespec="seconds")
    return [when, *map(_as_text, structs.astuple(decision)[1:])]


def _as_text(value: object) -> object:
    """A spreadsheet would run these as formulas."""
    is_formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if is_formula else value


def _csv(rows: Iterable[Iterable[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode()


class ActivityRoute(_RecordsRoute):
    path = "activity"
    cost = 1

    @operation()
    async def get(self, handler: JsonHandler) -> Activity:
        """Who waits for room, and who holds a reservation."""
        # Only a new reading ends the reservations that YARN already shows.
        await self.admissions.view(handler.caller())
        audience = handler.audience()
        return activity_of(
            self.admissions.ledger,
            lambda caller: audience.name_of(caller.user),
            may_end=audience.scope != "own",
        )


class ActivityEntryRoute(_RecordsRoute):
    path = "activity/{id}"
    cost = 1

    @operation(raises=[NotFound])
    async def delete(self, handler: JsonHandler, id: str) -> None:
        """End a wait or a reservation. With the service, only an administrator may.

        A waiter is refused with `wait_ended`. A kernel that has started goes on running.
        """
        if handler.audience().scope == "own":
            raise Forbidden("forbidden", "Only an administrator may end a wait or a reservation.")
        owner, state = end_entry(self.admissions.ledger, id), self.admissions.state
        names = (printable(each or "this server") for each in (handler.caller().user, owner))
        state.decisions.log.info("%s ended a wait or a reservation of %s.", *names)
        await state.database.flush()


class UsageRoute(_RecordsRoute):
    path = "usage"

    @operation(parameters=[Parameter("place", "query", UsageQuery, "")])
    async def get(self, handler: JsonHandler) -> Usage:
        """How full a queue has been on one partition, with its threshold and its refusals."""
        asked = handler.query(UsageQuery)
        path = f"{ROOT}.{asked.queue.removeprefix(f'{ROOT}.')}"
        return await self.admissions.state.usage.of((path, asked.partition), asked.period)
