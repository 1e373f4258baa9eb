"""Drives a server, and holds every reply against the OpenAPI file."""

import asyncio
import json
import re
import sys
import time
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

import yaml
from jsonschema import Draft202012Validator
from jupyter_client.session import Session
from tornado.httpserver import HTTPServer
from tornado.netutil import bind_sockets
from tornado.simple_httpclient import SimpleAsyncHTTPClient
from tornado.websocket import websocket_connect

from tests.support.policy_files import write_policy

OPENAPI = yaml.safe_load(files("jupyter_capacity.server").joinpath("openapi.yaml").read_text())
BASE_URL = "/user/analyst/"
TOKEN = "secret"

# Starts in milliseconds: it records its environment and then only stays alive.
PROBE = [
    "sh",
    "-c",
    'env > "$0.tmp" && mv "$0.tmp" "$0.env" && exec sleep 600',
    "{connection_file}",
]


@dataclass
class Reply:
    status: int
    headers: Any
    body: Any


async def eventually(probe, timeout=60):
    """The first true result of `probe`, which may be a coroutine function."""
    deadline = time.monotonic() + timeout
    while True:
        result = probe()
        if result := await result if asyncio.iscoroutine(result) else result:
            return result
        assert time.monotonic() < deadline, f"Still false after {timeout} s: {probe}"
        await asyncio.sleep(0.05)


def check_against_openapi(method, path, reply):
    for template, operations in OPENAPI["paths"].items():
        if method.lower() in operations and re.fullmatch(
            re.sub(r"{\w+}", "[^/]+", template), f"/{path}"
        ):
            responses = operations[method.lower()]["responses"]
            if path.startswith("api/") and str(reply.status) not in responses:
                return  # Jupyter's own failures.
            response = responses[str(reply.status)]
            if "$ref" in response:
                response = OPENAPI["components"]["responses"][response["$ref"].split("/")[-1]]
            if "application/json" in response.get("content", {}):
                schema = response["content"]["application/json"]["schema"]
                Draft202012Validator({**schema, "components": OPENAPI["components"]}).validate(
                    reply.body
                )
            return


def _take_environment(record):
    lines = record.read_text().splitlines()
    record.unlink()
    return dict(line.split("=", 1) for line in lines if "=" in line)


class Harness:
    def __init__(self, make_serverapp, cluster, data_dir, directory, sections):
        self._data_dir = data_dir
        self.policy_file = directory / "policy.toml"
        self.set_policy()
        self.add_kernelspec("probe")
        defaults = {
            "ServerApp": {"jpserver_extensions": {"jupyter_capacity": True}},
            "IdentityProvider": {"token": TOKEN},
            "KernelManager": {"shutdown_wait_time": 0.2},
            "CapacityApp": {
                "resource_managers": [cluster.url],
                "policy_file": str(self.policy_file),
                "refresh_seconds": 0,
            },
        }
        config = {
            name: defaults.get(name, {}) | sections.get(name, {}) for name in defaults | sections
        }
        [socket] = bind_sockets(0, "127.0.0.1")
        self.port = socket.getsockname()[1]
        self.jupyter = make_serverapp(config=config, base_url=BASE_URL, http_port=self.port)
        self.jupyter.log.setLevel("INFO")
        [self.app] = self.jupyter.extension_manager.extension_apps["jupyter_capacity"]
        self.kernels = self.jupyter.kernel_manager
        self._http = HTTPServer(self.jupyter.web_app)
        self._http.add_socket(socket)
        self._client = SimpleAsyncHTTPClient(force_instance=True, max_clients=50)

    async def close(self):
        # Jupyter keeps a failed launch pending, and then trips over it when it stops.
        for kernel_id in self.kernels._pending_kernels.keys() - self.kernels.list_kernel_ids():
            del self.kernels._pending_kernels[kernel_id]
        self._client.close()
        self._http.stop()
        await self._http.close_all_connections()

    def set_policy(self, text="", *, wait_seconds=0):
        write_policy(self.policy_file, f"wait_seconds = {wait_seconds}\n{text}")

    def add_kernelspec(self, name, **fields):
        directory = self._data_dir / "kernels" / name
        directory.mkdir(parents=True, exist_ok=True)
        spec = {"argv": PROBE, "display_name": name, "language": "none", **fields}
        (directory / "kernel.json").write_text(json.dumps({"interrupt_mode": "signal", **spec}))

    def add_python_kernelspec(self, name, **fields):
        argv = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
        self.add_kernelspec(name, argv=argv, language="python", **fields)

    async def fetch(self, method, path, body=None, *, headers=None, token=TOKEN):
        if body is None and method in ("POST", "PATCH"):
            body = b""
        response = await self._client.fetch(
            f"http://127.0.0.1:{self.port}{BASE_URL}{path}",
            method=method,
            body=body if isinstance(body, bytes | None) else json.dumps(body),
            headers={"Authorization": f"token {token}", **(headers or {})},
            raise_error=False,
            request_timeout=120,
        )
        is_json = response.body and "json" in response.headers.get("Content-Type", "")
        reply = Reply(
            response.code, response.headers, json.loads(response.body) if is_json else None
        )
        check_against_openapi(method, path.partition("?")[0], reply)
        return reply

    async def download(self, path):
        url = f"http://127.0.0.1:{self.port}{BASE_URL}{path}"
        return (await self._client.fetch(url, headers={"Authorization": f"token {TOKEN}"})).body

    async def queues(self, query=""):
        reply = await self.fetch("GET", f"capacity/v1/queues?{query}")
        assert reply.status == 200, reply
        return reply.body

    async def row(self, queue, partition="", query=""):
        rows = (await self.queues(query))["queues"]
        return next(row for row in rows if (row["queue"], row["partition"]) == (queue, partition))

    async def verdict(self, pick):
        reply = await self.fetch("POST", "capacity/v1/verdicts", pick)
        assert reply.status == 200, reply
        return reply.body

    async def start_kernel(self, pick=None, name="probe"):
        return await self.fetch("POST", "api/kernels", {"name": name, "capacity": pick})

    async def start_session(self, pick=None, name="probe", path="one.ipynb"):
        kernel = {"name": name, "capacity": pick}
        body = {"path": path, "type": "notebook", "name": path, "kernel": kernel}
        return await self.fetch("POST", "api/sessions", body)

    async def pick_of(self, kernel_id):
        return (await self.fetch("GET", f"capacity/v1/kernels/{kernel_id}")).body

    async def environment_of(self, kernel_id):
        """What a probe kernel's process was given at its latest launch."""
        record = Path(f"{self.kernels.get_kernel(kernel_id).connection_file}.env")
        await eventually(record.exists)
        return _take_environment(record)

    async def execute(self, kernel_id, code):
        """What the code prints, through the same WebSocket that a browser uses."""
        url = f"ws://127.0.0.1:{self.port}{BASE_URL}api/kernels/{kernel_id}/channels?token={TOKEN}"
        socket = await websocket_connect(url, connect_timeout=120)
        request = Session().msg("execute_request", {"code": code, "silent": False})
        await socket.write_message(json.dumps({**request, "channel": "shell"}, default=str))
        printed = ""
        while True:
            message = json.loads(await socket.read_message())
            if message["parent_header"].get("msg_id") == request["msg_id"]:
                assert message["msg_type"] != "error", message["content"]
                if message["content"].get("name") == "stdout":
                    printed += message["content"]["text"]
                if message["content"].get("execution_state") == "idle":
                    socket.close()
                    return printed

    async def leftovers(self):
        return [
            *(await self.fetch("GET", "api/kernels")).body,
            *(await self.fetch("GET", "api/sessions")).body,
            *self.jupyter.session_manager._pending_sessions._records,
            *self.kernels._pending_kernels,
        ]
