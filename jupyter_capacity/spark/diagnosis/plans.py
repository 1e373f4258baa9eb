"""The part of a query's plan that is running now, from the text that Spark's UI shows."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

_TREE_LINE = re.compile(r"([ :+-]{0,1000})(?:\* )?(?:== (.*) ==|(.*?) \((\d+)\)(.*))")
_ARGUMENTS = re.compile(
    r"^\((\d+)\) (?:Project.*\nOutput \[\d+\]"
    r"|.*\n(?:.+\n){0,8}?(?:Arguments|Condition |Results \[\d+\])): (.*)",
    re.MULTILINE,
)
_PARTITIONING = re.compile(r"\w+\((?:(.*), )?(\d{1,10})\), (\w+)")
_COLUMN = re.compile(r"(\w{1,100})#\d+L?")
_ROW_COUNT = re.compile(r"rowCount=(\d{1,20}(?:\.\d{1,20})?(?:E\+\d\d?)?)")
_RUNS_CODE = re.compile("EvalPython|MapInPandas|MapInArrow|Generate")
# Spark adds these by itself, for joins and for show().
_SPARKS_OWN = "isnotnull|isnull|cast|toprettystring|Some"
_CALL = re.compile(rf"pythonUDF|LIKE|\b(?!(?:{_SPARKS_OWN})\()\w{{1,100}}\(")
_AGGREGATED = re.compile(r"\b\w{1,100}\((?:[^()]|\([^()]{0,200}\)){0,200}\)#")
_LIMIT = re.compile("LocalLimit|GlobalLimit|TakeOrdered")
_MAX_LINES = 5000


class Step(NamedTuple):
    name: str
    """Such as `SortMergeJoin Inner`."""
    arguments: str
    rows: float | None = None
    """What a finished stage has written. Spark says so from 3.3."""

    @property
    def may_be_slow(self) -> bool:
        """It calls a function on each row, in whichever partition that is."""
        if self.name in ("Project", "Filter"):
            return bool(_CALL.search(self.arguments))
        return bool(_RUNS_CODE.search(self.name))

    @property
    def calls_on_its_results(self) -> bool:
        """Spark folds a `select` into the aggregate before it."""
        return "Aggregate" in self.name and bool(_CALL.search(_AGGREGATED.sub("", self.arguments)))


class Shuffle(NamedTuple):
    partitions: int
    keys: tuple[str, ...] = ()
    """Empty unless they are plain columns."""
    is_asked_for: bool = False
    """The code has a `repartition`."""
    has_own_count: bool = False
    """Not spark.sql.shuffle.partitions."""
    is_round_robin: bool = False


@dataclass(frozen=True)
class Plan:
    """Without adaptive execution Spark does not say what runs, so this is the whole plan."""

    steps: tuple[Step, ...]
    """From the last to run down to the inputs."""
    is_adaptive: bool
    settings: Mapping[str, str] = field(default_factory=dict)
    most_asked_for: int = 0
    """The largest count in a `repartition` anywhere in the query."""

    def has(self, pattern: str) -> bool:
        return any(re.search(pattern, step.name) for step in self.steps)

    def around(self, pattern: str) -> tuple[list[Step], list[Step]]:
        """The steps that follow the last such step, and then the others, beginning with it."""
        found = (index for index, step in enumerate(self.steps) if re.search(pattern, step.name))
        index = next(found, len(self.steps))
        return list(self.steps[:index]), list(self.steps[index:])

    def arguments_of(self, name: str) -> list[str]:
        return [step.arguments for step in self.steps if step.name == name]

    @property
    def shuffles(self) -> list[Shuffle]:
        """Those that it reads."""
        return [_shuffle(each) for each in self.arguments_of("Exchange")]

    @property
    def is_slow_after_a_limit(self) -> bool:
        """More partitions before the limit would only give the slow step more rows."""
        limits = [at for at, each in enumerate(self.steps) if _LIMIT.match(each.name)]
        return any(each.may_be_slow for each in self.steps[: max(limits, default=0)])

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
            rows = _ROW_COUNT.search(remark)
            step = Step(name, arguments.get(number, ""), float(rows[1]) if rows else None)
            (running if "running" in roles else others).append(step)
        ancestors.append((depth, _role(name, remark, roles)))
    steps = tuple(running or others)
    counted = (_shuffle(each) for each in arguments.values() if ", REPARTITION_" in each)
    most = max((each.partitions for each in counted if each.has_own_count), default=0)
    return Plan(steps, "AdaptiveSparkPlan" in tree, settings, most) if steps else None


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
    origin, is_round_robin = found[3], arguments.startswith("RoundRobin")
    is_asked_for, has_own_count = "REPARTITION" in origin, origin.endswith("_NUM")
    return Shuffle(int(found[2]), keys, is_asked_for, has_own_count, is_round_robin)
