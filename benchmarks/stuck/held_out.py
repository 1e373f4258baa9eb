"""The jobs that no rule may be tuned on. One that leads to a change moves to the others."""

from tests.support.stuck.cases import (
    COUNT,
    DRIVER,
    EIGHT_SLOTS,
    FEW,
    LEFT,
    MEMORY,
    NAMES,
    PAUSE_BY_KEY,
    SANDBOX,
    SMALL_DRIVER,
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
        "sc.parallelize([2] * 36, 36).foreach(time.sleep)",
        session={**SANDBOX, "executor.instances": 8, "executor.memory": "4g"},
        free_gib=12,
    ),
    Case(
        "an RDD partitioned by a hot key",
        "skew",
        "rdd = sc.range(21_000, numSlices=4).map(lambda n: (n * (n % 7 == 0), os.urandom(20))); "
        "rdd = rdd.partitionBy(10); rdd.map(lambda _: time.sleep(0.002)).count()",
    ),
    Case(
        "an SQL join of a view on a hot key",
        "skew",
        "df = keyed(500_000, 70, 5); df.createOrReplaceTempView('sales'); "
        "df = spark.sql('SELECT /*+ MERGE(names) */ * FROM sales JOIN names USING (k)'); "
        "run(slow(df, 500_000, 58))",
        f"{NAMES}; names.createOrReplaceTempView('names')",
    ),
    Case(
        "one large Parquet file among small ones",
        "skew",
        "df = spark.read.parquet(f'{folder}/a'); "
        "slow_in_python(df, 130_000, 38).agg(F.count('paused')).collect()",
        "spark.range(0, 120_000, 1, 1).write.parquet(f'{folder}/a')\n"
        "spark.range(0, 10_000, 1, 11).write.parquet(f'{folder}/a', mode='append')",
    ),
    Case(
        "coalesce(3) before a Python UDF, on eight slots",
        FEW,
        "df = keyed(60_000, 0, 12); df = df.coalesce(3); run(slow_in_python(df, 60_000, 85))",
        session=EIGHT_SLOTS,
    ),
    Case(
        "a text file in two splits",
        FEW,
        "rdd = sc.textFile(f'{folder}/lines', 2); "
        "rdd.map(lambda line: time.sleep(0.02) or len(line)).sum()",
        "open(f'{folder}/lines', 'w').write('a line\\n' * 3000)",
        EIGHT_SLOTS,
    ),
    Case(
        "a slow column that a later filter uses",
        FEW,
        "df = spark.read.json(f'{folder}/a', 'id long'); "
        "df = df.withColumn('ok', pausing(0.06)('id')); df.where('ok').agg(F.sum('id')).collect()",
        "spark.range(0, 500, 1, 1).write.json(f'{folder}/a')",
    ),
    Case(
        "a slow filter after an uneven union",
        "skew",
        "df = spark.range(0, 3400, 1, 1).union(spark.range(0, 350, 1, 7)); "
        "df.where(pausing(0.01)('id')).count()",
    ),
    Case(
        "flatMap over nine slow elements",
        FEW,
        "rdd = sc.parallelize('abcdefghi', 3); rdd.flatMap(lambda c: time.sleep(9) or c).collect()",
        session=EIGHT_SLOTS,
    ),
    Case(
        "mapValues after groupByKey(2)",
        FEW,
        "rdd = sc.range(400, numSlices=8).keyBy(lambda n: n % 20); rdd = rdd.groupByKey(2); "
        "rdd.mapValues(lambda _: time.sleep(3)).count()",
    ),
    Case(
        "coalesce(2) to write two files",
        FEW,
        "df = keyed(40_000, 0, 16); df = slow_in_python(df, 40_000, 58); df = df.coalesce(2); "
        "df.write.mode('overwrite').json(f'{folder}/out')",
    ),
    Case(
        "a running total over a hot key, then a UDF",
        "skew",
        "df = keyed(250_000, 85); "
        "df = df.withColumn('total', F.sum('id').over(Window.partitionBy('k').orderBy('id'))); "
        "pause = F.udf(lambda n: time.sleep(0.01) if n % 60 == 0 else None); "
        "run(df.select(pause(F.hash('total'))))",
    ),
    Case(
        "a full outer join on a hot key",
        "skew",
        "df = keyed(300_000, 85); df = df.join(names, 'k', 'full'); run(slow(df, 300_000, 42))",
        NAMES,
    ),
    Case(
        "applyInPandas with one large group",
        "skew",
        "df = keyed(200_000, 90); "
        "run(df.groupBy('k').applyInPandas(lambda g: time.sleep(len(g) / 5000) or g, df.schema))",
        session={**STATIC, "sql.shuffle.partitions": 8},
    ),
    Case(
        "the largest of slow values, by head()",
        FEW,
        "df = spark.range(0, 40_000, 1, 2); slow(df, 40_000, 58).orderBy('paused').head(3)",
    ),
    Case(
        "take() after distinct()",
        FEW,
        "df = spark.range(0, 580, 1, 2); df.select(pausing(0.1)('id')).distinct().take(5)",
    ),
    Case(
        "an RDD's collect() of more than the driver's heap",
        DRIVER,
        "len(sc.range(640, numSlices=16).map(lambda _: os.urandom(2**20)).collect())",
        session=SMALL_DRIVER,
    ),
    Case(
        "toPandas() over maxResultSize",
        DRIVER,
        "len(wide(400_000, 8).toPandas())",
        session={"driver.maxResultSize": "10m"},
        says="maxResultSize",
    ),
    Case(
        "an interrupted write",
        LEFT,
        "slow(keyed(80_000, 0), 80_000, 300).write.parquet(f'{folder}/a')",
        interrupt_seconds=6,
    ),
    Case(
        "an interrupted wait for a pool of threads",
        None,
        "ThreadPoolExecutor(1).submit(run, slow(keyed(9000, 0), 9000, 100)).result()",
        fails=True,
        interrupt_seconds=5,
    ),
    Case(
        "show() of slow rows after distinct()",
        None,
        "keyed(20_000, 0).select('k').distinct().select(pause).show(700)",
        PAUSE_BY_KEY,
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
        # Spark makes a column that the window does not need only afterwards, and spills nothing.
        "df = wide(5_000_000).selectExpr('k', 'text AS id'); run(ranked(df))",
        session={**STATIC, **SMALL_HEAP, "sql.shuffle.partitions": 4},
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
