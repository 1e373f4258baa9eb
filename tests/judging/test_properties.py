"""Seeded random clusters and requests."""

import random
from dataclasses import replace

import pytest

from jupyter_capacity.clusters.use import with_claims
from jupyter_capacity.model.resources import Resources
from jupyter_capacity.model.snapshot import Partition
from jupyter_capacity.model.verdict import Claim
from jupyter_capacity.policy.rules import Policy, QueuePolicy, Rule
from tests.support.snapshots import cluster, gib, job, judge, queue, share

WORST_FIRST = ["never", "wait", "partial", "fits"]
USERS = ["analyst", "batch"]
LEAVES = ["root.p.a", "root.p.b", "root.c", "root.d"]
PARTITIONS = ["", "gpu"]


def random_cluster(rng):
    partitions = {}
    for name in PARTITIONS:
        sizes = tuple(gib(rng.choice([8, 16, 32]), 16) for _ in range(rng.randint(1, 4)))
        total = Resources(*map(sum, zip(*sizes, strict=True)))
        partitions[name] = Partition(total, bool(name) and rng.random() < 0.3, sizes, sizes)

    def shares():
        caps = {name: each.total.times(rng.uniform(0.3, 1)) for name, each in partitions.items()}
        return {
            name: share(
                0, cap, cap.times(0.5), drivers_limit=cap.times(0.4), drivers_fraction=rng.random()
            )
            for name, cap in caps.items()
        }

    leaves = [
        queue(
            path,
            shares(),
            max_container=gib(12, 6),
            max_applications=rng.randint(2, 8),
            user_limit_factor=rng.choice([-1, 1, 2]),
            preemptable=rng.random() < 0.5,
        )
        for path in LEAVES
    ]
    parent = queue("root.p", shares(), is_leaf=False)
    idle = cluster(parent, *leaves, partitions=partitions, enforces_cores=rng.random() < 0.5)
    return with_claims(idle, [random_load(rng) for _ in range(rng.randint(0, 6))])


def random_load(rng):
    place = rng.choice(LEAVES), rng.choice(PARTITIONS), rng.choice(USERS)
    return Claim(*place, gib(rng.randint(1, 3), 1), gib(rng.randint(1, 6), 2), rng.randint(0, 4))


def random_job(rng):
    executor = Resources(rng.randint(500, 13_000), rng.randint(1, 6))
    return job(
        rng.choice(LEAVES),
        rng.randint(0, 8),
        executor,
        rng.randint(1, 4),
        partition=rng.choice(PARTITIONS),
        user=rng.choice(USERS),
    )


def random_policy(rng):
    settings = QueuePolicy(
        threshold_percent=rng.choice([50, 95, 100]), when_borrowed=rng.choice(["warn", "refuse"])
    )
    return Policy(settings, (Rule("root.p.*", "gpu", {"threshold_percent": 30}),))


@pytest.fixture(scope="module")
def cases():
    rngs = [random.Random(seed) for seed in range(1500)]
    return [(rng, random_cluster(rng), random_job(rng), random_policy(rng)) for rng in rngs]


def assert_no_better(after, before):
    assert WORST_FIRST.index(after.outcome) <= WORST_FIRST.index(before.outcome), (before, after)
    assert after.allowed <= before.allowed, (before, after)


def test_the_cases_reach_every_outcome(cases):
    outcomes = [judge(*case[1:]).outcome for case in cases]
    assert min(outcomes.count(outcome) for outcome in WORST_FIRST) > 100


def test_more_load_never_improves_a_verdict(cases):
    for rng, snapshot, demand, policy in cases:
        before = judge(snapshot, demand, policy)
        after = judge(with_claims(snapshot, [random_load(rng)]), demand, policy)
        assert_no_better(after, before)
        assert after.executors_now <= before.executors_now
        assert (after.outcome == "never") is (before.outcome == "never")


def test_a_larger_request_never_improves_a_verdict(cases):
    for rng, snapshot, demand, policy in cases:
        before = judge(snapshot, demand, policy)
        more = Resources(rng.randint(0, 4000), rng.randint(0, 2))
        for larger in (
            replace(demand, executors=demand.executors + rng.randint(1, 3)),
            replace(demand, executor=demand.executor.plus(more)),
            replace(demand, driver=demand.driver.plus(more)),
        ):
            assert_no_better(judge(snapshot, larger, policy), before)


def test_every_alternative_is_itself_allowed(cases):
    offered = 0
    for _, snapshot, demand, policy in cases:
        for alternative in judge(snapshot, demand, policy).alternatives:
            there = replace(demand, queue=alternative.queue, partition=alternative.partition)
            assert judge(snapshot, there, policy).allowed
            offered += 1
    assert offered > 1000


def test_the_executors_that_start_now_fit(cases):
    for _, snapshot, demand, policy in cases:
        verdict = judge(snapshot, demand, policy)
        if verdict.outcome == "partial":
            for count, outcome in ((0, "fits"), (1, "partial")):
                resized = replace(demand, executors=verdict.executors_now + count)
                assert judge(snapshot, resized, policy).outcome == outcome
