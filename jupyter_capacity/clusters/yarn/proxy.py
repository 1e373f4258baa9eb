"""The way to a Spark driver through YARN's web proxy, and to its executors' NodeManagers."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress

from jupyter_capacity.clusters.yarn.connection.client import ResourceManagerClient
from jupyter_capacity.clusters.yarn.connection.deadline import Deadline
from jupyter_capacity.model.errors import ClusterError

_CONTAINER = re.compile(r"container_\w{1,80}")
_NODE = re.compile(r"[\w.-]{1,253}:\d{1,5}")


class ProxiedDriver:
    def __init__(self, client: Callable[[], ResourceManagerClient], application_id: str) -> None:
        self._client = client
        self._id = application_id
        self._deadline: Deadline | None = None

    def renew_deadline(self) -> None:
        self._deadline = None

    def get(self, path: str, query: Mapping[str, str | int], *, as_text: bool) -> bytes:
        client = self._client()
        self._deadline = self._deadline or client.new_deadline()
        path = f"/proxy/{self._id}{path}"
        return client.get_proxied(path, query, self._deadline, as_text=as_text)

    def executor_output(self, attributes: Mapping[str, str]) -> str | None:
        node = f"{attributes.get('NM_HOST')}:{attributes.get('NM_PORT')}"
        container = attributes.get("CONTAINER_ID", "")
        if _NODE.fullmatch(node) and _CONTAINER.fullmatch(container):
            with suppress(ClusterError):
                path = f"/ws/v1/node/containers/{container}/logs/stdout"
                body = self._client().get_from_node(node, path, {"size": -8192})
                return body.decode(errors="replace")
        return None
