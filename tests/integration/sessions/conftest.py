"""A server in a process of its own, with real kernels."""

import os
from contextlib import ExitStack

import pytest

from tests.support.notebook import Notebook
from tests.support.server import running_server

_SITE_VARIABLES = ("KERNEL_", "YARN_", "HADOOP_", "SPARK", "PYSPARK_", "JUPYTERHUB_")


@pytest.fixture(autouse=True)
def _clean_environment(monkeypatch):
    for name in [name for name in os.environ if name.startswith(_SITE_VARIABLES)]:
        monkeypatch.delenv(name)


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def start_server(stack):
    def start(cluster, variables=None, **sections):
        sections["CapacityApp"] = {
            "user": "analyst",
            "refresh_seconds": 0,
            "reservation_seconds": 600,
        }
        variables = {"HADOOP_USER_NAME": "analyst", **(variables or {})}
        return stack.enter_context(running_server(cluster.url, variables, **sections))

    return start


@pytest.fixture
def open_notebook(stack):
    return lambda *arguments: stack.enter_context(Notebook(*arguments))
