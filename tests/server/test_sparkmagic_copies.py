"""A killed server's copies of sparkmagic's configuration, with servers in their own processes."""

import json
import subprocess
import sys
from contextlib import suppress

import psutil
import requests

from jupyter_capacity.testing import wait_until
from tests.support.harness import PROBE, eventually

ARGV = [*PROBE, "sparkmagic.kernels.pysparkkernel"]


async def test_the_next_server_removes_a_killed_ones_copy_and_no_other(
    server, cluster, tmp_path, jp_runtime_dir
):
    def copies():
        return set(jp_runtime_dir.glob("sparkmagic-*/config.json"))

    def launch(*arguments):
        command = [sys.executable, "-m", "jupyter_server", "--ip=127.0.0.1", "--port=0"]
        command += ["--allow-root", "--ServerApp.jpserver_extensions=jupyter_capacity=True"]
        return psutil.Popen([*command, *arguments], cwd=tmp_path, stderr=subprocess.DEVNULL)

    def start_kernel(process):
        with suppress(FileNotFoundError, ValueError, requests.ConnectionError):
            info = json.loads((jp_runtime_dir / f"jpserver-{process.pid}.json").read_text())
            body = {"name": "livy", "capacity": {"queue": "etl"}}
            headers = {"Authorization": f"token {info['token']}"}
            return requests.post(f"{info['url']}api/kernels", json=body, headers=headers).ok

    def kill(process):
        for each in (process, *process.children(recursive=True)):
            each.kill()
        process.wait()

    (tmp_path / "config.json").write_text('{"kernel_python_credentials": {"password": "secret"}}')
    server.add_kernelspec("livy", argv=ARGV, env={"SPARKMAGIC_CONF_DIR": str(tmp_path)})
    kernel_id = (await server.start_kernel({"queue": "etl"}, "livy")).body["id"]
    [live] = copies()
    killed = launch(f"--CapacityApp.resource_managers={cluster.url}")
    try:
        wait_until(lambda: start_kernel(killed), "a kernel")
    finally:
        kill(killed)
    [abandoned] = copies() - {live}

    later = launch()  # It has no cluster, and so no gate.
    try:
        await eventually(lambda: not list(jp_runtime_dir.glob(f"{abandoned.parent.name}*")))
    finally:
        kill(later)
    assert copies() == {live}
    await server.fetch("DELETE", f"api/kernels/{kernel_id}")
    await server.app.kernels.finish_hooks()
    assert list(jp_runtime_dir.glob("sparkmagic-*")) == []
