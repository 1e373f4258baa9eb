import pytest

from jupyter_capacity.model.demand import Demand
from jupyter_capacity.policy.rules import Policy, QueuePolicy
from tests.support.snapshots import cluster, judge, judgement, queue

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
def test_a_mistyped_name_is_refused_and_suggests_the_nearest(name, nearest):
    verdict = ask(name)
    assert (verdict.outcome, verdict.allowed, verdict.code) == ("never", False, "unknown_queue")
    assert f"Did you mean {nearest}?" in verdict.message


def test_nothing_is_suggested_for_a_name_like_no_other():
    assert "Did you mean" not in ask("root.zzzzzz").message


def test_a_queue_that_may_yet_be_made_is_refused_only_by_the_policy():
    unread = {"queue_rules": None, "hidden": frozenset(["new_queues"])}
    verdict = ask("nowhere", **unread)
    assert (verdict.outcome, verdict.allowed, verdict.warning) == ("unknown", True, True)
    verdict = ask("nowhere", Policy(QueuePolicy(when_unknown="refuse")), **unread)
    assert (verdict.outcome, verdict.allowed, verdict.waiting_may_help) == ("unknown", False, False)
    assert verdict.alternatives


def test_fair_takes_a_path_without_the_root():
    assert ask("research.adhoc", names_start_below_root=True).queue == "root.research.adhoc"


def test_an_older_scheduler_is_given_the_short_name():
    def submit_name(name, **kinds):
        return judgement(
            cluster(*QUEUES, **kinds), Demand(name, is_pick=True), Policy()
        ).submit_name

    assert submit_name("root.etl", takes_full_paths=False) == "etl"
    assert submit_name("root.etl") == ""


def test_an_older_scheduler_rejects_the_path_in_a_command():
    verdict = ask("root.etl", takes_full_paths=False, version="3.2.4")
    assert verdict.outcome == "never"
    assert "Hadoop 3.2.4 knows a queue by its short name alone. Give etl" in verdict.message


def test_on_fair_a_short_name_means_a_child_of_the_root_unless_it_is_picked():
    snapshot = cluster(*QUEUES, names_start_below_root=True, queue_rules=None)
    pasted = judge(snapshot, Demand("Reports"), Policy())
    assert (pasted.outcome, pasted.allowed) == ("unknown", True)
    assert "reads Reports as root.Reports" in pasted.message
    assert "Did you mean root.analytics.Reports?" in pasted.message

    picked = judge(snapshot, Demand("Reports", is_pick=True), Policy())
    assert (picked.outcome, picked.queue) == ("fits", "root.analytics.Reports")
    assert [each.code for each in picked.advice] == ["queue_name"]


@pytest.mark.parametrize(("is_fair", "expected"), [(False, "ml"), (True, "")])
def test_a_short_name_spares_the_quotes_that_a_parent_would_need(is_fair, expected):
    queues = queue("root.r&d", is_leaf=False), queue("root.r&d.ml")
    snapshot = cluster(*queues, names_start_below_root=is_fair)
    pick = Demand("root.r&d.ml", is_pick=True)
    assert judgement(snapshot, pick, Policy()).submit_name == expected
