"""What a site makes of a verdict."""

from dataclasses import dataclass, field, fields, replace
from fnmatch import fnmatchcase
from typing import Any, Literal


@dataclass(frozen=True, slots=True)
class Settings:
    """The keys that a rule may override."""

    mode: Literal["enforce", "warn", "off"] = "enforce"
    threshold_percent: float = 95
    wait_seconds: float = 6
    when_unknown: Literal["allow", "refuse"] = "allow"
    when_borrowed: Literal["allow", "warn", "refuse"] = "warn"
    hidden: bool = False
    note: str = ""
    contact_url: str = ""


SETTING_NAMES = tuple(setting.name for setting in fields(Settings))


@dataclass(frozen=True, slots=True)
class Rule:
    queue: str = "*"
    partition: str = "*"
    overrides: dict[str, Any] = field(default_factory=dict)

    def matches(self, queue: str, partition: str) -> bool:
        return fnmatchcase(queue, self.queue) and fnmatchcase(partition, self.partition)


@dataclass(frozen=True, slots=True)
class Policy:
    defaults: Settings = Settings()
    rules: tuple[Rule, ...] = ()
    default_queue: str = ""
    require_pick: tuple[str, ...] = ()
    """Globs of kernelspec names that may not start without a pick."""
    threshold_ceiling: float = 100
    """Not from the file: lets one start tighten every threshold, never loosen one."""

    def settings_for(self, queue: str, partition: str) -> Settings:
        """For each key, the last matching rule that sets it wins."""
        overrides: dict[str, Any] = {}
        for rule in self.rules:
            if rule.matches(queue, partition):
                overrides.update(rule.overrides)
        threshold = overrides.get("threshold_percent", self.defaults.threshold_percent)
        if threshold > self.threshold_ceiling:
            overrides["threshold_percent"] = self.threshold_ceiling
        return replace(self.defaults, **overrides) if overrides else self.defaults
