"""The jobs that no rule may be tuned on. One that leads to a change moves to the others."""

from tests.support.stuck.cases import (
    COUNT,
    EIGHT_SLOTS,
    MEMORY,
    NAMES,
    SANDBOX,
    SMALL_HEAP,
    STATIC,
    Case,
)

HELD_OUT = [
    Case(
        "two executors of 30 GiB, with 20 free",
        "starved",
        "keyed(10_000, 0).groupBy('k').count().toPandas()",
        session={**SANDBOX, "executor.instances": 2, "executor.memory": "29g"},
        free_gib=21,
    ),
    Case(
        "two of eight executors have started",
        "starved",
        "sc.parallelize([2] * 40, 40).foreach(time.sleep)",
        session={**SANDBOX, "executor.instances": 8, "executor.memory": "4g"},
        free_gib=12,
    ),
    Case(
        "an RDD partitioned by a hot key",
        "skew",
        "rdd.map(lambda _: time.sleep(0.002)).count()",
        "pairs = sc.range(36_000, numSlices=4).map(lambda n: (n * (n % 7 == 0), os.urandom(20)))\n"
        "rdd = pairs.partitionBy(10)",
    ),
    Case(
        "an SQL join of a view on a hot key",
        "skew",
        "df.createOrReplaceTempView('sales')\n"
        "query = 'SELECT /*+ MERGE(names) */ * FROM sales JOIN names USING (k)'\n"
        "run(slow(spark.sql(query), 500_000, 95))",
        f"df = keyed(500_000, 70, 5); {NAMES}; names.createOrReplaceTempView('names')",
    ),
    Case(
        "one large Parquet file among small ones",
        "skew",
        "slow_in_python(df, 130_000, 75).agg(F.count('paused')).collect()",
        "spark.range(0, 120_000, 1, 1).write.parquet(f'{folder}/a')\n"
        "spark.range(0, 10_000, 1, 11).write.parquet(f'{folder}/a', mode='append')\n"
        "df = spark.read.parquet(f'{folder}/a')",
    ),
    Case(
        "coalesce(3) before a Python UDF, on twelve slots",
        "too_few_partitions",
        "run(slow_in_python(df, 60_000, 150))",
        "df = keyed(60_000, 0, 12).coalesce(3)",
        {"executor.cores": 12},
    ),
    Case(
        "a text file in two splits",
        "too_few_partitions",
        "rdd.map(lambda line: time.sleep(0.02) or len(line)).sum()",
        "open(f'{folder}/lines', 'w').write('a line\\n' * 5000)\n"
        "rdd = sc.textFile(f'{folder}/lines', 2)",
        {"executor.cores": 6},
    ),
    Case(
        "a heap of 640 MiB, mostly taken",
        "garbage_collection",
        "run(churn(1_200_000, 10))",
        "fill_heap(1_330_000)",
        {"executor.memory": "640m", "executor.cores": 2},
    ),
    Case(
        "a window in four shuffle partitions",
        "spill",
        "run(slow(ranked(df), 1_000_000, 110))",
        # Spark makes a column that the window does not need only afterwards, and spills nothing.
        "df = wide(1_000_000).selectExpr('k', 'text AS id')",
        {**STATIC, **SMALL_HEAP, "sql.shuffle.partitions": 4},
    ),
    Case(
        "one array larger than the heap",
        MEMORY,
        "df.selectExpr('array_max(sequence(id, id + 40000000))').collect()",
        "df = spark.range(0, 1, 1, 1)",
        SMALL_HEAP,
        says="ran out of heap",
    ),
    Case(
        "a UDF loads a model larger than the overhead",
        MEMORY,
        "df.select(F.udf(lambda row: hold(1100)(row), 'long')('id')).collect()",
        "df = spark.range(0, 1, 1, 1)",
        {**SMALL_HEAP, "executor.memoryOverhead": "512m", "executor.cores": 2},
        says="Python workers",
    ),
    Case(
        "two cores share pyspark.memory",
        MEMORY,
        "sc.parallelize([1, 2], 2).mapPartitions(hold(750)).collect()",
        session={"executor.pyspark.memory": "1200m", "executor.cores": 2},
        says="MemoryError",
    ),
    Case(
        "write Parquet, read it and aggregate",
        None,
        "keyed(300_000, 30).write.parquet(f'{folder}/a')\n"
        "spark.read.parquet(f'{folder}/a').groupBy('k').agg(F.max('text')).toPandas()",
    ),
    Case(
        "a broadcast join on a hot key",
        None,
        "run(slow(df.join(F.broadcast(names), 'k'), 120_000, 80))",
        f"df = keyed(120_000, 90); {NAMES}",
    ),
    Case("five tasks for four slots", None, "run(slow(spark.range(0, 9000, 1, 5), 9000, 75))"),
    Case(
        "limit() of slow rows",
        None,
        "df.selectExpr(\"java_method('java.lang.Thread', 'sleep', 250L)\").limit(90).collect()",
        "df = spark.range(0, 50_000, 1, 6)",
    ),
    Case(
        "a loop of twelve small jobs",
        None,
        "[df.where(F.col('k') > n).count() for n in range(12)]",
        "df = keyed(50_000, 60, 2).cache()",
        EIGHT_SLOTS,
    ),
    Case(
        "a sum by a hot key",
        None,
        "slow(keyed(200_000, 95), 200_000, 70).groupBy('k').agg(F.count('paused')).collect()",
    ),
    Case(
        "a hot key's task takes six seconds",
        None,
        "run(slow(df, 60_000, 7))",
        "df = keyed(60_000, 85).repartition(6, 'k')",
    ),
    Case(
        "files of one to four times the size",
        None,
        "run(slow(df, 68_000, 68))",
        "df = spark.range(0, 20_000, 1, 1).union(spark.range(0, 48_000, 1, 9))",
    ),
    Case("the driver sleeps after a job", None, f"{COUNT}; time.sleep(22)"),
    Case(
        "one task calls a slow service",
        None,
        "spark.range(0, 1, 1, 1).select(F.udf(lambda _: time.sleep(22))('id')).collect()",
        session=EIGHT_SLOTS,
    ),
    Case(
        "tasks fail once and are retried",
        None,
        "sc.range(4, numSlices=4).map(lambda _: time.sleep(6) or 1 / attempt()).sum()",
        "from pyspark import TaskContext\nattempt = lambda: TaskContext.get().attemptNumber()",
        {"task.maxFailures": 4},
    ),
    Case(
        "a small sort in the default partitions",
        None,
        "keyed(150_000, 0).orderBy('text').write.csv(f'{folder}/sorted')",
        session=STATIC,
    ),
]
