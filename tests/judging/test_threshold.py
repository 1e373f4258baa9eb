import pytest

from jupyter_capacity.model.demand import Demand
from jupyter_capacity.model.snapshot import Partition
from jupyter_capacity.policy.rules import Policy, QueuePolicy, Rule
from tests.support.snapshots import cluster, gib, judge, queue, rows_of, share

LABELLED = {"": Partition(gib(100, 100)), "gpu": Partition(gib(256, 100))}


def labelled(**adhoc):
    return cluster(
        queue("root.adhoc", {"": share(10), "gpu": share(124, 128)}, **adhoc),
        queue("root.research", {"": share(50), "gpu": share(32, 128)}),
        partitions=LABELLED,
    )


def test_a_refusal_gives_the_place_the_numbers_the_limit_and_a_way_forward():
    verdict = judge(labelled(), Demand("adhoc", "gpu"), Policy())
    assert verdict.message == (
        "Queue root.adhoc is 97% full on partition gpu (124 of 128 GiB); the limit is 95%. "
        "root.research on gpu has 96 GiB free."
    )
    assert (verdict.outcome, verdict.allowed, verdict.code) == ("fits", False, "over_threshold")
    assert verdict.waiting_may_help


@pytest.mark.parametrize(
    ("default", "asked", "allowed"),
    [("", None, True), ("gpu", None, False), ("gpu", "", True), ("", "gpu", False)],
)
def test_no_partition_means_the_default_label(default, asked, allowed):
    snapshot = labelled(default_partition=default)
    assert judge(snapshot, Demand("adhoc", asked), Policy()).allowed is allowed


@pytest.mark.parametrize(("used", "allowed"), [(28.5, True), (28.6, False)])
def test_full_means_use_over_the_queues_own_cap(used, allowed):
    verdict = judge(cluster(queue("root.a", share(used, 30))), Demand("a"), Policy())
    assert verdict.allowed is allowed
    assert allowed or "is 95.3% full" in verdict.message


def test_a_full_ancestor_refuses_an_empty_queue():
    snapshot = cluster(
        queue("root.p", share(49, 50), is_leaf=False),
        queue("root.p.busy", share(49, 50)),
        queue("root.p.idle", share(0, 50)),
    )
    verdict = judge(snapshot, Demand("idle"), Policy())
    assert verdict.message.startswith("Queue root.p, the parent of root.p.idle, is 98% full")
    assert not verdict.alternatives
    assert rows_of(snapshot, Demand(""), Policy())[1].status == "Parent over the 95% limit"


def test_a_full_partition_refuses_an_empty_queue():
    snapshot = cluster(
        queue("root.a", {"": share(), "gpu": share(0, 256)}),
        queue("root.b", {"gpu": share(125, 256)}),
        queue("root.c", {"gpu": share(125, 256)}),
        partitions=LABELLED,
    )
    verdict = judge(snapshot, Demand("a", "gpu"), Policy())
    assert verdict.message.startswith("Partition gpu is 98% full (250 of 256 GiB)")
    assert [(each.queue, each.partition) for each in verdict.alternatives] == [("root.a", "")]


@pytest.mark.parametrize(("mode", "warning"), [("warn", True), ("off", False)])
def test_other_modes_allow_but_still_tell_the_truth(mode, warning):
    verdict = judge(labelled(), Demand("adhoc", "gpu"), Policy(QueuePolicy(mode=mode)))
    assert (verdict.allowed, verdict.warning, verdict.code) == (True, warning, "over_threshold")


def test_rules_apply_to_alternatives_and_hidden_queues_are_not_offered():
    for overrides in ({"threshold_percent": 20}, {"hidden": True}):
        policy = Policy(rules=(Rule("root.research", "gpu", overrides),))
        verdict = judge(labelled(), Demand("adhoc", "gpu"), policy)
        assert {each.partition for each in verdict.alternatives} == {""}


def test_rows_and_verdicts_agree():
    snapshot = labelled()
    rows = rows_of(snapshot, Demand(""), Policy())
    assert [row.used_percent for row in rows] == [10, 96.88, 50, 25]
    for row in rows:
        verdict = judge(snapshot, Demand(row.queue, row.partition), Policy())
        assert (row.allowed, row.code) == (verdict.allowed, verdict.code)
