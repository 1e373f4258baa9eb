"""What is said of a slow stage of a simulated Spark driver."""

import pytest

from jupyter_capacity.spark.driver import watch
from tests.support.spark_driver import TWO_TASKS, ago, said, shown
from tests.support.spark_plans import JOIN_THEN_COUNT, chain_of


async def test_the_last_of_several_small_jobs_is_no_alarm_at_once(kernel, driver, monkeypatch):
    driver.run_stage(30, **TWO_TASKS)
    driver.stages += [driver.stages[0] | {"stageId": each} for each in (7, 8, 9)]
    assert await said(kernel) == {}
    del driver.stages[1:]
    assert await said(kernel) == {}
    monkeypatch.setattr(watch, "_BUSY_WINDOW_SECONDS", 0)
    assert list(await said(kernel)) == ["too_few_partitions"]


SCAN = "Scan csv "
UDF_FILTER = ("Filter", "Condition : pythonUDF0#5: boolean")
UDF_COLUMN = ("Project", "Output [1]: [pythonUDF0#5 AS score#6]")
SHOWN = ("Project", "Output [1]: [toprettystring(k#1L, Some(UTC)) AS k#6]")
AFTER_A_SHUFFLE = {"shuffleReadRecords": 10_000}


def shuffle(arguments="hashpartitioning(k#1L, 200), ENSURE_REQUIREMENTS"):
    return "ShuffleQueryStage", ("Exchange", f"Arguments: {arguments}, [plan_id=7]")


def with_plan(driver, *steps):
    driver.query = {"id": 0, "runningJobIds": [0], "planDescription": chain_of(*steps)}


MERGED = (("AQEShuffleRead", "Arguments: coalesced"), *shuffle())
BY_KEY = shuffle("hashpartitioning(k#1L, 2), REPARTITION_BY_NUM")
LATER = shuffle("RoundRobinPartitioning(40), REPARTITION_BY_NUM")[1]
SPREAD = "enumerate(part, 12 * i))\nrdd = rdd.partitionBy(24).values()"


@pytest.mark.parametrize(
    ("steps", "figures", "where", "fix"),
    [
        ([UDF_FILTER, SCAN], {}, "reads or creates", "df = df.repartition(24).cache()"),
        ([("Filter", "Condition : (isnotnull(k#1) AND (k#1 > 3))"), SCAN], {}, "reads", "(24)"),
        ([LATER, UDF_FILTER, SCAN], {}, "reads", "df = df.repartition(48).cache()"),
        ([("Coalesce", "Arguments: 2"), SCAN], {}, "in place of coalesce(2)", "(24)"),
        (BY_KEY, AFTER_A_SHUFFLE, 'place of repartition(2, "k")', 'repartition(24, "k")'),
        (MERGED, AFTER_A_SHUFFLE, "build the DataFrame again", '.enabled", "false")'),
        (["Scan ExistingRDD"], {"inputRecords": 0}, "reads or creates", SPREAD),
        ([], {"inputRecords": 0}, "batches of ten", SPREAD),
        ([], AFTER_A_SHUFFLE, "the call that shuffles", "rdd = rdd.repartition(24)"),
    ],
)
async def test_more_partitions_go_where_the_count_came_from(
    kernel, driver, steps, figures, where, fix
):
    if steps:
        with_plan(driver, "AdaptiveSparkPlan", *steps)
    driver.run_stage(60, **TWO_TASKS | figures)
    [problem] = (await shown(kernel))["problems"]
    assert where in problem["message"]
    assert problem["fix"].endswith(fix)


async def test_a_coalesced_rdd_is_known_from_its_stages_page(kernel, driver):
    driver.operations.append("coalesce")
    driver.run_stage(60, **TWO_TASKS)
    assert "in place of coalesce(2)" in (await said(kernel))["too_few_partitions"]


@pytest.mark.parametrize(
    ("steps", "is_last", "is_a_peek"),
    [
        (["CollectLimit", UDF_FILTER, SCAN], True, True),
        (["CollectLimit", UDF_COLUMN, "HashAggregate", *MERGED], True, True),
        (["CollectLimit", ("HashAggregate", "Results [1]: [f(k#1) AS n#2]"), *MERGED], True, True),
        (["CollectLimit", ("SortAggregate", "Results [1]: [f(k#1)#2]"), *MERGED], True, False),
        (["CollectLimit", SHOWN, "FlatMapGroupsInPandas", *MERGED], True, False),
        (["CollectLimit", "HashAggregate", "Exchange", SCAN], False, False),
        (["HashAggregate", SCAN], True, False),
        (["TakeOrderedAndProject", SCAN], True, False),
        ([], True, True),
    ],
)
async def test_first_is_a_peek_only_where_it_stops_early(kernel, driver, steps, is_last, is_a_peek):
    if steps:
        with_plan(driver, *steps)
    driver.run_stage(60, **TWO_TASKS, name="first at cell.py:1")
    driver.jobs[0]["stageIds"] += [] if is_last else [1]
    assert list(await said(kernel)) == ([] if is_a_peek else ["too_few_partitions"])


@pytest.mark.parametrize(
    ("steps", "says", "fix"),
    [
        (BY_KEY, "in place of the repartition by column", "df = df.repartition(24)"),
        ([UDF_COLUMN, "Window", *MERGED], "right after the window", "df = df.repartition(24)"),
        (["Window", *MERGED], "The window needs each one's rows in one task", ""),
        ([UDF_COLUMN, "FlatMapGroupsInPandas", *MERGED], "The grouping needs", ""),
        ([UDF_COLUMN, "SortMergeJoin Inner", *BY_KEY], "after the join", "df = df.repartition(24)"),
        (["SortMergeJoin Inner", "HashAggregate", *MERGED], "The join needs", ""),
    ],
)
async def test_skew_gets_only_code_that_keeps_the_result(kernel, driver, steps, says, fix):
    with_plan(driver, "AdaptiveSparkPlan", *steps)
    run_a_last_task(driver, rows=90_000, seconds=20)
    driver.stages[0] |= AFTER_A_SHUFFLE
    [problem] = (await shown(kernel))["problems"]
    assert (says in problem["message"], problem["fix"]) == (True, fix)


async def test_fewer_partitions_are_never_advised(kernel, driver):
    driver.executors[0]["maxTasks"] = 2
    run_a_last_task(driver, rows=90_000, seconds=20)
    assert (await shown(kernel))["problems"][0]["fix"] == "rdd = rdd.repartition(10)"


def run_a_last_task(driver, rows, seconds, usual_seconds=1):
    """Seven others have read 1,000 rows each."""
    driver.finished_tasks = {
        "executorRunTime": [1000 * usual_seconds],
        "inputMetrics": {"bytesRead": [0], "recordsRead": [1000]},
        "shuffleReadMetrics": {"readBytes": [0], "readRecords": [0]},
    }
    read = {"inputMetrics": {"recordsRead": rows}}
    driver.tasks = [{"executorId": "1", "launchTime": ago(seconds), "taskMetrics": read}]
    tail = {"numTasks": 8, "numCompleteTasks": 7, "numActiveTasks": 1}
    driver.run_stage(400, **tail, inputRecords=7000 + rows)


@pytest.mark.parametrize(
    ("usual_seconds", "seconds", "rows", "is_skewed"),
    [
        (1, 12, 90_000, True),
        (300, 310, 90_000, True),
        (1, 2, 90_000, False),
        (300, 200, 90_000, False),
        (1, 300, 2000, False),
    ],
)
async def test_skew_is_a_large_task_that_outlasts_the_others(
    kernel, driver, usual_seconds, seconds, rows, is_skewed
):
    run_a_last_task(driver, rows, seconds, usual_seconds)
    assert ("90 times the median's" in str(await said(kernel))) == is_skewed
    assert bool(await said(kernel)) == is_skewed


@pytest.mark.parametrize(
    ("read", "merges_evenly", "is_skewed"),
    [("coalesced", "true", True), ("coalesced", "false", False), ("local", "true", False)],
)
async def test_a_smaller_ratio_is_skew_where_the_others_were_merged(
    kernel, driver, read, merges_evenly, is_skewed
):
    driver.settings["spark.sql.adaptive.coalescePartitions.parallelismFirst"] = merges_evenly
    plan = JOIN_THEN_COUNT.format(statistics="").replace("coalesced", read)
    driver.query = {"id": 0, "runningJobIds": [0], "planDescription": plan}
    run_a_last_task(driver, rows=4000, seconds=20)
    assert list(await said(kernel)) == ["skew"] * is_skewed


async def test_one_slow_task_after_a_limit_is_spread_again(kernel, driver):
    with_plan(driver, "LocalLimit", UDF_COLUMN, "LocalLimit", "Sort", *MERGED)
    driver.run_stage(60, numTasks=1, numActiveTasks=1, **AFTER_A_SHUFFLE)
    assert "right after limit()" in (await said(kernel))["too_few_partitions"]


@pytest.mark.parametrize(("peak_gib", "codes"), [(1, []), (3, ["garbage_collection"])])
async def test_more_heap_is_advised_only_for_a_heap_in_use(kernel, driver, peak_gib, codes):
    driver.executors[0]["peakMemoryMetrics"] = {"JVMHeapMemory": peak_gib * 2**30}
    driver.run_stage(60, numTasks=80, executorRunTime=100_000, jvmGcTime=54_000)
    assert list(await said(kernel)) == codes
