"""The running part of a plan, in the form that Spark 3 and 4 print."""

import re

from jupyter_capacity.spark.diagnosis.plans import Shuffle, read_plan
from tests.support.spark_plans import JOIN_THEN_COUNT


def test_a_running_stage_is_told_from_those_before_and_after_it():
    join = read_plan(JOIN_THEN_COUNT.format(statistics=""), {})
    assert (join.is_adaptive, join.was_merged, join.has("SortMergeJoin")) == (True, True, True)
    assert not join.has("Window|Scan|CollectLimit")
    assert join.shuffles == [Shuffle(200, ("shop", "day")), Shuffle(4, (), True, True)]

    count = read_plan(JOIN_THEN_COUNT.format(statistics=", Statistics(sizeInBytes=16.0 B)"), {})
    assert (count.was_merged, count.has("Join")) == (False, False)
    assert [each.partitions for each in count.shuffles] == [1]


def test_another_format_is_no_plan():
    assert read_plan("== Physical Plan ==\n*(1) Range (0, 10, step=1, splits=2)\n", {}) is None
    assert read_plan("", {}) is None


def test_without_statistics_a_stage_below_another_is_done():
    before_3_3 = re.sub(r", Statistics\(.*\)", "", JOIN_THEN_COUNT.format(statistics=""))
    join = read_plan(before_3_3.replace("AQEShuffleRead", "CustomShuffleReader"), {})
    assert (join.was_merged, join.has("SortMergeJoin"), join.has("Window")) == (True, True, False)
    last = read_plan(before_3_3.replace("Current Plan", "Final Plan"), {})
    assert (last.has("Join"), [each.partitions for each in last.shuffles]) == (False, [1])
