"""A pasted spark-submit command as a request, with notes on what it leaves unknown."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from jupyter_capacity.model.errors import InvalidInput
from jupyter_capacity.model.verdict import Advice
from jupyter_capacity.model.wording import quoted
from jupyter_capacity.spark.command import DEPLOY_MODE, MASTER, Command, read_command
from jupyter_capacity.spark.containers import DEFAULT_EXECUTORS, DEFAULT_HEAP, overhead_mib
from jupyter_capacity.spark.partitions import fewest_partitions
from jupyter_capacity.spark.request import Request, Scalar, parse_size
from jupyter_capacity.spark.settings import (
    AM_LABEL,
    FIELD_SETTINGS,
    INITIAL_EXECUTORS,
    OFFHEAP_ENABLED,
)
from jupyter_capacity.spark.shell import Word, split_commands
from jupyter_capacity.spark.sizes import parse_mib, spark_size

MAX_COMMAND_CHARACTERS = 200_000
_MAX_NOTES = 20

_SETTINGS = FIELD_SETTINGS | {"deploy_mode": DEPLOY_MODE}
_OLDER_SETTINGS = {
    "executor_memory_overhead": "spark.yarn.executor.memoryOverhead",
    "driver_memory_overhead": "spark.yarn.driver.memoryOverhead",
    "executor_gpus": "spark.yarn.executor.resource.yarn.io/gpu.amount",
    "driver_gpus": "spark.yarn.driver.resource.yarn.io/gpu.amount",
}
# The unit that Spark assumes for a bare number. Executor and driver heaps have no entry, because
# Spark reads those as bytes in one place and as MiB in another.
_BARE_UNITS = {
    "executor_memory_overhead": "m",
    "driver_memory_overhead": "m",
    "executor_pyspark_memory": "m",
    "am_memory": "m",
    "am_memory_overhead": "m",
    "executor_offheap_memory": "b",
}
_SIZE_FIELDS = ("executor_memory", "driver_memory", *_BARE_UNITS)
_SIZE_FOR_SPARK = re.compile(r"[0-9]+(b|[kmgtp]b?)", re.IGNORECASE)
_VARIABLE = re.compile(r"\$(\w|\{\w+\})")


@dataclass(frozen=True, slots=True)
class ParsedCommand:
    request: Request
    """Its queue is "" when the command names none."""
    notes: tuple[Advice, ...]
    user: str | None
    queue_is_hidden: bool
    """The command names a queue, but through a variable."""


def parse_spark_submit(text_or_argv: object) -> ParsedCommand:
    """Reads shell text, or words that a shell has already split. Raises only `InvalidInput`."""
    command = read_command(_commands(text_or_argv))
    reader = _SettingsReader(command)
    request = reader.request()
    queue = command.settings.get(FIELD_SETTINGS["queue"])
    notes = tuple(dict.fromkeys(command.notes))[:_MAX_NOTES]
    return ParsedCommand(request, notes, command.user, bool(queue and not queue.literal))


def _commands(given: object) -> list[list[Word]]:
    words = [given] if isinstance(given, str) else given
    if not isinstance(words, Sequence) or not all(isinstance(word, str) for word in words):
        raise InvalidInput(f"The command must be text, not {quoted(given)}.", field="command")
    if sum(map(len, words)) + len(words) > MAX_COMMAND_CHARACTERS:
        message = f"The command is longer than the limit of {MAX_COMMAND_CHARACTERS:,} characters."
        raise InvalidInput(message, field="command", code="too_large")
    if len(words) <= 1:
        return split_commands("".join(words))
    # A script saved with CRLF leaves a carriage return on the last word of a line.
    return [[Word(word.rstrip("\r"), not _VARIABLE.search(word)) for word in words]]


class _SettingsReader:
    def __init__(self, command: Command) -> None:
        self._command = command
        self._values: dict[str, Scalar | None] = {"python": command.python}
        self._spelled: dict[str, str] = {}

    def request(self) -> Request:
        for name, setting in _SETTINGS.items():
            known = setting in self._command.settings or name not in _OLDER_SETTINGS
            self._take(name, setting if known else _OLDER_SETTINGS[name])
        self._read_master()
        self._read_switches()
        if found := fewest_partitions(self._command):
            self._values["data_partitions"], self._values["data_partitions_setting"] = found
        self._read_executor_count()
        request = self._validated()
        self._note_sizes_that_spark_rejects(request)
        self._note_master_label(request)
        return self._with_least_overheads(request)

    def _note(self, code: str, message: str) -> None:
        self._command.notes.append(Advice(code, message))

    def _text(self, setting: str) -> str | None:
        word = self._command.settings.get(setting)
        if word and not word.literal:
            name = self._command.spelled.get(setting, setting)
            message = f"{name} is {quoted(word.text)}, which was not expanded, so it is left out."
            self._note("unexpanded_variable", message)
            return None
        return word.text if word else None

    def _is_true(self, setting: str) -> bool:
        return (self._text(setting) or "").lower() == "true"

    def _take(self, name: str, setting: str) -> None:
        text = self._text(setting)
        self._spelled[name] = self._command.spelled.get(setting, setting)
        self._values[name] = text + _BARE_UNITS.get(name, "") if text and text.isdigit() else text

    def _validated(self) -> Request:
        try:
            return parse_size(self._values)
        except InvalidInput as error:
            name = error.field or ""
            message = error.message.replace(name, self._spelled.get(name, name), 1)
            raise InvalidInput(message, field="command") from None

    def _read_master(self) -> None:
        master = self._text(MASTER) or "yarn"
        if master in ("yarn-client", "yarn-cluster"):
            self._values["deploy_mode"] = master.removeprefix("yarn-")
        elif master != "yarn":
            message = f"The master is {quoted(master)}, but the command is judged as if on YARN."
            self._note("not_on_yarn", message)

    def _read_switches(self) -> None:
        if not self._is_true(OFFHEAP_ENABLED):
            self._ignore_without(OFFHEAP_ENABLED, "executor_offheap_memory")
        if not self._is_true(FIELD_SETTINGS["dynamic_allocation"]):
            for name in ("min_executors", "max_executors"):
                self._ignore_without(FIELD_SETTINGS["dynamic_allocation"], name)
        if self._is_true("spark.yarn.isPython"):
            self._values["python"] = True

    def _ignore_without(self, switch: str, name: str) -> None:
        if self._values.pop(name) is not None:
            message = f"{self._spelled[name]} is not counted: the command lacks {switch}=true."
            self._note("setting_not_enabled", message)

    def _read_executor_count(self) -> None:
        instances = self._validated().executors
        if not self._is_true(FIELD_SETTINGS["dynamic_allocation"]):
            self._values["executors"] = DEFAULT_EXECUTORS if instances is None else instances
        elif INITIAL_EXECUTORS in self._command.settings:
            self._take("executors", INITIAL_EXECUTORS)
            self._values["executors"] = max(self._validated().executors or 0, instances or 0)

    def _note_sizes_that_spark_rejects(self, request: Request) -> None:
        for name in _SIZE_FIELDS:
            text, size = self._values.get(name), getattr(request, name)
            if size is not None and not _SIZE_FOR_SPARK.fullmatch(str(text)):
                message = f"Spark may reject {self._spelled[name]} {quoted(text)}. Write {size}."
                self._note("size_not_in_spark_form", message)

    def _note_master_label(self, request: Request) -> None:
        label = self._text(AM_LABEL)
        if (label or "") != (request.partition or ""):
            place = quoted(label) if label else "the queue's default"
            message = (
                f"The command puts its ApplicationMaster on another partition ({place}), "
                "but it is judged on the executors' partition."
            )
            self._note("split_partitions", message)

    def _with_least_overheads(self, request: Request) -> Request:
        """A request has no field for the least overhead, so it becomes the overhead itself."""
        overheads = {}
        for role in ("executor", "driver"):
            setting, name = f"spark.{role}.minMemoryOverhead", f"{role}_memory_overhead"
            if least := self._text(setting):
                heap_mib = parse_mib(getattr(request, f"{role}_memory") or DEFAULT_HEAP)
                explicit, factor = getattr(request, name), getattr(request, f"{name}_factor")
                mib = overhead_mib(heap_mib, explicit, factor, parse_mib(least, name=setting))
                overheads[name] = spark_size(mib)
        return parse_size(request.to_dict() | overheads)
