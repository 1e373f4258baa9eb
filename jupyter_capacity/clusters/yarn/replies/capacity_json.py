"""The fields of the Capacity Scheduler's reply that a snapshot needs."""

from __future__ import annotations

from typing import Literal

from msgspec import field

from jupyter_capacity.clusters.yarn.replies.decoding import Reply, ResourceJson, Whole, as_list
from jupyter_capacity.clusters.yarn.replies.details import PropertiesJson
from jupyter_capacity.model.resources import UNLIMITED


class CapacitiesJson(Reply):
    partition_name: str | None = None
    absolute_capacity: float | None = None
    absolute_used_capacity: float | None = None
    absolute_max_capacity: float | None = None
    max_am_percent: float | None = field(default=None, name="maxAMLimitPercentage")
    weight: float | None = None
    effective_min_resource: ResourceJson | None = None
    effective_max_resource: ResourceJson | None = None


class UsageJson(Reply):
    partition_name: str | None = None
    used: ResourceJson | None = None
    pending: ResourceJson | None = None
    am_used: ResourceJson | None = None
    am_limit: ResourceJson | None = None


class CapacitiesListJson(Reply):
    queue_capacities_by_partition: list[CapacitiesJson] | CapacitiesJson | None = None


class UsageListJson(Reply):
    resource_usages_by_partition: list[UsageJson] | UsageJson | None = None


class UserJson(Reply):
    username: str
    resources_used: ResourceJson | None = None
    am_used: ResourceJson | None = field(default=None, name="AMResourceUsed")
    resources: UsageListJson | None = None
    num_active_applications: Whole = 0
    num_pending_applications: Whole = 0
    is_active: bool = False
    user_weight: float | None = None


class UserListJson(Reply):
    user: list[UserJson] | UserJson | None = None


class AccessListJson(Reply):
    access_type: str = ""
    access_control_list: str = " "


class AccessListsJson(Reply):
    queue_acl: list[AccessListJson] | AccessListJson | None = None


class QueueListJson(Reply):
    queue: list[QueueJson] | QueueJson | None = None


class QueueJson(Reply):
    queue_name: str
    type: str | list[str] | None = None
    queue_type: str | None = None
    state: str | None = None
    queues: QueueListJson | list[QueueJson] | Literal[""] | None = None
    capacities: CapacitiesListJson | None = None
    resources: UsageListJson | None = None
    node_labels: list[str] | str | None = None
    default_node_label_expression: str | None = None
    maximum_allocation: ResourceJson | None = None
    num_applications: Whole = 0
    num_pending_applications: Whole = 0
    num_active_applications: Whole | None = None
    num_containers: Whole | None = None
    max_applications: Whole = UNLIMITED
    max_applications_per_user: Whole = UNLIMITED
    max_parallel_apps: Whole | None = None
    is_auto_created_leaf_queue: bool = False
    creation_method: str | None = None
    auto_creation_eligibility: str | None = None
    auto_create_child_queue_enabled: bool | None = None
    leaf_queue_template: PropertiesJson | Literal[""] | None = None
    auto_queue_template_properties: PropertiesJson | Literal[""] | None = None
    auto_queue_leaf_template_properties: PropertiesJson | Literal[""] | None = None
    users: UserListJson | list[UserJson] | Literal[""] | None = None
    queue_acls: AccessListsJson | Literal[""] | None = None
    user_limit: float | None = None
    user_limit_factor: float | None = None
    ordering_policy_info: str | None = None
    preemption_disabled: bool | None = None
    intra_queue_preemption_disabled: bool = True

    # The default partition's figures; all that older versions give.
    capacity: float | None = None
    used_capacity: float | None = None
    absolute_capacity: float | None = None
    absolute_used_capacity: float | None = None
    absolute_max_capacity: float | None = None
    resources_used: ResourceJson | None = None
    am_limit: ResourceJson | None = field(default=None, name="AMResourceLimit")
    am_used: ResourceJson | None = field(default=None, name="usedAMResource")
    max_active_applications: Whole = UNLIMITED


def children_of(queue: QueueJson) -> list[QueueJson]:
    listed = queue.queues.queue if isinstance(queue.queues, QueueListJson) else queue.queues
    return as_list(listed or None)


class SchedulerJson(Reply):
    scheduler_info: QueueJson


class CapacityReply(Reply):
    scheduler: SchedulerJson
