"""What only the simulated cluster does."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
import requests
from yarn_api_client.resource_manager import ResourceManager

from jupyter_capacity.testing import (
    DEFAULT_LAYOUT,
    ControlError,
    SimulatedCluster,
    generated_layout,
    wait_until,
)
from tests.testing.replies import get, queues


def raw(cluster, path):
    url = f"{cluster.url}/ws/v1/cluster/{path}"
    return requests.get(url, allow_redirects=False, timeout=120)


def test_it_says_that_it_is_simulated(simulated_cluster):
    assert get(simulated_cluster, "info")["clusterInfo"]["simulated"] is True


def test_yarn_api_client_takes_it_for_a_resource_manager(simulated_cluster):
    simulated_cluster.fill("adhoc", 50, partition="gpu")
    manager = ResourceManager([simulated_cluster.url])

    partition = manager.cluster_queue_partition(manager.cluster_scheduler_queue("adhoc"), "gpu")

    assert partition["absoluteUsedCapacity"] == 50


def test_a_hung_request_is_counted_and_answered_on_healing(simulated_cluster):
    simulated_cluster.hang()
    with ThreadPoolExecutor() as pool:
        reply = pool.submit(raw, simulated_cluster, "scheduler")
        wait_until(lambda: simulated_cluster.requests["/scheduler"], "the request")
        assert not reply.done()
        simulated_cluster.heal()

    assert reply.result().ok
    assert simulated_cluster.requests == {"/scheduler": 1}


def test_one_path_or_all_can_fail(simulated_cluster):
    simulated_cluster.fail(403, path="/nodes")
    assert [raw(simulated_cluster, path).status_code for path in ("nodes", "info")] == [403, 200]

    simulated_cluster.reply_with("<html>Sign in</html>")
    assert raw(simulated_cluster, "info").text == "<html>Sign in</html>"

    simulated_cluster.reset()
    assert raw(simulated_cluster, "nodes").ok


def test_a_standby_redirects_all_but_its_info(simulated_cluster):
    simulated_cluster.stand_by()
    lonely = raw(simulated_cluster, "scheduler")
    assert (lonely.status_code, "Location" in lonely.headers) == (307, False)
    assert get(simulated_cluster, "info")["clusterInfo"]["haState"] == "STANDBY"

    with SimulatedCluster() as active:
        simulated_cluster.stand_by(active.url)
        assert "root.etl" in queues(simulated_cluster)
        assert active.requests == {"/scheduler": 1}


def test_stopping_drops_open_connections(simulated_cluster):
    with requests.Session() as session:
        url = f"{simulated_cluster.url}/ws/v1/cluster/info"
        session.get(url, timeout=120)
        simulated_cluster.stop_resource_manager()
        with pytest.raises(requests.ConnectionError):
            session.get(url, timeout=120)


def test_preemption_and_crashes_show_in_the_application(simulated_cluster):
    application = simulated_cluster.submit("etl", executors=3)

    simulated_cluster.preempt(application, 2)
    shown = get(simulated_cluster, f"apps/{application.id}")["app"]
    assert (shown["numNonAMContainerPreempted"], shown["runningContainers"]) == (2, 2)

    simulated_cluster.crash(application, "Out of memory")
    shown = get(simulated_cluster, f"apps/{application.id}")["app"]
    assert (shown["state"], shown["diagnostics"]) == ("FAILED", "Out of memory")


def test_a_generated_layout_has_a_real_size():
    with SimulatedCluster(generated_layout(25)) as cluster:
        leaves = [each for each in queues(cluster).values() if each["queueType"] == "leaf"]
        assert len(leaves) == 25
        assert 15_000 < len(raw(cluster, "scheduler").content) / 25 < 20_000


@pytest.mark.parametrize(
    "layout",
    [replace(DEFAULT_LAYOUT, scheduler="fair"), DEFAULT_LAYOUT.with_queue("etl", capacity="2w")],
)
def test_it_refuses_what_it_does_not_model(layout):
    with pytest.raises(ControlError, match="Use HadoopCluster"):
        SimulatedCluster(layout)


def test_it_is_independent_of_the_code_that_it_tests():
    script = "import sys, jupyter_capacity.testing; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()

    assert "jupyter_capacity.testing.simulated.scheduler" in modules
    assert {
        "jupyter_capacity.judging.judge",
        "jupyter_capacity.clusters.yarn",
        "pytest",
    }.isdisjoint(modules)
