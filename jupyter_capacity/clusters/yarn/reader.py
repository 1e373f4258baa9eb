"""Reads a snapshot. Only the scheduler's reply is essential; the rest sharpens the answer."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TypeVar
from urllib.parse import quote

from cachetools import TLRUCache, TTLCache

from jupyter_capacity.clusters.yarn.connection.client import ResourceManagerClient
from jupyter_capacity.clusters.yarn.connection.deadline import Deadline
from jupyter_capacity.clusters.yarn.connection.discovery import conf_directories
from jupyter_capacity.clusters.yarn.connection.hadoop_conf import UnusableFile, parse_xml
from jupyter_capacity.clusters.yarn.replies.decoding import Reply, decode
from jupyter_capacity.clusters.yarn.replies.details import (
    ClusterDetails,
    parse_container_bounds,
    parse_exclusivity,
    parse_nodes,
    parse_scheduler_conf,
)
from jupyter_capacity.clusters.yarn.replies.scheduler import parse_scheduler
from jupyter_capacity.clusters.yarn.settings.capacity import PREFIX, CapacitySettings, below
from jupyter_capacity.clusters.yarn.settings.cluster import ClusterSettings
from jupyter_capacity.clusters.yarn.settings.fair import Allocations
from jupyter_capacity.clusters.yarn.settings.files import (
    CAPACITY_FILE,
    allocation_file_name,
    find_file,
    read_capacity_file,
)
from jupyter_capacity.clusters.yarn.snapshot import YarnSnapshot
from jupyter_capacity.clusters.yarn.versions import Release
from jupyter_capacity.model.errors import ClusterError, NotOffered

# Settings change rarely, and an endpoint that has failed should not slow every read.
_SETTINGS_TTL_SECONDS = 60
_RETRY_AFTER_SECONDS = 15

# With another store than a file, the scheduler's settings are changed and read over HTTP.
_STORE = "yarn.scheduler.configuration.store.class"
_AUTHORIZER = "yarn.authorization-provider"
_NOBODY = "jupyter-capacity-nobody"
_ALLOWED_IN_XML = re.compile(rb"<allowed>(true|false)</allowed>")

T = TypeVar("T")


class _Access(Reply):
    allowed: bool | None = None


class _AccessReply(_Access):
    rm_queue_acl_info: _Access | None = None


def _parse_access(body: bytes) -> bool | None:
    if match := _ALLOWED_IN_XML.search(body):
        return match[1] == b"true"
    reply = decode(body, _AccessReply)
    return (reply.rm_queue_acl_info or reply).allowed


class ClusterReader:
    """Blocking."""

    def __init__(
        self, client: ResourceManagerClient, directories: Sequence[Path] | None = None
    ) -> None:
        """`directories` may hold a copy of the scheduler's file; by default HADOOP_CONF_DIR."""
        self.settings_remedy = ""
        """What to do if the last snapshot lacks the scheduler's own settings."""
        self._client = client
        self._conf_directories = conf_directories() if directories is None else directories
        self._details: TTLCache[object, ClusterDetails] = TTLCache(1, _SETTINGS_TTL_SECONDS)
        self._backoff: TLRUCache[str, float] = TLRUCache(16, lambda _, wait, now: now + wait)
        """The optional paths that have failed, each with the seconds for which it is skipped."""
        self.settings, self._source = ClusterSettings(), object()
        """The last that were read, and the ResourceManager process that gave them."""
        self._last: YarnSnapshot | None = None

    @property
    def shows_access_lists(self) -> bool:
        """Otherwise any are from a copy of the scheduler's file, which may be out of date."""
        last = self._last
        return bool(last and last.scheduler == "capacity" and "access_lists" not in last.hidden)

    def read(self) -> YarnSnapshot:
        """The cluster now; the same object as last time if nothing has changed."""
        deadline = self._client.new_deadline()
        reply = self._client.get("/scheduler", deadline=deadline, parse=parse_scheduler)
        nodes = self._optional_reply("/nodes", parse_nodes, deadline, states="RUNNING")
        version = self._client.info.get("hadoopVersion")
        version = version if isinstance(version, str) else None
        source = (reply.kind, self._client.active_url, self._client.info.get("startedOn"))
        if (details := self._details.get(source)) is None:
            self._read_settings(source, Release(version), deadline)
            details = self._details[source] = self._read_details(reply.kind, deadline)
        snapshot = replace(
            reply.snapshot(replace(details, nodes=nodes)),
            version=version,
            simulated=self._client.info.get("simulated") is True,
        )
        if self._last is None or snapshot != self._last:
            self._last = snapshot
        return self._last

    def may_submit(self, queue_path: str, user: str | None) -> bool | None:
        """None where the ResourceManager will not tell. Without a user: whether everyone may."""
        queue = self._last.queues.get(queue_path) if self._last else None
        if queue and queue.submitters and not queue.submitters.groups and self.shows_access_lists:
            return None  # Each snapshot says, and an answer from here would outlast it.
        if user is None:
            return self._is_open_to_all(queue_path)
        # The right to administer a queue includes submitting to it.
        return self._has_right(queue_path, user, ("SUBMIT_APPLICATIONS", "ADMINISTER_QUEUE"))

    def answers_about_access(self, queue_path: str, user: str) -> bool:
        """Whether the ResourceManager answers for any user, as it does to an administrator."""
        return self._has_right(queue_path, user, ("SUBMIT_APPLICATIONS",)) is not None

    def lists_others_to(self, queue_path: str, user: str) -> bool:
        """Whether YARN is known to show `user` the applications of others in this queue."""
        if self.settings.values and not self.settings.lists_only_viewable:
            return True
        return bool(self._has_right(queue_path, user, ("ADMINISTER_QUEUE",)))

    def _has_right(self, queue_path: str, user: str, any_of: Sequence[str]) -> bool | None:
        name = queue_path
        # A name that the scheduler does not know is denied. A new queue inherits its rights.
        if self._last and name not in self._last.queues:
            name = name.rpartition(".")[0]
        if self._last and not self._last.takes_full_paths:
            name = name.rpartition(".")[2]
        path = f"/queues/{quote(name, safe='')}/access"
        with suppress(ClusterError):
            for right in any_of:
                params = {"user": user, "queue-acl-type": right}
                allowed = self._client.get(path, params, parse=_parse_access, optional=True)
                if allowed is not False:
                    return allowed
            return False
        return None

    def _is_open_to_all(self, queue_path: str) -> bool | None:
        """YARN's own lists only ever add users, so only `*` admits one who does not exist."""
        if self._last and not self._last.enforces_access_lists:
            return True
        # Another authorizer, such as Ranger's, can also shut single users out.
        if not self.settings.values or self.settings.text(_AUTHORIZER):
            return False
        return self.may_submit(queue_path, _NOBODY)

    def _optional(self, path: str, fetch: Callable[[], T]) -> T | None:
        """None if the request fails, and while backing off after that."""
        if path in self._backoff:
            return None
        try:
            return fetch()
        except NotOffered:
            self._backoff[path] = _SETTINGS_TTL_SECONDS
        except ClusterError:
            self._backoff[path] = _RETRY_AFTER_SECONDS
        return None

    def _optional_reply(
        self, path: str, parse: Callable[[bytes], T], deadline: Deadline, **query: str
    ) -> T | None:
        return self._optional(
            path,
            lambda: self._client.get(path, query, deadline=deadline, parse=parse, optional=True),
        )

    def _read_settings(self, source: object, release: Release, deadline: Deadline) -> None:
        values = self._optional("/conf", lambda: self._client.conf(deadline=deadline))
        # After a failed request, the same ResourceManager's earlier settings still hold.
        if values is not None or source != self._source:
            self.settings, self._source = ClusterSettings(values or {}, release), source

    def _read_details(self, kind: str, deadline: Deadline) -> ClusterDetails:
        bounds = self._optional_reply("/scheduler-overview", parse_container_bounds, deadline)
        minimum, maximum = bounds or (None, None)
        labels = None
        if kind == "capacity":
            labels = self._optional_reply("/get-node-labels", parse_exclusivity, deadline)
        found = ClusterDetails(
            exclusive_by_label=labels or {},
            minimum_container=minimum or self.settings.minimum_container,
            maximum_container=maximum,
            settings=self.settings,
        )
        return self._with_scheduler_settings(found, kind, deadline)

    def _with_scheduler_settings(
        self, found: ClusterDetails, kind: str, deadline: Deadline
    ) -> ClusterDetails:
        settings = found.settings
        if kind == "capacity" and settings.text(_STORE) not in ("", "file"):
            self.settings_remedy = (
                "Only yarn.admin.acl may read /scheduler-conf: give that to a Hub service's "
                "account at most, and to no user's."
            )
            stored = self._optional_reply("/scheduler-conf", parse_scheduler_conf, deadline)
            if stored is None:
                return found
            values = below(PREFIX, {**settings.values, **stored})
            return replace(found, capacity_settings=CapacitySettings(values))
        name = allocation_file_name(settings) if kind == "fair" else CAPACITY_FILE
        remedy = self.settings_remedy = f"Keep a copy of the cluster's {name} in HADOOP_CONF_DIR."
        path = find_file(self._conf_directories, name)
        if path is None or kind == "fifo":
            return found
        self.settings_remedy = f"The queues in {path} are not this cluster's. {remedy}"
        try:
            if kind == "fair":
                return replace(found, allocations=Allocations.of(parse_xml(path)))
            return replace(found, capacity_settings=read_capacity_file(path, settings))
        except UnusableFile as error:
            self.settings_remedy = f"{error.problem} {remedy}"
            return found
