"""The function tests again, on the oldest and the newest Pythons that we support.

It installs packages, so it runs only by name: `pytest tests/functions/other_pythons.py`.
"""

import asyncio
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from jupyter_client.ioloop import AsyncIOLoopKernelManager
from jupyter_client.kernelspec import KernelSpecManager

from jupyter_capacity.server.function_check.kernel_requests import ask_kernel
from tests.support.notebook import Notebook, until
from tests.support.requirements import require
from tests.support.server import IPYKERNEL, running_server
from tests.support.spark import require_oldest_spark
from tests.support.spark_functions.experiment import post
from tests.support.spark_functions.sites import local_site

pytestmark = pytest.mark.timeout(900)

ROOT = Path(__file__).parents[2]
# The oldest kernel, the oldest for the package, the newest that dill works on, and the newest.
VERSIONS = ["3.9", "3.10", "3.14", "3.15"]
_WITHOUT_THE_PACKAGE = "3.9"
_NEED_THE_PACKAGE = ["test_clean_up.py", "test_shipping.py", "test_ways_in.py"]
_TOOLS = [
    *("pytest", "pytest-timeout", "cloudpickle", "dill", "ipykernel", "numpy", "pex", "psutil"),
    *("pyyaml", "requests", "six", "venv-pack2"),
]


def _run(*command, **variables):
    subprocess.run(command, cwd=ROOT, env={**os.environ, **variables}, check=True)


def _interpreter(version, folder):
    for each in os.get_exec_path():
        python = shutil.which(f"python{version}", path=each)
        # A version manager's shim may not start, and Debian ships ensurepip separately.
        if python and not subprocess.run([python, "-c", "import ensurepip"]).returncode:
            return python
    require(
        shutil.which("micromamba"),
        f"Python {version}",
        f"put python{version} on the PATH (`uv python install {version}`), or install micromamba",
    )
    channel = ["--override-channels", "--channel", "conda-forge"]
    _run("micromamba", "create", "--yes", "--quiet", "-p", folder, *channel, f"python={version}")
    return folder / "bin" / "python"


@pytest.fixture(scope="module", params=VERSIONS)
def version(request):
    return request.param


@pytest.fixture(scope="module")
def python(version, tmp_path_factory):
    folder = tmp_path_factory.mktemp(f"python{version}-")
    _run(_interpreter(version, folder / "base"), "-m", "venv", folder / "venv")
    python = str(folder / "venv" / "bin" / "python")
    package = [] if version == _WITHOUT_THE_PACKAGE else [ROOT]
    install = [python, "-m", "pip", "install", "--quiet", "--no-compile"]
    _run(*install, *_TOOLS, *package, SKIP_JUPYTER_BUILDER="1")
    yield python
    shutil.rmtree(folder)


def test_the_function_tests_pass(version, python, tmp_path):
    left_out = _NEED_THE_PACKAGE if version == _WITHOUT_THE_PACKAGE else []
    # The conftest.py above this folder loads the whole package.
    options = ["--confcutdir=tests/functions", f"--basetemp={tmp_path}", "-pno:cacheprovider"]
    options += ["-ofilterwarnings=error"]  # The suite's exceptions may name what is not installed.
    options += [f"--ignore=tests/functions/{name}" for name in left_out]
    done = subprocess.run([python, "-m", "pytest", "-q", "tests/functions", *options], cwd=ROOT)
    assert done.returncode == 0


_CELL = """
import sys, threading
sys.modules["jupyter_capacity"] = None  # Importing it now fails.
state = {"guard": threading.Lock()}
def locked(): return state
def good(): return 1
def lacking():
    try: import optional
    except ImportError: pass
    return undefined
"""


async def _ask_a_new_kernel(python, folder, requests):
    command = [python, "-m", "ipykernel", "-f", "{connection_file}", "-c", _CELL]
    (folder / "other").mkdir()
    (folder / "other" / "kernel.json").write_text(json.dumps({"argv": command}))
    specs = KernelSpecManager(kernel_dirs=[str(folder)])
    manager = AsyncIOLoopKernelManager(kernel_name="other", kernel_spec_manager=specs)
    await manager.start_kernel(cwd=folder, env={**os.environ, "IPYTHONDIR": str(folder)})
    try:
        return [await ask_kernel(manager, each, lambda: None) for each in requests]
    finally:
        await manager.shutdown_kernel(now=True)


def test_a_kernel_runs_the_source_that_the_server_sends(version, python, tmp_path):
    requests = [
        {"source": "good()", "cursor": 0},
        {"expression": "good", "options": {"run": True}},
        {"expression": "locked", "options": {}},
        {"expression": "lacking", "options": {}},
    ]
    cell, good, locked, lacking = asyncio.run(_ask_a_new_kernel(python, tmp_path, requests))
    assert cell == {"functions": ["good"]}
    assert (good["called"], good["python_version"].rpartition(".")[0]) == (True, version)
    assert [each["path"] for each in locked["problems"]] == ["state['guard']"]
    assert [each["path"] for each in lacking["problems"]] == ["undefined"]
    assert [each["path"] for each in lacking["warnings"]] == ["optional"]


def _bare_kernel(version, folder):
    _run(_interpreter(version, folder / "base"), "-m", "venv", folder / "kernel")
    python = str(folder / "kernel" / "bin" / "python")
    _run(python, "-m", "pip", "install", "--quiet", "--no-compile", "ipykernel")
    return python


def test_the_oldest_spark_runs_a_cells_uses(tmp_path):
    spark, python = require_oldest_spark(), _bare_kernel("3.9", tmp_path)
    site = local_site(spark.pyspark, tmp_path)
    site |= {"PYSPARK_PYTHON": python, "JAVA_HOME": str(spark.java)}
    with running_server(None) as server:
        server.add_kernelspec("old", site, argv=[python, *IPYKERNEL])
        with Notebook(server, "old") as notebook:
            notebook.run(
                "from pyspark.sql import SparkSession, functions as F\n"
                "rows = SparkSession.builder.getOrCreate().range(0, 3, 1, 1)\n"
                "share = F.udf(lambda n: 6 // n, 'int')"
            )
            good, zero, named = (
                post(notebook, "function-checks", expression="share", sample="rows", source=source)
                for source in (
                    "rows.select(share(rows.id + 1))",
                    "rows.select(share('id'))",
                    "rows.select(share(n='id'))",
                )
            )
    assert good["summary"] == "`share` ships, loads and runs on 3 rows on Spark's executors."
    assert "ZeroDivisionError" in zero["problems"][0]["message"]
    assert "Keywords need Spark 4" in named["problems"][0]["fix"]


def test_a_kernel_that_is_too_old_for_the_session_check_is_told_once(tmp_path, simulated_cluster):
    python = _bare_kernel("3.7", tmp_path)
    with running_server(simulated_cluster.url) as server:
        server.add_kernelspec("old", {}, argv=[python, *IPYKERNEL])
        with Notebook(server, "old") as first, Notebook(server, "old") as second:
            assert [each.run("print(6 * 7)") for each in (first, second)] == ["42", "42"]
            [said] = until(lambda: [w for each in (first, second) if (w := each.ask()["warning"])])
            assert said.endswith("kernel old (SyntaxError). That needs Python 3.8 or newer.")
