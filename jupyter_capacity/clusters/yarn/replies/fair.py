"""The Fair Scheduler's reply as a snapshot."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from jupyter_capacity.clusters.yarn.forecast.rounding import DEFAULT_ROUNDING
from jupyter_capacity.clusters.yarn.replies.decoding import (
    Reply,
    ResourceJson,
    ResourceReader,
    Whole,
    as_list,
    check_tree_size,
    lists_gpus,
)
from jupyter_capacity.clusters.yarn.replies.details import (
    ClusterDetails,
    build_partition,
    largest_container,
)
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


class FairInfoJson(Reply):
    root_queue: FairQueueJson


class FairSchedulerJson(Reply):
    scheduler_info: FairInfoJson


class FairReply(Reply):
    scheduler: FairSchedulerJson


def fair_snapshot(root: FairQueueJson, details: ClusterDetails) -> YarnSnapshot:
    read = ResourceReader(lists_gpus(root.cluster_resources))
    if details.allocations and not details.allocations.describes(set(_paths(root, 1))):
        details = replace(details, allocations=None)
    tree = _Tree(details, read, read(root.cluster_resources).minus(read(root.used_resources)))
    tree.add(root, ROOT, None, 1)
    step = details.settings.fair_increment
    partition = build_partition(read.optional(root.cluster_resources), details.nodes)
    unread: dict[Hidden, bool] = {
        "settings": not details.settings.values,
        "scheduler_settings": not details.allocations,
    }
    return YarnSnapshot(
        "fair",
        tree.queues,
        {DEFAULT_PARTITION: partition},
        rounding=Rounding(details.minimum_container or DEFAULT_ROUNDING.minimum, step),
        enforces_cores=True,
        names_start_below_root=True,
        largest_container=largest_container([partition], details),
        queue_rules=details.allocations.placement(details.settings)
        if details.allocations
        else None,
        hidden=frozenset(name for name, is_unread in unread.items() if is_unread),
    )


@dataclass
class _Tree:
    details: ClusterDetails
    read: ResourceReader
    free: Resources
    queues: dict[str, Queue] = field(default_factory=dict)

    def add(self, json: FairQueueJson, path: str, parent: str | None, depth: int) -> Queue:
        check_tree_size(depth, len(self.queues))
        children = _children(json)
        is_leaf = json.num_active_apps is not None or "fairSchedulerLeafQueueInfo" in (
            json.type or ""
        )
        maximum = self.read.optional(json.max_container_allocation)
        queue = self.queues[path] = Queue(
            path,
            parent,
            is_leaf and parent is not None and not children,
            {DEFAULT_PARTITION: self._share(json, path)},
            max_container=maximum if maximum and maximum[0] else self.details.configured_maximum,
            applications=(json.num_active_apps or 0) + json.num_pending_apps,
            waiting_applications=max(json.num_pending_apps, 0),
            max_running_applications=json.max_apps,
            minimum_mib=self.read(json.min_resources).memory_mib,
            # Queues call themselves preemptable even where preemption is switched off.
            preemptable=False if self.details.settings.fair_preempts is False else json.preemptable,
        )
        if self.details.allocations:
            self._fill_from_file(queue, self.details.allocations)
        for child in children:
            child_path = f"{path}.{(child.queue_name or '').rpartition('.')[2]}"
            if child_path not in self.queues:
                added = self.add(child, child_path, path, depth + 1)
                # Applications held back below do not count against this queue's limit.
                queue.applications += min(added.applications, added.max_running_applications)
        return queue

    def _fill_from_file(self, queue: Queue, allocations: Allocations) -> None:
        queue.is_undeclared = (
            queue.path not in allocations.queues and queue.path not in _ALWAYS_THERE
        )
        queue.weight = allocations.weight(queue.path)
        queue.shares[DEFAULT_PARTITION].drivers_fraction = allocations.driver_share(queue.path)
        if not self.details.settings.release.answers_access_checks:
            queue.submitters = allocations.submitters(queue.path)
        total = self.queues[ROOT].shares[DEFAULT_PARTITION].cap
        if not queue.is_leaf and total:
            cap = allocations.cap_of_new_child(queue.path, total)
            queue.template = Queue(
                queue.path,
                queue.path,
                True,
                {
                    DEFAULT_PARTITION: Share(
                        NOTHING, 0, cap, drivers_fraction=allocations.driver_share("")
                    )
                },
                max_container=queue.max_container,
                max_running_applications=allocations.max_running_in_new_queue,
                weight=1,
                submitters=queue.submitters,
            )

    def _share(self, json: FairQueueJson, path: str) -> Share:
        used, cap = self.read(json.used_resources), self.read.optional(json.max_resources)
        guarantee = self.read.optional(json.steady_fair_resources)
        if guarantee is not None and not guarantee.vcores:
            # The default policy shares out memory alone.
            guarantee = Resources(guarantee.memory_mib, UNLIMITED, UNLIMITED)
        limit, certainty = self._driver_limit(json, path)
        return Share(
            used=used,
            used_percent=round(100 * used.share_of(cap), 2) if cap and cap.memory_mib else None,
            cap=cap,
            guarantee=guarantee,
            drivers_used=self.read(json.am_used_resources),
            drivers_limit=limit,
            drivers_limit_is=certainty,
        )

    def _driver_limit(self, json: FairQueueJson, path: str) -> tuple[Resources | None, Certainty]:
        """The reply gives the limit as it was when a driver last asked for room."""
        reported, fair_share = self.read(json.am_max_resources), self.read(json.fair_resources)
        if not reported.memory_mib or not (json.num_active_apps or json.num_pending_apps):
            return None, "known"
        if json.num_pending_apps > 0:
            return reported, "known"
        cap, steady = self.read(json.max_resources), self.read(json.steady_fair_resources)
        if allocations := self.details.allocations:
            fraction: float | None = allocations.driver_share(path)
        else:
            fraction = _driver_fraction(reported.memory_mib, (fair_share, cap, steady))
        if fraction is not None and not 0 <= fraction <= 1:
            return None, "known"
        if fraction is None or not fair_share.memory_mib:
            return reported, "stale"
        # What the scheduling policy does not share out is taken from what is free now.
        free = self.free.least(cap)
        whole = Resources(
            *(shared or spare for shared, spare in zip(fair_share, free, strict=True))
        )
        is_sure = allocations or fraction == DEFAULT_DRIVER_SHARE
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


def _paths(json: FairQueueJson, depth: int) -> Iterator[str]:
    check_tree_size(depth, 0)
    yield json.queue_name or ROOT
    for child in _children(json):
        yield from _paths(child, depth + 1)


def _children(json: FairQueueJson) -> list[FairQueueJson]:
    listed = as_list(json.child_queues)
    return [
        child
        for entry in listed
        for child in ([entry] if entry.queue_name else as_list(entry.queue))
        if child.queue_name
    ]
