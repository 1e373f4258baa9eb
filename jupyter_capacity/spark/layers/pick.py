"""A pick as Spark's settings, so that it holds whatever the layers below it say."""

from contextlib import suppress
from dataclasses import replace

from jupyter_capacity.model.errors import InvalidInput
from jupyter_capacity.spark.containers import DEFAULT_HEAP, overhead_mib
from jupyter_capacity.spark.layers.stack import Given, Layers
from jupyter_capacity.spark.request import UNREAD_OPTIONS, Request
from jupyter_capacity.spark.settings import (
    AM_LABEL,
    DEPLOY_MODE,
    FIELD_SETTINGS,
    INITIAL_EXECUTORS,
    OFFHEAP_ENABLED,
    OLDER_SETTINGS,
)
from jupyter_capacity.spark.sizes import parse_mib, spark_size

_LABEL = FIELD_SETTINGS["partition"]
_INSTANCES = FIELD_SETTINGS["executors"]
_LEAST, _MOST = FIELD_SETTINGS["min_executors"], FIELD_SETTINGS["max_executors"]
_OWN_FIELDS = ("python", "input_size", "data_partitions", "data_partitions_setting")


def with_pick(below: Layers, pick: Request) -> Layers:
    given = {key: Given(text, "pick") for key, text in pick_settings(pick, below).items()}
    # A pick cannot change how a kernel is launched.
    mode = below.given.get(DEPLOY_MODE)
    if pick.deploy_mode and (mode is None or mode.source not in ("kernelspec", "default")):
        given[DEPLOY_MODE] = Given(pick.deploy_mode, "pick")
    unread = pick.unread.split(",") if pick.unread else []
    given |= {FIELD_SETTINGS.get(name, name): Given("", "pick", is_read=False) for name in unread}
    fields = {name: value for name, value in pick.to_dict().items() if name in _OWN_FIELDS}
    if "data_partitions" in fields:
        below = replace(below, fields={**below.fields, "data_partitions_setting": ""})
    return below.under(Layers(given, pick.has_size, UNREAD_OPTIONS in unread, fields=fields))


def pick_settings(pick: Request, below: Layers) -> dict[str, str]:
    settings = {
        FIELD_SETTINGS[name]: str(value).lower() if isinstance(value, bool) else str(value)
        for name, value in pick.to_dict().items()
        if name in FIELD_SETTINGS
    }
    if pick.am_partition is not None:
        settings[AM_LABEL] = pick.am_partition
    elif pick.partition is not None and below.text(AM_LABEL) in (None, below.text(_LABEL)):
        # A site that gives its ApplicationMasters a label of their own keeps it.
        settings[AM_LABEL] = pick.partition
    if pick.executor_offheap_memory is not None:
        settings[OFFHEAP_ENABLED] = "false" if pick.executor_offheap_memory == "0m" else "true"
    task_cores = FIELD_SETTINGS["task_cores"]
    if pick.executor_cores and (_number(below, task_cores) or 0) > pick.executor_cores:
        settings.setdefault(task_cores, str(pick.executor_cores))
    return _counts(pick, below) | _overheads(pick, below) | settings


def _counts(pick: Request, below: Layers) -> dict[str, str]:
    """Spark starts with the largest of three counts, and fails if that is over the maximum."""
    counts: dict[str, int] = {}
    ceiling = pick.max_executors if pick.executors is None else pick.executors
    for key in (_INSTANCES, INITIAL_EXECUTORS, _LEAST):
        if ceiling is not None and key in below.given:
            count = _number(below, key)
            if count is None or count > ceiling:
                counts[key] = ceiling
    floor, most = max(pick.executors or 0, pick.min_executors or 0), _number(below, _MOST)
    if most is not None and most < floor:
        counts[_MOST] = floor
    return {key: str(count) for key, count in counts.items()}


def _overheads(pick: Request, below: Layers) -> dict[str, str]:
    """An overhead from below would beat a picked factor, and an old Spark takes no factor."""
    overheads = {}
    for role in ("executor", "driver"):
        name = f"{role}_memory_overhead"
        factor = getattr(pick, f"{name}_factor")
        is_beaten = below.given.keys() & {FIELD_SETTINGS[name], OLDER_SETTINGS[name]}
        if factor and (is_beaten or not below.is_obeyed(FIELD_SETTINGS[f"{name}_factor"])):
            heap = getattr(pick, f"{role}_memory") or below.text(FIELD_SETTINGS[f"{role}_memory"])
            with suppress(InvalidInput):
                mib = overhead_mib(parse_mib(heap or DEFAULT_HEAP), None, factor)
                overheads[FIELD_SETTINGS[name]] = spark_size(mib)
    return overheads


def _number(layers: Layers, key: str) -> float | None:
    try:
        return float(layers.text(key) or "")
    except ValueError:
        return None
