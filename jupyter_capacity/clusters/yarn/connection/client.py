"""Requests to whichever of a cluster's ResourceManagers is active."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import Any, TypeVar

from jupyter_capacity.clusters.yarn.connection.address import parse_address
from jupyter_capacity.clusters.yarn.connection.auth import Credentials
from jupyter_capacity.clusters.yarn.connection.deadline import Deadline, ExtensibleDeadline
from jupyter_capacity.clusters.yarn.connection.endpoint import Endpoint, Params
from jupyter_capacity.clusters.yarn.connection.failures import Standby, combine
from jupyter_capacity.model.errors import ClusterError, NotOffered

T = TypeVar("T")

DEFAULT_DEADLINE_SECONDS = 10.0
_ESSENTIAL_PATHS = ("/info", "/scheduler")
_OPTIONAL_PARTS = 3
_PROXY_ADDRESS = "yarn.web-proxy.address"


class ResourceManagerClient:
    """Blocking and thread-safe. Nothing is sent until the first request.

    Paths are relative to `/ws/v1/cluster`. Every failure is a `ClusterError`.
    """

    def __init__(
        self,
        urls: Sequence[str],
        *,
        user: str = "",
        password: str = "",
        ca_bundle: str = "",
        deadline_seconds: float = DEFAULT_DEADLINE_SECONDS,
    ) -> None:
        addresses = dict.fromkeys(parse_address(url) for url in urls)
        credentials = Credentials(user, password)
        self.urls = [address.url for address in addresses]
        self.info: dict[str, Any] = {}
        """`clusterInfo` from /info, as of the last change of active ResourceManager."""
        self._ca_bundle = ca_bundle
        self._user = user
        self._own_proxy: list[Endpoint] | None = None
        self._deadline_seconds = deadline_seconds
        self._lock = threading.Lock()
        self._endpoints = [Endpoint(address, credentials, ca_bundle) for address in addresses]
        self._active: Endpoint | None = None

    @property
    def active_url(self) -> str | None:
        active = self._active
        return active.address.url if active else None

    def new_deadline(self) -> Deadline:
        return Deadline(self._deadline_seconds)

    def get(
        self,
        path: str,
        params: Params | None = None,
        *,
        deadline: Deadline | None = None,
        parse: Callable[[bytes], T] = bytes,  # type: ignore[assignment]
        optional: bool = False,
    ) -> T:
        """The reply's body, or what `parse` makes of it.

        A `ClusterError` from `parse` counts as a bad answer and fails over. An `optional` request
        asks only the active ResourceManager, takes at most a third of the time left, and changes
        nothing when it fails.
        """
        deadline = deadline or self.new_deadline()

        def read(endpoint: Endpoint, limit: Deadline) -> T:
            return parse(endpoint.fetch(path, params, limit))

        if optional:
            limit = deadline.share(_OPTIONAL_PARTS)
            return read(self._find_active(limit), limit)
        return self._fail_over(path, read, deadline)

    def put(self, path: str, body: object) -> bytes:
        """PUT a JSON value. It may be sent to more than one host, so it must be idempotent."""
        return self._fail_over(
            path,
            lambda endpoint, limit: endpoint.fetch(path, None, limit, put=body),
            self.new_deadline(),
        )

    def get_proxied(
        self, path: str, params: Params, deadline: Deadline, *, as_text: bool = False
    ) -> bytes:
        """An application's `/proxy/...`, from the ResourceManager or from a proxy of its own."""
        active = self._find_active(deadline)
        if self._own_proxy is None:
            address = self.conf(deadline=deadline).get(_PROXY_ADDRESS, "").strip()
            self._own_proxy = [self._beside(active, address)] if address else []
        return (self._own_proxy or [active])[0].fetch(path, params, deadline, as_text=as_text)

    def get_from_node(self, node_id: str, path: str, params: Params) -> bytes:
        """A NodeManager's text, at the address that the ResourceManager gives for it."""
        deadline = self.new_deadline().share(_OPTIONAL_PARTS)
        active = self._find_active(deadline)
        node = active.decode(active.fetch(f"/nodes/{node_id}", None, deadline)).get("node")
        address = node.get("nodeHTTPAddress") if isinstance(node, dict) else None
        with closing(self._beside(active, str(address or ""))) as endpoint:
            return endpoint.fetch(path, params, deadline, as_text=True)

    def conf(self, *, deadline: Deadline | None = None) -> dict[str, str]:
        """The settings of the active ResourceManager; empty if they are not shown to us.

        The request is optional, as in `get`.
        """
        limit = (deadline or self.new_deadline()).share(_OPTIONAL_PARTS)
        endpoint = self._find_active(limit)
        if endpoint.address.is_knox:
            return {}
        try:
            reply = endpoint.decode(endpoint.fetch("/conf", {"format": "json"}, limit))
        except NotOffered:
            return {}
        listed = reply.get("properties")
        return {
            str(entry.get("key")): str(entry["value"])
            for entry in (listed if isinstance(listed, list) else [])
            if isinstance(entry, dict) and entry.get("value") is not None
        }

    def survey(self) -> dict[str, ClusterError | None]:
        """Ask every ResourceManager at once how it is. An active one has no error."""

        def ask(endpoint: Endpoint) -> ClusterError | None:
            try:
                info = endpoint.read_info(self.new_deadline())
            except ClusterError as error:
                return error
            self._activate(endpoint, info)
            return None

        endpoints = self._candidates()
        with ThreadPoolExecutor(len(endpoints) or 1) as pool:
            errors = pool.map(ask, endpoints)
        return dict(zip((endpoint.address.url for endpoint in endpoints), errors, strict=True))

    def close(self) -> None:
        """Close idle connections. The client stays usable."""
        for endpoint in (*self._candidates(), *(self._own_proxy or ())):
            endpoint.close()

    def _beside(self, active: Endpoint, host: str) -> Endpoint:
        """Another of the cluster's daemons. A password goes only to configured hosts."""
        address = parse_address(f"{'https' if active.address.is_https else 'http'}://{host}")
        return Endpoint(address, Credentials(active.address.user or self._user), self._ca_bundle)

    def _find_active(self, deadline: Deadline) -> Endpoint:
        return self._active or self._fail_over("/info", lambda endpoint, _: endpoint, deadline)

    def _candidates(self) -> list[Endpoint]:
        with self._lock:
            others = [endpoint for endpoint in self._endpoints if endpoint is not self._active]
            return [self._active, *others] if self._active else others

    def _fail_over(
        self, path: str, action: Callable[[Endpoint, Deadline], T], deadline: Deadline
    ) -> T:
        waiting = self._candidates()
        failed: dict[Endpoint, ClusterError] = {}
        may_follow_redirect = True
        while waiting:
            endpoint = waiting.pop(0)
            confirmed = endpoint is self._active
            try:
                if not confirmed:
                    self._activate(endpoint, endpoint.read_info(deadline.share(len(waiting) + 1)))
                    confirmed = True
                return action(endpoint, _allowance(deadline, waiting))
            except ClusterError as error:
                if confirmed and isinstance(error, NotOffered) and path not in _ESSENTIAL_PATHS:
                    raise
                # A traceback would keep a rejected reply alive while the next one is read.
                error.__context__ = error.__cause__ = None
                failed[endpoint] = error.with_traceback(None)
                self._demote(endpoint)
            if not waiting and may_follow_redirect:
                may_follow_redirect = False
                waiting = self._unconfigured_peer(failed, deadline)
        raise combine(list(failed.values()))

    def _activate(self, endpoint: Endpoint, info: dict[str, Any]) -> None:
        with self._lock:
            self._active, self.info = endpoint, info

    def _demote(self, endpoint: Endpoint) -> None:
        """Try this one last from now on, so that a hung host does not delay every read."""
        with self._lock:
            if self._active is endpoint:
                self._active = None
            self._endpoints.sort(key=lambda other: other is endpoint)
        endpoint.close()

    def _unconfigured_peer(
        self, failed: dict[Endpoint, ClusterError], deadline: Deadline
    ) -> list[Endpoint]:
        """The last resort: the host that a standby redirects to, asked without credentials."""
        for endpoint, error in failed.items():
            if not isinstance(error, Standby):
                continue
            peer = error.active or endpoint.find_peer(deadline.share(2))
            if peer and all(peer != known.address for known in self._endpoints):
                return [Endpoint(peer, None, self._ca_bundle)]
        return []


def _allowance(deadline: Deadline, others: list[Endpoint]) -> Deadline:
    """Half the time for a slow host, and the rest too unless another has become active."""
    if not others:
        return deadline

    def no_other_is_active() -> bool:
        for index, other in enumerate(others):
            try:
                other.read_info(deadline.share(len(others) - index + 1))
            except ClusterError:
                continue
            others.insert(0, others.pop(index))
            return False
        return True

    return ExtensibleDeadline(deadline, no_other_is_active)


class MisconfiguredClient(ResourceManagerClient):
    """Answers every request with the configuration's fault, so that users get to see it."""

    def __init__(self, error: ClusterError) -> None:
        super().__init__([])
        self.error = error

    def _fail_over(
        self, path: str, action: Callable[[Endpoint, Deadline], T], deadline: Deadline
    ) -> T:
        raise ClusterError(self.error.code, self.error.message)
