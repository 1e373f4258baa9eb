"""The user's pick, validated. Its values reach a shell, so all but the queue are plain words."""

import re
from collections.abc import Mapping
from functools import partial
from typing import Annotated, Literal

from msgspec import Meta, Struct, to_builtins
from msgspec.structs import replace

from jupyter_capacity.model.errors import InvalidInput
from jupyter_capacity.model.validation import about, must_be, read_fields, reading
from jupyter_capacity.model.wording import quoted
from jupyter_capacity.spark.sizes import parse_mib, spark_size

MAX_NAME_LENGTH = 512
MAX_COUNT = 1_000_000

UNREAD_OPTIONS = "options"
"""In `unread`: something was not read that may set any size."""

Scalar = str | int | float | bool

_PLAIN_NAME = re.compile(r"\w[\w.@-]*")
_A_PLAIN_NAME = "a plain name (letters, digits and . _ - @)"
_A_QUEUE_NAME = "a queue's name (one line that does not begin with -)"
_NUMBER = re.compile(r" *[-+]?(\d{1,20}(\.\d{0,20})?|\.\d{1,20})([eE]-?\d{1,2})? *", re.ASCII)
_SWITCHES = {"true": True, "false": False}
# Whoever types a bare 8 does not mean 8 MiB.
_SMALLEST_BARE_MIB = 128


class Contradiction(InvalidInput):
    """Each value is fine, but Spark would not start with them together."""


def plain_name(name: str, value: object) -> str:
    """`value`, if no shell could read it as anything but one word."""
    if isinstance(value, str) and len(value) > MAX_NAME_LENGTH:
        raise InvalidInput(f"{name} must be at most {MAX_NAME_LENGTH} characters.", field=name)
    if not isinstance(value, str) or not is_plain(value):
        raise must_be(name, _A_PLAIN_NAME, quoted(value))
    return value


def _clean_name(name: str, text: str) -> str:
    return text and plain_name(name, text)


def is_plain(name: str) -> bool:
    return bool(_PLAIN_NAME.fullmatch(name))


def queue_name(name: str, text: str) -> str:
    """YARN takes nearly any text, but trims it. A leading - could pass for an option."""
    if len(text) > MAX_NAME_LENGTH:
        raise InvalidInput(f"{name} must be at most {MAX_NAME_LENGTH} characters.", field=name)
    if not text.isprintable() or text != text.strip() or text.startswith("-"):
        raise must_be(name, _A_QUEUE_NAME, quoted(text))
    return text


def _clean_names(name: str, text: str) -> str:
    return ",".join(plain_name(name, each.strip()) for each in text.split(","))


def _clean_size(name: str, text: str, *, may_be_zero: bool = False, bare: str | None = "m") -> str:
    ambiguous = _NUMBER.fullmatch(text) and 0 < float(text) < _SMALLEST_BARE_MIB
    mib = parse_mib(text, name=name, bare_unit=None if ambiguous else bare)
    if mib == 0 and not may_be_zero:
        raise must_be(name, "more than zero", quoted(text))
    return spark_size(mib)


# Query strings, flags and Spark's settings give every value as text.
def _as_number(value: object) -> object:
    number = float(value) if isinstance(value, str) and _NUMBER.fullmatch(value) else value
    return int(number) if isinstance(number, float) and number.is_integer() else number


def _as_lower_case(value: object) -> object:
    return value.lower() if isinstance(value, str) else value


def _as_switch(value: object) -> object:
    return _SWITCHES.get(value.lower(), value) if isinstance(value, str) else value


def _as_size(value: object) -> object:
    if isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value < 10**15:
        return str(value)
    return value


_Name = Annotated[
    str, Meta(max_length=MAX_NAME_LENGTH), reading(clean=_clean_name, expected=_A_PLAIN_NAME)
]
_QueueName = Annotated[
    str,
    Meta(max_length=MAX_NAME_LENGTH),
    reading(clean=lambda name, text: text and queue_name(name, text), expected=_A_QUEUE_NAME),
]
_Whole = Annotated[int, reading(prepare=_as_number)]
_Count = Annotated[_Whole, Meta(ge=0, le=MAX_COUNT)]
_Cores = Annotated[_Whole, Meta(ge=1, le=MAX_COUNT)]
_LargeCount = Annotated[_Whole, Meta(ge=1, le=2**31)]
_Factor = Annotated[
    float,
    Meta(ge=0.001, le=100),
    reading(prepare=_as_number, expected="a number from 0.001 to 100, such as 0.1"),
]
_TaskCores = Annotated[
    float,
    Meta(ge=0.001, le=MAX_COUNT),
    reading(
        prepare=_as_number,
        clean=lambda _, cores: _as_number(cores),
        expected="a number of cores such as 1 or 0.5",
    ),
]
_Names = Annotated[str, Meta(max_length=MAX_NAME_LENGTH), reading(clean=_clean_names)]
_Size = Annotated[str, reading(prepare=_as_size, expected="a size such as 8g or 512m")]
_Heap = Annotated[_Size, reading(clean=_clean_size)]
_ExtraMemory = Annotated[_Size, reading(clean=partial(_clean_size, may_be_zero=True))]
_DataSize = Annotated[_Size, reading(clean=partial(_clean_size, bare=None))]
_Switch = Annotated[bool, reading(prepare=_as_switch)]
_DeployMode = Annotated[Literal["client", "cluster"], reading(prepare=_as_lower_case)]


class Request(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A job's queue and size. What is absent is left to Spark's default."""

    queue: Annotated[_QueueName, about("full path or short name")] = ""
    partition: Annotated[
        _Name | None, about('node label; "" is the default partition, absent the queue\'s own')
    ] = None
    executors: Annotated[_Count | None, about("how many executors to start with")] = None
    executor_memory: Annotated[_Heap | None, about("heap of each executor, such as 8g")] = None
    executor_cores: Annotated[_Cores | None, about("cores of each executor")] = None
    executor_gpus: Annotated[_Count | None, about("GPUs of each executor")] = None
    driver_memory: Annotated[_Heap | None, about("heap of the driver")] = None
    deploy_mode: Annotated[
        _DeployMode | None, about("client (the driver runs outside YARN) or cluster")
    ] = None

    executor_memory_overhead: Annotated[_ExtraMemory | None, about("memory beside the heap")] = None
    executor_memory_overhead_factor: Annotated[_Factor | None, about("overhead over heap")] = None
    executor_pyspark_memory: Annotated[_ExtraMemory | None, about("memory for Python workers")] = (
        None
    )
    executor_offheap_memory: Annotated[_ExtraMemory | None, about("Spark's off-heap memory")] = None
    driver_cores: Annotated[_Cores | None, about("cores of the driver, in cluster mode")] = None
    driver_gpus: Annotated[_Count | None, about("GPUs of the driver")] = None
    driver_memory_overhead: Annotated[_ExtraMemory | None, about("memory beside the heap")] = None
    driver_memory_overhead_factor: Annotated[_Factor | None, about("overhead over heap")] = None
    am_memory: Annotated[_Heap | None, about("heap of the ApplicationMaster, in client mode")] = (
        None
    )
    am_memory_overhead: Annotated[_ExtraMemory | None, about("memory beside the heap")] = None
    am_cores: Annotated[_Cores | None, about("cores of the ApplicationMaster, in client mode")] = (
        None
    )
    unmanaged_am: Annotated[
        _Switch | None, about("true if the ApplicationMaster takes no container, in client mode")
    ] = None
    dynamic_allocation: Annotated[_Switch | None, about("true if Spark varies the executors")] = (
        None
    )
    min_executors: Annotated[_Count | None, about("fewest executors under dynamic allocation")] = (
        None
    )
    max_executors: Annotated[_LargeCount | None, about("most under dynamic allocation")] = None
    task_cores: Annotated[_TaskCores | None, about("cores that each task takes")] = None
    am_partition: Annotated[
        _Name | None, about("node label of the ApplicationMaster, if not the executors'")
    ] = None
    unread: Annotated[
        _Names | None, about("fields whose size is not known, or `options`, with commas between")
    ] = None

    python: Annotated[_Switch | None, about("false if the job runs no Python")] = None
    input_size: Annotated[_DataSize | None, about("how much data the job reads, for advice")] = None
    data_partitions: Annotated[
        _LargeCount | None, about("how many partitions the data is split into, for advice")
    ] = None
    data_partitions_setting: Annotated[
        _Name | None, about("the setting or argument that gives that count")
    ] = None

    @property
    def has_size(self) -> bool:
        """A form's idle "0 GPUs" or "dynamic allocation off" is not a size; "0 executors" is."""
        return self.executors is not None or any(getattr(self, name) for name in _SIZE_FIELDS)

    def to_dict(self) -> dict[str, Scalar]:
        """The HTTP shape, which `parse_request` (or, without a queue, `parse_size`) reads back."""
        shape: dict[str, Scalar] = to_builtins(self)
        return shape


_LABELS = ("partition", "am_partition")
_SIZE_FIELDS = set(Request.__struct_fields__) - {
    *("queue", "partition", "deploy_mode", "task_cores", "python", "am_partition"),
    *("input_size", "data_partitions", "data_partitions_setting"),
}


def parse_request(data: object) -> Request:
    request = parse_size(data)
    if not request.queue:
        raise InvalidInput('queue is required, as in {"queue": "root.default"}.', field="queue")
    return request


def parse_size(data: object) -> Request:
    """As `parse_request`, but the queue may be left out; it is then ""."""
    if not isinstance(data, Mapping):
        raise InvalidInput(
            f'A request must be an object such as {{"queue": "root.default"}}, not {quoted(data)}.'
        )
    # A form sends "" for a box left empty. Only the default partition is really named so.
    blanks = [name for name, value in data.items() if value == "" and name not in _LABELS]
    return _consistent(read_fields({**data, **dict.fromkeys(blanks)}, Request))


def _consistent(request: Request) -> Request:
    """Drop what Spark would ignore, and refuse what it would not start."""
    if request.python is False:
        request = replace(request, executor_pyspark_memory=None)
    if request.unread:
        left = [name for name in request.unread.split(",") if name not in request.to_dict()]
        request = replace(request, unread=",".join(left) or None)
    bounded = request.min_executors is not None or request.max_executors is not None
    if bounded and request.dynamic_allocation is None:
        request = replace(request, dynamic_allocation=True)
    if request.dynamic_allocation and request.max_executors is not None:
        for name in ("min_executors", "executors"):
            if (getattr(request, name) or 0) > request.max_executors:
                message = f"{name} must not exceed max_executors ({request.max_executors})."
                raise Contradiction(message, field=name)
    if request.executor_cores and (request.task_cores or 1) > request.executor_cores:
        message = f"task_cores must not exceed executor_cores ({request.executor_cores})."
        raise Contradiction(message, field="task_cores")
    return request
