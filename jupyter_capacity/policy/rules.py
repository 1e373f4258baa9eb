"""What a site makes of a verdict."""

import re
from dataclasses import dataclass, field, fields, replace
from fnmatch import fnmatchcase
from typing import Any, Literal

# Every poll asks about every queue, so answers are kept. Callers choose the names, hence a bound.
_MAX_RESOLVED = 50_000


@dataclass(frozen=True, slots=True)
class QueuePolicy:
    """The keys that a rule may override."""

    mode: Literal["enforce", "warn", "off"] = "enforce"
    threshold_percent: float = 95
    wait_seconds: float = 6
    when_unknown: Literal["allow", "refuse"] = "allow"
    when_borrowed: Literal["allow", "warn", "refuse"] = "warn"
    hidden: bool = False
    note: str = ""
    contact_url: str = ""


SETTING_NAMES = tuple(setting.name for setting in fields(QueuePolicy))


@dataclass(frozen=True, slots=True)
class Rule:
    queue: str = "*"
    partition: str = "*"
    overrides: dict[str, Any] = field(default_factory=dict)
    _stem: str = field(init=False, repr=False, compare=False)
    """Text that every matching queue contains: far cheaper to look for than the glob."""

    def __post_init__(self) -> None:
        stem = re.split(r"[*?\[]", self.queue)[0]
        object.__setattr__(
            self, "_stem", "" if "root.".startswith(stem) else stem.removeprefix("root.")
        )

    def matches(self, queue: str, partition: str) -> bool:
        return (
            self._stem in queue
            and self._matches_partition(partition)
            and self._matches_queue(queue)
        )

    def _matches_partition(self, partition: str) -> bool:
        # The picker calls the nameless partition "default", so that is what people write.
        return fnmatchcase(partition, self.partition) or (
            partition == "" and self.partition == "default"
        )

    def _matches_queue(self, queue: str) -> bool:
        """A queue goes by its full path, that path without `root.`, and its short name."""
        path = queue.removeprefix("root.")
        names = [path, path.rpartition(".")[2]]
        # Not always, or "r*" would match every queue by its "root".
        if "." in self.queue or self.queue.startswith("root"):
            names.append(f"root.{path}")
        return any(fnmatchcase(name, self.queue) for name in names)


@dataclass(frozen=True, slots=True)
class Policy:
    defaults: QueuePolicy = QueuePolicy()
    rules: tuple[Rule, ...] = ()
    default_queue: str = ""
    require_pick: tuple[str, ...] = ()
    """Globs of kernelspec names that may not start without a pick."""
    threshold_ceiling: float = 100
    """Not from the file: lets one start tighten every threshold, never loosen one."""
    _resolved: dict[tuple[str, str], QueuePolicy] = field(
        default_factory=dict, init=False, repr=False, compare=False
    )

    def needs_pick(self, kernel_name: str) -> bool:
        return any(fnmatchcase(kernel_name, glob) for glob in self.require_pick)

    def for_queue(self, queue: str, partition: str) -> QueuePolicy:
        """For each key, the last matching rule that sets it wins."""
        settings = self._resolved.get((queue, partition))
        if settings is None:
            settings = self._resolve(queue, partition)
            if self.rules and len(self._resolved) < _MAX_RESOLVED:
                self._resolved[queue, partition] = settings
        return settings

    def _resolve(self, queue: str, partition: str) -> QueuePolicy:
        overrides: dict[str, Any] = {}
        for rule in self.rules:
            if rule.matches(queue, partition):
                overrides.update(rule.overrides)
        threshold = overrides.get("threshold_percent", self.defaults.threshold_percent)
        if threshold > self.threshold_ceiling:
            overrides["threshold_percent"] = self.threshold_ceiling
        return replace(self.defaults, **overrides) if overrides else self.defaults
