"""An amount of memory, cores and GPUs."""

from __future__ import annotations

import math
from typing import NamedTuple

UNLIMITED = 2**62


class Resources(NamedTuple):
    memory_mib: int = 0
    vcores: int = 0
    gpus: int = 0

    def plus(self, other: Resources) -> Resources:
        return Resources(self[0] + other[0], self[1] + other[1], self[2] + other[2])

    def minus(self, other: Resources) -> Resources:
        """What is left, never below zero."""
        return Resources(
            max(self[0] - other[0], 0), max(self[1] - other[1], 0), max(self[2] - other[2], 0)
        )

    def times(self, factor: float, *, round_up: bool = False) -> Resources:
        # The nudge keeps float noise, as in 0.1 * 30, from crossing a whole number.
        if round_up:
            return Resources(*(math.ceil(part * factor - 1e-6) for part in self))
        return Resources(
            int(self[0] * factor + 1e-6), int(self[1] * factor + 1e-6), int(self[2] * factor + 1e-6)
        )

    def least(self, other: Resources) -> Resources:
        return Resources(min(self[0], other[0]), min(self[1], other[1]), min(self[2], other[2]))

    def fits_in(self, room: Resources) -> bool:
        return self[0] <= room[0] and self[1] <= room[1] and self[2] <= room[2]

    def count_in(self, room: Resources) -> int:
        """How many of these fit in `room`."""
        count = UNLIMITED
        for need, have in zip(self, room, strict=True):
            if need and have // need < count:
                count = have // need
        return count

    def share_of(self, whole: Resources) -> float:
        """The largest fraction of any resource that `whole` has."""
        share = 0.0
        for part, total in zip(self, whole, strict=True):
            if total and part / total > share:
                share = part / total
        return share


NOTHING = Resources()
