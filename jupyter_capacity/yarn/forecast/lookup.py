"""Finds a queue by the name that a user gave, as the scheduler would."""

from collections.abc import Iterable
from difflib import get_close_matches

from jupyter_capacity.model.forecast import QueueNotFound
from jupyter_capacity.model.snapshot import ROOT, Queue, Snapshot
from jupyter_capacity.model.wording import listing

# Comparing spellings is slow, so only the names nearest in length and letters are compared.
_SPELLINGS_COMPARED = 200


def find_queue(snapshot: Snapshot, name: str) -> Queue:
    if snapshot.ignores_queue_names:
        return next(queue for queue, _ in snapshot.places())
    if name in snapshot.queues:
        return snapshot.queues[name]
    if snapshot.names_start_below_root and f"{ROOT}.{name}" in snapshot.queues:
        return snapshot.queues[f"{ROOT}.{name}"]
    paths = snapshot.paths_by_short_name.get(name, [])
    if len(paths) == 1:
        return snapshot.queues[paths[0]]
    if paths:
        raise QueueNotFound(
            "ambiguous_queue",
            f"More than one queue is named {name}. Give the full path: {listing(paths, 'or')}.",
            # Where a bare name means a child of the root, the scheduler may create it instead.
            is_rejected=not snapshot.names_start_below_root,
        )
    nearest = _nearest_paths(snapshot, name)
    hint = f"Did you mean {listing(nearest, 'or')}?" if nearest else "Pick one that it lists."
    raise QueueNotFound("unknown_queue", f"The cluster has no queue named {name}. {hint}")


def submit_name(snapshot: Snapshot, queue: Queue) -> str:
    """The short name where a path would be rejected; only newer schedulers allow duplicates."""
    short_name = queue.path.rpartition(".")[2]
    if snapshot.takes_full_paths:
        return ""
    leaves = sum(snapshot.queues[path].is_leaf for path in snapshot.paths_by_short_name[short_name])
    return short_name if leaves == 1 else ""


def nearest_name(name: str, known: Iterable[str]) -> str | None:
    by_folded = {candidate.casefold(): candidate for candidate in known}
    folded = name.casefold()
    letters = set(folded)
    likely = sorted(
        by_folded,
        key=lambda other: len(letters.symmetric_difference(other)) + abs(len(other) - len(folded)),
    )
    matches = get_close_matches(folded, likely[:_SPELLINGS_COMPARED], n=1)
    return by_folded[matches[0]] if matches else None


def _nearest_paths(snapshot: Snapshot, name: str) -> list[str]:
    if "." not in name:
        short_name = nearest_name(name, snapshot.paths_by_short_name)
        return snapshot.paths_by_short_name[short_name] if short_name else []
    # Every path starts with the root, which would make all of them look alike.
    prefix = f"{ROOT}."
    below_root = {path.removeprefix(prefix): path for path in snapshot.queues}
    asked = name[len(prefix) :] if name.casefold().startswith(prefix) else name
    if match := nearest_name(asked, below_root):
        return [below_root[match]]
    return _nearest_paths(snapshot, name.rpartition(".")[2])
