"""Adds the layers up to the job that Spark would submit."""

import re
from dataclasses import dataclass, replace

from msgspec import structs

from jupyter_capacity.model.errors import InvalidInput
from jupyter_capacity.model.snapshot import DEFAULT_QUEUE
from jupyter_capacity.model.verdict import Advice, Setting
from jupyter_capacity.model.wording import quoted
from jupyter_capacity.spark import containers
from jupyter_capacity.spark.commands.partitions import fewest_partitions
from jupyter_capacity.spark.layers.pick import with_pick
from jupyter_capacity.spark.layers.stack import REFERENCE, Given, Layers
from jupyter_capacity.spark.request import (
    UNREAD_OPTIONS,
    Contradiction,
    Request,
    Scalar,
    parse_size,
)
from jupyter_capacity.spark.settings import (
    AM_GPUS,
    AM_LABEL,
    DEPLOY_MODE,
    FIELD_SETTINGS,
    INITIAL_EXECUTORS,
    IS_PYTHON,
    LEAST_OVERHEADS,
    MASTER,
    OFFHEAP_ENABLED,
    OLDER_SETTINGS,
    TAKEN_LITERALLY,
)
from jupyter_capacity.spark.sizes import parse_mib, spark_size
from jupyter_capacity.spark.versions import unsupported

_MAX_NOTES = 20
_SETTINGS = FIELD_SETTINGS | {"deploy_mode": DEPLOY_MODE, "am_partition": AM_LABEL}
_DYNAMIC = FIELD_SETTINGS["dynamic_allocation"]
_UNMANAGED = FIELD_SETTINGS["unmanaged_am"]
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
_FIELD_NAMES = re.compile(rf"\b({'|'.join(_SETTINGS)})\b(?= must| needs| \()")


@dataclass(frozen=True, slots=True)
class Job:
    request: Request
    """Its queue is "" when no layer names one."""
    settings: tuple[Setting, ...] = ()
    notes: tuple[Advice, ...] = ()
    pick: Request | None = None
    contradiction: str = ""
    """Why Spark would not start it, whatever the cluster's state."""
    has_picked_queue: bool = False
    """We name the queue to Spark, and so can use the name that the cluster needs."""


def job_of(layers: Layers, pick: Request | None = None, *, is_strict: bool = True) -> Job:
    """A bad value is left out, with a note. If `is_strict`, the caller's own raises instead."""
    reader = _Reader(with_pick(layers, pick) if pick else layers, is_strict)
    request = reader.request()
    notes = tuple(dict.fromkeys(reader.notes))[:_MAX_NOTES]
    is_picked = bool(pick and pick.queue)
    return Job(request, reader.settings(request), notes, pick, reader.contradiction, is_picked)


def with_queue(job: Job, layers: Layers, remedy: str) -> Job:
    """Spark's default queue, if no layer names one. `remedy` says how to name another."""
    if job.request.queue:
        return job
    if FIELD_SETTINGS["queue"] in layers.given:
        raise InvalidInput(f"The job takes its queue from a variable. {remedy}.", field="queue")
    note = Advice(
        "no_queue",
        "The job names no queue, so it was judged with Spark's default, the name default. "
        f"{remedy} to judge another.",
    )
    return replace(in_default_queue(job), notes=(note, *job.notes))


def in_default_queue(job: Job) -> Job:
    queue = job.request.queue or DEFAULT_QUEUE
    return replace(job, request=structs.replace(job.request, queue=queue))


class _Reader:
    def __init__(self, layers: Layers, is_strict: bool) -> None:
        self.notes = list(layers.notes)
        self.contradiction = ""
        if message := unsupported(layers.spark_version):
            self._note("spark_version", message)
        obeyed = {key: each for key, each in layers.given.items() if layers.is_obeyed(key)}
        self._layers = replace(layers, given=obeyed)
        self._is_strict = is_strict
        self._values: dict[str, Scalar | None] = dict(layers.fields)
        self._valid = Request()
        self._valid_values: dict[str, Scalar] = {}
        self._keys: dict[str, str] = {}
        """The setting behind each field."""
        self._counted: set[str] = set()
        self._unread = [UNREAD_OPTIONS] if layers.has_unread_options else []
        master = layers.text(MASTER) or ""
        self._mode = master.partition("yarn-")[2] or (layers.text(DEPLOY_MODE) or "").lower()

    def request(self) -> Request:
        for name in _SETTINGS:
            self._take(name, self._key_of(name))
        self._values["deploy_mode"] = self._mode or None
        self._read_switches()
        self._read_partition_count()
        self._read_executor_count()
        self._read_master_label()
        self._note_sizes_that_spark_rejects(self._validated())
        self._read_least_overheads()
        if self._layers.has_unread_defaults:
            sizes = ["executors", "executor_memory"]
            self._unread += [name for name in sizes if self._keys[name] not in self._layers.given]
            if "executors" in self._unread and not self._is_true(_DYNAMIC):
                self._values["executors"] = None
        self._values["unread"] = ",".join(dict.fromkeys(self._unread))[:500] or None
        return self._validated()

    def settings(self, request: Request) -> tuple[Setting, ...]:
        given = self._layers.given
        counted = {key: given[key] for key in self._counted}
        unset = {key: text for key, text in _defaults(request).items() if key not in given}
        if self._keys["executor_memory_overhead"] in given:
            unset.pop(FIELD_SETTINGS["executor_memory_overhead"], None)
        counted |= {key: Given(text, "default") for key, text in unset.items()}
        return tuple(Setting(key, *counted[key][:2]) for key in sorted(counted))

    def _key_of(self, name: str) -> str:
        older = OLDER_SETTINGS.get(name)
        if name == "driver_gpus" and self._mode != "cluster":
            older = AM_GPUS
        is_set = _SETTINGS[name] in self._layers.given
        return older if older in self._layers.given and older and not is_set else _SETTINGS[name]

    def _takes_room(self, key: str) -> bool:
        """The driver's settings count in cluster mode, and the ApplicationMaster's otherwise."""
        if "gpu" in key or key == AM_LABEL:
            return True
        is_of_master = ".am." in key or key == _UNMANAGED
        return not is_of_master if self._mode == "cluster" else ".driver." not in key

    def _spelled(self, key: str) -> str:
        given = self._layers.given.get(key)
        return (given and given.spelled) or key

    def _note(self, code: str, message: str) -> None:
        self.notes.append(Advice(code, message))

    def _text(self, key: str, name: str = "") -> str | None:
        given = self._layers.given.get(key)
        if given and not given.is_read:
            if key in TAKEN_LITERALLY and REFERENCE.search(given.text):
                self.contradiction = (
                    f"Spark will not start with these settings: {key} is {quoted(given.text)}, "
                    "and spark-submit takes only a plain value there."
                )
            elif given.text:
                message = f"{self._spelled(key)} is {quoted(given.text)}, which was not expanded."
                self._note("unexpanded_variable", message)
            self._leave_out(key, name)
            return None
        if given and self._takes_room(key):
            self._counted.add(key)
        return given.text if given else None

    def _leave_out(self, key: str, name: str) -> None:
        self._counted.discard(key)
        if self._takes_room(key) and name not in ("queue", "task_cores"):
            self._unread.append(name if name and key != INITIAL_EXECUTORS else key)

    def _is_true(self, key: str) -> bool:
        return (self._layers.text(key) or "").lower() == "true"

    def _take(self, name: str, key: str) -> None:
        self._keys[name], text = key, self._text(key, name)
        self._values[name] = text + _BARE_UNITS.get(name, "") if text and text.isdigit() else text

    def _validated(self) -> Request:
        """Validation is most of a verdict's cost, so it is repeated only after a change."""
        while True:
            values = {name: value for name, value in self._values.items() if value is not None}
            if values == self._valid_values:
                return self._valid
            try:
                self._valid, self._valid_values = parse_size(values), values
            except InvalidInput as error:
                self._reject(error)

    def _reject(self, error: InvalidInput) -> None:
        name = error.field or ""
        given = self._layers.given.get(key := self._keys.get(name, name))
        message = _FIELD_NAMES.sub(lambda found: self._spelled(self._keys[found[1]]), error.message)
        if given and given.source == "pick" and self._is_strict:
            raise InvalidInput(message, field=name)
        if self._values.get(name) is None or (given and given.source == "code" and self._is_strict):
            raise InvalidInput(message, field="command")
        self._values[name] = None
        if isinstance(error, Contradiction):
            self.contradiction = f"Spark will not start with these settings: {message}"
        else:
            self._note("setting_not_understood", message)
            self._leave_out(key, name)

    def _read_switches(self) -> None:
        self._text(OFFHEAP_ENABLED)
        if not self._is_true(OFFHEAP_ENABLED):
            self._ignore_without(OFFHEAP_ENABLED, "executor_offheap_memory")
        if not self._is_true(_DYNAMIC):
            for name in ("min_executors", "max_executors"):
                self._ignore_without(_DYNAMIC, name)
        if self._is_true(IS_PYTHON):
            self._values["python"] = True
        if self._values.get("python") is False:
            self._counted.discard(FIELD_SETTINGS["executor_pyspark_memory"])

    def _ignore_without(self, switch: str, name: str) -> None:
        self._counted.discard(key := self._keys[name])
        self._unread = [each for each in self._unread if each != name]
        if self._values.pop(name) is not None and self._layers.given[key].source == "code":
            message = f"{self._spelled(key)} is not counted, because {switch} is not true."
            self._note("setting_not_enabled", message)

    def _read_partition_count(self) -> None:
        texts = {key: given.text for key, given in self._layers.given.items()}
        found, count = fewest_partitions(texts, ()), self._values.get("data_partitions")
        is_picked = self._values.get("data_partitions_setting") == ""
        if found and not is_picked and (count is None or found[0] < int(count)):
            self._values["data_partitions"], self._values["data_partitions_setting"] = found

    def _read_executor_count(self) -> None:
        instances = self._validated().executors
        if not self._is_true(_DYNAMIC):
            if instances is None and self._layers.is_spark and "executors" not in self._unread:
                self._values["executors"] = containers.DEFAULT_EXECUTORS
        elif INITIAL_EXECUTORS in self._layers.given and "executors" not in self._unread:
            self._take("executors", INITIAL_EXECUTORS)
            self._values["executors"] = max(self._validated().executors or 0, instances or 0)

    def _read_master_label(self) -> None:
        request = self._validated()
        label = request.am_partition or ""
        is_apart = label != (request.partition or "")
        self._values["am_partition"] = label if is_apart else None
        if is_apart and self._layers.given.get(AM_LABEL, Given("", "code")).source == "code":
            place = quoted(label) if label else "the queue's default"
            message = f"The ApplicationMaster is on another partition ({place}) than the executors."
            self._note("split_partitions", message)

    def _note_sizes_that_spark_rejects(self, request: Request) -> None:
        for name in _SIZE_FIELDS:
            text, size = self._values.get(name), getattr(request, name)
            if size is not None and not _SIZE_FOR_SPARK.fullmatch(str(text)):
                spelled = self._spelled(self._keys[name])
                message = f"Spark may reject {spelled} {quoted(text)}. Write {size}."
                self._note("size_not_in_spark_form", message)

    def _read_least_overheads(self) -> None:
        """A request has no field for the least overhead, so it becomes the overhead itself."""
        request = self._validated()
        for role, key in LEAST_OVERHEADS.items():
            name = f"{role}_memory_overhead"
            is_unset = getattr(request, name) is None and name not in self._unread
            if is_unset and (least := self._text(key)):
                heap_mib = parse_mib(getattr(request, f"{role}_memory") or containers.DEFAULT_HEAP)
                factor = getattr(request, f"{name}_factor")
                try:
                    mib = containers.overhead_mib(
                        heap_mib, None, factor, parse_mib(least, name=key)
                    )
                    self._values[name] = spark_size(mib)
                except InvalidInput as error:
                    self._note("setting_not_understood", error.message)
                    self._leave_out(key, "")


def _defaults(request: Request) -> dict[str, str]:
    """Spark's own values for the main settings, where they count."""
    if not request.has_size or request.unread:
        return {}
    defaults = {
        "executor_memory": containers.DEFAULT_HEAP,
        "executor_cores": "1",
        "executor_memory_overhead": spark_size(containers.executor_overhead_mib(request)),
        "deploy_mode": "client",
        "queue": DEFAULT_QUEUE,
    }
    if not request.dynamic_allocation:
        defaults["executors"] = str(containers.DEFAULT_EXECUTORS)
    if request.deploy_mode == "cluster":
        defaults["driver_memory"] = containers.DEFAULT_HEAP
    elif not request.unmanaged_am:
        defaults["am_memory"] = containers.DEFAULT_AM_HEAP
    return {_SETTINGS[name]: text for name, text in defaults.items()}
