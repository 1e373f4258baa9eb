"""The running part of a plan, in the form that Spark 3 and 4 print."""

from jupyter_capacity.spark.diagnosis.plans import Shuffle, read_plan

JOIN_THEN_COUNT = """== Physical Plan ==
AdaptiveSparkPlan (20)
+- == Current Plan ==
   HashAggregate (12)
   +- ShuffleQueryStage (11){statistics}
      +- Exchange (10)
         +- * HashAggregate (9)
            +- * SortMergeJoin Inner (8)
               :- AQEShuffleRead (4), coalesced
               :  +- ShuffleQueryStage (3), Statistics(sizeInBytes=9.2 MiB, rowCount=4.00E+5)
               :     +- Exchange (2)
               :        +- Window (1)
               +- ShuffleQueryStage (7), Statistics(sizeInBytes=23.4 KiB, rowCount=1.00E+3)
                  +- Exchange (6)
                     +- Scan csv  (5)
+- == Initial Plan ==
   CollectLimit (14)
   +- Exchange (13)


(2) Exchange
Input [2]: [id#0L, shop#1L]
Arguments: hashpartitioning(shop#1L, day#2, 200), ENSURE_REQUIREMENTS, [plan_id=48]

(4) AQEShuffleRead
Arguments: coalesced

(5) Scan csv
Output [1]: [id#2L]

(6) Exchange
Arguments: hashpartitioning((a#3L % 7), 4), REPARTITION_BY_NUM, [plan_id=60]

(10) Exchange
Arguments: SinglePartition, ENSURE_REQUIREMENTS, [plan_id=70]
"""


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
