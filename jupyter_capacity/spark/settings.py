"""What Spark calls each part of a request."""

import re

FIELD_SETTINGS = {
    "queue": "spark.yarn.queue",
    "partition": "spark.yarn.executor.nodeLabelExpression",
    "executors": "spark.executor.instances",
    "executor_memory": "spark.executor.memory",
    "executor_cores": "spark.executor.cores",
    "executor_gpus": "spark.executor.resource.gpu.amount",
    "executor_memory_overhead": "spark.executor.memoryOverhead",
    "executor_memory_overhead_factor": "spark.executor.memoryOverheadFactor",
    "executor_pyspark_memory": "spark.executor.pyspark.memory",
    "executor_offheap_memory": "spark.memory.offHeap.size",
    "driver_memory": "spark.driver.memory",
    "driver_cores": "spark.driver.cores",
    "driver_gpus": "spark.driver.resource.gpu.amount",
    "driver_memory_overhead": "spark.driver.memoryOverhead",
    "driver_memory_overhead_factor": "spark.driver.memoryOverheadFactor",
    "am_memory": "spark.yarn.am.memory",
    "am_memory_overhead": "spark.yarn.am.memoryOverhead",
    "am_cores": "spark.yarn.am.cores",
    "unmanaged_am": "spark.yarn.unmanagedAM.enabled",
    "dynamic_allocation": "spark.dynamicAllocation.enabled",
    "min_executors": "spark.dynamicAllocation.minExecutors",
    "max_executors": "spark.dynamicAllocation.maxExecutors",
    "task_cores": "spark.task.cpus",
}

AM_LABEL = "spark.yarn.am.nodeLabelExpression"
INITIAL_EXECUTORS = "spark.dynamicAllocation.initialExecutors"
OFFHEAP_ENABLED = "spark.memory.offHeap.enabled"
TAGS = "spark.yarn.tags"
MASTER = "spark.master"
DEPLOY_MODE = "spark.submit.deployMode"
IS_PYTHON = "spark.yarn.isPython"
SHUFFLE = "spark.sql.shuffle.partitions"
ADAPTIVE_SHUFFLE = "spark.sql.adaptive.coalescePartitions.initialPartitionNum"
MERGES_PARTITIONS = "spark.sql.adaptive.coalescePartitions.enabled"
FORCES_SKEW_JOIN = "spark.sql.adaptive.forceOptimizeSkewedJoin"
PARALLELISM = "spark.default.parallelism"
AM_GPUS = "spark.yarn.am.resource.yarn.io/gpu.amount"
# Only Amazon EMR's Spark reads it.
EMR_OVERHEAD_FACTOR = "spark.yarn.executor.memoryOverheadFactor"
LEAST_OVERHEADS = {role: f"spark.{role}.minMemoryOverhead" for role in ("executor", "driver")}

# Each counts where its field's own setting is absent.
OLDER_SETTINGS = {
    "executor_memory_overhead": "spark.yarn.executor.memoryOverhead",
    "executor_memory_overhead_factor": EMR_OVERHEAD_FACTOR,
    "driver_memory_overhead": "spark.yarn.driver.memoryOverhead",
    "executor_gpus": "spark.yarn.executor.resource.yarn.io/gpu.amount",
    "driver_gpus": "spark.yarn.driver.resource.yarn.io/gpu.amount",
}

# No other setting is kept or sent anywhere, since Spark's settings may hold credentials.
READ_SETTINGS = frozenset(
    {
        *FIELD_SETTINGS.values(),
        *OLDER_SETTINGS.values(),
        *LEAST_OVERHEADS.values(),
        *(AM_LABEL, AM_GPUS, INITIAL_EXECUTORS, OFFHEAP_ENABLED, TAGS, MASTER, DEPLOY_MODE),
        *(IS_PYTHON, SHUFFLE, ADAPTIVE_SHUFFLE, PARALLELISM, EMR_OVERHEAD_FACTOR),
    }
)

# Every other layer beats these.
VARIABLE_SETTINGS = {
    "SPARK_EXECUTOR_MEMORY": FIELD_SETTINGS["executor_memory"],
    "SPARK_EXECUTOR_CORES": FIELD_SETTINGS["executor_cores"],
    "SPARK_DRIVER_MEMORY": FIELD_SETTINGS["driver_memory"],
    "MASTER": MASTER,
    "DEPLOY_MODE": DEPLOY_MODE,
}
SITE_VARIABLES = ("SPARK_CONF_DIR", "SPARK_HOME")

PYSPARK_OPTIONS = "PYSPARK_SUBMIT_ARGS"
PYSPARK_SHELL = "pyspark-shell"
EXTRA_OPTIONS = "KERNEL_EXTRA_SPARK_OPTS"
# A kernelspec's launch script takes the first that is not empty. The second is Toree's.
LAUNCHER_OPTIONS = ("SPARK_OPTS", "__TOREE_SPARK_OPTS__")

CONF_FLAGS = ("--conf", "-c")

# Each beats its --conf, wherever the two stand on the command line.
DEDICATED_FLAGS = {
    "--queue": FIELD_SETTINGS["queue"],
    "--num-executors": FIELD_SETTINGS["executors"],
    "--executor-memory": FIELD_SETTINGS["executor_memory"],
    "--executor-cores": FIELD_SETTINGS["executor_cores"],
    "--driver-memory": FIELD_SETTINGS["driver_memory"],
    "--driver-cores": FIELD_SETTINGS["driver_cores"],
}
# spark-submit checks these before anything fills in a `${env:NAME}`.
TAKEN_LITERALLY = frozenset(DEDICATED_FLAGS.values()) - {FIELD_SETTINGS["queue"]}
# The ApplicationMaster fills in the others, from its own environment on a node.
READ_ON_SUBMISSION = frozenset(
    key for key in READ_SETTINGS if re.search(r"\.(am|driver)\.|\.yarn\.(queue|tags)$", key)
)
