"""An amount of memory, cores and GPUs."""

from __future__ import annotations

import math
from collections.abc import Iterable
from ctypes import c_float
from typing import NamedTuple

UNLIMITED = 2**62

_new = tuple.__new__


class Resources(NamedTuple):
    memory_mib: int = 0
    vcores: int = 0
    gpus: int = 0

    # These run for every queue on every poll, so they avoid calls to min, max and __new__.
    def plus(self, other: Resources) -> Resources:
        return _new(Resources, (self[0] + other[0], self[1] + other[1], self[2] + other[2]))

    def minus(self, other: Resources) -> Resources:
        """What is left, never below zero."""
        a, b, c = self[0] - other[0], self[1] - other[1], self[2] - other[2]
        return _new(Resources, (a if a > 0 else 0, b if b > 0 else 0, c if c > 0 else 0))

    def times(self, factor: float, *, round_up: bool = False) -> Resources:
        # 0.1 * 30 is 3.0000000000000004, which would round up to 4 without the nudge.
        nudge = 1 - 1e-6 if round_up else 1e-6
        a, b, c = self[0] * factor + nudge, self[1] * factor + nudge, self[2] * factor + nudge
        return _new(Resources, (int(a), int(b), int(c)))

    def part(self, fraction: float) -> Resources:
        """Rounded up, with `fraction` as a 32-bit float, which puts 0.1 of 20 just over 2."""
        single = c_float(fraction).value
        return Resources(*(math.ceil(amount * single) for amount in self))

    def least(self, other: Resources) -> Resources:
        (a, b, c), (x, y, z) = self, other
        return _new(Resources, (a if a < x else x, b if b < y else y, c if c < z else z))

    def fits_in(self, room: Resources) -> bool:
        return self[0] <= room[0] and self[1] <= room[1] and self[2] <= room[2]

    def count_in(self, room: Resources) -> int:
        """How many of these fit in `room`."""
        pairs = zip(self, room, strict=True)
        return min([UNLIMITED, *(have // need for need, have in pairs if need)])

    def share_of(self, whole: Resources) -> float:
        """The largest fraction of any resource that `whole` has."""
        pairs = zip(self, whole, strict=True)
        return max([0.0, *(part / total for part, total in pairs if total)])


NOTHING = Resources()


def sum_of(amounts: Iterable[Resources]) -> Resources:
    return Resources(*map(sum, zip(*amounts, strict=True)))
