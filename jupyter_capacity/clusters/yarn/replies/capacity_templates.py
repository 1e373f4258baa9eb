"""The leaf that a Capacity Scheduler parent would make for a job, from its template."""

import re
from collections.abc import Mapping

from jupyter_capacity.clusters.yarn.replies.capacity_json import QueueJson, children_of
from jupyter_capacity.clusters.yarn.replies.capacity_queues import capacities_of
from jupyter_capacity.clusters.yarn.replies.decoding import finite
from jupyter_capacity.clusters.yarn.replies.details import ClusterDetails, properties_of
from jupyter_capacity.clusters.yarn.settings.capacity import below
from jupyter_capacity.clusters.yarn.settings.cluster import decimal_number, whole_number
from jupyter_capacity.model.resources import NOTHING, UNLIMITED, Resources, sum_of
from jupyter_capacity.model.snapshot import Queue, Share

_AMOUNT = re.compile(r"([\w./-]+)\s*=\s*(\d{1,15})\s*(Mi|Gi|Ti)?\s*(?:[,\]]|$)")
_DIMENSIONS = {"memory": 0, "memory-mb": 0, "vcores": 1, "yarn.io/gpu": 2}
_STOCK_LARGEST = Resources(8192, 4, UNLIMITED)
_MIB_BY_UNIT = {"Gi": 2**10, "Ti": 2**20}


def add_templates(
    tree: Mapping[str, QueueJson], queues: Mapping[str, Queue], details: ClusterDetails
) -> None:
    own = details.capacity_settings
    for json, parent in zip(tree.values(), queues.values(), strict=True):
        if parent.is_leaf:
            continue
        if json.auto_creation_eligibility == "flexible":
            parent.template = _weighted_leaf(json, parent)
        elif json.auto_create_child_queue_enabled:
            values = below("leaf-queue-template.", properties_of(json.leaf_queue_template))
            parent.template = _managed_leaf(json, parent, values, queues)
        elif (
            own and details.settings.release.creates_queues and own.maps_to_new_queues(parent.path)
        ):
            parent.template = _managed_leaf(json, parent, own.template(parent.path), queues)
        if parent.template and not details.settings.release.templates_inherit_sizes:
            largest = parent.template.max_container
            parent.template.max_container = largest and largest.least(_STOCK_LARGEST)


def _weighted_leaf(json: QueueJson, parent: Queue) -> Queue:
    values = properties_of(json.auto_queue_template_properties)
    values |= properties_of(json.auto_queue_leaf_template_properties)
    siblings = [each for child in children_of(json) for each in capacities_of(child)]
    leaf = _leaf(parent, values, user_limit_factor=-1)
    for name, share in leaf.shares.items():
        text = _for_partition(values, name, "capacity")
        weight = max(decimal_number(text.removesuffix("w"), 1), 0)
        others = sum(
            max(finite(each.weight) or 0, 0)
            for each in siblings
            if (each.partition_name or "") == name
        )
        whole = parent.shares[name].guarantee
        share.guarantee = whole and whole.times(weight / ((weight + others) or 1))
    return leaf


def _managed_leaf(
    json: QueueJson, parent: Queue, values: Mapping[str, str], queues: Mapping[str, Queue]
) -> Queue:
    paths = (f"{parent.path}.{child.queue_name.rpartition('.')[2]}" for child in children_of(json))
    siblings = [queues[path] for path in paths]
    leaf = _leaf(parent, values, user_limit_factor=1)
    leaf.needs_mapping = True
    for name, share in leaf.shares.items():
        if whole := parent.shares[name].guarantee:
            wanted = _part(_for_partition(values, name, "capacity") or "0", whole)
            busy = (each.shares.get(name) for each in siblings if each.applications)
            taken = sum_of(each.guarantee or NOTHING for each in busy if each)
            # A leaf gets its whole guarantee, or none while the parent's is spent.
            has_room = taken.memory_mib + wanted.memory_mib <= whole.memory_mib + 1
            share.guarantee = wanted if has_room else NOTHING
    return leaf


def _leaf(parent: Queue, values: Mapping[str, str], user_limit_factor: float) -> Queue:
    labels = parent.labels
    if listed := values.get("accessible-node-labels"):
        names = frozenset(name.strip() for name in listed.split(","))
        labels = None if "*" in names else names
    shares = {}
    for name, share in parent.shares.items():
        cap = share.cap and _part(_for_partition(values, name, "maximum-capacity"), share.cap)
        shares[name] = Share(used_percent=0 if cap and cap.memory_mib else None, cap=cap)
    most_running = whole_number(values.get("max-parallel-apps"))
    return Queue(
        parent.path,
        parent.path,
        True,
        shares,
        state=values.get("state", "RUNNING").strip().upper(),
        labels=labels,
        default_partition=values.get("default-node-label-expression", parent.default_partition),
        max_container=parent.max_container and _max_container(values, parent.max_container),
        max_running_applications=UNLIMITED if most_running is None else most_running,
        user_limit_factor=decimal_number(values.get("user-limit-factor", ""), user_limit_factor),
        # The ResourceManager answers for the parent's access lists, to which the template may add.
        has_own_access_list=bool(
            values.keys() & {"acl_submit_applications", "acl_administer_queue"}
        ),
    )


def _max_container(values: Mapping[str, str], inherited: Resources) -> Resources:
    if text := values.get("maximum-allocation"):
        return _amounts(text, inherited)
    memory_mib, vcores = (
        whole_number(values.get(f"maximum-allocation-{unit}")) for unit in ("mb", "vcores")
    )
    return Resources(memory_mib or inherited.memory_mib, vcores or inherited.vcores, inherited.gpus)


def _for_partition(values: Mapping[str, str], partition: str, name: str) -> str:
    key = f"accessible-node-labels.{partition}.{name}" if partition else name
    return values.get(key, "").strip()


def _part(text: str, whole: Resources) -> Resources:
    """From a percentage, or amounts such as [memory=4096,vcores=2]. Unset or -1 is all of it."""
    if "=" in text:
        return _amounts(text, whole).least(whole)
    percent = decimal_number(text, 100)
    return whole.times(percent / 100) if 0 <= percent < 100 else whole


def _amounts(text: str, otherwise: Resources) -> Resources:
    amounts = list(otherwise)
    for name, number, unit in _AMOUNT.findall(text):
        if name in _DIMENSIONS:
            amounts[_DIMENSIONS[name]] = int(number) * _MIB_BY_UNIT.get(unit, 1)
    return Resources(*amounts)
