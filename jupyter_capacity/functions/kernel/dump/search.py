"""Finds the shortest chain of holders from the function to each of some objects.

The search is breadth first and takes objects in batches, so that its loops run in C.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import chain, compress, repeat
from operator import is_, not_
from typing import Any

from .recording import ATOMS, SEQUENCES, Recording

_BATCH = 512
# A small graph is searched to its end, to find every holder of an object.
_SMALL_GRAPH = 20_000


class HolderSearch:
    def __init__(self, recording: Recording, goals: Iterable[object]) -> None:
        self._recording = recording
        self._batch_of: dict[int, list[Any]] = {id(recording.root): []}
        self._parents: dict[int, dict[int, Any]] = {}
        self.holders: dict[int, list[Any]] = {}
        """For each goal that was found, the objects that hold it, nearest first."""
        self._search(set(map(id, goals)) - {id(recording.root)})

    def parent(self, obj: object) -> Any:
        batch = self._batch_of[id(obj)]
        if len(batch) == 1:
            return batch[0]
        if id(batch) not in self._parents:
            parents = self._parents.setdefault(id(batch), {})
            for holder in reversed(batch):
                parents.update(zip(map(id, self._recording.children(holder)), repeat(holder)))
        return self._parents[id(batch)][id(obj)]

    def _search(self, goals: set[int]) -> None:
        level = [self._recording.root]
        while level and goals:
            following: list[Any] = []
            for batch in _batches(level):
                children = self._children(batch)
                found = dict(zip(map(id, children), children))
                if not goals.isdisjoint(found):
                    self._note_holders(batch, goals.intersection(found))
                for known in list(filter(self._batch_of.__contains__, found)):
                    del found[known]
                self._batch_of.update(zip(found, repeat(batch)))
                if len(self.holders) == len(goals) and len(self._batch_of) > _SMALL_GRAPH:
                    return
                following += found.values()
            level = following

    def _children(self, batch: list[Any]) -> list[Any]:
        kinds = list(map(type, batch))
        dicts = list(compress(batch, map(is_, kinds, repeat(dict))))
        sequences = list(compress(batch, map(SEQUENCES.__contains__, kinds)))
        reductions = list(filter(None, map(self._recording.shipped.get, map(id, batch))))
        children: list[Any] = []
        for group in (list(map(dict.values, dicts)), sequences, reductions, dicts):
            if not ATOMS.issuperset(map(type, chain.from_iterable(group))):
                is_atom = map(ATOMS.__contains__, map(type, chain.from_iterable(group)))
                children += compress(chain.from_iterable(group), map(not_, is_atom))
        return children

    def _note_holders(self, batch: list[Any], goals: set[int]) -> None:
        for holder in batch:
            children = self._recording.children(holder)
            for goal in goals if len(batch) == 1 else goals.intersection(map(id, children)):
                self.holders.setdefault(goal, []).append(holder)


def _batches(level: list[Any]) -> Iterator[list[Any]]:
    # Near the function, one object may hold everything. In a batch of its own it is known to be
    # the parent of all that is found, without a second pass.
    size = 1 if len(level) <= 64 else _BATCH
    return (level[start : start + size] for start in range(0, len(level), size))
