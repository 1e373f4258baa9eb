"""A user's weight, against the real Capacity Scheduler."""

from dataclasses import replace

import pytest

from jupyter_capacity.model.demand import Demand
from jupyter_capacity.policy.rules import Policy
from jupyter_capacity.testing import DEFAULT_LAYOUT, GIB, QueueSpec, Resources
from tests.integration.hadoop.reading import snapshot_of
from tests.support.snapshots import judgement

CONTAINER = Resources(10 * GIB, 1)


@pytest.mark.parametrize(("weight", "minimum_percent", "executors"), [(0.5, 100, 3), (2, 50, 11)])
def test_a_weight_scales_the_users_ceiling(
    shared_hadoop_cluster, weight, minimum_percent, executors
):
    cluster = shared_hadoop_cluster
    weighted = QueueSpec(
        "weighted",
        40 if weight < 1 else 30,
        user_limit_percent=minimum_percent,
        user_limit_factor=1,
        properties={"user-settings.analyst.weight": str(weight)},
    )
    queues = (weighted, QueueSpec("other", 100 - weighted.capacity))
    cluster.reset(replace(DEFAULT_LAYOUT, queues=queues))
    # The scheduler tells the weights only of users who have an application.
    cluster.submit("weighted", driver=CONTAINER).wait_for(lambda status: status.state == "RUNNING")

    size = {"driver": CONTAINER, "executor": CONTAINER, "executors": 15}
    demand = Demand("weighted", user="analyst", **size)
    verdict = judgement(snapshot_of(cluster), demand, Policy()).verdict
    application = cluster.submit("weighted", **size)
    application.wait_for(lambda status: status.executors >= executors)
    assert verdict.executors_now == application.settle().executors == executors
