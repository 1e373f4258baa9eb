"""Queues by name: as a user means one, and as the scheduler reads one."""

import re
from collections.abc import Iterable
from difflib import get_close_matches

from jupyter_capacity.clusters.yarn.snapshot import YarnSnapshot
from jupyter_capacity.model.forecast import QueueNotFound
from jupyter_capacity.model.snapshot import DEFAULT_QUEUE, ROOT, Queue
from jupyter_capacity.model.wording import listing

# Comparing spellings is slow, so only the names nearest in length and letters are compared.
_SPELLINGS_COMPARED = 200
_NEEDS_NO_QUOTES = re.compile(r"[\w.@-]+")


def find_queue(snapshot: YarnSnapshot, name: str) -> Queue:
    if queue := queue_meant_by(snapshot, name):
        return queue
    raise not_found(snapshot, name, is_rejected=False)


def queue_meant_by(snapshot: YarnSnapshot, name: str) -> Queue | None:
    """By its path or a short name of its own, whether or not the scheduler would take that."""
    if queue := existing_queue(snapshot, name) or snapshot.queues.get(name):
        return queue
    paths = snapshot.paths_by_short_name.get(name, [])
    return snapshot.queues[paths[0]] if len(paths) == 1 else None


def existing_queue(snapshot: YarnSnapshot, name: str) -> Queue | None:
    """The one that the scheduler takes this name for, leaving placement rules aside."""
    if snapshot.ignores_queue_names:
        return next(queue for queue, _ in snapshot.places())
    if snapshot.names_start_below_root:
        return snapshot.queues.get(name) or snapshot.queues.get(f"{ROOT}.{name}")
    if snapshot.takes_full_paths and name in snapshot.queues:
        return snapshot.queues[name]
    named = [snapshot.queues[path] for path in snapshot.paths_by_short_name.get(name, [])]
    if not snapshot.takes_full_paths:  # A parent may share a leaf's name there.
        named = [queue for queue in named if queue.is_leaf] or named
    return named[0] if len(named) == 1 else None


def not_found(snapshot: YarnSnapshot, name: str, *, is_rejected: bool) -> QueueNotFound:
    paths = snapshot.paths_by_short_name.get(name, [])
    if len(paths) > 1:
        return QueueNotFound(
            "ambiguous_queue",
            f"More than one queue is named {name}. Give the full path: {listing(paths, 'or')}.",
            # Where a bare name means a child of the root, the scheduler may create it instead.
            is_rejected=is_rejected or not snapshot.names_start_below_root,
            meant=paths,
        )
    if name in snapshot.queues:
        message = (
            f"Hadoop {snapshot.version} knows a queue by its short name alone. "
            f"Give {name.rpartition('.')[2]} in place of {name}."
        )
        return QueueNotFound("unknown_queue", message, is_rejected=True, meant=[name])
    nearest = _nearest_paths(snapshot, name)
    hint = f"Did you mean {listing(nearest, 'or')}?" if nearest else "Pick one that it lists."
    missing = f"The cluster has no queue named {name}."
    if paths:
        missing = f"The Fair Scheduler reads {name} as {ROOT}.{name}, which does not exist."
    return QueueNotFound(
        "unknown_queue", f"{missing} {hint}", is_rejected=is_rejected, meant=nearest
    )


def submit_name(snapshot: YarnSnapshot, queue: Queue) -> str:
    """The name with which a job asks for this queue."""
    short_name = queue.path.rpartition(".")[2]
    if queue.needs_mapping:
        return short_name if snapshot.maps_short_names else DEFAULT_QUEUE
    # Not every launcher keeps quotes, and a short name leaves out a parent such as r&d.
    has_odd_path = not _NEEDS_NO_QUOTES.fullmatch(queue.path) and short_name != DEFAULT_QUEUE
    if has_odd_path or not snapshot.takes_full_paths:
        named = existing_queue(snapshot, short_name)
        if named and named.path == queue.path:
            return short_name
    return queue.path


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


def _nearest_paths(snapshot: YarnSnapshot, name: str) -> list[str]:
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
