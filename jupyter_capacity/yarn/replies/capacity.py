"""The Capacity Scheduler's reply as a snapshot."""

import math
from collections.abc import Iterable, Iterator, Mapping

from jupyter_capacity.model.resources import NOTHING, Resources
from jupyter_capacity.model.snapshot import (
    DEFAULT_PARTITION,
    ROOT,
    Partition,
    Queue,
    Rounding,
    Share,
    Snapshot,
    User,
)
from jupyter_capacity.yarn.forecast.rounding import DEFAULT_ROUNDING
from jupyter_capacity.yarn.replies.capacity_json import (
    QueueJson,
    QueueListJson,
    UserJson,
    UserListJson,
)
from jupyter_capacity.yarn.replies.capacity_shares import capacities_of, read_shares, usages_of
from jupyter_capacity.yarn.replies.decoding import (
    ResourceReader,
    as_list,
    check_tree_size,
    finite,
    lists_gpus,
)
from jupyter_capacity.yarn.replies.details import ClusterDetails, build_partition

# The preemption monitor leaves a queue alone until it is this far over its guarantee.
_PREEMPTED_FROM = 1.1


def capacity_snapshot(root: QueueJson, details: ClusterDetails) -> Snapshot:
    root_capacities = capacities_of(root, is_root=True)
    read = ResourceReader(
        lists_gpus(root_capacities[0].effective_max_resource) or lists_gpus(root.maximum_allocation)
    )
    tree = list(_walk(root))
    partitions = _partitions(tree, details, read)
    queues = {
        path: _queue(json, path, parent, partitions, details, read) for json, path, parent in tree
    }
    _total_the_root(queues, partitions)
    enforces_cores = _enforces_cores(queues, partitions)
    _settle_percentages(queues.values(), enforces_cores)
    _mark_reclaimable(queues)
    minimum = details.minimum_container or _guess_minimum(queues.values())
    step = Resources(max(minimum.memory_mib, 1), max(minimum.vcores, 1) if enforces_cores else 1)
    return Snapshot(
        "capacity",
        queues,
        partitions,
        Rounding(step, step),
        enforces_cores,
        exempts_first_driver=True,
        lists_partitions=root.capacities is not None
        or (details.nodes is not None and not any(n.partition for n in details.nodes)),
    )


def _walk(root: QueueJson) -> Iterator[tuple[QueueJson, str, str | None]]:
    """Each queue with its path and its parent's; older versions give short names only."""
    stack: list[tuple[QueueJson, str, str | None, int]] = [(root, ROOT, None, 1)]
    seen = {ROOT}
    while stack:
        queue, path, parent, depth = stack.pop()
        check_tree_size(depth, len(seen))
        yield queue, path, parent
        children = queue.queues.queue if isinstance(queue.queues, QueueListJson) else queue.queues
        for child in reversed(as_list(children or None)):
            child_path = f"{path}.{child.queue_name.rpartition('.')[2]}"
            if child_path not in seen:
                seen.add(child_path)
                stack.append((child, child_path, path, depth + 1))


def _partitions(
    tree: list[tuple[QueueJson, str, str | None]], details: ClusterDetails, read: ResourceReader
) -> dict[str, Partition]:
    totals: dict[str, Resources | None] = {DEFAULT_PARTITION: None}
    totals.update(dict.fromkeys(details.exclusive_by_label))
    for queue, _, parent in tree:
        for capacities in capacities_of(queue, is_root=parent is None):
            name = capacities.partition_name or DEFAULT_PARTITION
            if parent is None and (capacities.absolute_max_capacity or 0) > 0:
                totals[name] = read.optional(capacities.effective_max_resource)
            else:
                totals.setdefault(name, None)
    nodes = details.nodes
    # A fork that counts GPUs for its queues but not for its nodes gives no usable total.
    if any(queue.am_limit and queue.am_limit.vendor_gpus for queue, _, _ in tree):
        nodes = nodes if any(node.size.gpus for node in nodes or ()) else None
    return {
        name: build_partition(
            total,
            None if nodes is None else [node for node in nodes if node.partition == name],
            lends_idle_room=not details.exclusive_by_label.get(name, True),
        )
        for name, total in totals.items()
    }


def _queue(
    json: QueueJson,
    path: str,
    parent: str | None,
    partitions: Mapping[str, Partition],
    details: ClusterDetails,
    read: ResourceReader,
) -> Queue:
    labels = as_list(json.node_labels)
    shares = read_shares(json, partitions, read, is_root=parent is None)
    is_leaf = parent is not None and _is_leaf(json)
    queue = Queue(
        path,
        parent,
        is_leaf,
        shares,
        state=(json.state or "RUNNING").upper(),
        # A queue with no labels lists none, but has no figures for any either.
        labels=None if "*" in labels else frozenset(labels or shares),
        applications=json.num_applications,
        max_running_applications=min(json.max_parallel_apps, json.max_active_applications),
    )
    if not is_leaf:
        return queue
    default_label = (json.default_node_label_expression or "").strip()
    queue.default_partition = "" if default_label == "<DEFAULT_PARTITION>" else default_label
    maximum = read.optional(json.maximum_allocation)
    queue.max_container = maximum if maximum and maximum[0] else details.maximum_container
    queue.waiting_applications = _waiting_applications(json)
    if not (json.is_auto_created_leaf_queue or json.creation_method == "dynamicLegacy"):
        queue.max_applications = json.max_applications
        queue.max_applications_per_user = json.max_applications_per_user
    users = json.users.user if isinstance(json.users, UserListJson) else json.users
    if users:
        queue.users = {user.username: _user(user, read) for user in as_list(users)}
    queue.user_limit_factor = finite(json.user_limit_factor)
    queue.user_minimum_percent = max(finite(json.user_limit) or 100, 0)
    queue.serves_in_order = json.ordering_policy_info == "fifo"
    if json.preemption_disabled is not None:
        queue.preemptable = not json.preemption_disabled
    queue.preempts_within = not json.intra_queue_preemption_disabled
    return queue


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


def _total_the_root(queues: Mapping[str, Queue], partitions: Mapping[str, Partition]) -> None:
    """The root reports neither its use nor its applications."""
    root = queues[ROOT]
    children = [queue for queue in queues.values() if queue.parent == ROOT]
    root.applications = sum(child.applications for child in children)
    root.shares = shares = dict(root.shares)
    for name, partition in partitions.items():
        share = shares.setdefault(name, Share(cap=partition.total))
        share.used = NOTHING
        for child in children:
            if name in child.shares:
                share.used = share.used.plus(child.shares[name].used)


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


def _mark_reclaimable(queues: Mapping[str, Queue]) -> None:
    for queue in reversed(list(queues.values())):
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
