"""One Capacity Scheduler queue: its state, limits, users and share of each partition."""

from collections.abc import Mapping

from jupyter_capacity.clusters.yarn.replies.capacity_json import (
    CapacitiesJson,
    QueueJson,
    UsageJson,
    UsageListJson,
    UserJson,
    UserListJson,
)
from jupyter_capacity.clusters.yarn.replies.decoding import (
    ResourceReader,
    as_list,
    finite,
    parent_of,
)
from jupyter_capacity.clusters.yarn.replies.details import ClusterDetails
from jupyter_capacity.clusters.yarn.settings.access_lists import NOBODY, admitted_by
from jupyter_capacity.model.resources import NOTHING, UNLIMITED, Resources
from jupyter_capacity.model.snapshot import DEFAULT_PARTITION, ROOT, Partition, Queue, Share, User

_NO_USAGE = UsageJson()
_RIGHTS = ("SUBMIT_APP", "ADMINISTER_QUEUE")


def read_queue(
    json: QueueJson,
    path: str,
    partitions: Mapping[str, Partition],
    details: ClusterDetails,
    read: ResourceReader,
) -> Queue:
    labels = as_list(json.node_labels)
    shares = _shares(json, partitions, read, is_root=path == ROOT)
    default_label = (json.default_node_label_expression or "").strip()
    queue = Queue(
        path,
        parent_of(path),
        path != ROOT and _is_leaf(json),
        shares,
        state=(json.state or "RUNNING").upper(),
        # A queue with no labels lists none, but has no figures for any either.
        labels=None if "*" in labels else frozenset(labels or shares),
        default_partition="" if default_label == "<DEFAULT_PARTITION>" else default_label,
        max_container=details.max_container(read(json.maximum_allocation)),
        applications=json.num_applications,
        max_running_applications=min(
            UNLIMITED if json.max_parallel_apps is None else json.max_parallel_apps,
            json.max_active_applications,
        ),
    )
    if queue.is_leaf:
        _read_leaf(json, queue, details, read)
    _fill_from_settings(json, queue, details)
    return queue


def _read_leaf(
    json: QueueJson, queue: Queue, details: ClusterDetails, read: ResourceReader
) -> None:
    if json.num_active_applications is not None:
        runnable = json.num_active_applications + json.num_pending_applications
        queue.held_back_applications = max(json.num_applications - runnable, 0)
    queue.waiting_applications = _waiting_applications(json) + queue.held_back_applications
    queue.needs_mapping = json.is_auto_created_leaf_queue or json.creation_method == "dynamicLegacy"
    if not (queue.needs_mapping and details.settings.release.is_3_4_or_later):
        queue.max_applications = json.max_applications
        queue.max_applications_per_user = json.max_applications_per_user
    users = json.users.user if isinstance(json.users, UserListJson) else json.users
    if users:
        queue.users = {user.username: _user(user, read) for user in as_list(users)}
    queue.user_limit_factor = finite(json.user_limit_factor)
    queue.user_minimum_percent = max(finite(json.user_limit) or 100, 0)
    queue.serves_in_order = json.ordering_policy_info in (None, "fifo", "FifoOrderingPolicy")
    if json.preemption_disabled is not None:
        queue.preemptable = not json.preemption_disabled
    queue.preempts_within = not json.intra_queue_preemption_disabled


def _fill_from_settings(json: QueueJson, queue: Queue, details: ClusterDetails) -> None:
    """What older versions enforce without reporting it."""
    own, path, release = details.capacity_settings, queue.path, details.settings.release
    if own is None:
        return
    if json.max_parallel_apps is None and release.limits_parallel_applications:
        queue.max_running_applications = own.max_running_applications(path)
    if json.maximum_allocation is None and queue.max_container:
        queue.max_container = queue.max_container.least(own.max_container(path))
    if queue.is_leaf and (weights := own.user_weights(path)):  # Reported only for active users.
        queue.users = {name: User(weight=each) for name, each in weights.items()} | dict(
            queue.users
        )
    if json.ordering_policy_info is None:
        queue.serves_in_order = own.ordering_policy(path) == "fifo"


def read_submitters(
    tree: Mapping[str, QueueJson], queues: Mapping[str, Queue], details: ClusterDetails
) -> None:
    """Rights are inherited, and the right to administer a queue includes submitting to it."""
    if details.settings.has_own_authorizer:
        return
    for path, json in tree.items():
        queue = queues[path]
        listed = as_list(json.queue_acls.queue_acl if json.queue_acls else None)
        if listed:
            lists = (each.access_control_list for each in listed if each.access_type in _RIGHTS)
            inherited = queues[queue.parent].submitters if queue.parent else NOBODY
            queue.submitters = admitted_by(lists, inherited)
        elif details.capacity_settings:
            queue.submitters = details.capacity_settings.submitters(path)


def _is_leaf(json: QueueJson) -> bool:
    """A parent may have no children yet, so their absence says nothing."""
    if json.type:
        return "capacitySchedulerLeafQueueInfo" in json.type
    if json.queue_type:
        return json.queue_type == "leaf"
    return json.num_active_applications is not None


def _waiting_applications(json: QueueJson) -> int:
    """At least this many: an active application with no container waits too, but is not listed."""
    active = json.num_active_applications or 0
    without_container = 0 if json.num_containers is None else max(active - json.num_containers, 0)
    return max(json.num_pending_applications, 0) + without_container


def _user(json: UserJson, read: ResourceReader) -> User:
    usages = _usages(json.resources)
    used = {name: read(usage.used) for name, usage in usages.items()}
    drivers = {name: read(usage.am_used) for name, usage in usages.items()}
    return User(
        used=used or {DEFAULT_PARTITION: read(json.resources_used)},
        drivers_used=drivers or {DEFAULT_PARTITION: read(json.am_used)},
        applications=json.num_active_applications + json.num_pending_applications,
        waiting_applications=json.num_pending_applications,
        wants_more=json.is_active,
        weight=max(finite(json.user_weight) or 1, 0),
    )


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


def _usages(resources: UsageListJson | None) -> dict[str, UsageJson]:
    listed = as_list(resources.resource_usages_by_partition) if resources else []
    return {usage.partition_name or DEFAULT_PARTITION: usage for usage in listed}


def _shares(
    queue: QueueJson, partitions: Mapping[str, Partition], read: ResourceReader, *, is_root: bool
) -> dict[str, Share]:
    """`used_percent` is left as the scheduler's percentages give it."""
    usages = _usages(queue.resources) or {
        DEFAULT_PARTITION: UsageJson(
            used=queue.resources_used, am_used=queue.am_used, am_limit=queue.am_limit
        )
    }
    shares = {}
    for capacities in capacities_of(queue, is_root=is_root):
        name = capacities.partition_name or DEFAULT_PARTITION
        shares[name] = _share(capacities, usages.get(name, _NO_USAGE), partitions[name].total, read)
    return shares


def _share(
    capacities: CapacitiesJson, usage: UsageJson, total: Resources | None, read: ResourceReader
) -> Share:
    used_percent = finite(capacities.absolute_used_capacity)
    cap_percent = finite(capacities.absolute_max_capacity)
    drivers_percent = finite(capacities.max_am_percent)
    has_percentages = used_percent is not None and cap_percent is not None and cap_percent > 1e-9
    cap, guarantee = capacities.effective_max_resource, capacities.effective_min_resource
    return Share(
        read(usage.used),
        100 * used_percent / cap_percent if has_percentages else None,  # type: ignore[operator]
        read(cap) if cap else _part_of(total, cap_percent),
        read(guarantee)
        if guarantee
        else _part_of(total, finite(capacities.absolute_capacity), round_up=True),
        read(usage.pending),
        read(usage.am_used),
        usage.am_limit and read(usage.am_limit),
        drivers_percent / 100 if drivers_percent and drivers_percent > 0 else None,
    )


def _part_of(
    total: Resources | None, percent: float | None, *, round_up: bool = False
) -> Resources | None:
    if percent is None:
        return None
    return NOTHING if percent <= 0 else total and total.times(percent / 100, round_up=round_up)
