"""The applications that carry a tag. Every function blocks, and raises only `ClusterError`."""

import json
import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from jupyter_capacity.core.errors import ClusterError
from jupyter_capacity.core.resources import Resources
from jupyter_capacity.yarn.address import parse_address
from jupyter_capacity.yarn.client import ResourceManagerClient

_ID = re.compile(r"application_[0-9]{1,20}_[0-9]{1,20}")
_UNQUOTED_INFINITY = re.compile(rb'(?<=":) ?-?INF(?=[,}\s])')
_FINISHED_STATES = ("FINISHED", "FAILED", "KILLED")
_MAX_REPLY_BYTES = 8 * 2**20
_TAGS_PER_REQUEST = 100  # They travel in the URL.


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
    preempted_drivers: int
    preempted_executors: int

    @property
    def finished(self) -> bool:
        return self.state in _FINISHED_STATES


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
            if _ID.fullmatch(application.id) and not application.tags.isdisjoint(some):
                found[application.id] = application
    return sorted(found.values(), key=lambda each: (len(each.id), each.id), reverse=True)


def kill_application(client: ResourceManagerClient, application: Application, reason: str) -> None:
    client.put(f"/apps/{application.id}/state", {"state": "KILLED", "diagnostics": reason})


def lost_executor_reasons(client: ResourceManagerClient, application: Application) -> list[str]:
    """Why a running Spark application lost each executor; empty where that cannot be learnt.

    The ResourceManager forgets a container when it ends. Spark remembers, and the
    ResourceManager's web proxy leads to it.
    """
    if application.state != "RUNNING" or application.kind.upper() != "SPARK":
        return []
    path = f"/proxy/{application.id}/api/v1/applications/{application.id}/allexecutors"
    try:
        executors = client.get(path, {"proxyapproved": "true"}, parse=_decode, optional=True)
    except ClusterError:
        return []
    return [reason for each in _objects(executors) if (reason := _text(each, "removeReason"))]


def _decode(body: bytes) -> Any:
    if len(body) > _MAX_REPLY_BYTES:
        message = f"The list of applications is over the limit of {_MAX_REPLY_BYTES >> 20} MiB."
        raise ClusterError("reply_too_large", message)
    try:
        return json.loads(_UNQUOTED_INFINITY.sub(b"null", body))
    except (ValueError, RecursionError):
        raise _unreadable() from None


def _unreadable() -> ClusterError:
    message = "The ResourceManager's list of applications cannot be read. Try again shortly."
    return ClusterError("bad_reply", message)


def _entries(body: bytes) -> list[dict[str, Any]]:
    reply = _decode(body)
    if not isinstance(reply, dict) or (reply and "apps" not in reply):
        raise _unreadable()
    return [entry for apps in _objects(reply.get("apps")) for entry in _objects(apps.get("app"))]


def _objects(value: object) -> list[dict[str, Any]]:
    """YARN writes an empty list as null, and sometimes a list of one as the object itself."""
    items = value if isinstance(value, list) else [value]
    return [each for each in items if isinstance(each, dict)]


def _text(entry: dict[str, Any], key: str) -> str:
    value = entry.get(key)
    return str(value) if isinstance(value, str | int) else ""


def _count(entry: dict[str, Any], key: str) -> int:
    """YARN writes -1 for what a finished application holds."""
    text = _text(entry, key)
    return int(text) if re.fullmatch(r"[0-9]{1,18}", text) else 0


def _application(entry: dict[str, Any], resource_manager: str | None) -> Application:
    identifier = _text(entry, "id")
    return Application(
        id=identifier,
        name=_text(entry, "name"),
        kind=_text(entry, "applicationType"),
        user=_text(entry, "user"),
        queue=_text(entry, "queue"),
        tags=frozenset(_text(entry, "applicationTags").lower().split(",")),
        state=_text(entry, "state"),
        final_status=_text(entry, "finalStatus"),
        diagnostics=_text(entry, "diagnostics"),
        url=_safe_link(_text(entry, "trackingUrl")) or _page(resource_manager, identifier),
        elapsed_seconds=_count(entry, "elapsedTime") / 1000,
        allocated=Resources(_count(entry, "allocatedMB"), _count(entry, "allocatedVCores")),
        preempted_drivers=_count(entry, "numAMContainerPreempted"),
        preempted_executors=_count(entry, "numNonAMContainerPreempted"),
    )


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
