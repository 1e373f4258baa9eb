"""Reads a snapshot. Only the scheduler's reply is essential; the rest sharpens the answer."""

import re
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple, TypeVar
from urllib.parse import quote

from jupyter_capacity.model.errors import ClusterError
from jupyter_capacity.model.resources import UNLIMITED, Resources
from jupyter_capacity.model.snapshot import Snapshot
from jupyter_capacity.yarn.connection.client import Deadline, NotOffered, ResourceManagerClient
from jupyter_capacity.yarn.replies.decoding import Reply, decode
from jupyter_capacity.yarn.replies.details import (
    ClusterDetails,
    parse_container_bounds,
    parse_exclusivity,
    parse_nodes,
)
from jupyter_capacity.yarn.replies.scheduler import parse_scheduler

# Settings change rarely, and an endpoint that has failed should not slow every read.
_SETTINGS_KEPT_SECONDS = 60
_RETRY_AFTER_SECONDS = 15

# The Capacity Scheduler knew a leaf by its short name alone until Hadoop 3.3.
_BEFORE_PATHS = re.compile(r"2\.|3\.[012]\.")
_ALLOWED_IN_XML = re.compile(rb"<allowed>(true|false)</allowed>")

T = TypeVar("T")


class _Access(Reply):
    allowed: bool


class _AccessReply(Reply):
    allowed: bool | None = None
    rm_queue_acl_info: _Access | None = None


def _parse_access(body: bytes) -> bool | None:
    if match := _ALLOWED_IN_XML.search(body):
        return match[1] == b"true"
    reply = decode(body, _AccessReply)
    return (reply.rm_queue_acl_info or reply).allowed


class _KeptDetails(NamedTuple):
    source: tuple[object, ...]
    expires: float
    details: ClusterDetails


class ClusterReader:
    """Blocking."""

    def __init__(self, client: ResourceManagerClient) -> None:
        self._client = client
        self._settings: _KeptDetails | None = None
        self._resting_until: dict[str, float] = {}
        self._last: Snapshot | None = None

    def read(self) -> Snapshot:
        """The cluster now; the same object as last time if nothing has changed."""
        deadline = self._client.new_deadline()
        reply = self._client.get("/scheduler", deadline=deadline, parse=parse_scheduler)
        nodes = self._optional(
            "/nodes",
            lambda: self._client.get(
                "/nodes", {"states": "RUNNING"}, deadline=deadline, parse=parse_nodes, optional=True
            ),
        )
        details = replace(self._read_settings(reply.kind, deadline), nodes=nodes)
        version = self._client.info.get("hadoopVersion")
        version = version if isinstance(version, str) else None
        snapshot = replace(
            reply.snapshot(details),
            version=version,
            takes_full_paths=reply.kind != "capacity" or not _BEFORE_PATHS.match(version or ""),
            simulated=self._client.info.get("simulated") is True,
        )
        if self._last is None or snapshot != self._last:
            self._last = snapshot
        return self._last

    def may_submit(self, queue_path: str, user: str) -> bool | None:
        """None where the ResourceManager will not tell."""
        path = f"/queues/{quote(queue_path, safe='')}/access"
        with suppress(ClusterError):
            # The right to administer a queue includes submitting to it.
            for right in ("SUBMIT_APPLICATIONS", "ADMINISTER_QUEUE"):
                params = {"user": user, "queue-acl-type": right}
                allowed = self._client.get(path, params, parse=_parse_access, optional=True)
                if allowed is not False:
                    return allowed
            return False
        return None

    def _optional(self, name: str, fetch: Callable[[], T]) -> T | None:
        if time.monotonic() < self._resting_until.get(name, 0):
            return None
        try:
            return fetch()
        except ClusterError as error:
            rest = _SETTINGS_KEPT_SECONDS if isinstance(error, NotOffered) else _RETRY_AFTER_SECONDS
            self._resting_until[name] = time.monotonic() + rest
            return None

    def _read_settings(self, kind: str, deadline: Deadline) -> ClusterDetails:
        source = (kind, self._client.active_url, self._client.info.get("startedOn"))
        kept = self._settings
        if kept and kept.source == source and time.monotonic() < kept.expires:
            return kept.details

        def get(path: str, parse: Callable[[bytes], T]) -> T | None:
            return self._optional(
                path, lambda: self._client.get(path, deadline=deadline, parse=parse, optional=True)
            )

        minimum, maximum = get("/scheduler-overview", parse_container_bounds) or (None, None)
        found = ClusterDetails(
            minimum_container=minimum or self._configured("minimum", deadline, Resources(0, 1)),
            maximum_container=maximum
            or self._configured("maximum", deadline, Resources(0, UNLIMITED, UNLIMITED)),
        )
        if kind == "capacity":
            found = replace(
                found, exclusive_by_label=get("/get-node-labels", parse_exclusivity) or {}
            )
        elif kind == "fair":
            preempts = self._setting("yarn.scheduler.fair.preemption", deadline)
            found = replace(
                found,
                fair_increment=self._fair_increment(deadline),
                fair_preempts=self._fair_preempts(preempts, deadline),
            )
        self._settings = _KeptDetails(source, time.monotonic() + _SETTINGS_KEPT_SECONDS, found)
        return found

    def _setting(self, name: str, deadline: Deadline) -> str | None:
        return self._optional("/conf", lambda: self._client.conf(name, deadline=deadline))

    def _number(self, name: str, deadline: Deadline) -> int | None:
        value = (self._setting(name, deadline) or "").strip()
        return int(value) if value.isascii() and value.isdigit() and len(value) < 16 else None

    def _configured(self, bound: str, deadline: Deadline, others: Resources) -> Resources | None:
        memory_mib = self._number(f"yarn.scheduler.{bound}-allocation-mb", deadline)
        if memory_mib is None:
            return None
        vcores = self._number(f"yarn.scheduler.{bound}-allocation-vcores", deadline)
        return others._replace(memory_mib=memory_mib, vcores=vcores or others.vcores)

    def _fair_increment(self, deadline: Deadline) -> Resources:
        memory_mib, vcores = (
            self._number(f"yarn.resource-types.{resource}.increment-allocation", deadline)
            or self._number(f"yarn.scheduler.increment-allocation-{older_name}", deadline)
            for resource, older_name in (("memory-mb", "mb"), ("vcores", "vcores"))
        )
        return Resources(memory_mib or 1024, vcores or 1)

    def _fair_preempts(self, setting: str | None, deadline: Deadline) -> bool | None:
        if setting is not None:
            return setting.strip().lower() == "true"
        # Unset means off, but only if the settings are shown to us at all.
        return False if self._setting("yarn.resourcemanager.scheduler.class", deadline) else None
