import pytest

from jupyter_capacity.clusters.yarn.replies.decoding import MAX_DEPTH, MAX_QUEUES
from jupyter_capacity.clusters.yarn.replies.details import parse_exclusivity
from jupyter_capacity.clusters.yarn.settings.cluster import ClusterSettings
from jupyter_capacity.model.demand import Demand
from jupyter_capacity.model.errors import ClusterError
from jupyter_capacity.model.resources import Resources
from jupyter_capacity.policy.rules import Policy
from tests.clusters.yarn.replies import (
    capacity,
    encoded,
    fair,
    fair_queue,
    fullness,
    node,
    old_leaf,
    resource,
    snapshot_of,
)
from tests.support.snapshots import judge

FAIR_LEAF = {"type": "fairSchedulerLeafQueueInfo"}


def test_percentages_alone_give_use_over_the_cap():
    parent = {"queueName": "p", "queues": {"queue": old_leaf("a", used=15, cap=30)}}
    snapshot = snapshot_of(capacity(parent, old_leaf("closed", cap=0), usedCapacity=15))
    assert fullness(snapshot) == {("root.p.a", ""): 50, ("root.closed", ""): None}
    assert snapshot.queues["root"].shares[""].used_percent == 15


def test_running_nodes_give_the_sizes_that_an_old_reply_lacks():
    reply = capacity(old_leaf("a", used=25, cap=50, resourcesUsed=resource(4096, 1)))
    nodes = [node(4096, 4096), node(0, 8192), node(0, 8192, state="UNHEALTHY")]
    demand = Demand("a", executor=Resources(2048, 1), executors=4)
    verdict = judge(snapshot_of(reply, nodes), demand, Policy())
    assert (verdict.outcome, verdict.executors_now) == ("partial", 1)
    assert judge(snapshot_of(reply), demand, Policy()).outcome == "unknown"
    assert judge(snapshot_of(capacity(old_leaf("a")), []), demand, Policy()).code == "no_nodes"


def test_a_node_list_that_misses_nodes_refuses_nothing():
    figures = {"absoluteMaxCapacity": 100, "effectiveMaxResource": resource(65536, 64)}
    capacities = {"queueCapacitiesByPartition": figures}
    reply = capacity(old_leaf("a", capacities=capacities), capacities=capacities)
    for nodes in ([], [node(1024, 0)]):
        assert judge(snapshot_of(reply, nodes), Demand("a"), Policy()).outcome == "fits"


@pytest.mark.parametrize("empty", [None, {}, "", [], {"queue": []}, {"queue": None}])
def test_a_childless_parent_is_not_a_leaf(empty):
    reply = capacity({"queueName": "p", "queues": empty}, old_leaf("a", users=empty))
    assert fullness(snapshot_of(reply)) == {("root.a", ""): 0}


def test_quoted_numbers_and_flags():
    leaf = old_leaf("a", preemptionDisabled="true", numPendingApplications="3")
    snapshot = snapshot_of(capacity({**leaf, "absoluteUsedCapacity": "12.5"}))
    queue = snapshot.queues["root.a"]
    assert (queue.preemptable, queue.waiting_applications) == (False, 3)
    assert fullness(snapshot) == {("root.a", ""): 12.5}
    labels = {"nodeLabelInfo": {"name": "spare", "exclusivity": "false"}}
    for reply in (labels, {"nodeLabelsInfo": labels}):
        assert parse_exclusivity(encoded(reply)) == {"spare": False}


@pytest.mark.parametrize("spelling", [b'"NaN"', b"NaN", b"INF", b"-INF", b"Infinity", b"null"])
def test_a_figure_that_is_no_number_is_unknown_not_empty(spelling):
    body = encoded(capacity(old_leaf("a", used=77.0), old_leaf("NaN"))).replace(b"77.0", spelling)
    snapshot = snapshot_of(body)
    assert fullness(snapshot) == {("root.a", ""): None, ("root.NaN", ""): 0}
    assert judge(snapshot, Demand("a"), Policy()).outcome == "unknown"


@pytest.mark.parametrize(
    "wrap",
    [lambda q: [q], lambda q: q, lambda q: {"queue": [q]}, lambda q: {"queue": q}],
    ids=["list", "object", "wrapped list", "wrapped object"],
)
def test_fair_children_in_every_shape(wrap):
    leaf = fair_queue("root.p.a", 1024, 4096, type=["fairSchedulerLeafQueueInfo"])
    snapshot = snapshot_of(fair(wrap(fair_queue("root.p", childQueues=wrap(leaf)))))
    assert fullness(snapshot) == {("root.p.a", ""): 25}


@pytest.mark.parametrize(
    ("preemptable", "switched_on", "expected"),
    [(False, None, "protected"), (True, False, "protected"), (True, True, "borrowed")],
)
def test_fairs_preemption_flag(preemptable, switched_on, expected):
    leaf = fair_queue(
        "root.a", 4096, preemptable=preemptable, steadyFairResources=resource(4096), **FAIR_LEAF
    )
    values = {"yarn.scheduler.fair.preemption": str(switched_on)} if switched_on is not None else {}
    snapshot = snapshot_of(fair([leaf]), settings=ClusterSettings(values))
    assert judge(snapshot, Demand("a"), Policy()).preemption == expected


@pytest.mark.parametrize(
    ("limit", "active", "pending", "outcome"),
    [(0, 1, 1, "fits"), (512, 0, 0, "fits"), (1024, 1, 0, "unknown"), (1024, 1, 1, "wait")],
)
def test_fairs_driver_limit_refuses_only_when_it_is_current(limit, active, pending, outcome):
    leaf = fair_queue(
        "root.a",
        amMaxResources=resource(limit, 4),
        amUsedResources=resource(1024 * active, active),
        numActiveApps=active,
        numPendingApps=pending,
    )
    assert judge(snapshot_of(fair([leaf])), Demand("a"), Policy()).outcome == outcome


@pytest.mark.parametrize(("cores_in_use", "outcome"), [(2, "fits"), (5, "wait")])
def test_fairs_limit_for_drivers_follows_the_free_cores(cores_in_use, outcome):
    leaf = fair_queue(
        "root.a",
        fairResources=resource(8192),
        amMaxResources=resource(4096, 2),
        amUsedResources=resource(2048, 2),
        numActiveApps=2,
    )
    reply = fair([leaf])
    reply["scheduler"]["schedulerInfo"]["rootQueue"]["usedResources"]["vCores"] = cores_in_use
    assert judge(snapshot_of(reply), Demand("a"), Policy()).outcome == outcome


@pytest.mark.parametrize(
    ("reported", "outcome", "allowed"),
    [(4096, "wait", False), (2048, "wait", True), (8192, "fits", True), (1400, "unknown", True)],
    ids=["the default half", "a quarter", "all", "no round part"],
)
def test_fairs_limit_for_drivers_follows_a_fair_share_that_has_shrunk(reported, outcome, allowed):
    leaf = fair_queue(
        "root.a",
        fairResources=resource(3000),
        amMaxResources=resource(reported, 4),
        amUsedResources=resource(1024, 1),
        numActiveApps=1,
    )
    verdict = judge(snapshot_of(fair([leaf])), Demand("a"), Policy())
    assert (verdict.outcome, verdict.allowed) == (outcome, allowed)


def nested(depth):
    start = b'{"scheduler":{"schedulerInfo":{"type":"capacityScheduler",'
    level = b'"queueName":"q","queues":{"queue":[{'
    return start + level * depth + b'"queueName":"q"' + b"}]}" * depth + b"}}}"


@pytest.mark.parametrize(
    ("body", "code"),
    [
        (lambda: b"", "bad_reply"),
        (lambda: b"[]", "bad_reply"),
        (lambda: b'{"scheduler": null}', "bad_reply"),
        (lambda: encoded(capacity(old_leaf("a")))[:-20], "bad_reply"),
        (lambda: encoded(capacity(old_leaf("a"))).replace(b'"a"', b'"\xff"'), "bad_reply"),
        (lambda: b'{"scheduler":{"schedulerInfo":{"type":"other"}}}', "unsupported_scheduler"),
        (lambda: nested(MAX_DEPTH), "reply_too_large"),
        (lambda: nested(200_000), "reply_too_large"),
        (lambda: encoded(capacity(*[old_leaf("a")] * MAX_QUEUES * 2)), "reply_too_large"),
        (lambda: capacity(*({"queueName": str(n)} for n in range(MAX_QUEUES))), "reply_too_large"),
    ],
)
def test_a_reply_that_cannot_be_used_says_why(body, code):
    with pytest.raises(ClusterError) as raised:
        snapshot_of(body())
    assert raised.value.code == code


@pytest.mark.parametrize("padding_mib", [0, 64])
def test_too_many_objects_are_refused_before_decoding_wherever_they_are(padding_mib):
    start = b'{"scheduler":{"schedulerInfo":{"type":"capacityScheduler","queueName":"root",'
    padding = b'"padding":"' + b" " * padding_mib * 2**20 + b'",'
    objects = b'"capacities":{"queueCapacitiesByPartition":[' + b"{}," * 6_000_000
    with pytest.raises(ClusterError, match="6,000,000 JSON objects"):
        snapshot_of(start + padding + objects)


def test_a_large_reply_within_the_limits_is_read():
    leaves = (old_leaf(f"q{n}", padding=" " * 300) for n in range(MAX_QUEUES - 1))
    assert len(snapshot_of(capacity(*leaves)).queues) == MAX_QUEUES


def test_the_deepest_tree_allowed_is_read():
    assert len(snapshot_of(nested(MAX_DEPTH - 1)).queues) == MAX_DEPTH
