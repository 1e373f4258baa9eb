"""Who waits and who holds a reservation, for the admin's page."""

import time
from collections import Counter
from collections.abc import Callable

from msgspec import Struct

from jupyter_capacity.admission.interface import Caller
from jupyter_capacity.admission.ledger import Ledger
from jupyter_capacity.model.snapshot import Place


class Hold(Struct):
    """A wait or a reservation."""

    user: str | None
    """Null if it is not known, or is not the caller's to know."""
    queue: str
    partition: str
    memory_mib: int
    """What a wait asks for, or what a reservation still holds."""
    age_seconds: float
    position: int = 0
    """Place in line from 1; 0 when not in a line."""


class Activity(Struct):
    waits: list[Hold]
    """In order of arrival."""
    reservations: list[Hold]
    """With the room that is held for a waiter whose turn has come."""


def activity_of(ledger: Ledger, name_of: Callable[[Caller], str | None]) -> Activity:
    activity, ahead = Activity([], []), Counter[Place]()
    for each in ledger.reservations.current():
        place = each.claim.queue, each.claim.partition
        age = round(time.monotonic() - each.made_at, 1)
        activity.reservations.append(Hold(name_of(each.owner), *place, each.unshown_mib, age))
    for waiter in ledger.lines.present():
        user, age = name_of(waiter.caller), round(time.monotonic() - waiter.joined_at, 1)
        if waiter.state == "waiting":
            ahead[waiter.place] += waiter.is_in_line
            position = ahead[waiter.place] if waiter.is_in_line else 0
            asked_mib = waiter.judgement.verdict.footprint.memory_mib
            activity.waits.append(Hold(user, *waiter.place, asked_mib, age, position))
        elif waiter.state == "ready" and (claim := waiter.judgement.claim):
            activity.reservations.append(Hold(user, *waiter.place, claim.total.memory_mib, age))
    return activity
