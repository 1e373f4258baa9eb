"""Real Spark jobs, each with one planted cause or none. Slow work is a sleep, so two cores do."""

from collections.abc import Mapping
from dataclasses import dataclass, field

SESSION = {
    "yarn.queue": "etl",
    "executor.instances": 1,
    "executor.cores": 4,
    "executor.memory": "1g",
    "executor.memoryOverhead": "2g",
    "scheduler.maxRegisteredResourcesWaitingTime": "10s",
    "ui.showConsoleProgress": "false",
}

HELPERS = """
import os, tempfile, time
from concurrent.futures import ThreadPoolExecutor
from pyspark.sql import SparkSession, Window, functions as F

folder = os.path.abspath(tempfile.mkdtemp(dir="."))

def run(df):
    df.write.format("noop").mode("overwrite").save()

def slow(df, rows, seconds):
    "The rows take that long in all, in the JVM."
    pause = "java_method('java.lang.Thread', 'sleep', 10L)"
    return df.withColumn("paused", F.expr(f"if(rand() < {100 * seconds / rows}, {pause}, null)"))

def slow_in_python(df, rows, seconds):
    pause = F.udf(lambda row: time.sleep(seconds / rows * 50) if row % 50 == 0 else None, "int")
    return df.withColumn("paused", pause.asNondeterministic()("id"))

def keyed(rows, hot_percent, parts=8):
    "One key has that share of the rows."
    key = f"if(pmod(hash(id), 1000) < {10 * hot_percent}, 0, id % 997) AS k"
    return spark.range(0, rows, 1, parts).selectExpr("id", key, "sha2(string(id), 256) AS text")

def wide(rows, parts=4):
    text = "repeat(sha2(string(id), 256), 4) AS text"
    return spark.range(0, rows, 1, parts).selectExpr("id", "hash(id) AS k", text)

def ranked(df):
    keys = [name for name in ("k", "salt") if name in df.columns]
    return df.withColumn("rank", F.row_number().over(Window.partitionBy(keys).orderBy("id")))

def fill_heap(entries):
    "As a library's cache would."
    put = "java_method('java.lang.System', 'setProperty', string(id), repeat('x', 200))"
    run(spark.range(0, entries, 1, 1).selectExpr(put))

def churn(rows, parts):
    words = "size(split(repeat(concat(string(id), ' '), 200), ' '))"
    return spark.range(0, rows, 1, parts).selectExpr(words)

def hold(mib):
    def holding(rows):
        held = bytearray(b"x") * (mib * 2**20)
        time.sleep(6)
        return rows
    return holding
"""


@dataclass(frozen=True)
class Case:
    name: str
    cause: str | None
    work: str
    """The cell that is watched."""
    before: str = ""
    """An earlier cell. A fix that is code for `df` or `rdd` runs between the two."""
    session: Mapping[str, object] = field(default_factory=dict)
    free_gib: float | None = None
    """What is left of the queue named sandbox before the session is built."""
    says: str = ""
    """For the kinds of memory: words that tell them apart."""
    fails: bool = False


_COUNT = "spark.range(0, 1000, 1, 8).count()"
_STATIC = {"sql.adaptive.enabled": "false"}
_SHUFFLED_JOIN = {"sql.autoBroadcastJoinThreshold": -1}
_SMALL_HEAP = {"executor.memory": "512m"}
_EIGHT_SLOTS = {"executor.cores": 8}
_SANDBOX = {"yarn.queue": "sandbox", "executor.cores": 1, "executor.memoryOverhead": "1g"}
_DYNAMIC = {
    "dynamicAllocation.enabled": "true",
    "dynamicAllocation.maxExecutors": 2,
    "executor.instances": 0,
}
_NAMES = "names = spark.range(997).selectExpr('id AS k', 'string(id) AS name')"
_MEMORY = "killed_for_memory"

DEVELOPMENT = [
    Case(
        "four executors of 12 GiB, with 8 free",
        "starved",
        _COUNT,
        session={**_SANDBOX, "executor.instances": 4, "executor.memory": "11g"},
        free_gib=9,
    ),
    Case("room for the driver alone", "starved", _COUNT, session=_SANDBOX, free_gib=1.5),
    Case(
        "repartitioned by a hot key, then a Python UDF",
        "skew",
        "run(slow_in_python(df, 100_000, 70))",
        "df = keyed(100_000, 95).repartition(8, 'k')",
    ),
    Case(
        "a join on a hot key, without adaptive execution",
        "skew",
        "run(slow(df.join(names, 'k'), 200_000, 70))",
        f"df = keyed(200_000, 90); {_NAMES}",
        {**_STATIC, **_SHUFFLED_JOIN, "sql.shuffle.partitions": 16},
    ),
    Case(
        "a join on a hot key, under adaptive execution's threshold",
        "skew",
        "run(slow(df.join(names, 'k'), 600_000, 80))",
        f"df = keyed(600_000, 88); {_NAMES}",
        _SHUFFLED_JOIN,
    ),
    Case(
        "two partitions for eight slots",
        "too_few_partitions",
        "run(slow(df, 100_000, 130))",
        "df = spark.range(0, 100_000, 1, 2)",
        _EIGHT_SLOTS,
    ),
    Case(
        "adaptive execution merges a costly stage into one task",
        "too_few_partitions",
        "df.groupBy('k').count().select(pause.alias('n')).agg(F.max('n')).collect()",
        "df = keyed(20_000, 0)\n"
        "pause = F.expr(\"length(java_method('java.lang.Thread', 'sleep', 70L + 0 * k))\")",
    ),
    Case(
        "a heap of 512 MiB, mostly taken",
        "garbage_collection",
        "run(churn(1_500_000, 4))",
        "fill_heap(1_050_000)",
        {**_SMALL_HEAP, "executor.cores": 2},
    ),
    Case(
        "a sort in four partitions",
        "spill",
        "run(slow(df.sortWithinPartitions('text'), 1_200_000, 110))",
        "df = wide(1_200_000).repartition(4, 'k')",
        _SMALL_HEAP,
    ),
    Case(
        "a sort before any shuffle",
        "spill",
        "run(slow(df.sortWithinPartitions('k'), 1_000_000, 110))",
        "df = wide(1_000_000)",
        _SMALL_HEAP,
    ),
    Case(
        "collect_list of too much",
        _MEMORY,
        "df.agg(F.hash(F.collect_list('text'))).collect()",
        "df = spark.range(0, 550_000, 1, 1).selectExpr('repeat(sha2(string(id), 256), 16) text')",
        _SMALL_HEAP,
        says="ran out of heap",
    ),
    Case(
        "a Python worker outgrows the overhead",
        _MEMORY,
        "sc.parallelize([1], 1).mapPartitions(hold(900)).count()",
        session={**_SMALL_HEAP, "executor.memoryOverhead": "384m"},
        says="Python workers",
    ),
    Case("a quick count", None, _COUNT),
    Case("two short tasks for four slots", None, "run(slow(spark.range(0, 9000, 1, 2), 9000, 12))"),
    Case("sixteen even tasks", None, "run(slow(spark.range(0, 80_000, 1, 16), 80_000, 130))"),
    Case(
        "tasks of one to three times the size",
        None,
        "run(slow(df, 80_000, 100))",
        "df = spark.range(0, 30_000, 1, 1).union(spark.range(0, 50_000, 1, 5))",
    ),
    Case("skewed, but over in seconds", None, "run(keyed(100_000, 95).repartition(8, 'k'))"),
    Case(
        "coalesce(1) to write one file",
        None,
        "slow(spark.range(50_000).coalesce(1), 50_000, 30).write.csv(f'{folder}/one')",
    ),
    Case("one task on an RDD", None, "sc.parallelize([30], 1).map(time.sleep).count()"),
    Case(
        "show() of slow rows",
        None,
        "df.selectExpr(\"java_method('java.lang.Thread', 'sleep', 1300L)\").show()",
        "df = spark.range(0, 100_000, 1, 8)",
    ),
    Case("two thousand tiny tasks", None, "run(slow(spark.range(0, 10**5, 1, 2000), 10**5, 50))"),
    Case(
        "an error in the user's function",
        None,
        "sc.parallelize([0], 1).map(lambda x: 1 / x).count()",
        fails=True,
    ),
    Case(
        "dynamic allocation from none",
        None,
        "run(slow(spark.range(0, 80_000, 1, 24), 80_000, 100))",
        session=_DYNAMIC,
    ),
]

HELD_OUT = [
    Case(
        "one of six executors has started",
        "starved",
        "run(slow(spark.range(0, 60_000, 1, 24), 60_000, 60))",
        session={**_SANDBOX, "executor.instances": 6, "executor.memory": "6g"},
        free_gib=11,
    ),
    Case(
        "dynamic allocation gets none",
        "starved",
        _COUNT,
        session={**_SANDBOX, **_DYNAMIC, "executor.memory": "20g"},
        free_gib=6,
    ),
    Case(
        "a window over a hot key",
        "skew",
        "run(slow(ranked(df), 300_000, 80))",
        "df = keyed(300_000, 80)",
        {**_STATIC, "sql.shuffle.partitions": 24},
    ),
    Case(
        "a left join in which most keys are null",
        "skew",
        "run(slow(df.join(names, 'k', 'left'), 900_000, 90))",
        f"df = keyed(900_000, 75).withColumn('k', F.expr('nullif(k, 0)')); {_NAMES}",
        {**_SHUFFLED_JOIN, **_EIGHT_SLOTS},
    ),
    Case(
        "one large gzip file among small ones",
        "skew",
        "run(slow(df, 214_000, 70))",
        "spark.range(0, 200_000, 1, 1).write.csv(f'{folder}/a', compression='gzip')\n"
        "spark.range(0, 14_000, 1, 7).write.csv(f'{folder}/b', compression='gzip')\n"
        "df = spark.read.csv([f'{folder}/a', f'{folder}/b'], 'id long')",
    ),
    Case(
        "an RDD of three partitions for twelve slots",
        "too_few_partitions",
        "rdd.map(lambda _: time.sleep(0.05)).count()",
        "rdd = sc.parallelize(range(3600), 3)",
        {"executor.instances": 2, "executor.cores": 6},
    ),
    Case(
        "shuffle.partitions of two",
        "too_few_partitions",
        "run(slow(ranked(df), 50_000, 130))",
        "df = keyed(50_000, 0)",
        {**_STATIC, **_EIGHT_SLOTS, "sql.shuffle.partitions": 2},
    ),
    Case(
        "one gzip file",
        "too_few_partitions",
        "run(slow(df, 100_000, 80))",
        "spark.range(0, 100_000, 1, 1).write.csv(f'{folder}/a', compression='gzip')\n"
        "df = spark.read.csv(f'{folder}/a', 'id long')",
    ),
    Case(
        "a heap of 768 MiB, mostly taken, with many tasks",
        "garbage_collection",
        "run(churn(1_500_000, 24))",
        "fill_heap(1_600_000)",
        {"executor.memory": "768m", "executor.cores": 2},
    ),
    Case(
        "orderBy in three partitions",
        "spill",
        "run(slow(df.orderBy('text'), 1_200_000, 100))",
        "df = wide(1_200_000)",
        {**_STATIC, **_SMALL_HEAP, "sql.shuffle.partitions": 3},
    ),
    Case(
        "percentile of too much, with retries",
        _MEMORY,
        "df.selectExpr('percentile(id, 0.5)').collect()",
        "df = spark.range(0, 6_000_000, 1, 1)",
        {**_SMALL_HEAP, "task.maxFailures": 4},
        says="ran out of heap",
    ),
    Case(
        "the JVM outgrows a tiny overhead",
        _MEMORY,
        "fill_heap(1_300_000); run(churn(400_000, 2))",
        session={"executor.memory": "704m", "executor.memoryOverhead": "64m"},
        says="outside the heap. Stop",
    ),
    Case(
        "a Python worker reaches pyspark.memory",
        _MEMORY,
        "sc.parallelize([1], 1).mapPartitions(hold(900)).count()",
        session={"executor.pyspark.memory": "700m"},
        says="MemoryError",
    ),
    Case(
        "a short join and count",
        None,
        "df.join(names, 'k').count()",
        f"df = keyed(10**5, 50); {_NAMES}",
    ),
    Case("three tasks for four slots", None, "run(slow(spark.range(0, 9000, 1, 3), 9000, 85))"),
    Case(
        "an even Python UDF",
        None,
        "run(slow_in_python(spark.range(0, 40_000, 1, 8), 40_000, 100))",
    ),
    Case(
        "equal rows, and one slow task",
        None,
        "run(df.selectExpr(\"java_method('java.lang.Thread', 'sleep', if(id < 200, 150L, 5L))\"))",
        "df = spark.range(0, 1600, 1, 8)",
    ),
    Case(
        "a key with twice its share",
        None,
        "run(slow(df, 100_000, 100))",
        "df = keyed(100_000, 14).repartition(8, 'k')",
    ),
    Case(
        "four equal keys in 200 partitions",
        None,
        "run(slow(ranked(df), 40_000, 90))",
        "df = spark.range(0, 40_000, 1, 4).selectExpr('id', 'id % 4 AS k')",
        _STATIC,
    ),
    Case(
        "a window over all rows",
        None,
        "run(slow(df.withColumn('n', F.row_number().over(Window.orderBy('id'))), 30_000, 30))",
        "df = spark.range(0, 30_000, 1, 8)",
    ),
    Case("repartition(1)", None, "run(slow(keyed(30_000, 0).repartition(1), 30_000, 30))"),
    Case(
        "take() from a slow RDD",
        None,
        "sc.parallelize(range(800), 8).filter(lambda x: time.sleep(0.25) or x == 99).take(1)",
    ),
    Case(
        "four small jobs at once",
        None,
        "list(ThreadPoolExecutor(4).map(run, [slow(df, 9000, 50) for _ in range(4)]))",
        "df = spark.range(0, 9000, 1, 2)",
        _EIGHT_SLOTS,
    ),
    Case("many short-lived objects", None, "run(churn(3_000_000, 8))"),
    Case(
        "a sort that fits, then cached",
        None,
        "slow(wide(200_000).sortWithinPartitions('k'), 200_000, 90).cache().count()",
    ),
    Case(
        "three of four executors",
        None,
        "run(slow(spark.range(0, 60_000, 1, 24), 60_000, 80))",
        session={**_SANDBOX, "executor.instances": 4},
        free_gib=7.5,
    ),
]
