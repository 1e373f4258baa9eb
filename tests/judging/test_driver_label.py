"""A cluster like EMR's: drivers get a label, and its nodes lend their idle room."""

import pytest

from jupyter_capacity.clusters.use import with_claims
from jupyter_capacity.clusters.yarn.settings.cluster import ClusterSettings
from jupyter_capacity.clusters.yarn.versions import Release
from jupyter_capacity.model.demand import Demand
from jupyter_capacity.model.resources import NOTHING
from jupyter_capacity.model.snapshot import Partition
from jupyter_capacity.policy.rules import Policy
from tests.support.snapshots import cluster, gib, job, judge, judgement, queue, rows_of, share

APACHE = "yarn.resourcemanager.node-labels.am.default-node-label-expression"
EMR = "yarn.node-labels.am.default-node-label-expression"


def emr(used=0, task_gib=0, drivers=0, **more):
    core = share(used, 20, drivers_used=gib(drivers), drivers_limit=gib(2))
    partitions = {
        "": Partition(gib(task_gib, 1000) if task_gib else NOTHING),
        "CORE": Partition(gib(20, 1000), lends_idle_room=True),
    }
    default = queue("root.default", {"": share(0, task_gib), "CORE": core})
    return cluster(default, partitions=partitions, **{"driver_partition": "CORE", **more})


@pytest.mark.parametrize(
    ("name", "version", "label"),
    [(APACHE, "3.4.2", "CORE"), (APACHE, "3.3.6", ""), (EMR, "2.10.1-amzn-4", "CORE")],
)
def test_the_label_is_read_under_either_name(name, version, label):
    assert ClusterSettings({name: " CORE "}, Release(version)).driver_label == label


@pytest.mark.parametrize(
    ("used", "demand", "outcome", "executors"),
    [
        (0, Demand("default"), "fits", 0),
        (0, job("default", 4), "fits", 4),
        (12, job("default", 4), "partial", 3),
        (18, job("default", 4), "wait", 0),
        (0, job("default", 1, executor=20), "never", 0),
    ],
)
def test_without_unlabelled_nodes_the_job_runs_on_lent_room(used, demand, outcome, executors):
    verdict = judge(emr(used), demand, Policy())
    assert (verdict.outcome, verdict.executors_now, verdict.partition) == (outcome, executors, "")
    assert "partition core" in verdict.message.lower()


def test_rows_the_threshold_and_reservations_count_where_the_job_would_run():
    assert [row.used_percent for row in rows_of(emr(10), Demand(""), Policy())] == [50, 50]
    assert judge(emr(19.5), Demand("default"), Policy()).code == "over_threshold"
    claim = judgement(emr(), job("default", 8), Policy()).claim
    assert judge(with_claims(emr(), [claim]), job("default", 8), Policy()).executors_now == 1


@pytest.mark.parametrize("demand", [Demand("default"), job("default", 2)])
def test_the_labels_share_for_drivers_holds_a_job_back_that_has_room_elsewhere(demand):
    verdict = judge(emr(2, task_gib=50, drivers=2), demand, Policy())
    assert (verdict.outcome, verdict.allowed, verdict.code) == ("wait", False, "driver_limit")
    assert "partition CORE" in verdict.message

    idle = emr(task_gib=50)
    claim = judgement(idle, demand, Policy()).claim
    assert judge(with_claims(idle, [claim, claim]), demand, Policy()).code == "driver_limit"


@pytest.mark.parametrize(
    ("kinds", "outcome"),
    [
        ({}, "never"),
        ({"hidden": {"labels"}}, "unknown"),
        ({"hidden": {"settings"}}, "unknown"),
        ({"lends_to_drivers": True}, "fits"),
    ],
)
def test_without_the_label_a_driver_borrows_only_where_that_is_allowed(kinds, outcome):
    verdict = judge(emr(driver_partition="", **kinds), job("default", 2), Policy())
    assert (verdict.outcome, verdict.allowed) == (outcome, outcome != "never")
