"""The queue in which a job ends up, given the name that it is submitted with."""

from contextlib import suppress
from typing import NamedTuple

from msgspec import structs

from jupyter_capacity.clusters.yarn.forecast.lookup import (
    existing_queue,
    find_queue,
    not_found,
    submit_name,
)
from jupyter_capacity.clusters.yarn.settings.queue_rules import (
    SPECIFIED,
    USER,
    QueueRule,
    QueueRules,
)
from jupyter_capacity.clusters.yarn.snapshot import YarnSnapshot
from jupyter_capacity.model.demand import Demand
from jupyter_capacity.model.forecast import QueueNotFound
from jupyter_capacity.model.snapshot import DEFAULT_QUEUE, ROOT, Queue

UNDECIDED = "placement_unknown"
REJECTED = "placement_rejected"

_UNREAD_MAPPINGS = (
    "A job that names no queue, or default, may be moved by the cluster's queue mappings, which "
    "could not be read."
)
_UNREAD_FAIR_RULES = (
    "The Fair Scheduler hands a job that names no queue, or default, to placement rules, which "
    "could not be read."
)


class Landing(NamedTuple):
    queue: Queue
    """It is not in the snapshot if it would be made for this job."""
    name: str
    """What the job is submitted with."""
    undecided: str = ""
    """A sentence on rules that have a say, and that could not be followed."""
    doubt: str = ""
    """A sentence on rules that the cluster may or may not have."""


def land(snapshot: YarnSnapshot, name: str, demand: Demand) -> Landing:
    """For a job that is submitted with just this name. Raises `QueueNotFound`."""
    queue, rules = existing_queue(snapshot, name), snapshot.queue_rules
    try:
        if rules is not None:
            return Landing(_by_rules(snapshot, rules, name, queue, demand.user), name)
        if before := _as_before(snapshot, name, demand):
            return Landing(before, name)
        return _without_rules(snapshot, name, queue)
    except QueueNotFound as error:
        if error.code == UNDECIDED and (before := _as_before(snapshot, name, demand)):
            return Landing(before, name)
        if error.code != UNDECIDED or queue is None or not queue.is_leaf:
            raise
        return Landing(queue, name, undecided=error.message)


def land_pick(snapshot: YarnSnapshot, name: str, demand: Demand) -> Landing:
    """For a job that we will name a queue for. Raises `QueueNotFound`."""
    if name == DEFAULT_QUEUE and (snapshot.queue_rules or _as_before(snapshot, name, demand)):
        with suppress(QueueNotFound):
            mapped = land(snapshot, name, demand)
            if not mapped.queue.path.endswith(f".{name}"):
                return mapped
    try:
        queue = find_queue(snapshot, name)
    except QueueNotFound:
        return land(snapshot, name, demand)
    return land_on(snapshot, queue, demand)


def land_on(snapshot: YarnSnapshot, queue: Queue, demand: Demand) -> Landing:
    """For a job that asks for this queue in the best way. Raises `QueueNotFound`."""
    name, rules = submit_name(snapshot, queue), snapshot.queue_rules
    if rules is None and queue.is_leaf and (before := _as_before(snapshot, name, demand)):
        return Landing(before, name)
    if queue.needs_mapping:
        try:
            mapped = _follow(snapshot, rules, name, demand.user) if rules else None
        except QueueNotFound as error:
            if error.is_rejected:
                raise
            return Landing(queue, name, undecided=error.message)
        if rules and not (mapped and mapped.path == queue.path):
            raise _not_mapped(queue)
        return Landing(queue, name, "" if rules else _perhaps_mapped(queue))
    if queue.is_leaf and (name == DEFAULT_QUEUE or (rules and rules.overrides)):
        return land(snapshot, name, demand)
    return Landing(queue, name)


def _as_before(snapshot: YarnSnapshot, name: str, demand: Demand) -> Queue | None:
    """Where the user's latest job with this name went. If one was moved although it named a
    leaf, the Capacity Scheduler's mappings override any name."""
    for asked, path in reversed(demand.experience.landings):
        named = None if asked == DEFAULT_QUEUE else existing_queue(snapshot, asked)
        overrides = named and named.is_leaf and named.path != path
        if asked == name or (overrides and snapshot.scheduler == "capacity"):
            return snapshot.queues.get(path) or _new_queue(snapshot, path)
    if name != DEFAULT_QUEUE or not snapshot.shows_mappings:
        return None
    # Only a mapping can have put a job of theirs in such a queue.
    mapped = (each for each in snapshot.queues.values() if each.needs_mapping)
    return next((each for each in mapped if demand.user in each.users), None)


def _by_rules(
    snapshot: YarnSnapshot, rules: QueueRules, name: str, named: Queue | None, user: str | None
) -> Queue:
    if name == DEFAULT_QUEUE or rules.overrides:
        if mapped := _follow(snapshot, rules, name, user):
            return mapped
        if snapshot.names_start_below_root:
            raise _rejection(snapshot, name)
    queue = named or _new_queue(snapshot, name)
    if queue and not queue.needs_mapping:
        return queue
    if snapshot.maps_short_names and "." not in name:
        mapped = _follow(snapshot, rules, name, user)
        if mapped and mapped.path.endswith(f".{name}"):
            return mapped
    if queue:
        raise _not_mapped(queue)
    raise not_found(snapshot, name, is_rejected=not _may_make_parent(snapshot, name))


def _without_rules(snapshot: YarnSnapshot, name: str, named: Queue | None) -> Landing:
    is_fair = snapshot.names_start_below_root
    if name == DEFAULT_QUEUE:
        if is_fair or snapshot.shows_mappings or named is None or not named.is_leaf:
            raise QueueNotFound(UNDECIDED, _UNREAD_FAIR_RULES if is_fair else _UNREAD_MAPPINGS)
        return Landing(named, name, doubt=_UNREAD_MAPPINGS)
    if queue := named or _new_queue(snapshot, name):
        return Landing(queue, name, _perhaps_mapped(queue) if queue.needs_mapping else "")
    may_be_placed = (
        is_fair
        or "new_queues" in snapshot.hidden
        or snapshot.shows_mappings
        or _may_make_parent(snapshot, name)
    )
    raise not_found(snapshot, name, is_rejected=not may_be_placed)


def _follow(snapshot: YarnSnapshot, rules: QueueRules, name: str, user: str | None) -> Queue | None:
    """None if no rule places the job."""
    for rule in rules.rules:
        target = rule.target or ""
        if user is None and (rule.user or USER in target):
            raise _depends_on("who submits it")
        if rule.user not in (None, user):
            continue
        if rule.unknowable:
            raise _depends_on(rule.unknowable)
        if rule.target is None:
            raise _rejection(snapshot, name)
        target = target.replace(USER, (user or "").replace(".", "_dot_"))
        target = target.replace(SPECIFIED, "" if name == DEFAULT_QUEUE else name)
        if queue := _target_queue(snapshot, rule, target):
            return queue
        if rule.is_final:
            raise _rejection(snapshot, name)
    return None


def _target_queue(snapshot: YarnSnapshot, rule: QueueRule, target: str) -> Queue | None:
    if not all(target.split(".")):
        return None
    path = _full_path(snapshot, target)
    if queue := snapshot.queues.get(path):
        if snapshot.names_start_below_root:  # Fair settles on a parent too, and then rejects it.
            return queue if rule.creates or not queue.is_undeclared else None
        return queue if queue.is_leaf else None
    if not rule.creates:
        return None
    if queue := _new_queue(snapshot, path):
        return queue
    if _may_make_parent(snapshot, path):
        message = f"YARN would make the queue {path} and its parent, whose limits are not known."
        raise QueueNotFound(UNDECIDED, message)
    if snapshot.names_start_below_root:
        raise not_found(snapshot, target, is_rejected=True)
    return None


def _full_path(snapshot: YarnSnapshot, name: str) -> str:
    """A rule's target may begin with a parent's short name."""
    first, dot, rest = name.partition(".")
    if first == ROOT or snapshot.names_start_below_root:
        return name if first == ROOT else f"{ROOT}.{name}"
    paths = snapshot.paths_by_short_name.get(first, [])
    return paths[0] + dot + rest if len(paths) == 1 else name


def _new_queue(snapshot: YarnSnapshot, name: str) -> Queue | None:
    path = _full_path(snapshot, name)
    parent_path, _, short_name = path.rpartition(".")
    parent = snapshot.queues.get(parent_path)
    if parent is None or parent.template is None or not short_name or path in snapshot.queues:
        return None
    return structs.replace(parent.template, path=path)


def _may_make_parent(snapshot: YarnSnapshot, name: str) -> bool:
    """The template of a parent that is itself yet to be made is not reported."""
    parent_path = ancestor = _full_path(snapshot, name).rpartition(".")[0]
    while ancestor and ancestor not in snapshot.queues:
        ancestor = ancestor.rpartition(".")[0]
    template = snapshot.queues[ancestor].template if ancestor not in ("", parent_path) else None
    return template is not None and not template.needs_mapping


def _perhaps_mapped(queue: Queue) -> str:
    return (
        f"Queue {queue.path} takes only the jobs that a queue mapping sends it, and the mappings "
        "could not be read."
    )


def _not_mapped(queue: Queue) -> QueueNotFound:
    message = (
        f"Queue {queue.path} takes only the jobs that a queue mapping sends it, and none sends "
        "this one. Name no queue to be mapped, or pick another."
    )
    return QueueNotFound(REJECTED, message, is_rejected=True)


def _depends_on(what: str) -> QueueNotFound:
    return QueueNotFound(
        UNDECIDED,
        f"The cluster's rules place this job by {what}, which cannot be checked from here.",
    )


def _rejection(snapshot: YarnSnapshot, name: str) -> QueueNotFound:
    if name != DEFAULT_QUEUE and existing_queue(snapshot, name) is None:
        return not_found(snapshot, name, is_rejected=True)
    what = "no queue, or default" if name == DEFAULT_QUEUE else name
    message = f"The cluster's placement rules reject a job that names {what}. Pick another queue."
    return QueueNotFound(REJECTED, message, is_rejected=True)
