"""A real Enterprise Gateway on loopback. Import the `enterprise_gateway` fixture to use it.

It pins an older Jupyter Server, so it has a virtual environment of its own, kept between runs.
"""

import json
import os
import shutil
import socket
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
import requests
from filelock import FileLock
from jupyter_server.gateway.gateway_client import GatewayClient

from jupyter_capacity.testing import wait_until
from tests.support.requirements import require

_PACKAGES = ["jupyter_enterprise_gateway==3.3.0", "ipykernel<7", "cloudpickle"]
_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "jupyter-capacity"
_ENVIRONMENT = _CACHE / "enterprise-gateway-3.3.0"
# Taken now, because the Jupyter fixtures point HOME and PYTHONPATH elsewhere.
_VARIABLES = {
    name: value
    for name, value in os.environ.items()
    if not name.startswith(("PYTHON", "JUPYTER", "KERNEL_", "EG_"))
}


@dataclass(frozen=True)
class Gateway:
    """Its kernelspecs run the gateway's Python, which has cloudpickle but not this package.

    `remote` is plain; `on-sandbox` sets KERNEL_QUEUE; `spark` has Spark options of its own;
    `slow` takes three seconds to start.
    """

    url: str
    python: Path

    def kernel_ids(self):
        return [each["id"] for each in requests.get(f"{self.url}/api/kernels", timeout=60).json()]


_KERNELSPEC_VARIABLES = {
    "remote": {},
    "slow": {},
    "on-sandbox": {"KERNEL_QUEUE": "sandbox"},
    "spark": {
        "KERNEL_NODE_LABEL": "gpu",
        "KERNEL_EXTRA_SPARK_OPTS": "--conf from.spec=1",
        "SPARK_OPTS": "--master yarn ${KERNEL_EXTRA_SPARK_OPTS}",
    },
}


def _run(*command):
    return subprocess.run(command, env=_VARIABLES, capture_output=True, text=True, check=False)


def _base_python():
    """The pyzmq that it pins has wheels only up to Python 3.11."""
    if sys.version_info >= (3, 12):
        for older in filter(None, map(shutil.which, ("python3.11", "python3.10"))):
            if _run(older, "--version").returncode == 0:
                return older
    return sys.executable


def _installed_python():
    python, finished = _ENVIRONMENT / "bin" / "python", _ENVIRONMENT / "installed"
    if finished.exists() and python.exists():
        return python
    shutil.rmtree(_ENVIRONMENT, ignore_errors=True)
    result = _run(_base_python(), "-m", "venv", _ENVIRONMENT)
    if result.returncode == 0:
        result = _run(python, "-m", "pip", "install", "--quiet", "--no-compile", *_PACKAGES)
    advice = f"pip could not install it: {result.stderr[-500:]}"
    require(result.returncode == 0, "Enterprise Gateway", advice)
    finished.touch()
    return python


def _write_kernelspecs(directory, python):
    for name, env in _KERNELSPEC_VARIABLES.items():
        argv = [str(python), "-m", "ipykernel_launcher", "-f", "{connection_file}"]
        if name == "slow":
            argv += ["-c", "import time; time.sleep(3)"]
        spec = {"argv": argv, "display_name": name, "language": "python", "env": env}
        (directory / "kernels" / name).mkdir(parents=True)
        (directory / "kernels" / name / "kernel.json").write_text(json.dumps(spec))


def _answers(process, url, log):
    assert process.poll() is None, log.read_text()
    try:
        return requests.get(f"{url}/api", timeout=10).ok
    except requests.RequestException:
        return False


@pytest.fixture(scope="module")
def enterprise_gateway(tmp_path_factory):
    """Start kernels with KERNEL_USERNAME set: the gateway refuses root."""
    with FileLock(f"{_ENVIRONMENT}.lock"):  # CI runs several pytest processes at once.
        python = _installed_python()
    home = tmp_path_factory.mktemp("gateway")
    _write_kernelspecs(home, python)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    variables = {
        "HOME": str(home),
        "JUPYTER_DATA_DIR": str(home),
        "EG_IP": "127.0.0.1",
        "EG_PORT": str(port),
        "EG_PORT_RETRIES": "0",
        "EG_RESPONSE_IP": "127.0.0.1",
        "EG_LIST_KERNELS": "True",
        "EG_CLIENT_ENVS": "PYSPARK_SUBMIT_ARGS",
    }
    url, log = f"http://127.0.0.1:{port}", home / "gateway.log"
    with log.open("w") as output:
        process = subprocess.Popen(
            [python, "-m", "enterprise_gateway"],
            env=_VARIABLES | variables,
            cwd=home,
            stdout=output,
            stderr=output,
        )
    try:
        wait_until(lambda: _answers(process, url, log), "Enterprise Gateway")
        yield Gateway(url, python)
    finally:
        process.terminate()
        try:
            process.wait(60)
        finally:
            process.kill()


@pytest.fixture
def gateway_url(enterprise_gateway, monkeypatch):
    monkeypatch.setenv("KERNEL_USERNAME", "analyst")
    GatewayClient.clear_instance()
    yield enterprise_gateway.url
    GatewayClient.clear_instance()
    os.environ.pop("KERNEL_LAUNCH_TIMEOUT", None)
