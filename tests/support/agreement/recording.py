"""What a server read for a scenario and what YARN then did, to be judged again without Hadoop."""

import json
import lzma
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from jupyter_capacity.clusters.yarn.connection.client import ResourceManagerClient
from jupyter_capacity.clusters.yarn.connection.endpoint import Params

SCHEDULER_FILES = {"capacity": "capacity-scheduler.xml", "fair": "fair-scheduler.xml"}

# The rest of /conf is long, and holds the machine's paths.
_KEPT_SETTINGS = re.compile(
    r"yarn\.(acl\.|scheduler\.(?!.*path$)|resource-types|.*node-labels\.(am\.|enabled))"
)


class RecordingClient(ResourceManagerClient):
    def __init__(self, url: str, user: str, replies: dict[str, str]) -> None:
        super().__init__([url], user=user, deadline_seconds=60)
        self._replies = replies

    def get(
        self,
        path: str,
        params: Params | None = None,
        *,
        parse: Callable[[bytes], Any] = bytes,
        **options: Any,
    ) -> Any:
        body = super().get(path, params, **options)
        self._replies["/ws/v1/cluster/info"] = json.dumps({"clusterInfo": self.info})
        self._replies[f"/ws/v1/cluster{path}?{urlencode(params or {})}"] = body.decode()
        return parse(body)

    def conf(self, **options: Any) -> dict[str, str]:
        values = super().conf(**options)
        kept = [{"key": k, "value": v} for k, v in values.items() if _KEPT_SETTINGS.match(k)]
        self._replies["/conf"] = json.dumps({"properties": kept})
        return values


def write_recordings(path: Path, recordings: Iterable[dict[str, Any]]) -> None:
    lines = "".join(f"{json.dumps(each)}\n" for each in recordings)
    path.write_bytes(lzma.compress(lines.encode()))


def read_recordings(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in lzma.decompress(path.read_bytes()).splitlines()]
