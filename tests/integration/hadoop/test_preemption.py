"""The verdicts' statements on preemption, against a real preemption monitor."""

from dataclasses import replace

import pytest

from jupyter_capacity.clusters.use import with_claims
from jupyter_capacity.model.demand import Demand
from jupyter_capacity.policy.rules import Policy
from jupyter_capacity.testing import DEFAULT_LAYOUT, GIB, QueueSpec, Resources
from tests.integration.hadoop.reading import snapshot_of
from tests.support.snapshots import judgement

CONTAINER = Resources(10 * GIB, 1)
# The default partition holds twenty containers.
LAYOUT = replace(
    DEFAULT_LAYOUT,
    queues=(
        QueueSpec("borrower", 10),
        QueueSpec("sheltered", 10, preemptable=False),
        QueueSpec("modest", 20),
        QueueSpec("owner", 30),
        QueueSpec("second_owner", 30),
    ),
    preemption=True,
)


def judgement_for(snapshot, queue, containers):
    demand = Demand(queue, driver=CONTAINER, executor=CONTAINER, executors=containers - 1)
    return judgement(snapshot, demand, Policy())


def verdict_for(snapshot, queue, containers):
    return judgement_for(snapshot, queue, containers).verdict


def start(cluster, queue, containers):
    """The verdict beforehand, and the application once it holds every container."""
    verdict = verdict_for(snapshot_of(cluster), queue, containers)
    application = cluster.submit(
        queue, driver=CONTAINER, executor=CONTAINER, executors=containers - 1
    )
    application.wait_for(lambda status: status.executors == containers - 1)
    return verdict, application


@pytest.mark.parametrize("scheduler", ["capacity", "fair"])
def test_only_borrowed_containers_are_taken_back(shared_hadoop_cluster, scheduler):
    workers = LAYOUT.workers if scheduler == "capacity" else LAYOUT.workers[:1]
    shared_hadoop_cluster.reset(replace(LAYOUT, scheduler=scheduler, workers=workers))
    held = {
        queue: start(shared_hadoop_cluster, queue, containers)
        for queue, containers in (("sheltered", 7), ("modest", 3), ("borrower", 10))
    }
    said = {queue: verdict.preemption for queue, (verdict, _) in held.items()}
    assert said == {"sheltered": "protected", "modest": "guaranteed", "borrower": "borrowed"}

    if scheduler == "capacity":
        full = snapshot_of(shared_hadoop_cluster)
        first, claim, *_ = judgement_for(full, "owner", 4)
        assert (first.allowed, first.code) == (True, "after_preemption")
        assert verdict_for(full, "second_owner", 4).allowed
        assert not verdict_for(with_claims(full, [claim]), "second_owner", 4).allowed
    start(shared_hadoop_cluster, "owner", 4)

    held["borrower"][1].wait_for(lambda status: status.preempted)
    lost = {queue: application.status().preempted for queue, (_, application) in held.items()}
    assert (lost["sheltered"], lost["modest"]) == (0, 0)


def test_protected_capacity_is_not_counted_as_reclaimable(shared_hadoop_cluster):
    shared_hadoop_cluster.reset(LAYOUT)
    _, sheltered = start(shared_hadoop_cluster, "sheltered", 20)
    verdict = verdict_for(snapshot_of(shared_hadoop_cluster), "owner", 2)
    assert (verdict.outcome, verdict.allowed) == ("wait", False)

    owner = shared_hadoop_cluster.submit("owner", driver=CONTAINER, executor=CONTAINER, executors=1)
    assert not owner.settle(quiet_seconds=6).driver_started
    assert sheltered.status().preempted == 0
