"""A pytest plugin: `pytest_plugins = ["jupyter_capacity.testing.fixtures"]`."""

import os
from collections.abc import Iterator

import pytest

from jupyter_capacity.testing import Cluster, HadoopCluster, SimulatedCluster, missing_prerequisite


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "hadoop: needs the real Hadoop test cluster")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    for item in items:
        if "hadoop_available" in getattr(item, "fixturenames", ()):
            item.add_marker("hadoop")


@pytest.fixture
def simulated_cluster() -> Iterator[SimulatedCluster]:
    with SimulatedCluster() as cluster:
        yield cluster


@pytest.fixture(scope="session")
def hadoop_available() -> None:
    """Skips, saying what to install, where real Hadoop cannot run. In CI it fails instead."""
    if missing := missing_prerequisite():
        if os.environ.get("CI", "").lower() == "true":
            pytest.fail(missing, pytrace=False)
        pytest.skip(missing)


@pytest.fixture(scope="session")
def shared_hadoop_cluster(hadoop_available: None) -> Iterator[HadoopCluster]:
    """The session's one real cluster as the last test left it: call `reset(layout)` first."""
    with HadoopCluster() as cluster:
        yield cluster


@pytest.fixture
def hadoop_cluster(shared_hadoop_cluster: HadoopCluster) -> HadoopCluster:
    shared_hadoop_cluster.reset()
    return shared_hadoop_cluster


@pytest.fixture(params=["simulated", pytest.param("hadoop", marks=pytest.mark.hadoop)])
def cluster(request: pytest.FixtureRequest) -> Cluster:
    """Runs the test once on each cluster."""
    chosen: Cluster = request.getfixturevalue(f"{request.param}_cluster")
    return chosen
