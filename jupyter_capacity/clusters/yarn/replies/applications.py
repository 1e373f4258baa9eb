"""The fields that we read of /apps."""

import msgspec

from jupyter_capacity.clusters.yarn.replies.decoding import Reply, ResourceJson, Whole


class _Request(Reply):
    resource_name: str = ""
    capability: ResourceJson | None = None
    num_containers: Whole = 0
    node_label_expression: str | None = None


class _PartitionUsage(Reply):
    partition_name: str = ""
    used: ResourceJson | None = None
    pending: ResourceJson | None = None
    am_used: ResourceJson | None = None


class _ResourceInfo(Reply):
    resource_usages_by_partition: list[_PartitionUsage] | _PartitionUsage | None = None


class AppJson(Reply):
    id: str = ""
    name: str | None = None
    application_type: str | None = None
    user: str = ""
    queue: str | None = None
    application_tags: str | None = None
    state: str = ""
    final_status: str | None = None
    diagnostics: str | None = None
    tracking_url: str | None = None
    started_time: Whole | None = None
    elapsed_time: Whole = 0
    unmanaged_application: bool = False
    allocated_mib: Whole = msgspec.field(default=0, name="allocatedMB")
    allocated_v_cores: Whole = 0
    running_containers: Whole = 0
    am_node_label_expression: str | None = None
    resource_info: _ResourceInfo | None = None
    preempted_drivers: Whole = msgspec.field(default=0, name="numAMContainerPreempted")
    preempted_executors: Whole = msgspec.field(default=0, name="numNonAMContainerPreempted")

    @property
    def is_viewable(self) -> bool:
        """Otherwise YARN writes 0 for its times and its size, but not in `resource_info`."""
        return self.started_time != 0


class _Apps(Reply):
    app: list[AppJson] | AppJson | None = None


class AppsReply(Reply):
    apps: _Apps | None = None


class AppWithRequests(AppJson):
    resource_requests: list[_Request] | _Request | None = None


class AppReply(Reply):
    app: AppWithRequests
