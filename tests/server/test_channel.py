"""The session check reaches each kernel process before the first cell does."""

import asyncio
import json
import os
import signal
import sys
from contextlib import asynccontextmanager

import pytest
from jupyter_client.session import Session
from jupyter_server.services.kernels.connection.base import (
    deserialize_msg_from_ws_v1,
    serialize_msg_to_ws_v1,
)
from tornado.websocket import websocket_connect

from tests.support.gateway import (
    enterprise_gateway,  # noqa: F401
    gateway_url,  # noqa: F401
)
from tests.support.harness import BASE_URL, TOKEN, eventually

_BINARY = "v1.kernel.websocket.jupyter.org"
_IPYKERNEL = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
# Imports a stand-in for PySpark, and notes whether the session check wraps it.
_FIRST_CELL = """
import importlib.util, os, sys, time, types
def stock(): pass
sys.modules["pyspark.context"] = module = types.ModuleType("pyspark.context")
module.SparkContext = type("SparkContext", (), {"_initialize_context": stock})
importlib.util.find_spec("py4j_stand_in")
is_checked = module.SparkContext._initialize_context is not stock
"""
_KEEP_ASKING = """
import sys, threading
def keep_asking():
    while sys.modules["_jupyter_capacity_hook.channel"].ask("job", {{}}, 60):
        with open({file!r}, "a") as file: file.write(".")
threads = [threading.Thread(target=keep_asking, daemon=True) for _ in range(2)]
for each in threads: each.start()
"""
# Says that it runs Python, as sparkmagic's kernel does.
_WRAPPER = """
from ipykernel.kernelapp import IPKernelApp
from ipykernel.kernelbase import Kernel
class Wrapper(Kernel):
    implementation, implementation_version, banner = "wrapper", "1", ""
    language_info, seen = {"name": "python"}, []
    async def do_execute(self, code, *args, **kwargs):
        self.seen.append(code)
        values = {"value": {"data": {"text/plain": repr(self.seen)}}}
        return {"status": "ok", "execution_count": 1, "user_expressions": values}
IPKernelApp.launch_instance(kernel_class=Wrapper)
"""


class Client:
    """A WebSocket that stays open. It fails on a reply to a request that it did not send."""

    def __init__(self, socket):
        self._socket, self._session, self._sent = socket, Session(), set()

    def send(self, kind, content, channel="shell"):
        message = self._session.msg(kind, content)
        self._sent.add(message["msg_id"])
        if self._socket.selected_subprotocol:
            frames = serialize_msg_to_ws_v1(message, channel, self._session.pack)
            self._socket.write_message(frames, binary=True)
        else:
            self._socket.write_message(json.dumps({**message, "channel": channel}, default=str))
        return message["msg_id"]

    def start(self, code, value="None"):
        content = {"code": code, "silent": False, "user_expressions": {"value": value}}
        return self.send("execute_request", content | {"allow_stdin": True})

    async def until(self, is_wanted):
        while True:
            received = await asyncio.wait_for(self._socket.read_message(), 90)
            if isinstance(received, bytes):
                channel, parts = deserialize_msg_from_ws_v1(received)
                _, parent, _, content = map(json.loads, parts[:4])
            else:
                channel, parent, content = map(
                    json.loads(received).get, ("channel", "parent_header", "content")
                )
            assert channel != "shell" or parent["msg_id"] in self._sent, content
            if is_wanted(channel, parent.get("msg_id"), content):
                return content

    async def reply(self, request):
        return await self.until(lambda channel, parent, _: channel != "iopub" and parent == request)

    async def value(self, request):
        return (await self.reply(request))["user_expressions"]["value"]["data"]["text/plain"]

    async def run_first_cell(self):
        """Whether it is checked. The cells queued behind it must all run, in order."""
        self.start(_FIRST_CELL + "order = []")
        for number in range(3):
            last = self.start(f"order.append({number})", "is_checked, order, len(In)")
        return await self.value(last) == "(True, [0, 1, 2], 5)"

    async def kill_kernel(self):
        os.kill(int(await self.value(self.start("", "os.getpid()"))), signal.SIGKILL)

    async def until_restarting(self):
        await self.until(lambda _, __, content: content.get("execution_state") == "restarting")


@asynccontextmanager
async def connected(server, kernel_id):
    url = f"ws://127.0.0.1:{server.port}{BASE_URL}api/kernels/{kernel_id}/channels?token={TOKEN}"
    socket = await websocket_connect(url, connect_timeout=120, subprotocols=server.subprotocols)
    try:
        yield Client(socket)
    finally:
        socket.close()


@pytest.fixture
def site(request, start_server, jp_asyncio_loop):
    """A server with the kernelspecs `remote` and `slow`."""
    sections = {"KernelRestarter": {"random_ports_until_alive": False}}
    if request.param == "gateway":
        sections["GatewayClient"] = {"url": request.getfixturevalue("gateway_url")}
    if request.param == "pending":
        sections["MultiKernelManager"] = {"use_pending_kernels": True}

    async def start():
        return start_server(**sections)

    server = jp_asyncio_loop.run_until_complete(start())
    server.subprotocols = [_BINARY] if request.param == "local" else None
    server.add_python_kernelspec("remote")
    slow = [*_IPYKERNEL, "-c", "import time; time.sleep(3)"]
    server.add_kernelspec("slow", argv=slow, language="python")
    return server


async def start(server, name):
    return (await server.start_kernel(name=name)).body["id"]


async def restart(server, kernel_id):
    assert (await server.fetch("POST", f"api/kernels/{kernel_id}/restart")).status == 200


@pytest.mark.parametrize("site", ["local", "pending", "gateway"], indirect=True)
async def test_the_first_cell_is_checked_after_a_start_and_a_restart(site):
    kernel_id = await start(site, "slow")
    async with connected(site, kernel_id) as client:
        assert await client.run_first_cell()
        await restart(site, kernel_id)
        assert await client.run_first_cell()
        asking = "sys.modules['_jupyter_capacity_hook.channel'].ask('job', {}, 60)['error']"
        assert "missing required field" in await client.value(client.start("", asking))
    await restart(site, kernel_id)
    async with connected(site, kernel_id) as client:
        assert await client.run_first_cell()


@pytest.mark.parametrize("site", ["local", "gateway"], indirect=True)
async def test_the_first_cell_is_checked_after_an_automatic_restart(site):
    kernel_id = await start(site, "slow")
    async with connected(site, kernel_id) as client:
        await client.run_first_cell()
        await client.kill_kernel()
        await client.until_restarting()
        async with connected(site, kernel_id) as other:
            assert await other.run_first_cell()


@pytest.mark.parametrize("site", ["local"], indirect=True)
async def test_a_cell_sent_before_the_server_notices_a_death_is_checked(site):
    kernel_id = await start(site, "slow")
    async with connected(site, kernel_id) as client:
        await client.run_first_cell()
        kernel = site.kernels.get_kernel(kernel_id)
        kernel.stop_restarter()
        await client.kill_kernel()
        # What is sent while its sockets are still open dies with it.
        await eventually(lambda: kernel.provisioner.process.poll() is not None)
        await site.fetch("GET", "api/status")
        kernel.start_restarter()
        assert await client.run_first_cell()


@pytest.mark.parametrize("site", ["local", "gateway"], indirect=True)
async def test_a_busy_kernel_takes_input_and_keeps_the_cells_of_a_client_that_leaves(site):
    kernel_id = await start(site, "remote")
    async with connected(site, kernel_id) as first:
        asking = first.start("order = [input()]")
        await first.reply(asking)
        async with connected(site, kernel_id) as second:
            second.start("order.append(1)")
            second.start("order.append(2)")
            assert (await second.reply(second.send("kernel_info_request", {}, "control")))["status"]
        first.send("input_reply", {"value": "typed"}, "stdin")

        async def has_run_all():
            return await first.value(first.start("", "order")) == "['typed', 1, 2]"

        await eventually(has_run_all)


@pytest.mark.parametrize("site", ["local", "gateway"], indirect=True)
async def test_input_and_the_questions_of_other_threads_leave_each_other_alone(site, tmp_path):
    kernel_id, answered = await start(site, "remote"), tmp_path / "answered"
    async with connected(site, kernel_id) as client:
        client.start(_KEEP_ASKING.format(file=str(answered)))
        for number in range(3):
            asking = client.start("typed = input()", "typed")
            await client.reply(asking)
            answered.write_text("")
            await eventually(lambda: len(answered.read_text()) > 6)
            client.send("input_reply", {"value": f"text {number}"}, "stdin")
            assert await client.value(asking) == f"'text {number}'"
        assert (
            await client.value(client.start("", "[e.is_alive() for e in threads]"))
            == "[True, True]"
        )


@pytest.mark.parametrize("site", ["local"], indirect=True)
async def test_a_kernel_that_hangs_as_it_starts_loses_no_cell(site, tmp_path):
    (gate := tmp_path / "gate").touch()
    hang = f"import os, time\nwhile os.path.exists({str(gate)!r}): time.sleep(0.02)"
    site.add_kernelspec("hung", argv=[*_IPYKERNEL, "-c", hang], language="python")
    site.kernels.kernel_info_timeout = 0.1
    kernel_id = await start(site, "hung")
    # Jupyter then opens a WebSocket without waiting for the kernel.
    site.kernels.get_kernel(kernel_id).execution_state = "busy"
    async with connected(site, kernel_id) as client:
        cells = asyncio.ensure_future(client.run_first_cell())
        assert (await site.fetch("GET", f"capacity/v1/kernels/{kernel_id}/activity")).body["busy"]
        gate.unlink()
        assert await cells


@pytest.mark.parametrize("site", ["local"], indirect=True)
async def test_a_kernel_that_only_wraps_python_is_sent_no_code(site):
    argv = [sys.executable, "-c", _WRAPPER, "-f", "{connection_file}"]
    site.add_kernelspec("wrapper", argv=argv, language="python")
    kernel_id = await start(site, "wrapper")
    async with connected(site, kernel_id) as client:
        assert await client.value(client.start("one")) == "['one']"
        assert (await site.fetch("GET", f"capacity/v1/kernels/{kernel_id}/activity")).status == 200
        assert await client.value(client.start("two")) == "['one', 'two']"


@pytest.mark.parametrize("site", ["gateway"], indirect=True)
async def test_a_gateways_kernel_is_asked_without_a_browser_and_left_unconnected(site):
    kernel_id = await start(site, "remote")

    async def is_unconnected():
        return (await site.fetch("GET", f"api/kernels/{kernel_id}")).body["connections"] == 0

    async def is_idle():
        activity = await site.fetch("GET", f"capacity/v1/kernels/{kernel_id}/activity")
        return activity.body == {"busy": False, "jobs": []}

    await site.execute(kernel_id, "pass")
    await eventually(is_unconnected)
    await eventually(is_idle)
    await eventually(is_unconnected)
