"""The environment that carries a pick from the kernel to the job it submits."""

import ast
import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from jupyter_capacity.model.verdict import Judgement
from jupyter_capacity.spark.layers.pick import pick_settings
from jupyter_capacity.spark.layers.stack import Layers
from jupyter_capacity.spark.request import Request, is_plain, plain_name, queue_name
from jupyter_capacity.spark.settings import (
    AM_LABEL,
    CONF_FLAGS,
    DEDICATED_FLAGS,
    EXTRA_OPTIONS,
    FIELD_SETTINGS,
    INITIAL_EXECUTORS,
    PYSPARK_OPTIONS,
    PYSPARK_SHELL,
    TAGS,
)
from jupyter_capacity.spark.tags import detached_tag, has_room

_LABELS = (FIELD_SETTINGS["partition"], AM_LABEL)
# A word with its quotes left on, so that what a site wrote goes back exactly as it was.
_WORD = re.compile(r"""(?:[^\s'"\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")+|\S""", re.DOTALL)

_SparkSettings = dict[str, str | None]
"""Spark settings by name; None removes an inherited one."""


class _Option(NamedTuple):
    source: str
    setting: str | None


@dataclass(frozen=True)
class Route:
    """An admitted pick, as the job must be told it."""

    queue: str
    partition: str | None
    is_default_partition: bool
    settings: _SparkSettings
    tag: str
    below: Layers

    @classmethod
    def of(cls, pick: Request, judgement: Judgement, tag: str, below: Layers) -> "Route":
        # The full path and a default label come from the cluster, so they are validated too.
        queue = queue_name("queue", judgement.submit_name or judgement.verdict.queue)
        label = pick.partition
        if label is None and judgement.verdict.partition:
            label = plain_name("partition", judgement.verdict.partition)
        settings: _SparkSettings = {FIELD_SETTINGS["queue"]: queue}
        settings |= _inherited_to_remove(pick, below) | pick_settings(pick, below)
        settings[FIELD_SETTINGS["queue"]] = queue
        is_labelled = below.given.keys() & _LABELS or pick.am_partition is not None
        if judgement.is_default_partition and not is_labelled:
            # YARN applies a queue's default label itself. Ours would follow the job to another
            # queue that its code names.
            settings |= dict.fromkeys(_LABELS)
        is_dynamic = settings.get(key := FIELD_SETTINGS["dynamic_allocation"], below.text(key))
        if pick.executors == 0 and (is_dynamic or "").lower() != "true":
            settings[FIELD_SETTINGS["executors"]] = None  # Spark would not start with 0.
        is_default = judgement.is_default_partition
        return cls(queue, label, is_default, settings, plain_name("tag", tag), below)

    @property
    def picked(self) -> dict[str, str]:
        return {key: text for key, text in self.settings.items() if text is not None}

    @property
    def queue_for_eval(self) -> str:
        """Launchers paste this into a command, in quotes or not, and have bash evaluate it. As
        $'r\\x26d' a name is itself outside quotes, and harmless inside either kind."""
        escaped = re.sub(r"[^\w.@+\x80-\U0010ffff-]", lambda m: f"\\x{ord(m[0]):02x}", self.queue)
        return self.queue if escaped == self.queue else f"$'{escaped}'"

    def options(self, inherited: str, *, is_driven: bool) -> str:
        """For spark-submit, after a kernelspec's own. A --queue there beats any --conf, so such
        flags are repeated. `is_driven` says that the job must end with the kernel."""
        tags = [self.tag] if is_driven else [self.tag, detached_tag(self.tag)]
        flags = [
            f"{flag} {_quoted(str(self.settings[key]))}"
            for flag, key in DEDICATED_FLAGS.items()
            if self.settings.get(key) not in (None, "0")
        ]
        return " ".join(self._merged(list(_options(inherited)), tags) + flags)

    def pyspark_arguments(self, inherited: str) -> str:
        """Only --conf works here: --queue is dropped when the master is set later, in code."""
        options = [each for each in _options(inherited) if _unquoted(each.source) != PYSPARK_SHELL]
        # Ours would replace tags that were not read. The session check adds it in the kernel.
        is_blind = self.below.has_unread_options or self.below.has_unread_defaults
        tags = [] if is_blind and TAGS not in self.below.given else [self.tag]
        return " ".join([*self._merged(options, tags), PYSPARK_SHELL])

    def _merged(self, inherited: list[_Option], tags: list[str]) -> list[str]:
        options = [each.source for each in inherited if each.setting not in (*self.settings, TAGS)]
        options += [
            f"--conf {_quoted(f'{key}={value}')}"
            for key, value in self.settings.items()
            if value is not None
        ]
        theirs = [each.source for each in inherited if each.setting == TAGS][-1:]
        if not theirs and (given := self.below.given.get(TAGS)) and given.text:
            text = f"{TAGS}={given.text}"
            theirs = [f"--conf {shlex.quote(text)}" if given.is_read else f'--conf "{text}"']
        if not tags or not has_room("".join(theirs), tags):
            return options + theirs
        ours = ",".join(tags)
        return [*options, f"{theirs[0]},{ours}" if theirs else f"--conf {TAGS}={ours}"]


def launch_environment(
    route: Route, existing: Mapping[str, str], *, launches_kernel: bool = False
) -> dict[str, str]:
    """The variables that carry the pick, each with what `existing` has in it.

    `launches_kernel` says that spark-submit starts the kernel itself.
    """
    label = {} if route.partition is None else {"KERNEL_NODE_LABEL": route.partition}
    return {
        "KERNEL_QUEUE": route.queue_for_eval,
        **label,
        EXTRA_OPTIONS: route.options(existing.get(EXTRA_OPTIONS, ""), is_driven=launches_kernel),
        PYSPARK_OPTIONS: route.pyspark_arguments(existing.get(PYSPARK_OPTIONS, "")),
        "DASK_YARN__QUEUE": route.queue if is_plain(route.queue) else repr(route.queue),
        "DASK_YARN__TAGS": repr([*_dask_tags(existing), route.tag]),
    }


def _inherited_to_remove(pick: Request, below: Layers) -> _SparkSettings:
    """What would beat the pick from a variable that `below` was not read from."""
    keys = list(_LABELS)
    if pick.executors is not None:
        keys.append(INITIAL_EXECUTORS)
    for role in ("executor", "driver"):
        if getattr(pick, f"{role}_memory_overhead_factor"):
            keys.append(FIELD_SETTINGS[f"{role}_memory_overhead"])
    return {key: None for key in keys if key not in below.given}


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


def _quoted(word: str) -> str:
    """The empty quotes keep Jupyter from reading $name as a variable, and a launcher that splits
    at blanks from reading part of a name as an argument."""
    return re.sub(r"[$ ]", r"\g<0>''", shlex.quote(word))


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
