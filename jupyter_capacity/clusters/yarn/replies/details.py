"""What the optional endpoints add to the scheduler's reply. Any of it may be missing."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from jupyter_capacity.clusters.yarn.replies.decoding import (
    Reply,
    ResourceJson,
    ResourceReader,
    Whole,
    as_list,
    decode,
    resource_reader,
)
from jupyter_capacity.clusters.yarn.settings.capacity import CapacitySettings
from jupyter_capacity.clusters.yarn.settings.cluster import ClusterSettings
from jupyter_capacity.clusters.yarn.settings.fair import Allocations
from jupyter_capacity.model.resources import NOTHING, Resources, sum_of
from jupyter_capacity.model.snapshot import DEFAULT_PARTITION, Partition


class Node(NamedTuple):
    partition: str
    size: Resources
    room: Resources


@dataclass(frozen=True, slots=True)
class ClusterDetails:
    nodes: Sequence[Node] | None = None
    exclusive_by_label: Mapping[str, bool] = field(default_factory=dict)
    minimum_container: Resources | None = None
    maximum_container: Resources | None = None
    """From the overview, which lowers the configured maximum to the largest node's size."""
    settings: ClusterSettings = field(default_factory=ClusterSettings)
    capacity_settings: CapacitySettings | None = None
    allocations: Allocations | None = None

    def max_container(self, reported: Resources = NOTHING) -> Resources | None:
        """A queue's largest container: what it reports, or else the cluster's."""
        if reported.memory_mib:
            return reported
        return self.settings.maximum_container or self.maximum_container


class _NodeJson(Reply, rename={"used_mib": "usedMemoryMB", "available_mib": "availMemoryMB"}):
    used_mib: Whole
    available_mib: Whole
    state: str = "RUNNING"
    usedVirtualCores: Whole = 0
    availableVirtualCores: Whole | None = None
    nodeLabels: list[str] | str | None = None
    usedResource: ResourceJson | None = None
    availableResource: ResourceJson | None = None


class _NodesJson(Reply):
    node: list[_NodeJson] | _NodeJson | None = None


class _NodesReply(Reply):
    nodes: _NodesJson | None


class _LabelJson(Reply):
    name: str
    exclusivity: bool = True


class _LabelsJson(Reply):
    node_label_info: list[_LabelJson] | _LabelJson | None = None


class _LabelsReply(_LabelsJson):
    node_labels_info: _LabelsJson | None = None


class _OverviewJson(Reply):
    minimum_allocation: ResourceJson | None = None
    maximum_allocation: ResourceJson | None = None


class _OverviewReply(_OverviewJson):
    scheduler: _OverviewJson | None = None


class PropertyJson(Reply):
    name: str = ""
    value: str = ""


class PropertiesJson(Reply):
    property: list[PropertyJson] | PropertyJson | None = None


class _SchedulerConfReply(PropertiesJson):
    configuration: PropertiesJson | None = None


def properties_of(listed: PropertiesJson | Literal[""] | None) -> dict[str, str]:
    return {each.name: each.value for each in as_list(listed.property if listed else None)}


def parse_scheduler_conf(body: bytes) -> dict[str, str]:
    reply = decode(body, _SchedulerConfReply)
    return properties_of(reply.configuration or reply)


def parse_nodes(body: bytes) -> list[Node]:
    listed = decode(body, _NodesReply).nodes
    running = [node for node in as_list(listed.node if listed else None) if node.state == "RUNNING"]
    read = resource_reader(running[0].availableResource if running else None)
    return [_node(node, read) for node in running]


def _node(node: _NodeJson, read: ResourceReader) -> Node:
    # The oldest versions count no cores, so none may be found lacking.
    cores = 2**20 if node.availableVirtualCores is None else node.availableVirtualCores
    gpus = read(node.availableResource).gpus
    # What is available goes negative where the scheduler ignores cores.
    room = Resources(node.available_mib, cores, gpus)
    size = room.plus(Resources(node.used_mib, node.usedVirtualCores, read(node.usedResource).gpus))
    labels = as_list(node.nodeLabels)
    return Node(
        labels[0] if labels else DEFAULT_PARTITION, size.minus(NOTHING), room.minus(NOTHING)
    )


def parse_exclusivity(body: bytes) -> dict[str, bool]:
    reply = decode(body, _LabelsReply)
    labels = as_list((reply.node_labels_info or reply).node_label_info)
    return {label.name: label.exclusivity for label in labels}


def parse_container_bounds(body: bytes) -> tuple[Resources | None, Resources | None]:
    """The smallest and the largest container, from the scheduler overview."""
    reply = decode(body, _OverviewReply)
    overview = reply.scheduler or reply
    minimum, maximum = overview.minimum_allocation, overview.maximum_allocation
    read = resource_reader(maximum)
    return minimum and read(minimum), maximum and read(maximum)


def largest_container(partitions: Iterable[Partition], details: ClusterDetails) -> Resources | None:
    """The overview is read seldom, so the nodes come first where all of them are listed."""
    staffed = [each for each in partitions if each.total is None or each.total.memory_mib]
    if not staffed or any(each.node_sizes is None for each in staffed):
        return details.maximum_container
    sizes = {size for each in staffed for size in each.node_sizes or ()}
    return Resources(*map(max, zip(*sizes, strict=True)))


def build_partition(
    total: Resources | None, nodes: Sequence[Node] | None, *, lends_idle_room: bool = False
) -> Partition:
    """`total` is the scheduler's own figure, where it gives one."""
    if total is None and nodes is not None:
        total = sum_of(node.size for node in nodes)
    # The two are read at different moments. A list that misses nodes must not cause a refusal.
    if not nodes or total is None or sum(node.size[0] for node in nodes) < total.memory_mib:
        return Partition(total, lends_idle_room)
    sizes = tuple(node.size for node in nodes)
    return Partition(total, lends_idle_room, sizes, tuple(node.room for node in nodes))
