"""Finds how many partitions a command splits its data into."""

import re
from collections.abc import Iterator, Mapping, Sequence

from jupyter_capacity.spark.settings import ADAPTIVE_SHUFFLE, PARALLELISM, SHUFFLE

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


def fewest_partitions(
    settings: Mapping[str, str], arguments: Sequence[str]
) -> tuple[int, str] | None:
    """The smallest count, which is the one that starves the executors, and what sets it."""
    return min((*_in_settings(settings), *_in_arguments(arguments)), default=None)


def _in_settings(settings: Mapping[str, str]) -> Iterator[tuple[int, str]]:
    for name in (ADAPTIVE_SHUFFLE if ADAPTIVE_SHUFFLE in settings else SHUFFLE, PARALLELISM):
        if re.fullmatch(_COUNT, settings.get(name, "")):
            yield int(settings[name]), name


def _in_arguments(arguments: Sequence[str]) -> Iterator[tuple[int, str]]:
    for name, count in _NAMED_COUNT.findall("\0".join(arguments)):
        letters = re.sub(r"[\W_]", "", name).lower()
        if _MEANS_A_COUNT.search(letters) and not _OTHER_KINDS.search(letters):
            yield int(count), name
