"""The function check over HTTP, in real kernels."""

import asyncio
import json
import sys
from pathlib import Path

import psutil
import pytest
from jupyter_server.auth import Authorizer

from jupyter_capacity.server.channel.messages import KernelChannel
from jupyter_capacity.server.function_check import kernel_requests
from tests.support.environments import make_environment
from tests.support.gateway import (
    enterprise_gateway,  # noqa: F401
    gateway_url,  # noqa: F401
)
from tests.support.harness import BASE_URL, TOKEN, eventually

CHECKS = "capacity/v1/function-checks"
_CELL = """
import os, sqlite3, sys, time
sys.modules["jupyter_capacity"] = None  # Importing it now fails.
state = {"db": sqlite3.connect(":memory:")}
exec = eval = getattr = globals = json = "the notebook's own"
def bad(): return state
def good(): return 1
def shows(): display(1)
def noting(path):
    open(path, "w").close()
    return good
"""


async def start(server, name="python"):
    if name == "python":
        server.add_python_kernelspec(name)
    kernel_id = (await server.start_kernel(name=name)).body["id"]
    await server.execute(kernel_id, _CELL)
    return kernel_id


def check(server, kernel_id, expression, **fields):
    body = {"kernel_id": kernel_id, "expression": expression, **fields}
    return asyncio.ensure_future(server.fetch("POST", CHECKS, body))


async def under_way(server, check_id, state):
    async def probe():
        return (await server.fetch("GET", f"{CHECKS}/{check_id}")).body.get("state") == state

    await eventually(probe)


async def occupy(server, kernel_id, gate: Path):
    """Runs a cell until `gate` is removed."""
    code = f"open('{gate}', 'w').close()\nwhile os.path.exists('{gate}'): time.sleep(0.02)"
    cell = asyncio.ensure_future(server.execute(kernel_id, f"{code}\nprint('finished')"))
    await eventually(gate.exists)
    return cell


@pytest.mark.parametrize("gate", [{}, {"resource_managers": []}], ids=["gated", "no cluster"])
async def test_a_kernel_without_the_package_answers_and_is_left_as_it_was(
    start_server, tmp_path, gate
):
    python = make_environment(tmp_path / "slim", "cloudpickle")
    environments = {"slim": python, "gone": str(tmp_path / "gone")}
    server = start_server(CapacityApp={"target_environments": environments, **gate})
    kernel_id = await start(server)
    await server.execute(kernel_id, "import json as _json")
    state = "print(_json.dumps([[n for n in dir() if n[0] != '_'], len(In), len(sys.meta_path)]))"
    before = json.loads(await server.execute(kernel_id, state))

    options = (await server.fetch("GET", "capacity/v1/function-check-options")).body
    assert options["environments"] == ["kernel", "slim", "gone"]
    cell = {"kernel_id": kernel_id, "source": "def new(): bad()", "cursor": 12}
    found = await server.fetch("POST", "capacity/v1/cell-functions", cell)
    assert found.body == {"functions": ["bad", "new"]}

    bad, good, provided, shows = [
        reply.body
        for reply in await asyncio.gather(
            check(server, kernel_id, "bad"),
            check(server, kernel_id, "good", environment="slim", run=True),
            check(server, kernel_id, "bad", provided=["state"], serializer="dill"),
            check(server, kernel_id, "shows"),
        )
    ]
    assert (bad["stage"], bad["problems"][0]["path"]) == ("dump", "state['db']")
    assert (good["called"], good["environment"], good["python"]) == (True, "slim", python)
    assert (provided["ok"], provided["python"]) == (True, sys.executable)
    assert (shows["stage"], shows["problems"][0]["path"]) == ("call", "display")
    for expression, fields, status, code in [
        ("later", {}, 400, "not_defined"),
        ("good(", {}, 400, "invalid_expression"),
        ("'\\ud800' \ud800", {}, 400, "invalid_expression"),
        ("good()", {}, 400, "not_callable"),
        ("good", {"environment": "gone"}, 409, "bad_environment"),
    ]:
        reply = await check(server, kernel_id, expression, **fields)
        assert (reply.status, reply.body["code"]) == (status, code), reply

    names, history, finders = json.loads(await server.execute(kernel_id, state))
    assert [names, history - 1] == before[:2]
    assert finders == before[2]
    litter = "print([n for n in sys.modules if '_check_' in n], get_ipython().execution_count)"
    assert await server.execute(kernel_id, litter) == "[] 6\n"
    lookup = "del sys.modules['jupyter_capacity']\nimport jupyter_capacity.kernel.sent_source as s"
    asks_server = await server.execute(kernel_id, f"{lookup}\nprint(bool(s.installed_channel()))")
    assert asks_server == f"{not gate}\n"


async def test_a_waiting_check_runs_later_unless_it_is_cancelled(server, tmp_path, monkeypatch):
    kernel_id = await start(server)
    gate, mark = tmp_path / "gate", tmp_path / "ran"
    noting = f"noting({str(mark)!r})"
    cell = await occupy(server, kernel_id, gate)

    patient = check(server, kernel_id, "good", id="patient")
    cancelled = check(server, kernel_id, noting, id="cancelled")
    body = json.dumps({"kernel_id": kernel_id, "expression": noting, "id": "left"})
    _, connection = await asyncio.open_connection("127.0.0.1", server.port)
    connection.write(
        f"POST {BASE_URL}{CHECKS}?token={TOKEN} HTTP/1.1\r\nHost: 127.0.0.1\r\n"
        f"Content-Length: {len(body)}\r\n\r\n{body}".encode()
    )
    for check_id in ("patient", "cancelled", "left"):
        await under_way(server, check_id, "waiting")
    assert (await server.fetch("DELETE", f"{CHECKS}/cancelled")).status == 204
    assert (await cancelled).body["code"] == "cancelled"
    connection.close()
    await under_way(server, "left", None)
    with monkeypatch.context() as patch:
        patch.setattr(kernel_requests, "WAIT_SECONDS", 0.01)
        assert (await check(server, kernel_id, noting)).body["code"] == "kernel_busy"

    gate.unlink()
    assert (await cell, (await patient).body["ok"]) == ("finished\n", True)

    # The narrow case: a cell gets in between the idle kernel's reply and the check.
    real_call, cells = KernelChannel.call, []

    async def cell_then_call(*arguments):
        cells.append(await occupy(server, kernel_id, gate))
        return await real_call(*arguments)

    monkeypatch.setattr(KernelChannel, "call", cell_then_call)
    overtaken = check(server, kernel_id, noting, id="overtaken")
    await eventually(lambda: cells)
    await server.fetch("DELETE", f"{CHECKS}/overtaken")
    await overtaken
    gate.unlink()
    assert await cells[0] == "finished\n"
    await server.execute(kernel_id, "pass")
    assert not mark.exists()


async def cancel_a_call(server, kernel_id, folder):
    """The process that made the call, once the server has said that it is cancelled."""
    record = folder / "pid"
    call = f"lambda: (open('{record}', 'w').write(str(os.getpid())), time.sleep(600))"
    running = check(server, kernel_id, call, run=True, id="running")
    await eventually(lambda: record.exists() and record.read_text())
    await server.fetch("DELETE", f"{CHECKS}/running")
    assert (await running).body["code"] == "cancelled"
    return int(record.read_text())


async def test_cancelling_ends_the_targets_process_and_not_the_kernels_work(server, tmp_path):
    kernel_id = await start(server)
    await server.execute(kernel_id, "import signal; signal.signal(2, lambda *_: os._exit(1))")
    assert not psutil.pid_exists(await cancel_a_call(server, kernel_id, tmp_path))
    assert await server.execute(kernel_id, "print(good())") == "1\n"

    # A check that is held up in the kernel is reported as cancelled, so its call must never start.
    gate, mark = tmp_path / "gate", tmp_path / "called"
    hold = f"open('{gate}', 'w').close()\n while os.path.exists('{gate}'): time.sleep(0.02)"
    await server.execute(kernel_id, f"def held(fn):\n {hold}\n return fn")
    held = check(server, kernel_id, f"held(lambda: noting('{mark}'))", run=True, id="held")
    await eventually(gate.exists)
    await server.fetch("DELETE", f"{CHECKS}/held")
    assert (await held).body["code"] == "cancelled"
    gate.unlink()
    await server.execute(kernel_id, "pass")
    assert not mark.exists()


async def test_data_is_offered_and_comes_as_values_or_as_python(start_server):
    server = start_server(CapacityApp={"target_environments": {"workers": sys.executable}})
    kernel_id = await start(server)
    cell = "import pandas\nfares = pandas.DataFrame({'id': [1, 2], 'n': [4, 0]})\n"
    await server.execute(kernel_id, cell + "def share(n): return 1 / n")
    asked = {"kernel_id": kernel_id, "expression": "share", "sources": ["rows.map(share)"]}
    assert (await server.fetch("POST", "capacity/v1/sample-choices", asked)).body == {
        "frames": [{"name": "fares", "kind": "pandas", "columns": ["id", "n"]}],
        "suggested": "rows",
    }
    for fields, words in [
        ({"args": [2]}, "loads and runs in"),
        ({"args": "len(state) - 1"}, "ZeroDivisionError"),
        ({"sample": [1, 2]}, "runs on 2 rows"),
        ({"sample": "fares"}, "row 2 of the sample: `n=0`"),
        ({"sample": "fares[['id']]", "by": "series"}, "with `id` as one batch"),
        ({"sample": "later"}, "not_defined"),
        ({"sample": []}, "no rows"),
        ({"args": "1, 2"}, "takes `n`, but it was given 2"),
    ]:
        assert words in str((await check(server, kernel_id, "share", **fields)).body)

    magic = "print(get_ipython().run_line_magic('check_function', '--python workers good'))"
    loading = "del sys.modules['jupyter_capacity']\n%load_ext jupyter_capacity\n"
    assert "Target: workers" in await server.execute(kernel_id, loading + magic)


async def test_an_interrupt_and_a_kernels_death_are_explained(server, tmp_path):
    kernel_id = await start(server)
    mark = tmp_path / "called"
    hanging = check(server, kernel_id, f"lambda: noting('{mark}') and time.sleep(600)", run=True)
    await eventually(mark.exists)
    await server.fetch("POST", f"api/kernels/{kernel_id}/interrupt")
    assert (await hanging).body["code"] == "interrupted"
    dead = await check(server, kernel_id, "os._exit(1)")
    assert (dead.status, dead.body["code"]) == (409, "kernel_dead")


async def test_bad_requests_never_reach_a_kernel(server):
    server.add_kernelspec("r", language="R")
    kernel_id = (await server.start_kernel(name="r")).body["id"]
    for fields, status, words in [
        ({}, 400, "this kernel runs R"),
        ({"kernel_id": "absent"}, 404, "no running kernel"),
        ({"kernel_id": None}, 400, "kernel_id is required"),
        ({"expression": 3}, 400, "expression must be text"),
        ({"expression": "f" * 10_001}, 400, "10,000 characters"),
        ({"environment": sys.executable}, 400, "never a path"),
        ({"serializer": "marshal"}, 400, "Choose from"),
        ({"run": "false"}, 400, "true or false"),
        ({"provided": "log"}, 400, "a list of names"),
        ({"provided": [["log"]]}, 400, "a list of names"),
        ({"provided": ["a b"]}, 400, "is not one"),
        ({"sample": 3}, 400, "sample must be a list"),
        ({"args": "1" * 10_001}, 400, "10,000 characters"),
        ({"other_sources": [""] * 51}, 400, "the limit is 50"),
        ({"id": "a/b"}, 400, "id must be"),
        ({"id": "a\n"}, 400, "id must be"),
    ]:
        body = {"kernel_id": kernel_id, "expression": "f", **fields}
        reply = await server.fetch("POST", CHECKS, body)
        assert (reply.status, words in reply.body["message"]) == (status, True), reply


class AllButExecution(Authorizer):
    def is_authorized(self, handler, user, action, resource):
        return (action, resource) != ("execute", "kernels")


@pytest.mark.parametrize(
    "route", [CHECKS, "capacity/v1/cell-functions", "capacity/v1/sample-choices"]
)
async def test_it_takes_the_right_to_execute(start_server, route):
    server = start_server(ServerApp={"authorizer_class": AllButExecution})
    assert (await server.fetch("POST", route, {"kernel_id": "0", "expression": "f"})).status == 403


async def test_a_kernel_behind_enterprise_gateway(start_server, gateway_url, tmp_path):  # noqa: F811
    server = start_server(GatewayClient={"url": gateway_url})
    kernel_id = await start(server, "remote")
    assert (await check(server, kernel_id, "bad")).body["problems"][0]["path"] == "state['db']"

    gate, mark = tmp_path / "gate", tmp_path / "ran"
    cell = await occupy(server, kernel_id, gate)
    patient = check(server, kernel_id, "good", run=True)
    cancelled = check(server, kernel_id, f"noting('{mark}')", id="cancelled")
    await under_way(server, "cancelled", "waiting")
    await server.fetch("DELETE", f"{CHECKS}/cancelled")
    await cancelled
    gate.unlink()
    assert (await cell, (await patient).body["called"], mark.exists()) == (
        "finished\n",
        True,
        False,
    )
    assert not psutil.pid_exists(await cancel_a_call(server, kernel_id, tmp_path))
    assert (await check(server, kernel_id, "os._exit(1)")).body["code"] == "kernel_dead"
