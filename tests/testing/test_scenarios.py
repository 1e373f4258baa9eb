"""The same scenarios on both clusters, read over HTTP, so that the simulator cannot drift."""

from dataclasses import replace

import pytest
import requests

from jupyter_capacity.testing import GIB, ControlError, QueueSpec, Resources, Worker, wait_until
from tests.testing.replies import get, queue, running_nodes, used_gib


def test_fill_is_measured_against_the_cap_and_drain_undoes_it(cluster):
    cluster.fill("sandbox", 50)
    cluster.fill("sandbox", 100)
    cluster.fill("adhoc", 97, partition="gpu")

    assert used_gib(cluster, "root.sandbox") == 60
    assert queue(cluster, "root.sandbox")["absoluteUsedCapacity"] == pytest.approx(30)
    assert used_gib(cluster, "root.analytics", "gpu") == 124
    assert used_gib(cluster, "root.analytics") == 0

    waiting = cluster.submit("sandbox")
    assert waiting.settle().state == "ACCEPTED"
    cluster.drain("analytics", partition="gpu")
    assert used_gib(cluster, "root.analytics", "gpu") == 0
    assert used_gib(cluster, "root.sandbox") == 60

    cluster.fill("sandbox", 0)
    assert waiting.wait_for(lambda status: status.driver_started).allocated == (GIB, 1, 0)


def test_containers_are_rounded_up_and_gpus_run_out(cluster):
    status = cluster.submit("training", executor=Resources(1500, 2, 3), executors=3).settle()

    assert (status.state, status.executors) == ("RUNNING", 2)
    assert status.allocated == (5 * GIB, 5, 6)
    assert used_gib(cluster, "root.training", "gpu") == 5


def test_rejections(cluster):
    too_large = Resources(49 * GIB, 1)
    closed = replace(cluster.layout, submit_acl=" ", admin_acl=" ")
    for name in ("etl", "retired", "analytics"):
        closed = closed.with_queue(name, submit_acl="analyst")
    cluster.reconfigure(closed)

    for application, words in [
        (cluster.submit("retired"), "STOPPED"),
        (cluster.submit("analytics"), "non-leaf queue"),
        (cluster.submit("nowhere"), "unknown queue"),
        (cluster.submit("etl", partition="gpu"), "label"),
        (cluster.submit("etl", driver=too_large), "greater than maximum allowed"),
        (cluster.submit("etl", user="intern"), "does not have permission"),
    ]:
        status = application.settle()
        assert (status.state, status.rejected) == ("FAILED", "submission")
        assert words in status.diagnostics

    status = cluster.submit("etl", executor=too_large, executors=1).settle()
    assert (status.driver_started, status.rejected) == (True, "executors")


def test_limits_hold_applications_back_until_they_are_lifted(cluster):
    loose = cluster.layout
    tight = loose.with_queue("sandbox", am_percent=5, user_limit_factor=1)
    cluster.reconfigure(tight)

    first = cluster.submit(
        "sandbox", driver=Resources(3 * GIB, 1), executor=Resources(4 * GIB, 1), executors=8
    )
    assert first.settle().executors == 5
    second = cluster.submit("sandbox", user="scientist", driver=Resources(2 * GIB, 1))
    assert "AM resource limit exceeded" in second.settle().diagnostics
    assert queue(cluster, "root.sandbox")["numPendingApplications"] == 1

    cluster.reconfigure(loose)
    second.wait_for(lambda status: status.driver_started)
    first.wait_for(lambda status: status.executors == 8)


def test_a_queue_can_be_stopped_under_load_and_started_again(cluster):
    running = cluster.layout
    cluster.fill("adhoc", 10)

    cluster.reconfigure(running.with_queue("analytics", state="STOPPED"))
    assert queue(cluster, "root.analytics.adhoc")["state"] == "DRAINING"
    assert queue(cluster, "root.analytics.reports")["state"] == "STOPPED"

    cluster.reconfigure(running)
    assert queue(cluster, "root.analytics.adhoc")["state"] == "RUNNING"
    assert used_gib(cluster, "root.analytics.adhoc") == 20


def test_applications_are_found_by_tag_and_killed_over_http(cluster):
    mine = cluster.submit("etl", tags=["Kernel-1"])
    other = cluster.submit("research", tags=["kernel-2"])
    mine.settle()

    [found] = get(cluster, "apps", applicationTags="kernel-1", states="RUNNING")["apps"]["app"]
    assert (found["id"], found["queue"], found["user"]) == (mine.id, "root.etl", "analyst")
    assert (found["applicationTags"], found["allocatedMB"]) == ("kernel-1", GIB)
    listed = get(cluster, "apps", queue="root.research", states="ACCEPTED,RUNNING")["apps"]["app"]
    assert [each["id"] for each in listed] == [other.id]
    hidden = get(cluster, f"apps/{mine.id}", **{"user.name": "guest"})["app"]
    assert (hidden["allocatedMB"], hidden["runningContainers"], hidden["startedTime"]) == (0, 0, 0)
    assert hidden["resourceInfo"]["resourceUsagesByPartition"][0]["used"]["memory"] == GIB

    url = f"{cluster.url}/ws/v1/cluster/apps/{mine.id}/state?user.name=analyst"
    assert requests.put(url, json={"state": "KILLED"}, timeout=120).ok
    mine.wait_for(lambda status: status.state == "KILLED")
    assert other.settle().state == "RUNNING"


def test_an_application_can_be_submitted_over_http(simulated_cluster):
    cluster = simulated_cluster  # The real one takes none, since it would run their commands.
    url = f"{cluster.url}/ws/v1/cluster/apps"
    caller = {"user.name": "analyst"}
    new = requests.post(f"{url}/new-application", params=caller, timeout=120).json()
    body = {
        "application-id": new["application-id"],
        "queue": "etl",
        "resource": {"memory": 2048, "vCores": 1},
        "am-container-spec": {"commands": {"command": "sleep 600"}},
    }

    assert requests.post(url, params=caller, json=body, timeout=120).status_code == 202
    wait_until(lambda: used_gib(cluster, "root.etl") == 2, "the driver's container")
    cluster.reset()
    assert used_gib(cluster, "root.etl") == 0


def test_workers_come_and_go(cluster):
    training = cluster.submit("training", executors=1)
    training.settle()

    cluster.stop_worker("gpu-worker")
    assert running_nodes(cluster) == [("", 200)]
    training.wait_for(lambda status: status.state == "ACCEPTED")
    with pytest.raises(ControlError, match="no running worker"):
        cluster.fill("training", partition="gpu")

    cluster.add_worker(Worker("spare", 16 * GIB, 8, label="gpu"))
    training.wait_for(lambda status: status.executors == 1)
    assert running_nodes(cluster) == [("", 200), ("gpu", 16)]

    cluster.start_worker("gpu-worker")
    assert running_nodes(cluster) == [("", 200), ("gpu", 16), ("gpu", 128)]
    with pytest.raises(ControlError, match="no worker named 'typo'"):
        cluster.restart_worker("typo")


def test_a_restart_keeps_the_port_and_only_recovery_keeps_the_load(cluster):
    url = cluster.url
    cluster.fill("adhoc", 50, partition="gpu")

    cluster.stop_resource_manager()
    with pytest.raises(requests.ConnectionError):
        get(cluster, "info")
    cluster.start_resource_manager(recover=True)
    assert used_gib(cluster, "root.analytics.adhoc", "gpu") == 64

    cluster.restart_resource_manager(recover=False)
    assert used_gib(cluster, "root.analytics.adhoc", "gpu") == 0
    assert running_nodes(cluster) == [("", 200), ("gpu", 128)]
    assert cluster.url == url


def test_reset_takes_a_new_tree_new_labels_and_new_sizes(cluster):
    cluster.fill("etl", 10)
    whole = {"": 100, "spot": 100}
    layout = replace(
        cluster.layout,
        queues=(QueueSpec("etl", whole, children=(QueueSpec("nightly", whole),)),),
        workers=(Worker("worker", 8 * GIB, 8, label="spot"), Worker("gpu-worker", 4 * GIB, 4)),
        labels={"spot": False},
    )

    cluster.reset(layout)

    assert running_nodes(cluster) == [("", 4), ("spot", 8)]
    assert used_gib(cluster, "root.etl") == 0
    cluster.fill("nightly", partition="spot")
    assert used_gib(cluster, "root.etl.nightly", "spot") == 8
