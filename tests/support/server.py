"""JupyterLab in a process of its own, for the benchmarks and for tests that need a real one."""

import json
import os
import secrets
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from typing import Any, NamedTuple

from jupyter_capacity.testing import wait_until

ROOT = Path(__file__).parents[2]
IPYKERNEL = ["-m", "ipykernel_launcher", "-f", "{connection_file}"]


class Reply(NamedTuple):
    status: int
    etag: str
    body: bytes


@dataclass
class Server:
    port: int
    token: str
    directory: Path
    process: "subprocess.Popen[bytes]"

    def __post_init__(self) -> None:
        self.connection = HTTPConnection("127.0.0.1", self.port, timeout=300)

    @property
    def log(self) -> str:
        return (self.directory / "log").read_text()

    def send(self, method: str, path: str, body: object = None, etag: str = "") -> Reply:
        headers = {"Authorization": f"token {self.token}", "If-None-Match": etag, "If-Match": "*"}
        encoded = None if body is None else json.dumps(body).encode()
        self.connection.request(method, f"/{path}", encoded, headers)
        reply = self.connection.getresponse()
        return Reply(reply.status, reply.getheader("ETag", ""), reply.read())

    def call(self, method: str, path: str, body: object = None, expect: int = 200) -> Any:
        reply = self.send(method, path, body)
        assert reply.status == expect, reply
        return json.loads(reply.body or "null")

    def set_policy(self, text: str = "", wait_seconds: float = 0) -> None:
        copy = self.directory / "policy.toml.tmp"
        copy.write_text(f"wait_seconds = {wait_seconds}\n{text}")
        copy.replace(self.directory / "policy.toml")

    def add_kernelspec(self, name: str, env: Mapping[str, str], **fields: object) -> None:
        spec = {"argv": [sys.executable, *IPYKERNEL], "language": "python", "env": env, **fields}
        (folder := self.directory / "kernels" / name).mkdir(parents=True, exist_ok=True)
        (folder / "kernel.json").write_text(json.dumps({"display_name": name, **spec}))


@contextmanager
def running_server(
    cluster_url: str | None, variables: Mapping[str, str] | None = None, **sections: Any
) -> Iterator[Server]:
    """`sections` add to its configuration."""
    with tempfile.TemporaryDirectory() as folder:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port, token, directory = probe.getsockname()[1], secrets.token_hex(), Path(folder)
        config: dict[str, Any] = {
            "ServerApp": {
                "ip": "127.0.0.1",
                "port": port,
                "allow_root": True,
                # It would start Node several times, to look for language servers.
                "jpserver_extensions": {"jupyter_lsp": False},
            },
            "LabApp": {"open_browser": False, "news_url": None},
            "KernelManager": {"shutdown_wait_time": 1},
            "IdentityProvider": {"token": token},
            "CapacityApp": {
                "resource_managers": [cluster_url] if cluster_url else [],
                "policy_file": str(directory / "policy.toml"),
                "deadline_seconds": 120,
            },
        }
        config = {name: config.get(name, {}) | sections.get(name, {}) for name in config | sections}
        (directory / "jupyter_server_config.json").write_text(json.dumps(config))
        folders = {f"JUPYTER_{name}_DIR": folder for name in ("CONFIG", "DATA", "RUNTIME")}
        environment = {**os.environ, **folders, "PYTHONPATH": str(ROOT), **(variables or {})}
        with (directory / "log").open("w") as log:
            process = subprocess.Popen(
                [sys.executable, "-m", "jupyterlab"], cwd=folder, env=environment, stderr=log
            )
        server = Server(port, token, directory, process)
        try:
            server.set_policy()
            with closing(server.connection):
                wait_until(lambda: _answers(server), "Jupyter to start")
                yield server
        finally:
            process.terminate()
            process.wait()


def _answers(server: Server) -> bool:
    with suppress(ConnectionError):
        return server.send("GET", "api/status").status == 200
    server.connection.close()
    return False
