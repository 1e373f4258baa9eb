"""Verdicts that go by what a user's kernels have found out."""

import pytest

from jupyter_capacity.model.experience import Experience
from jupyter_capacity.model.snapshot import Submitters, User
from tests.support.snapshots import NO_THRESHOLD, cluster, job, judge, queue, share

SCIENCE = Submitters(frozenset(["batch"]), frozenset(["science"]))
SITE = cluster(
    queue("root.default", share(10, cap=10)),
    queue("root.lab", share(cap=60), submitters=SCIENCE),
    queue("root.small", share(cap=20)),
    queue_rules=None,
)


def verdict(name, **experience):
    return judge(
        SITE, job(name, 1, user="analyst", experience=Experience(**experience)), NO_THRESHOLD
    )


def offered(**experience):
    return [each.queue for each in verdict("root.default", **experience).alternatives]


def test_a_queue_for_a_group_is_offered_last_until_the_answer_is_known():
    assert "You must be in the group science" in verdict("lab").message
    assert offered() == ["root.small", "root.lab"]
    lab = frozenset(["root.lab"])
    assert offered(admitting_queues=lab) == ["root.lab", "root.small"]
    assert offered(denied_queues=lab) == ["root.small"]


@pytest.mark.parametrize(
    ("landing", "asked", "judged"),
    [
        (("default", "root.small"), "default", "root.small"),
        (("default", "root.small"), "root.default", "root.default"),
        (("lab", "root.small"), "root.default", "root.small"),
        (("lab", "root.small"), "misspelt", "root.small"),
        (("lab", "root.lab"), "small", "root.small"),
        (("default", "root.removed"), "default", "root.default"),
    ],
)
def test_hidden_mappings_are_learnt_from_where_a_job_landed(landing, asked, judged):
    assert verdict(asked, landings=(landing,)).queue == judged


def test_a_queue_that_takes_only_mapped_jobs_shows_where_its_user_is_mapped():
    own = queue("root.own", needs_mapping=True, users={"analyst": User()})
    site = cluster(queue("root.default"), own, queue_rules=None)
    mapped, other = (
        judge(site, job("default", user=n), NO_THRESHOLD) for n in ("analyst", "batch")
    )
    assert (mapped.queue, mapped.outcome) == ("root.own", "fits")
    assert (other.code, other.allowed) == ("placement_unknown", True)
