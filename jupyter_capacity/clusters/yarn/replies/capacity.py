"""The Capacity Scheduler's reply as a snapshot."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace

from jupyter_capacity.clusters.yarn.forecast.rounding import DEFAULT_ROUNDING, round_up
from jupyter_capacity.clusters.yarn.replies.capacity_json import QueueJson, children_of
from jupyter_capacity.clusters.yarn.replies.capacity_queues import (
    capacities_of,
    read_queue,
    read_submitters,
)
from jupyter_capacity.clusters.yarn.replies.capacity_templates import add_templates
from jupyter_capacity.clusters.yarn.replies.decoding import (
    ResourceReader,
    queues_by_path,
    resource_reader,
)
from jupyter_capacity.clusters.yarn.replies.details import (
    ClusterDetails,
    build_partition,
    largest_container,
)
from jupyter_capacity.clusters.yarn.settings.capacity import PREFIX, below
from jupyter_capacity.clusters.yarn.settings.mappings import queue_mappings
from jupyter_capacity.clusters.yarn.snapshot import Hidden, Rounding, YarnSnapshot
from jupyter_capacity.model.resources import NOTHING, Resources, sum_of
from jupyter_capacity.model.snapshot import DEFAULT_PARTITION, ROOT, Partition, Queue, Share

# The preemption monitor leaves a queue alone until it is this far over its guarantee.
_PREEMPTED_FROM = 1.1


def capacity_snapshot(root: QueueJson, details: ClusterDetails) -> YarnSnapshot:
    tree = queues_by_path(root, children_of)
    # The last queue is a leaf, and shows which fields this version reports.
    leaf, root_capacities = next(reversed(tree.values())), capacities_of(root, is_root=True)[0]
    read = resource_reader(
        root_capacities.effective_max_resource, root.maximum_allocation, leaf.resources_used
    )
    own = details.capacity_settings
    if own and own.is_copy and not own.describes({at: json.capacity for at, json in tree.items()}):
        details = replace(details, capacity_settings=None)
    partitions = _partitions(tree, details, read)
    queues = {
        path: read_queue(json, path, partitions, details, read) for path, json in tree.items()
    }
    read_submitters(tree, queues, details)
    _total_the_root(queues, partitions)
    _total_the_held_back(queues)
    enforces_cores = _enforces_cores(queues, partitions)
    _settle_percentages(queues.values(), enforces_cores)
    _mark_reclaimable(queues)
    minimum = details.minimum_container or _guess_minimum(queues.values())
    step = Resources(max(minimum.memory_mib, 1), max(minimum.vcores, 1) if enforces_cores else 1)
    if root_capacities.effective_min_resource is None:
        _round_guarantees(queues.values(), Rounding(step, step))
    add_templates(tree, queues, details)
    cluster, own, release = details.settings, details.capacity_settings, details.settings.release
    # A site may keep its mappings in yarn-site.xml.
    mappings = queue_mappings(own.values if own else below(PREFIX, cluster.values), cluster)
    has_running_limits = release.limits_parallel_applications
    return YarnSnapshot(
        "capacity",
        queues,
        partitions,
        rounding=Rounding(step, step),
        enforces_cores=enforces_cores,
        exempts_first_driver=True,
        lists_partitions=root.capacities is not None
        or (details.nodes is not None and not any(n.partition for n in details.nodes)),
        largest_container=largest_container(partitions.values(), details),
        takes_full_paths=release.takes_full_paths,
        driver_partition=cluster.driver_label,
        keeps_empty_driver_label=not release.is_3_4_or_later,
        limits_each_resource_of_drivers=release.limits_each_resource_of_drivers,
        lends_to_drivers=cluster.lends_to_drivers,
        enforces_access_lists=cluster.enforces_access_lists,
        unguaranteed_users_reach_cap=release.is_3_4_or_later,
        max_running_by_user=own.max_running_by_user if own and has_running_limits else {},
        queue_rules=mappings if own or mappings.rules else None,
        maps_short_names=release.creates_queues and not release.is_3_4_or_later,
        hidden=_hidden(leaf, partitions, details),
    )


def _hidden(
    leaf: QueueJson, partitions: Mapping[str, Partition], details: ClusterDetails
) -> frozenset[Hidden]:
    release = details.settings.release
    has_running_limits = release.limits_parallel_applications
    unread: dict[Hidden, bool] = {
        "settings": not details.settings.values,
        "access_lists": not leaf.queue_acls,
        "labels": len(partitions) > 1 and not details.exclusive_by_label,
    }
    if not details.capacity_settings:
        unread |= {
            "scheduler_settings": True,
            "running_limits": has_running_limits and leaf.max_parallel_apps is None,
            "ordering": leaf.ordering_policy_info is None,
            "new_queues": release.creates_queues and leaf.auto_create_child_queue_enabled is None,
        }
    return frozenset(name for name, is_unread in unread.items() if is_unread)


def _partitions(
    tree: Mapping[str, QueueJson], details: ClusterDetails, read: ResourceReader
) -> dict[str, Partition]:
    named = (each.partition_name or "" for json in tree.values() for each in capacities_of(json))
    totals = dict.fromkeys([DEFAULT_PARTITION, *details.exclusive_by_label, *named])
    for each in capacities_of(tree[ROOT], is_root=True):
        if (each.absolute_max_capacity or 0) > 0 and each.effective_max_resource:
            totals[each.partition_name or ""] = read(each.effective_max_resource)
    nodes = details.nodes
    # A fork that counts GPUs for its queues but not for its nodes gives no usable total.
    if any(queue.am_limit and queue.am_limit.vendor_gpus for queue in tree.values()):
        nodes = nodes if any(node.size.gpus for node in nodes or ()) else None
    return {
        name: build_partition(
            total,
            None if nodes is None else [node for node in nodes if node.partition == name],
            lends_idle_room=not details.exclusive_by_label.get(name, True),
        )
        for name, total in totals.items()
    }


def _total_the_root(queues: Mapping[str, Queue], partitions: Mapping[str, Partition]) -> None:
    """The root reports neither its use nor its applications."""
    root = queues[ROOT]
    children = [queue for queue in queues.values() if queue.parent == ROOT]
    root.applications = sum(child.applications for child in children)
    root.shares = shares = dict(root.shares)
    for name, partition in partitions.items():
        share = shares.setdefault(name, Share(cap=partition.total))
        share.used = sum_of(child.shares[name].used for child in children if name in child.shares)


def _total_the_held_back(queues: dict[str, Queue]) -> None:
    for queue in reversed(queues.values()):
        if queue.held_back_applications and queue.parent is not None:
            queues[queue.parent].held_back_applications += queue.held_back_applications


def _round_guarantees(queues: Iterable[Queue], rounding: Rounding) -> None:
    """The versions that report no guarantee in resources round it up before they use it."""
    for queue in queues:
        for share in queue.shares.values():
            share.guarantee = share.guarantee and round_up(share.guarantee, rounding)


def _enforces_cores(queues: Mapping[str, Queue], partitions: Mapping[str, Partition]) -> bool:
    """The reply does not name the resource calculator, but its figures give it away."""
    for name, partition in partitions.items():
        share, total = queues[ROOT].shares[name], partition.total
        if total and total.gpus:
            return True
        if total and total.memory_mib and total.vcores and share.used_percent is not None:
            by_memory, by_cores = (100 * share.used[i] / total[i] for i in (0, 1))
            if by_cores > by_memory + 1 and abs(share.used_percent - by_memory) < 0.1:
                return False
            if by_cores > by_memory + 1 and abs(share.used_percent - by_cores) < 0.1:
                return True
    # The calculator that ignores cores leaves at most one in every limit that it computes.
    return any(
        share.drivers_limit is not None and share.drivers_limit.vcores > 1
        for queue in queues.values()
        for share in queue.shares.values()
    )


def _settle_percentages(queues: Iterable[Queue], enforces_cores: bool) -> None:
    """Resources are exact where percentages, of different resources, may understate."""
    for queue in queues:
        for share in queue.shares.values():
            cap, percent = share.cap, share.used_percent
            if percent == 0 and share.used is NOTHING and cap and cap[0]:
                continue
            if cap is not None and not cap[0]:
                percent = None
            elif cap is not None:
                exact = share.used.share_of(cap) if enforces_cores else share.used[0] / cap[0]
                percent = max(percent or 0.0, 100 * exact)
            share.used_percent = None if percent is None else round(max(percent, 0.0), 2)


def _mark_reclaimable(queues: dict[str, Queue]) -> None:
    for queue in reversed(queues.values()):
        if queue.parent is None or (queue.is_leaf and not queue.preemptable):
            continue
        for name, share in queue.shares.items():
            above = queues[queue.parent].shares.get(name)
            if above is None or share.guarantee is None or share.used[0] <= share.guarantee[0]:
                continue
            # Drivers are the last to be preempted, so they are not counted on.
            takeable = share.used.minus(share.drivers_used) if queue.is_leaf else share.reclaimable
            excess = share.used.minus(share.guarantee.times(_PREEMPTED_FROM, round_up=True))
            above.reclaimable = above.reclaimable.plus(excess.least(takeable))


def _guess_minimum(queues: Iterable[Queue]) -> Resources:
    """YARN's default, unless running drivers show that the step is finer."""
    stock = DEFAULT_ROUNDING.minimum
    drivers = (share.drivers_used[0] for queue in queues for share in queue.shares.values())
    step_mib = math.gcd(stock.memory_mib, *drivers)
    return Resources(step_mib, 1) if step_mib >= 128 else stock
