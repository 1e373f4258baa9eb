"""Fits containers onto nodes: free room that is scattered may hold nothing."""

from collections import Counter
from collections.abc import Mapping
from statistics import median_high
from typing import NamedTuple

from jupyter_capacity.model.resources import UNLIMITED, Resources
from jupyter_capacity.model.snapshot import Partition


class Packed(NamedTuple):
    """How many containers the nodes take, the driver first."""

    likely: int
    fewest: int
    most: int
    """The driver goes to whichever node reports next, and displaces executors there."""


def pack(
    partitions: Mapping[str, Partition],
    name: str,
    driver: Resources,
    executor: Resources,
    *,
    idle: bool = False,
) -> Packed:
    """`idle` empties the nodes."""
    rooms = partitions[name].node_sizes if idle else partitions[name].node_rooms
    if rooms is None:
        return Packed(UNLIMITED, UNLIMITED, UNLIMITED)
    executors = 0
    displaced = []
    for room, nodes in Counter(rooms).items():
        here = executor.count_in(room)
        executors += here * nodes
        if driver.fits_in(room):
            displaced += [here - executor.count_in(room.minus(driver))] * nodes
    if not displaced:
        return Packed(0, 0, 0)
    fewest, most = executors - max(displaced), executors - min(displaced)
    # Assume the median node, but count one executor if the best node would leave room for one.
    likely = max(executors - median_high(displaced), min(most, 1))
    return Packed(1 + likely, 1 + fewest, 1 + most)
