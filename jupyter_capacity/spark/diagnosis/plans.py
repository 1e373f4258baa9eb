"""The part of a query's plan that is running now, from the text that Spark's UI shows."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

_TREE_LINE = re.compile(r"([ :+-]{0,1000})(?:\* )?(?:== (.*) ==|(.*?) \((\d+)\)(.*))")
_ARGUMENTS = re.compile(r"^\((\d+)\) .*\n(?:.+\n){0,8}?Arguments: (.*)", re.MULTILINE)
_PARTITIONING = re.compile(r"\w+\((?:(.*), )?(\d{1,10})\), (\w+)")
_COLUMN = re.compile(r"(\w{1,100})#\d+L?")
_MAX_LINES = 5000


class Step(NamedTuple):
    name: str
    """Such as `SortMergeJoin Inner`."""
    arguments: str


class Shuffle(NamedTuple):
    partitions: int
    keys: tuple[str, ...] = ()
    """Empty unless they are plain columns."""
    is_asked_for: bool = False
    """The code has a `repartition`."""
    has_own_count: bool = False
    """Not spark.sql.shuffle.partitions."""


@dataclass(frozen=True)
class Plan:
    """Without adaptive execution Spark does not say what runs, so this is the whole plan."""

    steps: tuple[Step, ...]
    is_adaptive: bool
    settings: Mapping[str, str] = field(default_factory=dict)

    def has(self, pattern: str) -> bool:
        return any(re.search(pattern, step.name) for step in self.steps)

    def arguments_of(self, name: str) -> list[str]:
        return [step.arguments for step in self.steps if step.name == name]

    @property
    def shuffles(self) -> list[Shuffle]:
        """Those that it reads."""
        return [_shuffle(each) for each in self.arguments_of("Exchange")]

    @property
    def was_merged(self) -> bool:
        """Adaptive execution has merged partitions that it found small."""
        readers = self.arguments_of("AQEShuffleRead") + self.arguments_of("CustomShuffleReader")
        return any("coalesced" in each for each in readers)


def read_plan(text: str, settings: Mapping[str, str]) -> Plan | None:
    """None if the text is not in Spark's default format."""
    tree, _, details = text.partition("\n\n")
    arguments = dict(_ARGUMENTS.findall(details))
    ancestors: list[tuple[int, str]] = []
    running: list[Step] = []
    others: list[Step] = []
    for depth, name, number, remark in _lines(tree):
        while ancestors and ancestors[-1][0] >= depth:
            ancestors.pop()
        roles = [role for _, role in ancestors]
        # A stage's first child is its shuffle: an input if the stage is done, else its output.
        is_left_out = "initial" in roles or "done" in roles[:-1] or roles[-1:] == ["running"]
        if number and not is_left_out:
            step = Step(name, arguments.get(number, ""))
            (running if "running" in roles else others).append(step)
        ancestors.append((depth, _role(name, remark, roles)))
    steps = tuple(running or others)
    return Plan(steps, "AdaptiveSparkPlan" in tree, settings) if steps else None


def _lines(tree: str) -> Iterator[tuple[int, str, str, str]]:
    for line in tree.splitlines()[1:_MAX_LINES]:
        if found := _TREE_LINE.fullmatch(line):
            indent, heading, name, number, remark = found.groups("")
            # A heading is indented like the plan below it.
            yield len(indent) - bool(heading), heading or name, number, remark


def _role(name: str, remark: str, above: list[str]) -> str:
    if name in ("ShuffleQueryStage", "BroadcastQueryStage"):
        # Before 3.3 no stage has statistics, but none is made until those below it are done.
        is_done = "Statistics" in remark or "running" in above or "final" in above
        return "done" if is_done else "running"
    return {"Initial Plan": "initial", "Final Plan": "final"}.get(name, "")


def _shuffle(arguments: str) -> Shuffle:
    if not (found := _PARTITIONING.match(arguments)):
        return Shuffle(1, has_own_count=True)  # SinglePartition
    columns = [_COLUMN.fullmatch(each) for each in (found[1] or "").split(", ")]
    keys = tuple(each[1] for each in columns if each) if all(columns) else ()
    origin = found[3]
    return Shuffle(int(found[2]), keys, "REPARTITION" in origin, origin.endswith("_NUM"))
