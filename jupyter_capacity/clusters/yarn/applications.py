"""YARN's applications. Every function blocks, and raises only `ClusterError`."""

import re
from collections.abc import Collection
from urllib.parse import urlsplit

from jupyter_capacity.clusters.yarn.connection.address import parse_address
from jupyter_capacity.clusters.yarn.connection.client import ResourceManagerClient
from jupyter_capacity.clusters.yarn.diagnostics import problems_of, status_of
from jupyter_capacity.clusters.yarn.failure_causes import was_denied
from jupyter_capacity.clusters.yarn.replies.applications import (
    AppJson,
    AppReply,
    AppsReply,
    AppWithRequests,
)
from jupyter_capacity.clusters.yarn.replies.decoding import (
    as_list,
    decode,
    read_resource,
    too_large,
)
from jupyter_capacity.model.application import Application, PartitionUse, PendingContainers
from jupyter_capacity.model.resources import Resources, sum_of

_ID = re.compile(r"application_[0-9]{1,20}_[0-9]{1,20}")
_MAX_OBJECTS = 500_000
_TAGS_PER_REQUEST = 100  # They travel in the URL.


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


def applications_in_states(client: ResourceManagerClient, states: str) -> list[Application]:
    """Of every queue, since YARN's filter for that misses short names and parents."""
    query = {"states": states, "deSelects": "resourceRequests"}
    entries = client.get("/apps", query, parse=_entries)
    return [_application(each, client.active_url) for each in entries if is_id(each.id)]


def is_id(text: str) -> bool:
    return bool(_ID.fullmatch(text))


def read_application(client: ResourceManagerClient, application_id: str) -> Application:
    return _application(_entry(client, application_id), client.active_url)


def pending_containers(
    client: ResourceManagerClient, application_id: str
) -> PendingContainers | None:
    """Its largest request. YARN shows these only to those who may view the application."""
    requests = as_list(_entry(client, application_id).resource_requests)
    # A request for one host or rack is also counted in the one for any.
    unmet = (
        PendingContainers(
            each.num_containers, read_resource(each.capability), each.node_label_expression or ""
        )
        for each in requests
        if each.resource_name == "*" and each.num_containers > 0
    )
    return max(unmet, default=None)


def _entry(client: ResourceManagerClient, application_id: str) -> AppWithRequests:
    path = f"/apps/{application_id}"
    return client.get(path, parse=lambda body: decode(_bounded(body), AppReply).app)


def _bounded(body: bytes) -> bytes:
    if body.count(b"{") > _MAX_OBJECTS:
        raise too_large(f"more than {_MAX_OBJECTS:,} JSON objects")
    return body


def _entries(body: bytes) -> list[AppJson]:
    apps = decode(_bounded(body), AppsReply).apps
    return as_list(apps.app) if apps else []


def _application(entry: AppJson, resource_manager: str | None) -> Application:
    # YARN writes -1 for what a finished application holds.
    allocated = Resources(max(entry.allocated_mib, 0), max(entry.allocated_v_cores, 0))
    usage = _usage(entry, allocated)
    executors = max(entry.running_containers - (not entry.unmanaged_application), 0)
    if not entry.is_viewable:
        allocated = sum_of(each.used for each in usage.values())
    return Application(
        id=entry.id,
        name=entry.name or "",
        is_spark=(entry.application_type or "").upper() == "SPARK",
        user=entry.user,
        queue=entry.queue or "",
        tags=frozenset((entry.application_tags or "").lower().split(",")),
        state=entry.state,
        status=status_of(entry),
        problems=tuple(problems_of(entry)),
        url=_safe_link(entry.tracking_url or "") or _page(resource_manager, entry.id),
        elapsed_seconds=entry.elapsed_time / 1000 if entry.is_viewable else None,
        allocated=allocated,
        executors=executors if entry.is_viewable else None,
        usage=usage,
        has_size=entry.is_viewable or entry.resource_info is not None,
        was_denied=entry.state == "FAILED" and was_denied(entry.diagnostics or ""),
    )


def _usage(entry: AppJson, allocated: Resources) -> dict[str, PartitionUse]:
    """Only the Capacity Scheduler gives it by partition."""
    info, read = entry.resource_info, read_resource
    listed = {
        each.partition_name: PartitionUse(read(each.used), read(each.pending), read(each.am_used))
        for each in as_list(info.resource_usages_by_partition if info else None)
    }
    label = entry.am_node_label_expression or ""
    return listed or {"" if label == "<DEFAULT_PARTITION>" else label: PartitionUse(allocated)}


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
