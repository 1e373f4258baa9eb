"""Finds how many partitions a command splits its data into."""

import re
from collections.abc import Iterator

from jupyter_capacity.spark.command import Command

_SHUFFLE = "spark.sql.shuffle.partitions"
_ADAPTIVE_SHUFFLE = "spark.sql.adaptive.coalescePartitions.initialPartitionNum"
_PARALLELISM = "spark.default.parallelism"

_COUNT = r"[1-9][0-9]{0,8}"
# `--partitions 4`, `min.partitions=4` (also inside a longer argument) or `"numPartitions": 4`.
_NAMED_COUNT = re.compile(
    rf"""(?<![\w.-])-{{0,2}}([a-z][\w.-]{{0,99}})(?:["']?[=:] ?["']?|\0)({_COUNT})(?![\w./:-])""",
    re.IGNORECASE | re.ASCII,
)
_MEANS_A_COUNT = re.compile(
    r"(partitions|parallelism|repartition|numslices|numpartition|partitions?(count|num|number))$"
)
# Few partitions of these kinds say nothing about how the work is spread.
_OTHER_KINDS = re.compile(r"output|^out|write|result|kafka|topic")


def fewest_partitions(command: Command) -> tuple[int, str] | None:
    """The smallest count, which is the one that starves the executors, and what sets it."""
    return min((*_in_settings(command), *_in_arguments(command)), default=None)


def _in_settings(command: Command) -> Iterator[tuple[int, str]]:
    shuffle = _ADAPTIVE_SHUFFLE if _ADAPTIVE_SHUFFLE in command.settings else _SHUFFLE
    for name in (shuffle, _PARALLELISM):
        value = command.settings.get(name)
        if value and re.fullmatch(_COUNT, value.text):
            yield int(value.text), name


def _in_arguments(command: Command) -> Iterator[tuple[int, str]]:
    for name, count in _NAMED_COUNT.findall("\0".join(word.text for word in command.arguments)):
        letters = re.sub(r"[\W_]", "", name).lower()
        if _MEANS_A_COUNT.search(letters) and not _OTHER_KINDS.search(letters):
            yield int(count), name
