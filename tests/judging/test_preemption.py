import pytest

from jupyter_capacity.clusters.use import with_claims
from jupyter_capacity.policy.rules import Policy, QueuePolicy
from tests.support.snapshots import cluster, gib, job, judge, judgement, queue, share


@pytest.mark.parametrize(
    ("flags", "executors", "expected"),
    [
        ({"preemptable": False}, 20, "protected"),
        ({"preemptable": True}, 2, "guaranteed"),
        ({"preemptable": True}, 3, "borrowed"),
        ({"preemptable": True, "preempts_within": True}, 2, "unknown"),
        ({"preemptable": None}, 2, "unknown"),
    ],
)
def test_risk(flags, executors, expected):
    snapshot = cluster(queue("root.a", share(5, 100, 10), **flags))
    assert judge(snapshot, job("a", executors), Policy()).preemption == expected


@pytest.mark.parametrize(
    ("setting", "allowed", "warning"),
    [("allow", True, False), ("warn", True, True), ("refuse", False, False)],
)
def test_the_policy_on_borrowed_capacity(setting, allowed, warning):
    snapshot = cluster(queue("root.a", share(0, 100, 4), preemptable=True))
    verdict = judge(snapshot, job("a", 2), Policy(QueuePolicy(when_borrowed=setting)))
    assert (verdict.outcome, verdict.allowed, verdict.warning) == ("fits", allowed, warning)
    assert ("guaranteed 4 GiB and would hold 5 GiB" in verdict.message) is (setting != "allow")
    assert not verdict.waiting_may_help


@pytest.mark.parametrize(
    ("own_gib", "offered"),
    [
        (1, [("root.whole", None), ("root.three", 3), ("root.two", 2)]),
        (5, [("root.whole", None), ("root.three", 3)]),
        (7, [("root.whole", None)]),
    ],
)
def test_an_alternative_starts_more_executors_than_the_queue_itself(own_gib, offered):
    snapshot = cluster(
        queue("root.own", share(20 - own_gib, 20, 20)),
        queue("root.two", share(0, 5, 5), preemptable=False),
        queue("root.three", share(0, 7, 7)),
        queue("root.whole", share(0, 9, 9)),
    )
    verdict = judge(snapshot, job("own", 4), Policy(QueuePolicy(threshold_percent=100)))
    assert [(each.queue, each.executors_now) for each in verdict.alternatives] == offered


def test_safer_alternatives_come_before_roomier_ones():
    snapshot = cluster(
        queue("root.borrowed", share(0, 100, 1), preemptable=True),
        queue("root.guaranteed", share(0, 50, 20), preemptable=True),
        queue("root.protected", share(0, 10, 1), preemptable=False),
        queue("root.stopped", state="STOPPED"),
    )
    offered = judge(snapshot, job("stopped", 2), Policy()).alternatives
    assert [each.preemption for each in offered] == ["protected", "guaranteed", "borrowed"]


def full_cluster(reclaimable):
    return cluster(
        queue("root.batch", share(100, 100, 50), preemptable=bool(reclaimable)),
        queue("root.a", share(0, 100, 25), preemptable=True),
        queue("root.b", share(0, 100, 25), preemptable=True),
        reclaimable=gib(reclaimable),
    )


def test_a_guaranteed_request_goes_ahead_on_a_full_partition_with_a_delay():
    verdict = judge(full_cluster(30), job("a", 9), Policy())
    assert (verdict.allowed, verdict.warning, verdict.code) == (True, True, "after_preemption")
    assert "Expect a delay" in verdict.message


@pytest.mark.parametrize(("reclaimable", "executors"), [(0, 9), (10, 9), (45, 13)])
def test_not_beyond_the_guarantee_or_what_can_be_reclaimed(reclaimable, executors):
    assert not judge(full_cluster(reclaimable), job("a", executors), Policy()).allowed


def test_borrowed_capacity_does_not_count_towards_the_threshold_of_a_guaranteed_request():
    snapshot = cluster(
        queue("root.batch", share(97, 100, 50), preemptable=True),
        queue("root.a", share(0, 100, 25), preemptable=True),
        reclaimable=gib(30),
    )
    verdict = judge(snapshot, job("a"), Policy())
    assert (verdict.allowed, verdict.warning, verdict.code) == (True, True, "within_guarantee")
    assert judge(snapshot, job("batch"), Policy()).code == "over_threshold"


def test_two_starts_never_count_on_the_same_room():
    snapshot = full_cluster(30)
    first = judgement(snapshot, job("a", 9), Policy())
    assert judge(snapshot, job("b", 9), Policy()).allowed
    assert not judge(with_claims(snapshot, [first.claim]), job("b", 9), Policy()).allowed
