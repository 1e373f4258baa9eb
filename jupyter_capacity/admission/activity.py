"""Who waits and who holds a reservation, for the admin's page and the list of holders."""

import time
from collections.abc import Callable

from msgspec import Struct

from jupyter_capacity.admission.interface import Caller
from jupyter_capacity.admission.ledger import Ledger
from jupyter_capacity.model.errors import NotFound


class ActivityEntry(Struct):
    """A wait or a reservation."""

    id: str | None
    """For ending it. Null unless the caller may."""
    user: str | None
    """Null if it is not known, or is not the caller's to know."""
    queue: str
    partition: str
    memory_mib: int
    """What a wait asks for, or what a reservation counts as."""
    age_seconds: float
    seconds_left: float | None
    """Until it ends by itself; null for a wait without a time limit."""
    position: int = 0
    """A wait's place in line, from 1."""
    reason: str | None = None
    """Why it waits. Null unless the caller may end it."""
    is_turn: bool = False
    """The reservation is for a waiter whose kernel has not started yet."""


class Activity(Struct):
    waits: list[ActivityEntry]
    """In order of arrival."""
    reservations: list[ActivityEntry]
    """With the room that is held for a waiter whose turn has come."""


def activity_of(
    ledger: Ledger, name_of: Callable[[Caller], str | None], *, may_end: bool = False
) -> Activity:
    ledger.lines.expire()
    activity, now = Activity([], []), time.monotonic()
    turns = {(waiter.caller, waiter.tag) for waiter in ledger.lines.present()}
    for each in ledger.reservations.current():
        claim, age = ledger.counted(each), now - each.made_at
        entry = ActivityEntry(
            each.id if may_end else None,
            name_of(each.owner),
            claim.queue,
            claim.partition,
            claim.total.memory_mib,
            round(age, 1),
            round(each.seconds - age, 1),
            is_turn=(each.owner, each.tag) in turns,
        )
        activity.reservations.append(entry)
    for waiter in ledger.lines.present():
        if waiter.state == "waiting":
            age, limit = now - waiter.joined_at, waiter.limit_seconds
            entry = ActivityEntry(
                waiter.id if may_end else None,
                name_of(waiter.caller),
                *waiter.place,
                waiter.judgement.verdict.footprint.memory_mib,
                round(age, 1),
                None if limit is None else round(max(limit - age, 0), 1),
                ledger.lines.position(waiter),
                waiter.judgement.verdict.message if may_end else None,
            )
            activity.waits.append(entry)
    return activity


def end_entry(ledger: Ledger, entry_id: str) -> str | None:
    """Whose it was. A kernel that has started is left running."""
    reservation = next((e for e in ledger.reservations.current() if e.id == entry_id), None)
    for waiter in ledger.lines.present():
        has_it = reservation and (waiter.caller, waiter.tag) == (reservation.owner, reservation.tag)
        if (waiter.id == entry_id or has_it) and waiter.state != "refused":
            message = f"An administrator ended this wait for queue {waiter.place[0]}."
            ledger.lines.refuse(waiter, "wait_ended", message)
            return waiter.caller.user
    if reservation is None:
        raise NotFound("no_such_entry", "That wait or reservation has already ended.")
    ledger.reservations.release(reservation.owner.name, reservation.tag)
    return reservation.owner.user
