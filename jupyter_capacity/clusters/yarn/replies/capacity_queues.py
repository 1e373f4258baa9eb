"""One Capacity Scheduler queue: its state, limits and users."""

from collections.abc import Mapping

from jupyter_capacity.clusters.yarn.replies.capacity_json import QueueJson, UserJson, UserListJson
from jupyter_capacity.clusters.yarn.replies.capacity_shares import read_shares, usages_of
from jupyter_capacity.clusters.yarn.replies.decoding import ResourceReader, as_list, finite
from jupyter_capacity.clusters.yarn.replies.details import ClusterDetails
from jupyter_capacity.model.resources import UNLIMITED
from jupyter_capacity.model.snapshot import DEFAULT_PARTITION, Partition, Queue, User


def read_queue(
    json: QueueJson,
    path: str,
    parent: str | None,
    partitions: Mapping[str, Partition],
    details: ClusterDetails,
    read: ResourceReader,
) -> Queue:
    labels = as_list(json.node_labels)
    shares = read_shares(json, partitions, read, is_root=parent is None)
    default_label = (json.default_node_label_expression or "").strip()
    maximum = read.optional(json.maximum_allocation)
    queue = Queue(
        path,
        parent,
        parent is not None and _is_leaf(json),
        shares,
        state=(json.state or "RUNNING").upper(),
        # A queue with no labels lists none, but has no figures for any either.
        labels=None if "*" in labels else frozenset(labels or shares),
        default_partition="" if default_label == "<DEFAULT_PARTITION>" else default_label,
        max_container=maximum if maximum and maximum[0] else details.configured_maximum,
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
    if json.ordering_policy_info is None:
        queue.serves_in_order = own.ordering_policy(path) == "fifo"
    if not (release.answers_access_checks or details.settings.has_own_authorizer):
        queue.submitters = own.submitters(path)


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
    usages = usages_of(json.resources)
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
