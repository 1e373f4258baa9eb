"""The jobs on which the rules are tuned: those with a planted cause, then healthy ones."""

from tests.support.stuck.cases import (
    COUNT,
    DRIVER,
    DYNAMIC,
    EIGHT_SLOTS,
    FEW,
    LEFT,
    MEMORY,
    NAMES,
    PAUSE_BY_KEY,
    SANDBOX,
    SHUFFLED_JOIN,
    SMALL_DRIVER,
    SMALL_HEAP,
    STATIC,
    Case,
)

DEVELOPMENT = [
    Case(
        "four executors of 12 GiB, with 8 free",
        "starved",
        COUNT,
        session={**SANDBOX, "executor.instances": 4, "executor.memory": "11g"},
        free_gib=9,
    ),
    Case("room for the driver alone", "starved", COUNT, session=SANDBOX, free_gib=1.5),
    Case(
        "repartitioned by a hot key, then a Python UDF",
        "skew",
        "df = keyed(100_000, 95); df = df.repartition(8, 'k'); "
        "run(slow_in_python(df, 100_000, 35))",
    ),
    Case(
        "a join on a hot key, without adaptive execution",
        "skew",
        "df = keyed(200_000, 90); df = df.join(names, 'k'); run(slow(df, 200_000, 40))",
        NAMES,
        {**STATIC, **SHUFFLED_JOIN, "sql.shuffle.partitions": 16},
    ),
    Case(
        "a join on a hot key, under adaptive execution's threshold",
        "skew",
        "df = keyed(600_000, 88); df = df.join(names, 'k'); run(slow(df, 600_000, 45))",
        NAMES,
        SHUFFLED_JOIN,
    ),
    Case(
        "two partitions for eight slots",
        FEW,
        "df = spark.range(0, 100_000, 1, 2); run(slow(df, 100_000, 55))",
        session=EIGHT_SLOTS,
    ),
    Case(
        "adaptive execution merges a costly stage into one task",
        FEW,
        "df = keyed(20_000, 0).groupBy('k').count(); df.select(pause).agg(F.max('n')).collect()",
        PAUSE_BY_KEY,
    ),
    Case(
        "a slow UDF after a sort and a limit",
        FEW,
        "df = keyed(20_000, 0).orderBy('text').limit(1100); "
        "df.groupBy(pausing(0.03)('id')).count().collect()",
    ),
    Case(
        "a heap of 512 MiB, mostly taken",
        "garbage_collection",
        "run(churn(1_500_000, 4))",
        "fill_heap(1_050_000)",
        {**SMALL_HEAP, "executor.cores": 2},
    ),
    Case(
        "a sort in four partitions",
        "spill",
        "df = wide(5_000_000); df = df.repartition(4, 'k'); run(df.sortWithinPartitions('text'))",
        session=SMALL_HEAP,
    ),
    Case(
        "a sort before any shuffle",
        "spill",
        "df = wide(6_000_000); run(df.sortWithinPartitions('text'))",
        session=SMALL_HEAP,
    ),
    Case(
        "collect_list of too much",
        MEMORY,
        "df.agg(F.hash(F.collect_list('text'))).collect()",
        "df = spark.range(0, 550_000, 1, 1).selectExpr('repeat(sha2(string(id), 256), 16) text')",
        SMALL_HEAP,
        says="ran out of heap",
    ),
    Case(
        "a Python worker outgrows the overhead",
        MEMORY,
        "sc.parallelize([1], 1).mapPartitions(hold(900)).count()",
        session={**SMALL_HEAP, "executor.memoryOverhead": "384m"},
        says="Python workers",
    ),
    Case(
        "one of six executors has started",
        "starved",
        "run(slow(spark.range(0, 60_000, 1, 24), 60_000, 40))",
        session={**SANDBOX, "executor.instances": 6, "executor.memory": "6g"},
        free_gib=11,
    ),
    Case(
        "dynamic allocation gets none",
        "starved",
        COUNT,
        session={**SANDBOX, **DYNAMIC, "executor.memory": "20g"},
        free_gib=6,
    ),
    Case(
        "a window over a hot key",
        "skew",
        "df = keyed(300_000, 80); df = ranked(df); run(slow(df, 300_000, 45))",
        session={**STATIC, "sql.shuffle.partitions": 24},
    ),
    Case(
        "a left join in which most keys are null",
        "skew",
        "df = keyed(900_000, 75).withColumn('k', F.expr('nullif(k, 0)')); "
        "df = df.join(names, 'k', 'left'); run(slow(df, 900_000, 55))",
        NAMES,
        {**SHUFFLED_JOIN, **EIGHT_SLOTS},
    ),
    Case(
        "one large gzip file among small ones",
        "skew",
        "df = spark.read.csv([f'{folder}/a', f'{folder}/b'], 'id long'); "
        "run(slow(df, 214_000, 35))",
        "spark.range(0, 200_000, 1, 1).write.csv(f'{folder}/a', compression='gzip')\n"
        "spark.range(0, 14_000, 1, 7).write.csv(f'{folder}/b', compression='gzip')",
    ),
    Case(
        "an RDD of three partitions for eight slots",
        FEW,
        "rdd = sc.parallelize(range(1800), 3); rdd.map(lambda _: time.sleep(0.05)).count()",
        session=EIGHT_SLOTS,
    ),
    Case(
        "shuffle.partitions of two",
        FEW,
        "df = keyed(50_000, 0); df = ranked(df); run(slow(df, 50_000, 55))",
        session={**STATIC, **EIGHT_SLOTS, "sql.shuffle.partitions": 2},
    ),
    Case(
        "one gzip file",
        FEW,
        "df = spark.read.csv(f'{folder}/a', 'id long'); run(slow(df, 100_000, 30))",
        "spark.range(0, 100_000, 1, 1).write.csv(f'{folder}/a', compression='gzip')",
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
        "df = wide(5_000_000); run(df.orderBy('text'))",
        session={**STATIC, **SMALL_HEAP, "sql.shuffle.partitions": 3},
    ),
    Case(
        "percentile of too much, with retries",
        MEMORY,
        "df.selectExpr('percentile(id, 0.5)').collect()",
        "df = spark.range(0, 6_000_000, 1, 1)",
        {**SMALL_HEAP, "task.maxFailures": 4},
        says="ran out of heap",
    ),
    Case(
        "the JVM outgrows a tiny overhead",
        MEMORY,
        "fill_heap(1_300_000); run(churn(400_000, 2))",
        session={"executor.memory": "704m", "executor.memoryOverhead": "64m"},
        says="outside the heap. Stop",
    ),
    Case(
        "a Python worker reaches pyspark.memory",
        MEMORY,
        "sc.parallelize([1], 1).mapPartitions(hold(900)).count()",
        session={"executor.pyspark.memory": "700m"},
        says="MemoryError",
    ),
    Case(
        "a hash join on a hot key, with skew handling off",
        "skew",
        "df = keyed(450_000, 82, 6); df = df.join(names.hint('shuffle_hash'), 'k'); "
        "run(slow(df, 450_000, 48))",
        NAMES,
        {"sql.adaptive.skewJoin.enabled": "false", **EIGHT_SLOTS},
    ),
    Case(
        "a slow filter on two partitions",
        FEW,
        "df = spark.range(0, 600, 1, 2); df.filter(pausing(0.1)('id')).count()",
    ),
    Case(
        "a slow filter that Spark moves ahead of a repartition",
        FEW,
        "df = spark.range(0, 600, 1, 2); df = df.repartition(16); "
        "run(df.filter(pausing(0.1)('id')))",
    ),
    Case(
        "sixteen slow elements in two partitions",
        FEW,
        "rdd = sc.parallelize([3.5] * 16, 2); rdd = rdd.map(time.sleep); rdd.collect()",
    ),
    Case(
        "an RDD coalesced after its slow step",
        FEW,
        "rdd = sc.parallelize([1.2] * 48, 12).map(time.sleep); rdd = rdd.coalesce(2); rdd.count()",
    ),
    Case(
        "foreach on a DataFrame of two partitions",
        FEW,
        "df = spark.range(0, 60, 1, 2); df.foreach(lambda _: time.sleep(1))",
    ),
    Case(
        "a slow RDD made into a DataFrame",
        FEW,
        "rdd = sc.parallelize([1] * 56, 2); df = rdd.map(lambda n: [time.sleep(n)]).toDF('n int'); "
        "df.count()",
    ),
    Case(
        "repartition(2) by a key",
        FEW,
        "df = keyed(50_000, 0); df = df.repartition(2, 'k'); run(slow(ranked(df), 50_000, 55))",
    ),
    Case(
        "an aggregate of one gzip file, ending in first()",
        FEW,
        "df = spark.read.csv(f'{folder}/a', 'id long'); "
        "slow(df, 50_000, 30).agg(F.count('paused')).first()",
        "spark.range(0, 50_000, 1, 1).write.csv(f'{folder}/a', compression='gzip')",
    ),
    Case(
        "a merged stage, ending in first()",
        FEW,
        "df = keyed(20_000, 0).groupBy('k').count(); df.select(pause).agg(F.max('n')).first()",
        PAUSE_BY_KEY,
    ),
    Case(
        "show() of a grouping, without adaptive execution",
        FEW,
        "df = spark.range(0, 50_000, 1, 2); slow(df, 50_000, 55).groupBy('paused').count().show()",
        session=STATIC,
    ),
    Case(
        "show() of applyInPandas, merged into one task",
        FEW,
        "df = spark.range(0, 3000, 1, 4).selectExpr('id % 60 AS k'); "
        "df.groupBy('k').applyInPandas(lambda g: time.sleep(0.5) or g[:0], 'k long').show()",
    ),
    Case(
        "a hot key on the side of a left join that cannot be split",
        "skew",
        "df = keyed(200_000, 90); df = names.join(df, 'k', 'left'); run(slow(df, 200_000, 40))",
        NAMES,
        SHUFFLED_JOIN,
    ),
    Case(
        "a hot key joined to its own totals",
        "skew",
        "df = keyed(200_000, 90); df = df.join(df.groupBy('k').count(), 'k'); "
        "run(slow(df, 200_000, 40))",
        session=SHUFFLED_JOIN,
    ),
    Case(
        "collect() of more than the driver's heap",
        DRIVER,
        "len(padded(600_000, 8).collect())",
        session=SMALL_DRIVER,
        says="driver ran out of heap",
    ),
    Case(
        "toPandas() hangs on results that the driver cannot take",
        DRIVER,
        "len(padded(660_000, 2).toPandas())",
        session={**SMALL_DRIVER, "sql.execution.arrow.pyspark.enabled": "true"},
    ),
    Case(
        "results over maxResultSize",
        DRIVER,
        "len(sc.range(100, numSlices=20).map(lambda _: os.urandom(2**20)).collect())",
        session={"driver.maxResultSize": "30m"},
        says="maxResultSize",
    ),
    Case(
        "an interrupted count",
        LEFT,
        "sc.parallelize([90] * 4, 4).map(time.sleep).count()",
        interrupt_seconds=4,
    ),
    Case(
        "an interrupted query, beside a thread's job",
        LEFT,
        "slow(keyed(80_000, 0), 80_000, 300).groupBy('paused').count().collect()",
        "in_background(sc.parallelize([90], 1).map(time.sleep).count)",
        interrupt_seconds=8,
    ),
    Case(
        "an interrupted sleep, beside a thread's job",
        None,
        "in_background(sc.parallelize([40], 1).map(time.sleep).count); time.sleep(60)",
        fails=True,
        interrupt_seconds=6,
    ),
    Case(
        "an interrupted wait for a streaming query",
        None,
        "rows = spark.readStream.format('rate').option('numPartitions', 4).load(); "
        "sink = rows.where(pausing(10)('value')).writeStream.format('noop'); "
        "sink.option('checkpointLocation', f'file://{folder}').start().awaitTermination()",
        fails=True,
        interrupt_seconds=10,
    ),
    Case(
        "first() of a slow filter",
        None,
        "spark.range(0, 1600, 1, 8).where(pausing(0.1)('id')).first()",
    ),
    Case("a quick count", None, COUNT),
    Case("two short tasks for four slots", None, "run(slow(spark.range(0, 9000, 1, 2), 9000, 12))"),
    Case("sixteen even tasks", None, "run(slow(spark.range(0, 80_000, 1, 16), 80_000, 90))"),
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
        session=DYNAMIC,
    ),
    Case(
        "a short join and count",
        None,
        "df.join(names, 'k').count()",
        f"df = keyed(10**5, 50); {NAMES}",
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
        STATIC,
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
        EIGHT_SLOTS,
    ),
    Case(
        "head() of slow rows after a grouping",
        None,
        "keyed(20_000, 0).groupBy('k').count().select(pause).head(700)",
        PAUSE_BY_KEY,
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
        session={**SANDBOX, "executor.instances": 4},
        free_gib=7.5,
    ),
]


def case(name):
    return next(each for each in DEVELOPMENT if each.name.startswith(name))
