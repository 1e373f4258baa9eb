"""The Fair Scheduler's reply as a snapshot."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from jupyter_capacity.clusters.yarn.forecast.rounding import DEFAULT_ROUNDING
from jupyter_capacity.clusters.yarn.replies.decoding import (
    Reply,
    ResourceJson,
    ResourceReader,
    Whole,
    as_list,
    parent_of,
    queues_by_path,
    resource_reader,
)
from jupyter_capacity.clusters.yarn.replies.details import (
    ClusterDetails,
    build_partition,
    largest_container,
)
from jupyter_capacity.clusters.yarn.settings.cluster import ClusterSettings
from jupyter_capacity.clusters.yarn.settings.fair import DEFAULT_DRIVER_SHARE, Allocations
from jupyter_capacity.clusters.yarn.snapshot import Hidden, Rounding, YarnSnapshot
from jupyter_capacity.model.resources import NOTHING, UNLIMITED, Resources
from jupyter_capacity.model.snapshot import DEFAULT_PARTITION, ROOT, Certainty, Queue, Share

_ALWAYS_THERE = (ROOT, f"{ROOT}.default")


class FairQueueJson(Reply):
    queue_name: str | None = None
    type: str | list[str] | None = None
    child_queues: list[FairQueueJson] | FairQueueJson | None = None
    queue: list[FairQueueJson] | FairQueueJson | None = None
    """Newer versions wrap the children in a nameless object with this field."""
    cluster_resources: ResourceJson | None = None
    used_resources: ResourceJson | None = None
    min_resources: ResourceJson | None = None
    max_resources: ResourceJson | None = None
    fair_resources: ResourceJson | None = None
    steady_fair_resources: ResourceJson | None = None
    max_container_allocation: ResourceJson | None = None
    am_used_resources: ResourceJson | None = None
    am_max_resources: ResourceJson | None = None
    max_apps: Whole = UNLIMITED
    num_active_apps: Whole | None = None
    num_pending_apps: Whole = 0
    preemptable: bool | None = None


class FairJson(Reply):
    root_queue: FairQueueJson


def fair_snapshot(root: FairQueueJson, details: ClusterDetails) -> YarnSnapshot:
    read, tree = resource_reader(root.cluster_resources), queues_by_path(root, _children)
    if details.allocations and not details.allocations.describes(tree):
        details = replace(details, allocations=None)
    settings, allocations = details.settings, details.allocations
    total = root.cluster_resources and read(root.cluster_resources)
    free = (total or NOTHING).minus(read(root.used_resources))
    queues = {path: _queue(json, path, details, read, free) for path, json in tree.items()}
    for queue in reversed(queues.values()):
        if allocations:
            _fill_from_file(
                queue, allocations, settings, queues[ROOT].shares[DEFAULT_PARTITION].cap
            )
        if queue.parent:
            # Applications held back below do not count against the parent's limit.
            running = min(queue.applications, queue.max_running_applications)
            queues[queue.parent].applications += running
    partition = build_partition(total, details.nodes)
    unread: dict[Hidden, bool] = {
        "settings": not settings.values,
        "scheduler_settings": not allocations,
    }
    minimum = details.minimum_container or DEFAULT_ROUNDING.minimum
    return YarnSnapshot(
        "fair",
        queues,
        {DEFAULT_PARTITION: partition},
        rounding=Rounding(minimum, settings.fair_increment),
        enforces_cores=True,
        names_start_below_root=True,
        largest_container=largest_container([partition], details),
        queue_rules=allocations.placement(settings) if allocations else None,
        hidden=frozenset(name for name, is_unread in unread.items() if is_unread),
    )


def _queue(
    json: FairQueueJson, path: str, details: ClusterDetails, read: ResourceReader, free: Resources
) -> Queue:
    is_leaf = json.num_active_apps is not None or "fairSchedulerLeafQueueInfo" in (json.type or "")
    share = _share(json, read)
    fraction = details.allocations.driver_share(path) if details.allocations else None
    share.drivers_limit, share.drivers_limit_is = _driver_limit(json, read, free, fraction)
    share.drivers_fraction = fraction
    return Queue(
        path,
        parent_of(path),
        is_leaf and path != ROOT and not _children(json),
        {DEFAULT_PARTITION: share},
        max_container=details.max_container(read(json.max_container_allocation)),
        applications=(json.num_active_apps or 0) + json.num_pending_apps,
        waiting_applications=max(json.num_pending_apps, 0),
        max_running_applications=json.max_apps,
        minimum_mib=read(json.min_resources).memory_mib,
        # Queues call themselves preemptable even where preemption is switched off.
        preemptable=False if details.settings.fair_preempts is False else json.preemptable,
    )


def _fill_from_file(
    queue: Queue, allocations: Allocations, settings: ClusterSettings, total: Resources | None
) -> None:
    queue.is_undeclared = queue.path not in allocations.queues and queue.path not in _ALWAYS_THERE
    queue.weight = allocations.weight(queue.path)
    queue.submitters = allocations.submitters(queue.path)
    if not queue.is_leaf and total:
        cap = allocations.cap_of_new_child(queue.path, total)
        share = Share(NOTHING, 0, cap, drivers_fraction=allocations.driver_share(""))
        queue.template = Queue(
            queue.path,
            queue.path,
            True,
            {DEFAULT_PARTITION: share},
            max_container=queue.max_container,
            max_running_applications=allocations.max_running_in_new_queue,
            weight=1,
            submitters=queue.submitters,
        )


def _share(json: FairQueueJson, read: ResourceReader) -> Share:
    used, cap = read(json.used_resources), json.max_resources and read(json.max_resources)
    guarantee = json.steady_fair_resources and read(json.steady_fair_resources)
    if guarantee is not None and not guarantee.vcores:
        # The default policy shares out memory alone.
        guarantee = Resources(guarantee.memory_mib, UNLIMITED, UNLIMITED)
    percent = round(100 * used.share_of(cap), 2) if cap and cap.memory_mib else None
    return Share(used, percent, cap, guarantee, drivers_used=read(json.am_used_resources))


def _driver_limit(
    json: FairQueueJson, read: ResourceReader, free: Resources, configured: float | None
) -> tuple[Resources | None, Certainty]:
    """The reply gives the limit as it was when a driver last asked for room.

    `free` is the cluster's room, and `configured` the allocation file's maxAMShare.
    """
    reported, fair_share = read(json.am_max_resources), read(json.fair_resources)
    if not reported.memory_mib or not (json.num_active_apps or json.num_pending_apps):
        return None, "known"
    if json.num_pending_apps > 0:
        return reported, "known"
    cap, steady = read(json.max_resources), read(json.steady_fair_resources)
    fraction = configured
    if fraction is None:
        fraction = _driver_fraction(reported.memory_mib, (fair_share, cap, steady))
    if fraction is not None and not 0 <= fraction <= 1:
        return None, "known"
    if fraction is None or not fair_share.memory_mib:
        return reported, "stale"
    # What the scheduling policy does not share out is taken from what is free now.
    pairs = zip(fair_share, free.least(cap), strict=True)
    whole = Resources(*(shared or spare for shared, spare in pairs))
    is_sure = fraction in (configured, DEFAULT_DRIVER_SHARE)
    return whole.part(fraction), "known" if is_sure else "inferred"


def _driver_fraction(limit_mib: int, wholes: Iterable[Resources]) -> float | None:
    """The queue's unreported maxAMShare, guessed as the multiple of 5% that gives the limit."""
    candidates = [
        fraction
        for whole in wholes
        if 0 < limit_mib <= whole.memory_mib
        and (fraction := round(20 * limit_mib / whole.memory_mib) / 20)
        and whole.part(fraction).memory_mib == limit_mib
    ]
    if DEFAULT_DRIVER_SHARE in candidates:
        return DEFAULT_DRIVER_SHARE
    return candidates[0] if candidates else None


def _children(json: FairQueueJson) -> list[FairQueueJson]:
    listed = as_list(json.child_queues)
    return [
        child
        for entry in listed
        for child in ([entry] if entry.queue_name else as_list(entry.queue))
        if child.queue_name
    ]
