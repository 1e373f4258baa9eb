from dataclasses import replace

import pytest

from jupyter_capacity.clusters.use import with_claims
from jupyter_capacity.model.demand import Demand
from jupyter_capacity.model.experience import Experience
from jupyter_capacity.model.resources import NOTHING, Resources
from jupyter_capacity.model.snapshot import Partition, Share, User
from jupyter_capacity.model.verdict import Amount
from jupyter_capacity.policy.rules import Policy, QueuePolicy
from tests.support.snapshots import NO_THRESHOLD, cluster, gib, job, judge, judgement, queue, share


def ruling(snapshot, demand):
    verdict = judge(snapshot, demand, NO_THRESHOLD)
    assert verdict.allowed is (verdict.outcome not in ("wait", "never"))
    assert verdict.waiting_may_help is (verdict.outcome == "wait")
    return verdict.outcome, verdict.code, verdict.executors_now


def nodes(*rooms, size=16, **more):
    sizes = (gib(size, 100),) * len(rooms)
    total = gib(size * len(rooms), 100 * len(rooms))
    return Partition(total, node_sizes=sizes, node_rooms=tuple(gib(r, 100) for r in rooms), **more)


LABELS = {"": Partition(gib(100, 100)), "gpu": Partition(gib(100, 100)), "new": Partition(NOTHING)}
STOPPED_PARENT = queue("root.p", is_leaf=False, state="DRAINING"), queue("root.p.a")


@pytest.mark.parametrize(
    ("queues", "demand", "code", "words"),
    [
        ([queue("root.a", state="STOPPED")], job("a"), "queue_stopped", "root.a is stopped"),
        (STOPPED_PARENT, job("a"), "queue_stopped", "the parent of root.p.a, is draining"),
        (STOPPED_PARENT, job("p"), "parent_queue", "inside it: root.p.a"),
        ([queue("root.a")], job("a", partition="GPU"), "unknown_partition", "Did you mean gpu?"),
        (
            [queue("root.a", labels=frozenset())],
            job("a", partition="gpu"),
            "partition_not_allowed",
            "may use the default partition",
        ),
        ([queue("root.a")], job("a", partition="new"), "no_nodes", "new has no running nodes"),
        ([queue("root.a")], job("a", partition="gpu"), "no_capacity", "on partition gpu"),
        ([queue("root.a")], job("a", 1, gib(1, 1, 1)), "no_gpus", "no GPUs"),
        (
            [queue("root.a")],
            job("a", user="analyst", experience=Experience(frozenset({"root.a"}))),
            "access_denied",
            "User analyst may not",
        ),
        (
            [queue("root.a", max_container=gib(8, 4))],
            job("a", 1, Resources(9011, 1)),
            "container_too_large",
            "9,011 MiB with its overhead, but queue root.a allows at most 8 GiB",
        ),
        (
            [queue("root.a", max_container=gib(8, 4))],
            job("a", 0, gib(1, 5)),
            "container_too_large",
            "An executor needs 5 cores",
        ),
        (
            [queue("root.a", share(0, 8))],
            job("a", 3, 8),
            "request_too_large",
            "at most 8 GiB on the default partition, and the driver and one executor need 9 GiB",
        ),
        (
            [queue("root.a", share(0, 100, 4), user_limit_factor=1)],
            job("a", 1, driver=5),
            "request_too_large",
            "One user may hold 4 GiB",
        ),
    ],
)
def test_never(queues, demand, code, words):
    snapshot = cluster(*queues, partitions=LABELS)
    assert ruling(snapshot, demand) == ("never", code, 0)
    assert words in judge(snapshot, demand, Policy()).message


def test_containers_are_rounded_up_but_not_past_the_maximum():
    demand = job("a", 3, Resources(1408, 2), Resources(896, 1))
    verdict = judge(cluster(queue("root.a", share(0, 6))), demand, Policy())
    assert (verdict.outcome, verdict.executors_now) == ("partial", 2)
    assert verdict.footprint == Amount(7168, 7)
    assert "2 of 3 executors" in verdict.message
    capped = cluster(queue("root.a", max_container=Resources(1500, 4)))
    assert judge(capped, demand, Policy()).footprint.memory_mib == 1024 + 3 * 1500


def test_a_request_without_a_size_is_one_smallest_container():
    assert judge(cluster(queue("root.a")), Demand("a"), Policy()).footprint == Amount(1024, 1)
    assert ruling(cluster(queue("root.a", share(9.5, 10))), Demand("a"))[:2] == (
        "wait",
        "queue_full",
    )


def test_a_driver_without_any_executor_is_a_wait():
    assert ruling(cluster(queue("root.a", share(8, 10))), job("a", 2)) == ("wait", "queue_full", 0)


def test_other_queues_use_up_the_partition():
    snapshot = cluster(queue("root.a"), queue("root.b", share(95)))
    assert ruling(snapshot, job("a", 4)) == ("partial", "partition_full", 2)


@pytest.mark.parametrize(
    ("rooms", "expected"),
    [
        ((7, 7, 7), ("wait", "no_node_has_room", 0)),
        ((16, 9, 7), ("partial", "no_node_has_room", 3)),
        ((16, 8, 7), ("partial", "no_node_has_room", 2)),
        ((8, 1, 0), ("partial", "no_node_has_room", 1)),
        ((16, 16, 16), ("fits", "fits", 4)),
    ],
)
def test_scattered_room_holds_less(rooms, expected):
    snapshot = cluster(queue("root.a"), partitions={"": nodes(*rooms)})
    assert ruling(snapshot, job("a", 4, 8)) == expected


def test_a_container_larger_than_every_node_never_runs():
    snapshot = cluster(queue("root.a"), partitions={"": nodes(16, 16)})
    assert ruling(snapshot, job("a", 1, 17)) == ("never", "container_too_large", 0)


@pytest.mark.parametrize(("enforced", "executors"), [(False, 4), (True, 2)])
def test_cores_bind_only_where_they_are_enforced(enforced, executors):
    snapshot = cluster(queue("root.a", share(0, gib(100, 9))), enforces_cores=enforced)
    assert ruling(snapshot, job("a", 4, gib(2, 4)))[2] == executors


def test_gpus_bind():
    total = gib(100, 100, 4)
    snapshot = cluster(
        queue("root.a", share(gib(1, 1, 3), total)), partitions={"": Partition(total)}
    )
    demand = job("a", 2, gib(1, 1, 1))
    assert ruling(snapshot, demand) == ("partial", "queue_full", 1)
    assert "1 GPU free (3 of 4 GPUs in use)" in judge(snapshot, demand, NO_THRESHOLD).message


@pytest.mark.parametrize(("lends", "executors"), [(False, 1), (True, 3)])
def test_a_non_exclusive_partition_takes_executors_but_no_driver(lends, executors):
    partitions = {"": nodes(16), "spare": nodes(16, lends_idle_room=lends)}
    roomy = cluster(queue("root.a", share(0, 16)), partitions=partitions)
    assert ruling(roomy, job("a", 4, 8))[2] == executors
    full = cluster(queue("root.a", share(16, 16)), partitions=partitions)
    assert ruling(full, job("a", 4, 8))[0] == "wait"


@pytest.mark.parametrize(("held", "outcome"), [(0, "fits"), (1, "wait")])
def test_the_driver_limit_is_waived_for_the_first_application(held, outcome):
    figures = share(held, drivers_used=gib(held), drivers_limit=gib(2))
    assert ruling(cluster(queue("root.a", figures)), job("a", driver=4))[0] == outcome


def test_a_driver_limit_that_may_be_stale_refuses_nothing():
    figures = share(2, drivers_used=gib(2), drivers_limit=gib(2), drivers_limit_is="stale")
    expected = ("unknown", "driver_limit_uncertain", 0)
    assert ruling(cluster(queue("root.a", figures)), job("a")) == expected


def test_each_user_has_a_driver_limit():
    figures = share(2, 100, 20, drivers_used=gib(2), drivers_limit=gib(10), drivers_fraction=0.1)
    users = {"analyst": User({"": gib(2)}, {"": gib(2)}, 1)}
    snapshot = cluster(queue("root.a", figures, users=users, user_limit_factor=1))
    assert ruling(snapshot, job("a", user="analyst"))[:2] == ("wait", "user_driver_limit")
    assert ruling(snapshot, job("a", user="other"))[0] == "fits"


@pytest.mark.parametrize(
    ("held", "factor", "expected"),
    [
        (0, 1, ("partial", "user_limit", 5)),
        (9, 1, ("partial", "user_limit", 1)),
        (11, 1, ("wait", "user_limit", 0)),
        (11, -1, ("fits", "fits", 8)),
    ],
)
def test_one_container_may_overshoot_the_user_limit(held, factor, expected):
    users = {"analyst": User({"": gib(held)})}
    snapshot = cluster(queue("root.a", share(held, 100, 10), users=users, user_limit_factor=factor))
    assert ruling(snapshot, job("a", 8, user="analyst")) == expected


def test_a_user_who_asks_for_more_lowers_the_others_limit():
    def executors(wants_more):
        users = {"rival": User({"": gib(4)}, wants_more=wants_more)}
        limits = {"user_limit_factor": 1, "user_minimum_percent": 25}
        snapshot = cluster(queue("root.a", share(4, 100, 40), users=users, **limits))
        return ruling(snapshot, job("a", 10, user="analyst"))[2]

    assert (executors(False), executors(True)) == (10, 5)


@pytest.mark.parametrize(
    "limits",
    [
        {"max_applications": 2},
        {"max_running_applications": 2},
        {"max_applications_per_user": 1, "users": {"analyst": User(applications=1)}},
    ],
)
def test_application_counts(limits):
    snapshot = cluster(queue("root.a", applications=2, **limits))
    assert ruling(snapshot, job("a", user="analyst")) == ("wait", "application_limit", 0)


def test_earlier_applications_take_the_room_first():
    users = {"batch": User(wants_more=True)}
    figures = share(16, 20, pending=gib(8))
    snapshot = cluster(queue("root.a", figures, users=users, serves_in_order=True))
    assert ruling(snapshot, job("a")) == ("wait", "applications_ahead", 0)


def test_an_earlier_application_is_passed_over_once_a_newcomer_lowers_its_user_limit():
    users = {"batch": User({"": gib(16)}, wants_more=True)}
    limits = {"user_limit_factor": 4, "user_minimum_percent": 50, "serves_in_order": True}
    snapshot = cluster(queue("root.a", share(16, 20, 10, pending=gib(8)), users=users, **limits))
    assert ruling(snapshot, job("a", user="analyst"))[0] == "fits"
    assert ruling(snapshot, job("a", user="batch"))[1] == "applications_ahead"


@pytest.mark.parametrize(
    ("label_used", "demand", "expected"),
    [
        (9, job("a", 2, partition=""), ("fits", "fits", 2)),
        (10, job("a", 2, partition=""), ("wait", "queue_full", 0)),
        (0, job("a", 2, driver=11, partition=""), ("never", "request_too_large", 0)),
        (10, Demand("a", ""), ("unknown", "queue_full", 0)),
    ],
)
def test_sparks_driver_takes_the_default_label_whatever_was_asked(label_used, demand, expected):
    shares = {"": share(0, 4), "gpu": share(label_used, 10)}
    snapshot = cluster(queue("root.a", shares, default_partition="gpu"), partitions=LABELS)
    assert ruling(snapshot, demand) == expected


def test_without_sizes_a_sized_request_is_unknown_and_never_refused():
    snapshot = cluster(queue("root.a", Share(used_percent=60)), partitions={"": Partition()})
    strict = Policy(QueuePolicy(when_unknown="refuse"))
    assert judge(snapshot, Demand("a"), strict).outcome == "fits"
    verdict = judge(snapshot, job("a", 500), strict)
    assert (verdict.outcome, verdict.allowed, verdict.warning) == ("unknown", True, True)
    unlabelled = replace(snapshot, lists_partitions=False)
    assert ruling(unlabelled, Demand("a", "gpu"))[:2] == ("unknown", "figures_missing")


@pytest.mark.parametrize(
    "snapshot",
    [
        cluster(queue("root.a", share(0, 29))),
        cluster(queue("root.a", max_applications=3)),
        cluster(queue("root.a", share(drivers_limit=gib(3)))),
        cluster(queue("root.a", share(0, 100, 27), user_limit_factor=1)),
        cluster(queue("root.a"), partitions={"": nodes(12, 12, 12)}),
    ],
    ids=["cap", "applications", "drivers", "user", "nodes"],
)
def test_claims_count_against_every_kind_of_limit(snapshot):
    claims = []
    for _ in range(20):
        demand = job("a", 1, 8, user="analyst")
        verdict, claim, *_ = judgement(with_claims(snapshot, claims), demand, Policy())
        if verdict.allowed:
            claims.append(claim)
    assert len(claims) == 3
    assert snapshot.queues["root.a"].applications == 0


@pytest.mark.parametrize(
    ("used", "fraction", "code", "allowed"),
    [
        (2, 0.02, "driver_limit", False),
        (2, 0.1, "driver_limit", True),
        (97, 0.1, "over_threshold", False),
    ],
)
def test_a_driver_limit_that_yarn_may_raise_refuses_nothing(used, fraction, code, allowed):
    spent = share(used, drivers_used=gib(2), drivers_limit=gib(2), drivers_fraction=fraction)
    verdict = judge(cluster(queue("root.a", spent)), job("a"), Policy())
    assert (verdict.outcome, verdict.code, verdict.allowed) == ("wait", code, allowed)
