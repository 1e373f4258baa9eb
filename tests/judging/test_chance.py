"""What rests on the order in which nodes report, and on other queues' requests."""

import pytest

from jupyter_capacity.model.snapshot import Partition, User
from tests.support.snapshots import NO_THRESHOLD, cluster, gib, job, judge, queue, rows_of, share


@pytest.mark.parametrize(
    ("rooms", "executors", "outcome", "chance"),
    [
        ((1, 4), 2, "partial", "the driver would leave no room for an executor."),
        ((1, 1, 8), 2, "fits", "the driver would take the room of an executor."),
        ((1, 8), 2, "partial", "the driver would leave room for all of them."),
        ((1, 8), 3, "partial", ""),
        ((1, 12), 2, "fits", ""),
    ],
)
def test_it_says_when_the_drivers_node_decides(rooms, executors, outcome, chance):
    nodes = Partition(gib(100, 1000), node_rooms=tuple(gib(room, 10) for room in rooms))
    snapshot = cluster(queue("root.a"), partitions={"": nodes})
    verdict = judge(snapshot, job("a", executors, executor=4), NO_THRESHOLD)
    assert (verdict.outcome, verdict.allowed) == (outcome, True)
    assert verdict.message.partition(" On some nodes ")[2] == chance


def with_drivers(reported, cap=100, borrowed=0, pending=0):
    drivers = {"drivers_used": gib(3), "drivers_limit": gib(reported), "drivers_fraction": 0.1}
    own = share(10, cap, 10, pending=gib(pending), **drivers)
    lender = Partition(gib(20, 1000), lends_idle_room=True)
    return cluster(
        queue("root.a", {"": own, "spare": share(borrowed, 20)}),
        partitions={"": Partition(gib(100, 1000)), "spare": lender},
    )


@pytest.mark.parametrize(
    ("snapshot", "outcome", "allowed", "said"),
    [
        (with_drivers(10), "fits", True, "90 GiB free."),
        (with_drivers(10, cap=30), "wait", False, "hold 3 of 3 GiB"),
        (with_drivers(10, borrowed=4), "wait", True, "and may find it larger."),
        (with_drivers(2), "wait", True, "and may find it larger."),
        (with_drivers(2, pending=4), "fits", True, "anew for each one."),
    ],
)
def test_the_allowance_for_drivers_is_worked_out_anew(snapshot, outcome, allowed, said):
    verdict = judge(snapshot, job("a", 1, partition=""), NO_THRESHOLD)
    assert (verdict.outcome, verdict.allowed) == (outcome, allowed)
    assert said in verdict.message


@pytest.mark.parametrize(
    ("snapshot", "status"),
    [
        (with_drivers(10, cap=30), "Too many drivers running"),
        (with_drivers(2), "Maybe: Too many drivers running"),
    ],
)
def test_a_row_leads_with_its_doubt(snapshot, status):
    rows = rows_of(snapshot, job("a", 1, partition=""), NO_THRESHOLD)
    assert [row.status for row in rows if not row.partition] == [status]


@pytest.mark.parametrize(
    ("guarantees", "pending", "outcome"),
    [
        ((20, 80), gib(24, 2), "wait"),
        ((90, 10), gib(24, 2), "fits"),
        ((20, 80), gib(24, 6), "fits"),
    ],
    ids=["it comes first", "it holds more of its guarantee", "its containers may fit"],
)
def test_another_queue_keeps_the_room_that_it_waits_for(guarantees, pending, outcome):
    own = queue("root.a", share(60, 100, guarantees[0]))
    asking = {"batch": User(wants_more=True)}
    other = queue("root.b", share(32, 100, guarantees[1], pending=pending), users=asking)
    verdict = judge(cluster(own, other), job("a", 1), NO_THRESHOLD)
    assert (verdict.outcome, verdict.allowed) == (outcome, True)
    assert ("Queue root.b is waiting for room" in verdict.message) == (outcome == "wait")
