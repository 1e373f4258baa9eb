"""The Fair Scheduler gives an idle queue no share, so this works out the one that it will get."""

from collections.abc import Sequence
from functools import cached_property

from jupyter_capacity.model.resources import UNLIMITED
from jupyter_capacity.model.snapshot import DEFAULT_PARTITION, Queue, Snapshot

_BISECTIONS = 40


class FairShares:
    """Remembers its answers, since idle siblings are mostly alike."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._queues = snapshot.queues
        self._known: dict[tuple[object, ...], float] = {}

    def once_busy_mib(self, queue: Queue, *, alone: bool) -> float:
        """`alone` empties the other queues."""
        if queue.parent is None:
            return _cap_mib(queue)
        whole_mib = self.once_busy_mib(self._queues[queue.parent], alone=alone)
        if alone:
            return min(whole_mib, _cap_mib(queue))
        which = queue.path if queue.applications else queue.parent
        key = (which, bool(queue.applications), queue.weight, queue.minimum_mib, _cap_mib(queue))
        if key not in self._known:
            rivals = [each for each in self._busy.get(queue.parent, []) if each is not queue]
            self._known[key] = _part_mib(queue, _mib_per_weight([queue, *rivals], whole_mib))
        return self._known[key]

    @cached_property
    def _busy(self) -> dict[str | None, list[Queue]]:
        by_parent: dict[str | None, list[Queue]] = {}
        for queue in self._queues.values():
            if queue.applications:
                by_parent.setdefault(queue.parent, []).append(queue)
        return by_parent


def _mib_per_weight(queues: Sequence[Queue], whole_mib: float) -> float:
    """The rate at which the queues' parts add up to the whole."""
    lightest = min((each.weight for each in queues if each.weight), default=1)
    low, high = 0.0, whole_mib / lightest
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        is_short = sum(_part_mib(each, middle) for each in queues) < whole_mib
        low, high = (middle, high) if is_short else (low, middle)
    return high


def _part_mib(queue: Queue, mib_per_weight: float) -> float:
    return min(max((queue.weight or 0) * mib_per_weight, queue.minimum_mib), _cap_mib(queue))


def _cap_mib(queue: Queue) -> int:
    cap = queue.shares[DEFAULT_PARTITION].cap
    return UNLIMITED if cap is None else cap.memory_mib
