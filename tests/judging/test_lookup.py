import pytest

from jupyter_capacity.model.demand import Demand
from jupyter_capacity.policy.rules import Policy, QueuePolicy
from tests.judging.builders import cluster, judge, judgement, queue

QUEUES = (
    queue("root.analytics", is_leaf=False),
    queue("root.analytics.adhoc"),
    queue("root.analytics.Reports"),
    queue("root.research", is_leaf=False),
    queue("root.research.adhoc"),
    queue("root.etl"),
)


def ask(name, policy=None, **kinds):
    return judge(cluster(*QUEUES, **kinds), Demand(name), policy or Policy())


@pytest.mark.parametrize(
    ("name", "path"),
    [
        ("etl", "root.etl"),
        ("Reports", "root.analytics.Reports"),
        ("root.research.adhoc", "root.research.adhoc"),
    ],
)
def test_found_by_path_or_short_name(name, path):
    verdict = ask(name)
    assert (verdict.outcome, verdict.queue) == ("fits", path)


def test_an_ambiguous_name_lists_the_candidates():
    verdict = ask("adhoc")
    assert (verdict.outcome, verdict.allowed, verdict.code) == ("never", False, "ambiguous_queue")
    assert "root.analytics.adhoc or root.research.adhoc" in verdict.message


@pytest.mark.parametrize(
    ("name", "nearest"),
    [
        ("ETL", "root.etl"),
        ("reports", "root.analytics.Reports"),
        ("root.analytcs.adhoc", "root.analytics.adhoc"),
        ("research.adhoc", "root.research.adhoc"),
        ("root.somewhere.else.etl", "root.etl"),
    ],
)
def test_a_mistyped_name_is_unknown_and_suggests_the_nearest(name, nearest):
    verdict = ask(name)
    assert (verdict.outcome, verdict.allowed, verdict.warning) == ("unknown", True, True)
    assert f"Did you mean {nearest}?" in verdict.message


def test_nothing_is_suggested_for_a_name_like_no_other():
    assert "Did you mean" not in ask("root.zzzzzz").message


def test_the_policy_may_refuse_an_unknown_queue():
    verdict = ask("nowhere", Policy(QueuePolicy(when_unknown="refuse")))
    assert (verdict.outcome, verdict.allowed, verdict.waiting_may_help) == ("unknown", False, False)
    assert verdict.alternatives


def test_fair_takes_a_path_without_the_root():
    assert ask("research.adhoc", names_start_below_root=True).queue == "root.research.adhoc"


def test_an_older_scheduler_is_given_the_short_name():
    def submit_name(name, **kinds):
        return judgement(cluster(*QUEUES, **kinds), Demand(name), Policy()).submit_name

    assert submit_name("root.etl", takes_full_paths=False) == "etl"
    assert submit_name("root.research.adhoc", takes_full_paths=False) == ""
    assert submit_name("root.etl") == ""
