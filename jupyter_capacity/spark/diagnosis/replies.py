"""The fields that we read from Spark's REST API. Durations are in milliseconds."""

from datetime import datetime
from typing import Annotated

from msgspec import Meta, Raw, Struct, field

Figure = Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)]
Time = Annotated[str, Meta(pattern=r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}GMT$")]


def seconds_of(time: Time) -> float:
    """Since the epoch, by the driver's clock."""
    return datetime.fromisoformat(time.replace("GMT", "+00:00")).timestamp()


class _Reply(Struct, rename="camel", kw_only=True):
    pass


class Attempt(_Reply):
    start_time: Time
    duration: Figure
    app_spark_version: str = ""


class Driver(_Reply):
    attempts: Annotated[list[Attempt], Meta(min_length=1)]


class Environment(_Reply):
    spark_properties: list[tuple[str, str]]


class MemoryPeaks(_Reply):
    heap_bytes: Figure = field(default=0, name="JVMHeapMemory")


class Executor(_Reply):
    id: str
    is_active: bool
    max_tasks: Figure = 0
    total_tasks: Figure = 0
    failed_tasks: Figure = 0
    max_memory: Figure = 0
    """In bytes, for its tasks and its cache together."""
    peak_memory_metrics: MemoryPeaks | None = None
    remove_time: Time | None = None
    remove_reason: str | None = None
    attributes: dict[str, str] = {}


class Thread(_Reply):
    thread_name: str
    stack_trace: Raw = Raw()
    """Its shape differs between versions."""


class Job(_Reply):
    job_id: Figure
    description: str = ""
    stage_ids: list[Figure] = []
    submission_time: Time | None = None
    completion_time: Time | None = None


class Stage(_Reply):
    stage_id: Figure
    attempt_id: Figure = 0
    name: str = ""
    details: str = ""
    """The JVM's call stack."""
    num_tasks: Figure = 0
    num_active_tasks: Figure = 0
    num_complete_tasks: Figure = 0
    num_failed_tasks: Figure = 0
    first_task_launched_time: Time | None = None
    completion_time: Time | None = None
    failure_reason: str | None = None
    executor_run_time: Figure = 0
    """Of the finished tasks. The other figures include the running ones."""
    jvm_gc_time: Figure = 0
    memory_bytes_spilled: Figure = 0
    disk_bytes_spilled: Figure = 0
    input_bytes: Figure = 0
    input_records: Figure = 0
    shuffle_read_bytes: Figure = 0
    shuffle_read_records: Figure = 0

    @property
    def waiting_tasks(self) -> int:
        return max(self.num_tasks - self.num_complete_tasks - self.num_active_tasks, 0)

    @property
    def rows_read(self) -> int:
        return self.input_records + self.shuffle_read_records

    @property
    def bytes_read(self) -> int:
        return self.input_bytes + self.shuffle_read_bytes


class _Input(_Reply):
    bytes_read: Figure = 0
    records_read: Figure = 0


class _ShuffleRead(_Reply):
    local_bytes_read: Figure = 0
    remote_bytes_read: Figure = 0
    records_read: Figure = 0


class _TaskMetrics(_Reply):
    input_metrics: _Input = field(default_factory=_Input)
    shuffle_read_metrics: _ShuffleRead = field(default_factory=_ShuffleRead)


class Task(_Reply):
    """A running one's figures are from its executor's last heartbeat."""

    executor_id: str
    launch_time: Time
    duration: Figure = 0
    error_message: str | None = None
    task_metrics: _TaskMetrics = field(default_factory=_TaskMetrics)

    @property
    def rows_read(self) -> int:
        metrics = self.task_metrics
        return metrics.input_metrics.records_read + metrics.shuffle_read_metrics.records_read

    @property
    def bytes_read(self) -> int:
        shuffle = self.task_metrics.shuffle_read_metrics
        shuffled = shuffle.local_bytes_read + shuffle.remote_bytes_read
        return self.task_metrics.input_metrics.bytes_read + shuffled


class _InputQuantiles(_Reply):
    bytes_read: list[float]
    records_read: list[float]


class _ShuffleQuantiles(_Reply):
    read_bytes: list[float]
    read_records: list[float]


class TaskSummary(_Reply):
    """Quantiles of the finished tasks alone."""

    executor_run_time: list[float]
    input_metrics: _InputQuantiles
    shuffle_read_metrics: _ShuffleQuantiles

    @property
    def rows_read(self) -> list[int]:
        return _sums(self.input_metrics.records_read, self.shuffle_read_metrics.read_records)

    @property
    def bytes_read(self) -> list[int]:
        return _sums(self.input_metrics.bytes_read, self.shuffle_read_metrics.read_bytes)


def _sums(first: list[float], second: list[float]) -> list[int]:
    return [int(one + other) for one, other in zip(first, second, strict=False)]


class Query(_Reply):
    id: Figure
    description: str = ""
    submission_time: Time | None = None
    running_job_ids: list[Figure] = []
    failed_job_ids: list[Figure] = []
    plan_description: str = ""
    modified_configs: dict[str, str] = {}
    """What `spark.conf.set` has changed. Spark 3 leaves it out."""
