"""What a site makes of a verdict."""

import re
from dataclasses import dataclass, field, fields, replace
from fnmatch import fnmatchcase
from typing import Annotated, Any

from jupyter_capacity.model.validation import about
from jupyter_capacity.policy import values

# Every poll asks about every queue, so answers are kept. Callers choose the names, hence a bound.
_MAX_RESOLVED = 50_000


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
        # Only a glob that looks like a path gets the full one, or "r*" would match every queue.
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
    session_mode: values.AtSession | None = None
    """Not from the file: judges a session, and is the strictest that `at_session` may be."""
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
        at_session = overrides.get("at_session", self.defaults.at_session)
        if self.session_mode and (at_session, self.session_mode) != ("enforce", "enforce"):
            overrides["mode"] = "off" if at_session == "off" else "warn"
        return replace(self.defaults, **overrides) if overrides else self.defaults
