"""The environment that carries a pick from the kernel to the job it submits."""

import ast
import re
import shlex
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from jupyter_capacity.model.verdict import Verdict
from jupyter_capacity.spark.request import Request, parse_request, plain_name
from jupyter_capacity.spark.settings import (
    AM_LABEL,
    CONF_FLAGS,
    DEDICATED_FLAGS,
    FIELD_SETTINGS,
    INITIAL_EXECUTORS,
    OFFHEAP_ENABLED,
    TAGS,
)

_PYSPARK_SHELL = "pyspark-shell"
# A word with its quotes left on, so that what a site wrote goes back exactly as it was.
_WORD = re.compile(r"""(?:[^\s'"\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")+|\S""", re.DOTALL)

_SparkSettings = dict[str, str | None]
"""Spark settings by name; None removes an inherited one."""


class _Option(NamedTuple):
    source: str
    setting: str | None


def launch_environment(
    request: Request,
    verdict: Verdict,
    existing: Mapping[str, str],
    *,
    tag: str | None = None,
    submit_name: str = "",
    label_as_conf_only: bool = False,
) -> dict[str, str]:
    """All of `existing`, with the pick merged in so that it wins.

    `label_as_conf_only` leaves out KERNEL_NODE_LABEL, which makes gateway-provisioners run a
    check of its own that crashes when it passes.
    """
    # The full path and a default label come from the cluster, so they are validated too.
    label = request.partition if request.partition is not None else verdict.partition or None
    queue = submit_name or verdict.queue
    pick = parse_request({**request.to_dict(), "queue": queue, "partition": label})
    tag = tag and plain_name("tag", tag)
    settings = _spark_settings(pick)

    environment = dict(existing)
    environment.pop("KERNEL_NODE_LABEL", None)
    if pick.partition is not None and not label_as_conf_only:
        environment["KERNEL_NODE_LABEL"] = pick.partition
    environment["KERNEL_QUEUE"] = environment["DASK_YARN__QUEUE"] = pick.queue
    environment["KERNEL_EXTRA_SPARK_OPTS"] = _kernelspec_options(existing, settings, tag)
    environment["PYSPARK_SUBMIT_ARGS"] = _pyspark_arguments(existing, settings, tag)
    if tag:
        environment["DASK_YARN__TAGS"] = repr([*_dask_tags(existing), tag])
    return environment


def _spark_settings(pick: Request) -> _SparkSettings:
    settings: _SparkSettings = {
        FIELD_SETTINGS[name]: str(value).lower() if isinstance(value, bool) else str(value)
        for name, value in pick.to_dict().items()
        if name in FIELD_SETTINGS
    }
    settings[FIELD_SETTINGS["partition"]] = settings[AM_LABEL] = pick.partition
    if pick.executors is not None:
        settings[INITIAL_EXECUTORS] = None
    if pick.executors == 0:  # Spark does not start with spark.executor.instances=0.
        settings[FIELD_SETTINGS["executors"]] = None
    if pick.executor_offheap_memory is not None:
        settings[OFFHEAP_ENABLED] = "false" if pick.executor_offheap_memory == "0m" else "true"
    # An inherited overhead would beat the picked factor.
    for role in ("executor", "driver"):
        if FIELD_SETTINGS[f"{role}_memory_overhead_factor"] in settings:
            settings.setdefault(FIELD_SETTINGS[f"{role}_memory_overhead"], None)
    return settings


def _kernelspec_options(
    existing: Mapping[str, str], settings: _SparkSettings, tag: str | None
) -> str:
    """These follow SPARK_OPTS. A --queue there beats any --conf, so we repeat such flags."""
    inherited = list(_options(existing.get("KERNEL_EXTRA_SPARK_OPTS", "")))
    site_tags = [each for each in _options(existing.get("SPARK_OPTS", "")) if each.setting == TAGS]
    flags = [
        f"{flag} {settings[key]}" for flag, key in DEDICATED_FLAGS.items() if settings.get(key)
    ]
    return " ".join(_merged(site_tags + inherited, settings, tag) + flags)


def _pyspark_arguments(
    existing: Mapping[str, str], settings: _SparkSettings, tag: str | None
) -> str:
    """Only --conf works here: --queue is dropped when the master is set later, in code."""
    inherited = [
        option
        for option in _options(existing.get("PYSPARK_SUBMIT_ARGS", ""))
        if _unquoted(option.source) != _PYSPARK_SHELL
    ]
    return " ".join([*_merged(inherited, settings, tag), _PYSPARK_SHELL])


def _merged(inherited: list[_Option], settings: _SparkSettings, tag: str | None) -> list[str]:
    replaced = {*settings, TAGS} if tag else settings.keys()
    options = [option.source for option in inherited if option.setting not in replaced]
    options += [f"--conf {key}={value}" for key, value in settings.items() if value is not None]
    if tag:
        theirs = [option.source for option in inherited if option.setting == TAGS]
        options.append(f"{theirs[-1]},{tag}" if theirs else f"--conf {TAGS}={tag}")
    return options


def _options(text: str) -> Iterator[_Option]:
    """Each word, or each flag with its value where the pair makes a Spark setting."""
    words = iter(_WORD.findall(text))
    for source in words:
        flag, equals, value = _unquoted(source).partition("=")
        if flag not in CONF_FLAGS and flag not in DEDICATED_FLAGS:
            yield _Option(source, None)
            continue
        if not equals:
            following = next(words, "")
            source, value = f"{source} {following}", _unquoted(following)
        yield _Option(source, DEDICATED_FLAGS.get(flag) or value.partition("=")[0])


def _unquoted(word: str) -> str:
    try:
        return "".join(shlex.split(word))
    except ValueError:
        return word


def _dask_tags(existing: Mapping[str, str]) -> list[str]:
    """Dask reads its variables as Python literals, or else as text."""
    text = existing.get("DASK_YARN__TAGS", "")
    try:
        tags = ast.literal_eval(text) if text.startswith(("[", "(", "'", '"')) else text
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        tags = text
    if isinstance(tags, list | tuple):
        return [str(each) for each in tags]
    return [str(tags)] if tags else []
