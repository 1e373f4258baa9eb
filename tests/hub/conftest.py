"""One Hub with six users and its administrators, for the tests that leave it running."""

from types import SimpleNamespace

import pytest

from jupyter_capacity.testing import SimulatedCluster, wait_until
from tests.support.external_service import CALLER, THIRD, Service
from tests.support.hub import SIX, Hub

SETTINGS = {
    "refresh_seconds": 0.5,
    "reservation_seconds": 600,
    "yarn_users": {"user6": "etl-robot"},
    "user_claims": 4,
    "user_waits": 3,
    "user_requests_per_second": 100,
}


@pytest.fixture(scope="package")
def running_site(tmp_path_factory):
    home = tmp_path_factory.mktemp("hub")
    with SimulatedCluster() as cluster, Hub(home, cluster.url, users=SIX, settings=SETTINGS) as hub:
        admin, *users = hub.spawn("admin", *SIX)
        yield SimpleNamespace(cluster=cluster, hub=hub, admin=admin, users=users)


@pytest.fixture
def site(running_site):
    yield running_site
    for user in (running_site.admin, *running_site.users):
        user.end_kernels()
    running_site.cluster.reset()
    running_site.hub.set_policy()

    def is_quiet():
        rows = running_site.admin.get("queues")["queues"]
        nothing = {"waits": [], "reservations": []}
        is_empty = not any(row["used_percent"] or row["code"] == "access_denied" for row in rows)
        return is_empty and running_site.admin.get("activity") == nothing

    wait_until(is_quiet, "the waits and reservations to end")


@pytest.fixture
def service(running_site, simulated_cluster, tmp_path):
    service = Service(running_site.hub, simulated_cluster, tmp_path)
    yield service
    service.kill()
