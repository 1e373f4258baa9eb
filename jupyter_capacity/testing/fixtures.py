"""A pytest plugin: `pytest_plugins = ["jupyter_capacity.testing.fixtures"]`."""

from collections.abc import Iterator

import pytest

from jupyter_capacity.testing import SimulatedCluster


@pytest.fixture
def simulated_cluster() -> Iterator[SimulatedCluster]:
    with SimulatedCluster() as cluster:
        yield cluster
