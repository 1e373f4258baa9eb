"""What only the real cluster does, and how closely the simulator follows its replies."""

import ipaddress
import os
import subprocess
from contextlib import suppress
from dataclasses import replace

import psutil
import pytest
import requests

from jupyter_capacity.testing import (
    DEFAULT_LAYOUT,
    GIB,
    ControlError,
    HadoopCluster,
    Layout,
    QueueSpec,
    Resources,
)
from jupyter_capacity.testing.hadoop.distribution import java_home
from tests.testing.replies import get, queues

# Hadoop fills these in lazily, or leaves the last figure it happened to compute.
UNSETTLED = {"userAmLimit", "userAMResourceLimit", "userResourceLimit", "AMResourceLimit"}
KEYS = ("partitionName", "username", "accessType", "name")


def differences(simulated, real, path=""):
    """Wherever the simulator says something that Hadoop does not."""
    if simulated == {} and real is None:  # Hadoop 3.5 leaves out what is empty.
        return
    if isinstance(simulated, dict) and isinstance(real, dict):
        ignored = UNSETTLED | {"queues"}
        if "resourceType" in simulated:
            ignored |= {"minimumAllocation", "maximumAllocation"}
        if simulated.get("partitionName") == "":
            ignored |= {"amLimit"}
        for name in simulated.keys() - ignored:
            yield from differences(simulated[name], real.get(name), f"{path}/{name}")
    elif isinstance(simulated, list) and simulated and isinstance(simulated[0], dict):
        key = next(name for name in KEYS if name in simulated[0])
        theirs = {each[key]: each for each in real}
        for each in simulated:
            yield from differences(each, theirs.get(each[key]), f"{path}[{each[key]}]")
    elif "effective" in path.lower() and type(real) is int:  # Hadoop truncates a 32-bit product.
        if not 0 <= simulated - real <= 1:
            yield path, simulated, real
    elif simulated != (pytest.approx(real, rel=1e-3) if isinstance(real, float) else real):
        yield path, simulated, real


def test_the_simulator_reports_what_hadoop_does(hadoop_cluster, simulated_cluster):
    for cluster in (hadoop_cluster, simulated_cluster):
        cluster.fill("sandbox")
        cluster.submit("sandbox").settle()
        cluster.submit("training", executor=Resources(8 * GIB, 2, 2), executors=3).settle()

    simulated, real = queues(simulated_cluster), queues(hadoop_cluster)

    assert simulated.keys() == real.keys()
    found = [each for path in real for each in differences(simulated[path], real[path], path)]
    assert not found, "\n".join(map(str, found))


def test_a_client_is_given_the_jars(shared_hadoop_cluster):
    jars = shared_hadoop_cluster.classpath.split(os.pathsep)
    assert any("hadoop-yarn-api" in jar and os.path.isfile(jar) for jar in jars)


def test_nothing_is_started_for_a_caller_without_a_ticket(hadoop_cluster, tmp_path):
    cluster = hadoop_cluster
    new = f"{cluster.url}/ws/v1/cluster/apps?user.name=analyst"
    assert requests.post(new, json={}, timeout=120).status_code == 403

    def list_nodes(variables):
        classpath = os.pathsep.join([cluster.classpath, str(cluster.conf_dir)])
        java = [java_home() / "bin/java", *cluster.client_java_options, "-cp", classpath]
        once = "-Dyarn.resourcemanager.connect.max-wait.ms=1"
        command = [*java, "org.apache.hadoop.yarn.client.cli.NodeCLI", once, "-list"]
        return subprocess.run(command, env=variables, capture_output=True, text=True, check=False)

    assert "Total Nodes:2" in list_nodes(cluster.log_in("analyst")).stdout
    claimed = {"HADOOP_USER_NAME": "analyst", "KRB5CCNAME": str(tmp_path / "none")}
    assert "Client cannot authenticate" in list_nodes(claimed).stderr
    assert not cluster.conf_dir.parent.stat().st_mode & 0o077


def test_every_port_is_on_loopback(hadoop_cluster):
    hadoop_cluster.submit("etl").settle()
    directory = str(hadoop_cluster.conf_dir.parent)
    addresses = set()
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):  # An earlier test's container may be ending.
            if process.name() == "java" and directory in " ".join(process.cmdline()):
                addresses |= {at.laddr for at in process.net_connections("inet") if not at.raddr}

    assert len(addresses) >= 5 + 2 * 3
    assert all(ipaddress.ip_address(address.ip).is_loopback for address in addresses), addresses


@pytest.mark.parametrize("scheduler", ["capacity", "fair"])
def test_preempted_containers_are_reported(shared_hadoop_cluster, scheduler):
    cluster = shared_hadoop_cluster
    workers = tuple(
        replace(worker, memory_mib=8 * GIB, gpus=0, label="") for worker in DEFAULT_LAYOUT.workers
    )
    halves = (QueueSpec("borrower", 50), QueueSpec("owner", 50))
    cluster.reset(Layout(halves, workers, scheduler=scheduler, preemption=True))
    two = Resources(2 * GIB, 1)
    borrower = cluster.submit("root.borrower", driver=two, executor=two, executors=7)
    borrower.wait_for(lambda status: status.executors == 7)

    owner = cluster.submit("root.owner", driver=two, executor=two, executors=1)

    assert owner.wait_for(lambda status: status.executors == 1).preempted == 0
    status = borrower.wait_for(lambda status: status.preempted >= 2)
    assert status.executors == 7 - status.preempted
    assert scheduler in get(cluster, "scheduler")["scheduler"]["schedulerInfo"]["type"]


def test_a_layout_that_hadoop_refuses_is_explained_and_leaves_nothing(hadoop_available):
    before = set(psutil.Process().children(recursive=True))
    cluster = HadoopCluster(Layout((QueueSpec("lonely", 70),), ()))

    with pytest.raises(ControlError, match="Illegal capacity sum"), cluster:
        pass

    assert set(psutil.Process().children(recursive=True)) <= before
