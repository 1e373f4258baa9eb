"""`jupyter capacity demo`, run as a person runs it."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager, suppress
from importlib.resources import files
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
import requests

from jupyter_capacity.testing import wait_until


@contextmanager
def running_demo(home, *arguments):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    temporary = home / "tmp"
    temporary.mkdir(exist_ok=True)
    folders = {f"JUPYTER_{name}_DIR": str(home / name) for name in ("CONFIG", "DATA", "RUNTIME")}
    command = [Path(sys.executable).with_name("jupyter-capacity"), "demo", *arguments]
    with (home / "log").open("w") as log:
        process = subprocess.Popen(
            [*command, "--no-browser", "--port", str(port), "--IdentityProvider.token=secret"],
            env={**os.environ, **folders, "TMPDIR": str(temporary)},
            stdout=log,
            stderr=log,
        )

    def call(method, path, body=None):
        url = f"http://127.0.0.1:{port}/{path}?token=secret"
        return requests.request(method, url, json=body, timeout=120)

    def is_up():
        assert process.poll() is None, (home / "log").read_text()
        with suppress(requests.ConnectionError):
            return call("GET", "capacity/v1/queues").json()["queues"]

    try:
        wait_until(is_up, "the demo", timeout=280)
        yield SimpleNamespace(process=process, call=call, temporary=temporary)
    finally:
        process.kill()
        process.wait()


def fullness(demo):
    rows = demo.call("GET", "capacity/v1/queues").json()["queues"]
    return {(row["queue"], row["partition"]): row["used_percent"] for row in rows}


def of_those_alive(processes, read):
    """Hadoop's shell commands, for one, end between being listed and being asked."""
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            yield read(process)


def assert_all_end(processes):
    def ended(process):
        with suppress(psutil.NoSuchProcess):
            return process.status() == psutil.STATUS_ZOMBIE
        return True

    wait_until(lambda: all(map(ended, processes)), "the demo's processes to end")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_the_simulated_demo(tmp_path, stop):
    with running_demo(tmp_path) as demo:
        assert demo.call("GET", "capacity/v1/queues").json()["simulated"] is True
        listening = psutil.Process(demo.process.pid).net_connections("inet")
        assert {connection.laddr.ip for connection in listening} == {"127.0.0.1"}
        first = fullness(demo)
        assert first["root.analytics.adhoc", "gpu"] == pytest.approx(97, abs=0.5)
        wait_until(lambda: fullness(demo) != first, "the load to move")

        notebook = demo.call("GET", "api/contents/Example.ipynb").json()["content"]
        pick = notebook["metadata"]["jupyter_capacity"]["request"]
        assert demo.call("POST", "api/kernels", {"capacity": pick}).status_code == 201
        full = demo.call("POST", "capacity/v1/verdicts", {**pick, "partition": "gpu"}).json()
        assert (full["allowed"], bool(full["alternatives"])) == (False, True)

        [kernel] = psutil.Process(demo.process.pid).children()
        demo.process.send_signal(stop)

        assert demo.process.wait(120) == 0
        assert_all_end([kernel])
        assert list(demo.temporary.iterdir()) == []


def test_the_demo_keeps_notebooks_and_the_policy_and_says_where(tmp_path):
    def stop(demo):
        demo.process.send_signal(signal.SIGINT)
        assert demo.process.wait(120) == 0

    with running_demo(tmp_path) as demo:
        edited = {"type": "file", "format": "text", "content": "my own"}
        assert demo.call("PUT", "api/contents/Example.ipynb", edited).ok
        Path(demo.call("GET", "capacity/v1/policy/status").json()["file"]).write_text('note = "Hi"')
        stop(demo)
    notebooks = tmp_path / "DATA/capacity-demo/notebooks"
    assert (tmp_path / "log").read_text().count(f"kept in {notebooks}") == 2  # First and last.
    assert (notebooks / "Example.ipynb").read_text() == "my own"

    (notebooks / "Hanging cells.ipynb").unlink()
    elsewhere = notebooks.rename(tmp_path / "elsewhere")
    with running_demo(tmp_path, "--notebook-dir", str(elsewhere)) as demo:
        assert demo.call("GET", "api/contents/Hanging cells.ipynb").ok
        assert (elsewhere / "Example.ipynb").read_text() == "my own"
        assert demo.call("GET", "capacity/v1/policy").json()["note"] == "Hi"
        stop(demo)


def test_real_hadoop_ends_with_its_owner_even_when_that_is_killed(hadoop_available, tmp_path):
    with running_demo(tmp_path, "--hadoop") as demo:
        assert demo.call("GET", "capacity/v1/queues").json()["simulated"] is False
        assert fullness(demo)["root.analytics.adhoc", "gpu"] > 95
        processes = psutil.Process(demo.process.pid).children(recursive=True)
        assert {"java", "sleep"} <= set(of_those_alive(processes, psutil.Process.name))

        demo.process.kill()

        assert_all_end(processes)
        assert list(demo.temporary.glob("yarn-*")) == []


@pytest.mark.hub
def test_the_hub_demo_shows_an_admin_its_colleagues(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        url = f"http://127.0.0.1:{probe.getsockname()[1]}"
    (temporary := tmp_path / "tmp").mkdir()
    command = [sys.executable, "-m", "jupyter_capacity", "demo", "--hub", "--no-browser"]
    with (tmp_path / "log").open("w") as log:
        process = subprocess.Popen(
            [*command, "--port", url.rpartition(":")[2]],
            env={**os.environ, "TMPDIR": str(temporary), "JUPYTER_DATA_DIR": str(tmp_path)},
            stderr=log,
        )
    try:
        [password] = wait_until(
            lambda: re.findall(r"the password is (\w+)", (tmp_path / "log").read_text()), "the Hub"
        )
        with requests.Session() as browser:
            browser.get(f"{url}/hub/login")
            form = {"username": "admin", "password": password, "_xsrf": browser.cookies["_xsrf"]}
            browser.post(f"{url}/hub/login", form)
            server = f"{url}/user/admin/"
            wait_until(lambda: "jupyter-config-data" in browser.get(f"{server}lab").text, "the lab")
            token = {"X-XSRFToken": browser.cookies.get("_xsrf", path="/user/admin/")}

            def names():
                reply = browser.get(f"{server}capacity/v1/decisions", headers=token)
                assert reply.ok, reply.text
                return {each["user"] for each in reply.json()["decisions"]}

            wait_until(lambda: len(names()) == 5, "the colleagues' starts")
        processes = psutil.Process(process.pid).children(recursive=True)
        opened = of_those_alive(processes, psutil.Process.net_connections)
        listening = (each for some in opened for each in some if each.status == "LISTEN")
        assert {connection.laddr.ip for connection in listening} == {"127.0.0.1"}
    finally:
        process.send_signal(signal.SIGINT)
        status = process.wait(120)
    assert status == 0
    assert_all_end(processes)
    assert list(temporary.iterdir()) == []
    assert (tmp_path / "capacity-demo/homes/admin/Example.ipynb").exists()


def test_the_example_notebook_runs(monkeypatch, capsys):
    monkeypatch.setenv("KERNEL_QUEUE", "root.etl")
    notebook = json.loads(files("jupyter_capacity.cli").joinpath("demo.ipynb").read_text())
    names = {}

    for cell in notebook["cells"]:
        if cell["cell_type"] == "code":
            exec("".join(cell["source"]), names)

    assert "KERNEL_QUEUE: root.etl" in capsys.readouterr().out
    assert names["price_of"]("tea") == names["known_price_of"]("tea") == 3
    names["connection"].close()
