"""The cluster and the Jupyter server that are measured."""

import json
import os
import secrets
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from typing import Any, NamedTuple

import requests

from jupyter_capacity.testing import SimulatedCluster, generated_layout, wait_until

ROOT = Path(__file__).parents[2]
ROOMY_PICK = {"queue": "team0", "partition": "gpu", "executors": 4}
FULL_PICK = {"queue": "team1", "partition": "highmem"}


class Row(NamedTuple):
    measure: str
    ours: str
    baseline: str
    result: str
    target: str = ""
    met: bool = True


@contextmanager
def busy_cluster(queues: int) -> Iterator[SimulatedCluster]:
    """Twenty applications run, and the queue of `FULL_PICK` is at its cap."""
    layout = generated_layout(queues).with_queue("team1", maximum={"highmem": 2})
    with SimulatedCluster(layout) as cluster:
        for number in range(19):
            cluster.submit(f"team{number * queues // 19}", user=f"user{number}", executors=4)
        cluster.fill("team1", partition="highmem")
        prepare_reply(cluster)
        yield cluster


def prepare_reply(cluster: SimulatedCluster) -> int:
    """Have the simulator encode its reply now, not during a measurement. Gives its size."""
    return len(requests.get(f"{cluster.url}/ws/v1/cluster/scheduler", timeout=300).content)


class Reply(NamedTuple):
    status: int
    etag: str
    body: bytes


@dataclass
class Server:
    port: int
    token: str
    directory: Path

    def __post_init__(self) -> None:
        self.connection = HTTPConnection("127.0.0.1", self.port, timeout=300)

    def send(self, method: str, path: str, body: object = None, etag: str = "") -> Reply:
        headers = {"Authorization": f"token {self.token}", "If-None-Match": etag}
        encoded = None if body is None else json.dumps(body).encode()
        self.connection.request(method, f"/{path}", encoded, headers)
        reply = self.connection.getresponse()
        return Reply(reply.status, reply.getheader("ETag", ""), reply.read())

    def call(self, method: str, path: str, body: object = None, expect: int = 200) -> Any:
        reply = self.send(method, path, body)
        assert reply.status == expect, reply
        return json.loads(reply.body or "null")

    def cpu_ms(self) -> float:
        return float(self.call("GET", "benchmark/cpu")["cpu_ms"])


@contextmanager
def jupyter(cluster: SimulatedCluster | None, **settings: object) -> Iterator[Server]:
    """JupyterLab in a process of its own. Without a cluster, the extension is not loaded."""
    with tempfile.TemporaryDirectory() as folder, socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        server = Server(probe.getsockname()[1], secrets.token_hex(), Path(folder))
        probe.close()
        _configure(server, cluster, settings)
        folders = {f"JUPYTER_{name}_DIR": folder for name in ("CONFIG", "DATA", "RUNTIME")}
        environment = {**os.environ, **folders, "PYTHONPATH": str(ROOT)}
        with (server.directory / "log").open("w") as log:
            process = subprocess.Popen(
                [sys.executable, "-m", "jupyterlab"], cwd=folder, env=environment, stderr=log
            )
        try:
            with closing(server.connection):
                wait_until(lambda: _answers(server), "Jupyter to start")
                yield server
        finally:
            process.terminate()
            process.wait()


def _configure(server: Server, cluster: SimulatedCluster | None, settings: dict[str, Any]) -> None:
    policy = server.directory / "policy.toml"
    policy.write_text("wait_seconds = 0\n")
    config = {
        "ServerApp": {
            "ip": "127.0.0.1",
            "port": server.port,
            "allow_root": True,
            "jpserver_extensions": {
                "jupyter_capacity": cluster is not None,
                "benchmarks.speed.instruments": True,
            },
        },
        "LabApp": {"open_browser": False, "news_url": None},
        "IdentityProvider": {"token": server.token},
        "CapacityApp": {
            "resource_managers": [cluster.url] if cluster else [],
            "policy_file": str(policy),
            "deadline_seconds": 120,
            **settings,
        },
    }
    (server.directory / "jupyter_server_config.json").write_text(json.dumps(config))


def _answers(server: Server) -> bool:
    with suppress(ConnectionError):
        return server.cpu_ms() > 0
    server.connection.close()
    return False
