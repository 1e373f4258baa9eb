"""The reasons for each wrapper, seen in a server without them.

A failure here means that Jupyter has changed: remove or adapt the wrapper that the test names.
"""

import signal

import pytest
from jupyter_server.base.call_context import CallContext
from tornado.web import HTTPError

from tests.support.harness import eventually


@pytest.fixture
def stock(start_server, jp_asyncio_loop):
    async def start():
        return start_server(CapacityApp={"resource_managers": []})

    return jp_asyncio_loop.run_until_complete(start())


def spy_on(manager, name):
    calls, method = [], getattr(manager, name)

    def spy(*args, **kwargs):
        calls.append((CallContext.get(CallContext.JUPYTER_HANDLER), kwargs))
        return method(*args, **kwargs)

    setattr(manager, name, spy)
    return calls


async def test_gate_starts_and_report_ended_kernels(stock):
    starts, removals = spy_on(stock.kernels, "start_kernel"), spy_on(stock.kernels, "remove_kernel")
    kernel_id = (await stock.start_kernel({"queue": "etl"})).body["id"]
    await stock.fetch("POST", f"api/kernels/{kernel_id}/restart")
    [(handler, arguments)] = starts
    assert not {"capacity", "env"} & arguments.keys()
    assert handler.get_json_body()["capacity"] == {"queue": "etl"}
    assert handler._finished
    assert not removals

    await stock.fetch("DELETE", f"api/kernels/{kernel_id}")
    assert len(removals) == 1


async def test_replace_reply_and_drop_pending_sessions(stock):
    session = (await stock.start_session()).body

    async def refuse(**_):
        raise HTTPError(409)

    stock.kernels.start_kernel = refuse
    assert (await stock.start_session(path="two.ipynb")).status == 500
    assert len(stock.jupyter.session_manager._pending_sessions) == 1
    change = {"kernel": {"name": "probe"}}
    assert (await stock.fetch("PATCH", f"api/sessions/{session['id']}", change)).status == 501


async def test_protect_routed_variables(stock, monkeypatch):
    monkeypatch.setenv("OF_SERVER", "server")
    stock.add_kernelspec("probe", env={"OF_KERNELSPEC": "kernelspec"})
    prepared = spy_on(stock.kernels, "pre_start_kernel")
    env = {"OF_SERVER": "start", "OF_KERNELSPEC": "start"}
    kernel_id = await stock.kernels.start_kernel(kernel_name="probe", env=env)
    environment = await stock.environment_of(kernel_id)
    assert (environment["OF_SERVER"], environment["OF_KERNELSPEC"]) == ("start", "kernelspec")
    kernel = stock.kernels.get_kernel(kernel_id)
    assert (len(prepared), kernel._kernel_spec) == (1, kernel.kernel_spec)

    body = {"path": "one.ipynb", "type": "notebook", "kernel": {"id": kernel_id}}
    session = (await stock.fetch("POST", "api/sessions", body)).body
    await stock.fetch("PATCH", f"api/sessions/{session['id']}", {"path": "renamed.ipynb"})
    await stock.fetch("POST", f"api/kernels/{kernel_id}/restart")
    assert (await stock.environment_of(kernel_id))["OF_SERVER"] == "server"


async def test_report_late_launch(stock):
    stock.kernels.use_pending_kernels = True
    stock.add_kernelspec("broken", argv=["/no/such/program"])
    kernel_id = await stock.kernels.start_kernel(kernel_name="broken")
    with pytest.raises(FileNotFoundError):
        await stock.kernels.get_kernel(kernel_id).ready
    assert kernel_id in stock.kernels


async def test_report_restarts(stock):
    kernel_id = (await stock.start_kernel()).body["id"]
    kernel = stock.kernels.get_kernel(kernel_id)
    of_server, of_kernel = (spy_on(each, "restart_kernel") for each in (stock.kernels, kernel))
    await kernel.signal_kernel(signal.SIGKILL)
    await eventually(lambda: of_kernel)
    assert not of_server
    await eventually(kernel.is_alive)


async def test_kernel_of_session(stock):
    session = (await stock.start_session()).body
    stock_start, running = stock.kernels.start_kernel, []

    async def start_kernel(**arguments):
        running.extend(stock.kernels.list_kernel_ids())
        return await stock_start(**arguments)

    stock.kernels.start_kernel = start_kernel
    await stock.fetch("PATCH", f"api/sessions/{session['id']}", {"kernel": {"name": "probe"}})
    assert running == [session["kernel"]["id"]]
