"""What Spark calls each part of a request."""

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
    "dynamic_allocation": "spark.dynamicAllocation.enabled",
    "min_executors": "spark.dynamicAllocation.minExecutors",
    "max_executors": "spark.dynamicAllocation.maxExecutors",
    "task_cores": "spark.task.cpus",
}

AM_LABEL = "spark.yarn.am.nodeLabelExpression"
INITIAL_EXECUTORS = "spark.dynamicAllocation.initialExecutors"
OFFHEAP_ENABLED = "spark.memory.offHeap.enabled"
TAGS = "spark.yarn.tags"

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
