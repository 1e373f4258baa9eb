import asyncio
import json

import pytest

from jupyter_capacity.clusters import drivers
from jupyter_capacity.server.applications import starvation
from jupyter_capacity.server.routes.sessions import KernelActivityRoute
from jupyter_capacity.spark.driver import results, watch
from jupyter_capacity.spark.driver.api import MAX_REQUESTS_A_MINUTE
from jupyter_capacity.spark.tags import detached_tag
from jupyter_capacity.testing import GIB, Resources
from jupyter_capacity.testing.simulated.transport import Reply
from tests.support import spark_driver
from tests.support.spark_driver import TWO_TASKS, Driver, ago, epoch_ago, said, shown
from tests.support.spark_plans import JOIN_THEN_COUNT, chain_of
from tests.support.tagged_kernel import Kernel


@pytest.fixture
def without_pauses(monkeypatch):
    for name in (
        "_POLL_EVERY_SECONDS",
        "_FOLLOW_EVERY_SECONDS",
        "_RETRY_EVERY_SECONDS",
        "_GRACE_SECONDS",
    ):
        monkeypatch.setattr(drivers, name, 0)


@pytest.fixture
def kernel(server, jp_asyncio_loop, without_pauses):
    return jp_asyncio_loop.run_until_complete(Kernel.start(server, language="python"))


@pytest.fixture
def driver(cluster, kernel):
    return Driver(cluster, [kernel.tag])
