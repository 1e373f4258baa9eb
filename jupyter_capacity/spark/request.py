"""The user's pick, validated. Its values reach a shell, so each is a plain name, number or size."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from difflib import get_close_matches
from typing import Any, Literal

from jupyter_capacity.model.errors import InvalidInput
from jupyter_capacity.model.wording import quoted
from jupyter_capacity.spark.sizes import parse_mib, spark_size

MAX_NAME_LENGTH = 512
MAX_COUNT = 1_000_000

Scalar = str | int | float | bool
_Reader = Callable[[str, object], Scalar]

_PLAIN_NAME = re.compile(r"\w[\w.@-]*")
_NUMBER = re.compile(r" *[-+]?(\d{1,20}(\.\d{0,20})?|\.\d{1,20})([eE]-?\d{1,2})? *", re.ASCII)
# Whoever types a bare 8 does not mean 8 MiB.
_SMALLEST_BARE_MIB = 128


def plain_name(name: str, value: object) -> str:
    """`value`, if no shell could read it as anything but one word."""
    if isinstance(value, str) and len(value) > MAX_NAME_LENGTH:
        raise InvalidInput(f"{name} must be at most {MAX_NAME_LENGTH} characters.", field=name)
    if not isinstance(value, str) or not _PLAIN_NAME.fullmatch(value):
        raise _must_be(name, "a plain name (letters, digits and . _ - @)", value)
    return value


def _must_be(name: str, expected: str, value: object) -> InvalidInput:
    return InvalidInput(f"{name} must be {expected}, not {quoted(value)}.", field=name)


def _label(name: str, value: object) -> str:
    return "" if value == "" else plain_name(name, value)


def _number(value: object) -> float | None:
    if isinstance(value, str):
        return float(value) if _NUMBER.fullmatch(value) else None
    return value if isinstance(value, int | float) and not isinstance(value, bool) else None


def _count(least: int, most: int = MAX_COUNT) -> _Reader:
    def read(name: str, value: object) -> int:
        number = _number(value)
        if number is None or not least <= number <= most or number != int(number):
            raise _must_be(name, f"a whole number from {least} to {most:,}", value)
        return int(number)

    return read


def _factor(name: str, value: object) -> float:
    number = _number(value)
    if number is None or not 0.001 <= number <= 100:
        raise _must_be(name, "a number from 0.001 to 100, such as 0.1", value)
    return float(number)


def _size(*, may_be_zero: bool = False, needs_unit: bool = False) -> _Reader:
    def read(name: str, value: object) -> str:
        number = _number(value)
        if not isinstance(value, str) and (number is None or not 0 <= number < 10**15):
            raise _must_be(name, "a size such as 8g or 512m", value)
        ambiguous = number is not None and number > 0 and number < _SMALLEST_BARE_MIB
        mib = parse_mib(str(value), name=name, bare_unit=None if needs_unit or ambiguous else "m")
        if mib == 0 and not may_be_zero:
            raise _must_be(name, "more than zero", value)
        return spark_size(mib)

    return read


def _switch(name: str, value: object) -> bool:
    if isinstance(value, str) and value.lower() in ("true", "false"):
        return value.lower() == "true"
    if not isinstance(value, bool):
        raise _must_be(name, "true or false", value)
    return value


def _deploy_mode(name: str, value: object) -> str:
    if not isinstance(value, str) or value.lower() not in ("client", "cluster"):
        raise _must_be(name, "client or cluster", value)
    return value.lower()


_MEMORY = _size()
_EXTRA_MEMORY = _size(may_be_zero=True)


def _optional(read: _Reader, meaning: str, *, sizes: bool = True) -> Any:
    return field(default=None, metadata={"read": read, "help": meaning, "sizes": sizes})


@dataclass(frozen=True, slots=True)
class Request:
    """None leaves a value to Spark's default. Sizes are kept in the form Spark accepts."""

    queue: str = field(metadata={"read": plain_name, "help": "full path or short name"})
    partition: str | None = _optional(
        _label, 'node label; "" is the default partition, absent the queue\'s own', sizes=False
    )
    executors: int | None = _optional(_count(0), "how many executors to start with")
    executor_memory: str | None = _optional(_MEMORY, "heap of each executor, such as 8g")
    executor_cores: int | None = _optional(_count(1), "cores of each executor")
    executor_gpus: int | None = _optional(_count(0), "GPUs of each executor")
    driver_memory: str | None = _optional(_MEMORY, "heap of the driver")
    deploy_mode: Literal["client", "cluster"] | None = _optional(
        _deploy_mode, "client (the driver runs outside YARN) or cluster", sizes=False
    )

    executor_memory_overhead: str | None = _optional(_EXTRA_MEMORY, "memory beside the heap")
    executor_memory_overhead_factor: float | None = _optional(_factor, "overhead over heap")
    executor_pyspark_memory: str | None = _optional(_EXTRA_MEMORY, "memory for Python workers")
    executor_offheap_memory: str | None = _optional(_EXTRA_MEMORY, "Spark's off-heap memory")
    driver_cores: int | None = _optional(_count(1), "cores of the driver, in cluster mode")
    driver_gpus: int | None = _optional(_count(0), "GPUs of the driver, in cluster mode")
    driver_memory_overhead: str | None = _optional(_EXTRA_MEMORY, "memory beside the heap")
    driver_memory_overhead_factor: float | None = _optional(_factor, "overhead over heap")
    am_memory: str | None = _optional(_MEMORY, "heap of the ApplicationMaster, in client mode")
    am_memory_overhead: str | None = _optional(_EXTRA_MEMORY, "memory beside the heap")
    am_cores: int | None = _optional(_count(1), "cores of the ApplicationMaster, in client mode")
    dynamic_allocation: bool | None = _optional(_switch, "true if Spark varies the executors")
    min_executors: int | None = _optional(_count(0), "fewest executors under dynamic allocation")
    max_executors: int | None = _optional(_count(1, 2**31), "most under dynamic allocation")
    task_cores: int | None = _optional(_count(1), "cores that each task takes", sizes=False)

    python: bool | None = _optional(_switch, "false if the job runs no Python", sizes=False)
    input_size: str | None = _optional(
        _size(needs_unit=True), "how much data the job reads, for advice", sizes=False
    )
    data_partitions: int | None = _optional(
        _count(1, 2**31), "how many partitions the data is split into, for advice", sizes=False
    )
    data_partitions_setting: str | None = _optional(
        plain_name, "the setting or argument that gives that count", sizes=False
    )

    @property
    def has_size(self) -> bool:
        """A form's idle "0 GPUs" or "dynamic allocation off" is not a size; "0 executors" is."""
        return self.executors is not None or any(getattr(self, name) for name in _SIZE_FIELDS)

    def to_dict(self) -> dict[str, Scalar]:
        """The HTTP shape, which `parse_request` (or, without a queue, `parse_size`) reads back."""
        shape = {name: value for name in _READERS if (value := getattr(self, name)) is not None}
        if not self.queue:
            del shape["queue"]
        return shape


_READERS: dict[str, _Reader] = {each.name: each.metadata["read"] for each in fields(Request)}
_SIZE_FIELDS = [each.name for each in fields(Request) if each.metadata.get("sizes")]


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
    values: dict[str, Any] = {"queue": ""}
    for name, value in data.items():
        if name not in _READERS:
            raise _unknown_field(name)
        if value is not None and (value != "" or name == "partition"):
            values[name] = _READERS[name](name, value)
    return _consistent(Request(**values))


def _unknown_field(name: object) -> InvalidInput:
    nearest = get_close_matches(name[:60].lower(), _READERS, n=1) if isinstance(name, str) else []
    hint = f"Did you mean {nearest[0]}?" if nearest else f"The fields are {', '.join(_READERS)}."
    return InvalidInput(f"A request has no field {quoted(name)}. {hint}")


def _consistent(request: Request) -> Request:
    """Drop what Spark would ignore, and refuse what it would not start."""
    if request.python is False:
        request = replace(request, executor_pyspark_memory=None)
    bounded = request.min_executors is not None or request.max_executors is not None
    if bounded and request.dynamic_allocation is None:
        request = replace(request, dynamic_allocation=True)
    if request.dynamic_allocation and request.max_executors is not None:
        for name in ("min_executors", "executors"):
            if (getattr(request, name) or 0) > request.max_executors:
                message = f"{name} must not exceed max_executors ({request.max_executors})."
                raise InvalidInput(message, field=name)
    if request.executor_cores and (request.task_cores or 1) > request.executor_cores:
        message = f"task_cores must not exceed executor_cores ({request.executor_cores})."
        raise InvalidInput(message, field="task_cores")
    return request
