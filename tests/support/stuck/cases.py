"""What the cases are made of. Slow work is a sleep, so two cores do."""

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
import os, tempfile, threading, time
from concurrent.futures import ThreadPoolExecutor
from pyspark.sql import SparkSession, Window, functions as F

def run(df):
    df.write.format("noop").mode("overwrite").save()

def slow(df, rows, seconds):
    "The rows take that long in all, in the JVM."
    pause = "java_method('java.lang.Thread', 'sleep', 10L)"
    return df.withColumn("paused", F.expr(f"if(rand() < {100 * seconds / rows}, {pause}, null)"))

def slow_in_python(df, rows, seconds):
    pause = F.udf(lambda row: time.sleep(seconds / rows * 50) if row % 50 == 0 else None, "int")
    return df.withColumn("paused", pause.asNondeterministic()("id"))

def pausing(seconds):
    "A deterministic UDF, which Spark is free to move."
    return F.udf(lambda _: time.sleep(seconds) or True, "boolean")

def keyed(rows, hot_percent, parts=8):
    "One key has that share of the rows."
    key = f"if(pmod(hash(id), 1000) < {10 * hot_percent}, 0, id % 997) AS k"
    return spark.range(0, rows, 1, parts).selectExpr("id", key, "sha2(string(id), 256) AS text")

def wide(rows, parts=4):
    text = "repeat(sha2(string(id), 256), 4) AS text"
    return spark.range(0, rows, 1, parts).selectExpr("id", "hash(id) AS k", text)

def ranked(df):
    return df.withColumn("rank", F.row_number().over(Window.partitionBy("k").orderBy("id")))

def fill_heap(entries):
    "As a library's cache would."
    put = "java_method('java.lang.System', 'setProperty', string(id), repeat('x', 200))"
    run(spark.range(0, entries, 1, 1).selectExpr(put))

def churn(rows, parts):
    words = "size(split(repeat(concat(string(id), ' '), 200), ' '))"
    return spark.range(0, rows, 1, parts).selectExpr(words)

def padded(rows, parts):
    "Each row has a kilobyte, which compresses well."
    return spark.range(0, rows, 1, parts).selectExpr("id", "repeat('x', 1000) AS text")

def in_background(action):
    threading.Thread(target=action, daemon=True).start()
    time.sleep(3)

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
    """The cell that is watched and timed. A fix goes between its statements, or replaces one."""
    before: str = ""
    """An earlier cell."""
    session: Mapping[str, object] = field(default_factory=dict)
    free_gib: float | None = None
    """What is left of the queue named sandbox before the session is built."""
    says: str = ""
    """For the kinds of memory: words that tell them apart."""
    fails: bool = False
    interrupt_seconds: float | None = None
    """Its own job has several tasks, and a job that a thread runs on purpose has one."""

    @property
    def static_settings(self) -> dict[str, object]:
        """The others can be set in a running session, which cases may therefore share."""
        return {key: each for key, each in self.session.items() if not key.startswith("sql.")}


COUNT = "spark.range(0, 1000, 1, 8).count()"
STATIC = {"sql.adaptive.enabled": "false"}
SHUFFLED_JOIN = {"sql.autoBroadcastJoinThreshold": -1}
SMALL_HEAP = {"executor.memory": "512m"}
EIGHT_SLOTS = {"executor.cores": 8}
SANDBOX = {"yarn.queue": "sandbox", "executor.cores": 1, "executor.memoryOverhead": "1g"}
DYNAMIC = {
    "dynamicAllocation.enabled": "true",
    "dynamicAllocation.maxExecutors": 2,
    "executor.instances": 0,
}
NAMES = "names = spark.range(997).selectExpr('id AS k', 'string(id) AS name')"
PAUSE_BY_KEY = (
    "pause = F.expr(\"length(java_method('java.lang.Thread', 'sleep', 30L + 0 * k)) AS n\")"
)
MEMORY = "killed_for_memory"
DRIVER = "driver_memory"
FEW = "too_few_partitions"
LEFT = "left_running"
SMALL_DRIVER = {"driver.memory": "512m", "executor.memory": "2g"}
