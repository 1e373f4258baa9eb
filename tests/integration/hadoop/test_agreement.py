"""A short, fixed part of benchmarks/agreement."""

import pytest

from tests.support.agreement.experiment import run
from tests.support.agreement.scenarios import scenario

SEED = 1
# Each has room enough on its nodes that it does not matter where containers happen to land.
CASES = [
    (2, "fits", "fits"),
    (3, "wait", "driver_limit"),
    (87, "partial", "queue_full"),
    (7, "never", "container_too_large"),
    (76, "never", "access_denied"),
    (88, "partial", "user_limit"),
    (133, "never", "request_too_large"),
    (169, "wait", "applications_ahead"),
    (16, "fits", "fits"),
    (145, "partial", "queue_full"),
    (101, "wait", "user_driver_limit"),
    (39, "wait", "queue_full"),
    (41, "wait", "application_limit"),
    (43, "fits", "fits"),
]


@pytest.mark.parametrize(("number", "outcome", "code"), CASES)
def test_real_hadoop_does_what_the_verdict_said(shared_hadoop_cluster, number, outcome, code):
    result = run(shared_hadoop_cluster, scenario(SEED, number), quiet_seconds=1)
    assert (result.verdict.outcome, result.verdict.code) == (outcome, code)
    assert result.observed == outcome, result.status
    if outcome in ("fits", "partial"):
        assert result.status.executors == result.verdict.executors_now
