"""What a site makes of a verdict."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, fields, replace
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Annotated, Any

from jupyter_capacity.model.validation import about
from jupyter_capacity.policy import values
from jupyter_capacity.policy.globs import QueueGlobs, matches_partition

# Every poll asks about every queue, so answers are kept. Callers choose the names, hence a bound.
_MAX_KEPT = 50_000
_NO_GLOBS: frozenset[str] = frozenset()


@dataclass(frozen=True, slots=True)
class QueuePolicy:
    """The keys that a rule may override. The policy's file and its HTTP shape follow from these."""

    mode: Annotated[
        values.Mode, about("on an objection: refuse, start and show it, or start silently")
    ] = "enforce"
    threshold_percent: Annotated[
        values.Percent, about("object when the queue, an ancestor or the partition is fuller")
    ] = 95
    wait_seconds: Annotated[values.Seconds, about("how long a start waits for room")] = 6
    when_unknown: Annotated[
        values.WhenUnknown, about("when the cluster is unreachable or has no such queue")
    ] = "allow"
    when_borrowed: Annotated[
        values.WhenBorrowed, about("when the job would run beyond its queue's guarantee")
    ] = "warn"
    hidden: Annotated[bool, about("true leaves the queue out of the picker")] = False
    note: Annotated[values.Text, about("text shown with refusals")] = ""
    contact_url: Annotated[values.Link, about("https, http or mailto link shown with refusals")] = (
        ""
    )
    at_session: Annotated[
        values.AtSession,
        about("when a Spark session is built: explain, apply mode, or say nothing"),
    ] = "warn"
    idle_minutes: Annotated[
        values.Minutes, about("a Spark session is idle after this long without a job")
    ] = 30
    when_idle: Annotated[
        values.WhenIdle, about("tell its user: if others need the room, always, or never")
    ] = "if_needed"


SETTING_NAMES = tuple(setting.name for setting in fields(QueuePolicy))


@dataclass(frozen=True, slots=True)
class Rule:
    queue: str = "*"
    partition: str = "*"
    overrides: dict[str, Any] = field(default_factory=dict)


class _Matches:
    """Which rules match where. Every variant of one policy shares it."""

    def __init__(self, rules: tuple[Rule, ...]) -> None:
        self.rules = rules
        self._indexes_by_glob: dict[str, list[int]] = {}
        for index, rule in enumerate(rules):
            self._indexes_by_glob.setdefault(rule.queue, []).append(index)
        self.globs_of = lru_cache(_MAX_KEPT)(QueueGlobs(rule.queue for rule in rules).matching)

    def indexes(self, globs: frozenset[str], partition: str) -> list[int]:
        return sorted(
            index
            for glob in globs
            for index in self._indexes_by_glob[glob]
            if matches_partition(self.rules[index].partition, partition)
        )


@dataclass(frozen=True, slots=True)
class Policy:
    defaults: QueuePolicy = QueuePolicy()
    rules: tuple[Rule, ...] = ()
    default_queue: str = ""
    require_pick: tuple[str, ...] = ()
    """Globs of kernelspec names that may not start without a pick."""
    threshold_ceiling: float = 100
    """Not from the file: lets one start tighten every threshold, never loosen one."""
    session_mode: values.AtSession | None = None
    """Not from the file: judges a session, and is the strictest that `at_session` may be."""
    _matches: _Matches = field(default=_Matches(()), repr=False, compare=False)
    _resolved: Callable[..., QueuePolicy] = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        if self._matches.rules is not self.rules:
            object.__setattr__(self, "_matches", _Matches(self.rules))
        object.__setattr__(self, "_resolved", lru_cache(_MAX_KEPT)(self._resolve))

    def needs_pick(self, kernel_name: str) -> bool:
        return any(names_kernel(glob, kernel_name) for glob in self.require_pick)

    def for_queue(self, queue: str, partition: str) -> QueuePolicy:
        """For each key, the last matching rule that sets it wins."""
        return self._resolved(self._matches.globs_of(queue) if self.rules else _NO_GLOBS, partition)

    def highest_threshold(self) -> float:
        of_rules = (rule.overrides.get("threshold_percent", 0) for rule in self.rules)
        return float(max(self.defaults.threshold_percent, max(of_rules, default=0)))

    def unmatched_rules(self, places: Iterable[tuple[str, str]]) -> list[int]:
        """The indexes of those that match none of these queues and partitions."""
        keys = {(self._matches.globs_of(queue), partition) for queue, partition in places}
        matched = {index for key in keys for index in self._matches.indexes(*key)}
        return [index for index in range(len(self.rules)) if index not in matched]

    def _resolve(self, globs: frozenset[str], partition: str) -> QueuePolicy:
        overrides: dict[str, Any] = {}
        for index in self._matches.indexes(globs, partition):
            overrides.update(self.rules[index].overrides)
        threshold = overrides.get("threshold_percent", self.defaults.threshold_percent)
        if threshold > self.threshold_ceiling:
            overrides["threshold_percent"] = self.threshold_ceiling
        at_session = overrides.get("at_session", self.defaults.at_session)
        if self.session_mode and (at_session, self.session_mode) != ("enforce", "enforce"):
            overrides["mode"] = "off" if at_session == "off" else "warn"
        return replace(self.defaults, **overrides) if overrides else self.defaults


def names_kernel(glob: str, kernel_name: str) -> bool:
    """Jupyter ignores the letter case of a kernelspec's name."""
    return fnmatchcase(kernel_name.lower(), glob.lower())
