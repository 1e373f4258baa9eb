"""One Capacity Scheduler queue's figures for each partition."""

from collections.abc import Mapping

from jupyter_capacity.clusters.yarn.replies.capacity_json import (
    CapacitiesJson,
    QueueJson,
    UsageJson,
    UsageListJson,
)
from jupyter_capacity.clusters.yarn.replies.decoding import ResourceReader, as_list, finite
from jupyter_capacity.model.resources import NOTHING, Resources
from jupyter_capacity.model.snapshot import DEFAULT_PARTITION, Partition, Share

_NO_USAGE = UsageJson()


def capacities_of(queue: QueueJson, *, is_root: bool = False) -> list[CapacitiesJson]:
    if queue.capacities and (listed := as_list(queue.capacities.queue_capacities_by_partition)):
        return listed
    return [
        CapacitiesJson(
            absolute_capacity=100 if is_root else queue.absolute_capacity,
            absolute_used_capacity=queue.used_capacity if is_root else queue.absolute_used_capacity,
            absolute_max_capacity=100 if is_root else queue.absolute_max_capacity,
        )
    ]


def usages_of(resources: UsageListJson | None) -> dict[str, UsageJson]:
    listed = as_list(resources.resource_usages_by_partition) if resources else []
    return {usage.partition_name or DEFAULT_PARTITION: usage for usage in listed}


def read_shares(
    queue: QueueJson, partitions: Mapping[str, Partition], read: ResourceReader, *, is_root: bool
) -> dict[str, Share]:
    """`used_percent` is left as the scheduler's percentages give it."""
    usages = usages_of(queue.resources) or {
        DEFAULT_PARTITION: UsageJson(
            used=queue.resources_used, am_used=queue.am_used, am_limit=queue.am_limit
        )
    }
    shares = {}
    for capacities in capacities_of(queue, is_root=is_root):
        name = capacities.partition_name or DEFAULT_PARTITION
        if name in partitions:
            shares[name] = _share(capacities, usages.get(name, _NO_USAGE), partitions[name], read)
    return shares


def _share(
    capacities: CapacitiesJson, usage: UsageJson, partition: Partition, read: ResourceReader
) -> Share:
    used_percent = finite(capacities.absolute_used_capacity)
    cap_percent = finite(capacities.absolute_max_capacity)
    if capacities.effective_max_resource is not None:
        cap: Resources | None = read(capacities.effective_max_resource)
    else:
        cap = _part_of(partition.total, cap_percent)
    if capacities.effective_min_resource is not None:
        guarantee: Resources | None = read(capacities.effective_min_resource)
    else:
        guarantee = _part_of(partition.total, finite(capacities.absolute_capacity), round_up=True)
    drivers_percent = finite(capacities.max_am_percent)
    has_percentages = used_percent is not None and cap_percent is not None and cap_percent > 1e-9
    return Share(
        read(usage.used),
        100 * used_percent / cap_percent if has_percentages else None,  # type: ignore[operator]
        cap,
        guarantee,
        read(usage.pending),
        read(usage.am_used),
        read(usage.am_limit) if usage.am_limit is not None else None,
        drivers_percent / 100 if drivers_percent and drivers_percent > 0 else None,
    )


def _part_of(
    total: Resources | None, percent: float | None, *, round_up: bool = False
) -> Resources | None:
    if percent is not None and percent <= 0:
        return NOTHING
    return (
        None if total is None or percent is None else total.times(percent / 100, round_up=round_up)
    )
