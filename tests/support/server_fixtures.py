"""A Jupyter server in this process, in front of the simulated cluster, driven over real HTTP."""

import os

import pytest

# Not a plugin of the whole suite, because its automatic fixtures make a server for every test.
from pytest_jupyter.jupyter_server import *  # noqa: F403

from tests.support.harness import Harness

_SITE_VARIABLES = (
    "SPARK",
    "KERNEL_",
    "YARN_",
    "HADOOP_",
    "PYSPARK_",
    "DASK_",
    "JUPYTERHUB_",
    "EG_",
    "GP_",
)


@pytest.fixture(autouse=True)
def clean_environment(monkeypatch):
    for name in [name for name in os.environ if name.startswith(_SITE_VARIABLES)]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HADOOP_USER_NAME", "analyst")


@pytest.fixture(autouse=True)
def cluster_outlives_the_server(simulated_cluster):
    """Otherwise a stopping server spends seconds trying to end its kernels' applications."""


@pytest.fixture
def cluster(simulated_cluster):
    return simulated_cluster


@pytest.fixture
def start_server(
    cluster, simulated_cluster, jp_configurable_serverapp, jp_asyncio_loop, jp_data_dir, tmp_path
):
    """Call it, once and from a coroutine, with sections of Jupyter's configuration."""
    harnesses = []

    def start(**sections):
        harnesses.append(
            Harness(jp_configurable_serverapp, cluster, jp_data_dir, tmp_path, sections)
        )
        return harnesses[0]

    yield start
    simulated_cluster.reset()  # No fault or application is left to slow the server's stop.
    for harness in harnesses:
        jp_asyncio_loop.run_until_complete(harness.close())


@pytest.fixture
def server(start_server, jp_asyncio_loop):
    """Reads the cluster for every request and does not wait for room, unless a test says so."""

    async def start():
        return start_server()

    return jp_asyncio_loop.run_until_complete(start())
