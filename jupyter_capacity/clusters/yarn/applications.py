"""YARN's applications. Every function blocks, and raises only `ClusterError`."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import urlsplit

import msgspec

from jupyter_capacity.clusters.yarn.connection.address import parse_address
from jupyter_capacity.clusters.yarn.connection.client import ResourceManagerClient
from jupyter_capacity.clusters.yarn.replies.decoding import (
    Reply,
    ResourceJson,
    ResourceReader,
    Whole,
    as_list,
    decode,
    too_large,
)
from jupyter_capacity.model.resources import NOTHING, Resources

_ID = re.compile(r"application_[0-9]{1,20}_[0-9]{1,20}")
_FINISHED_STATES = ("FINISHED", "FAILED", "KILLED")
_MAX_OBJECTS = 500_000
_TAGS_PER_REQUEST = 100  # They travel in the URL.


class Usage(NamedTuple):
    """One application's part of one partition."""

    used: Resources
    pending: Resources = NOTHING
    driver: Resources = NOTHING


@dataclass(frozen=True, slots=True)
class Application:
    id: str
    name: str
    kind: str
    user: str
    queue: str
    tags: frozenset[str]
    state: str
    final_status: str
    diagnostics: str
    url: str | None
    elapsed_seconds: float
    allocated: Resources
    containers: int
    usage: Mapping[str, Usage]
    """By partition."""
    preempted_drivers: int
    preempted_executors: int

    @property
    def finished(self) -> bool:
        return self.state in _FINISHED_STATES

    @property
    def is_running_spark(self) -> bool:
        return self.state == "RUNNING" and self.kind.upper() == "SPARK"

    @property
    def main_partition(self) -> str:
        """Where it holds the most or, if it holds nothing, asks for the most."""
        return max(self.usage, key=lambda name: self.usage[name], default="")


class Asking(NamedTuple):
    """The containers that an application has asked for and not been given."""

    number: int
    each: Resources
    partition: str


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


class _App(Reply):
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
    elapsed_time: Whole = 0
    allocated_mib: Whole = msgspec.field(default=0, name="allocatedMB")
    allocated_v_cores: Whole = 0
    running_containers: Whole = 0
    am_node_label_expression: str | None = None
    resource_info: _ResourceInfo | None = None
    preempted_drivers: Whole = msgspec.field(default=0, name="numAMContainerPreempted")
    preempted_executors: Whole = msgspec.field(default=0, name="numNonAMContainerPreempted")


class _Apps(Reply):
    app: list[_App] | _App | None = None


class _AppsReply(Reply):
    apps: _Apps | None = None


class _AskingApp(_App):
    resource_requests: list[_Request] | _Request | None = None


class _AppReply(Reply):
    app: _AskingApp


def tagged_applications(client: ResourceManagerClient, tags: Collection[str]) -> list[Application]:
    """Those with any of `tags`, whoever owns them, newest first."""
    wanted = sorted(tag.lower() for tag in tags if tag)
    found: dict[str, Application] = {}
    for start in range(0, len(wanted), _TAGS_PER_REQUEST):
        some = wanted[start : start + _TAGS_PER_REQUEST]
        query = {"applicationTags": ",".join(some), "deSelects": "resourceRequests"}
        for entry in client.get("/apps", query, parse=_entries):
            application = _application(entry, client.active_url)
            # A gateway or an old ResourceManager may ignore the filter and list everything.
            if is_id(application.id) and not application.tags.isdisjoint(some):
                found[application.id] = application
    return sorted(found.values(), key=lambda each: (len(each.id), each.id), reverse=True)


def running_applications(client: ResourceManagerClient) -> list[Application]:
    """All that hold a container."""
    return [each for each in _in_states(client, "ACCEPTED,RUNNING") if each.allocated.memory_mib]


def waiting_applications(client: ResourceManagerClient) -> list[Application]:
    """All that wait for their first container."""
    return [each for each in _in_states(client, "ACCEPTED") if not each.allocated.memory_mib]


def _in_states(client: ResourceManagerClient, states: str) -> list[Application]:
    """Of every queue, since YARN's filter for that misses short names and parents."""
    query = {"states": states, "deSelects": "resourceRequests"}
    entries = client.get("/apps", query, parse=_entries)
    return [_application(each, client.active_url) for each in entries if is_id(each.id)]


def is_id(text: str) -> bool:
    return bool(_ID.fullmatch(text))


def read_application(client: ResourceManagerClient, application_id: str) -> Application:
    return _application(_entry(client, application_id), client.active_url)


def still_asking(client: ResourceManagerClient, application: Application) -> Asking | None:
    """Its largest request. YARN shows these only to those who may view the application."""
    requests = as_list(_entry(client, application.id).resource_requests)
    read = ResourceReader(has_gpus=True)
    # A request for one host or rack is also counted in the one for any.
    unmet = (
        Asking(each.num_containers, read(each.capability), each.node_label_expression or "")
        for each in requests
        if each.resource_name == "*" and each.num_containers > 0
    )
    return max(unmet, default=None)


def kill_application(client: ResourceManagerClient, application: Application, reason: str) -> None:
    client.put(f"/apps/{application.id}/state", {"state": "KILLED", "diagnostics": reason})


def _entry(client: ResourceManagerClient, application_id: str) -> _AskingApp:
    path = f"/apps/{application_id}"
    return client.get(path, parse=lambda body: decode(_bounded(body), _AppReply).app)


def _bounded(body: bytes) -> bytes:
    if body.count(b"{") > _MAX_OBJECTS:
        raise too_large(f"more than {_MAX_OBJECTS:,} JSON objects")
    return body


def _entries(body: bytes) -> list[_App]:
    apps = decode(_bounded(body), _AppsReply).apps
    return as_list(apps.app) if apps else []


def _application(entry: _App, resource_manager: str | None) -> Application:
    # YARN writes -1 for what a finished application holds.
    allocated = Resources(max(entry.allocated_mib, 0), max(entry.allocated_v_cores, 0))
    return Application(
        id=entry.id,
        name=entry.name or "",
        kind=entry.application_type or "",
        user=entry.user,
        queue=entry.queue or "",
        tags=frozenset((entry.application_tags or "").lower().split(",")),
        state=entry.state,
        final_status=entry.final_status or "",
        diagnostics=entry.diagnostics or "",
        url=_safe_link(entry.tracking_url or "") or _page(resource_manager, entry.id),
        elapsed_seconds=entry.elapsed_time / 1000,
        allocated=allocated,
        containers=max(entry.running_containers, 0),
        usage=_usage(entry, allocated),
        preempted_drivers=entry.preempted_drivers,
        preempted_executors=entry.preempted_executors,
    )


def _usage(entry: _App, allocated: Resources) -> dict[str, Usage]:
    """Only the Capacity Scheduler gives it by partition."""
    info, read = entry.resource_info, ResourceReader(has_gpus=True)
    listed = {
        each.partition_name: Usage(read(each.used), read(each.pending), read(each.am_used))
        for each in as_list(info.resource_usages_by_partition if info else None)
    }
    label = entry.am_node_label_expression or ""
    return listed or {"" if label == "<DEFAULT_PARTITION>" else label: Usage(allocated)}


def _safe_link(url: str) -> str | None:
    """An application chooses its own tracking address, so keep only a plain web location."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return None
    if parts.scheme not in ("http", "https") or not parts.hostname or not url.isprintable():
        return None
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


def _page(resource_manager: str | None, identifier: str) -> str | None:
    if resource_manager is None or parse_address(resource_manager).is_knox:
        return None
    return f"{resource_manager}/cluster/app/{identifier}"
