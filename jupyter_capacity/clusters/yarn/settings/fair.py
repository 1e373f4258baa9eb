"""The Fair Scheduler's allocation file."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from xml.etree.ElementTree import Element

from jupyter_capacity.clusters.yarn.settings.access_lists import admitted_by
from jupyter_capacity.clusters.yarn.settings.cluster import (
    ClusterSettings,
    decimal_number,
    switch,
    whole_number,
)
from jupyter_capacity.clusters.yarn.settings.queue_rules import (
    SPECIFIED,
    USER,
    QueueRule,
    QueueRules,
)
from jupyter_capacity.model.resources import UNLIMITED, Resources
from jupyter_capacity.model.snapshot import ROOT, Submitters

DEFAULT_DRIVER_SHARE = 0.5

_MAX_DEPTH = 64
_TARGET_BY_RULE = {
    "specified": SPECIFIED,
    "user": USER,
    "primaryGroup": "%primary_group",
    "secondaryGroupExistingQueue": "%secondary_group",
}
# "4096 mb, 2 vcores", "memory-mb=4096, vcores=2", "50% memory, 20% cpu" or "50%".
_AMOUNTS = (
    re.compile(r"memory-mb\s*=\s*(\d+)[\d.]*(%?)|(\d+(?:\.\d+)?)\s*(%?)\s*(?:mb|memory|$)", re.I),
    re.compile(r"vcores\s*=\s*(\d+)[\d.]*(%?)|(\d+(?:\.\d+)?)\s*(%?)\s*(?:vcores|cpu|$)", re.I),
)


@dataclass(frozen=True)
class Allocations:
    top: Element
    queues: dict[str, Element]
    """Those that the file declares, by path."""

    @classmethod
    def of(cls, top: Element) -> "Allocations":
        return cls(top, dict(_declared(top, "", 1)))

    def describes(self, paths: Collection[str]) -> bool:
        return bool(self.queues) and all(path in paths for path in self.queues)

    def driver_share(self, path: str) -> float:
        """Negative is no limit."""
        text = self._setting(path, "maxAMShare", "queueMaxAMShareDefault")
        return decimal_number(text, DEFAULT_DRIVER_SHARE)

    def weight(self, path: str) -> float:
        text = self.queues[path].findtext("weight") if path in self.queues else None
        return max(decimal_number(text, 1), 0)

    @property
    def max_running_in_new_queue(self) -> int:
        number = whole_number(self.top.findtext("queueMaxAppsDefault"))
        return UNLIMITED if number is None else number

    def cap_of_new_child(self, parent: str, total: Resources) -> Resources:
        text = self._setting(parent, "maxChildResources", "queueMaxResourcesDefault")
        amounts = list(total)
        for index, pattern in enumerate(_AMOUNTS):
            if match := pattern.search(text):
                number = min(float(match[1] or match[3]), UNLIMITED)
                amounts[index] = int(
                    total[index] * number / 100 if match[2] or match[4] else number
                )
        return Resources(*amounts).least(total)

    def submitters(self, path: str) -> Submitters | None:
        """Rights are inherited, and the right to administer a queue includes submitting to it."""
        names, absent = path.split("."), Element("queue")
        return admitted_by(
            self.queues.get(".".join(names[:depth]), absent).findtext(
                right, "*" if depth == 1 else ""
            )
            for depth in range(1, len(names) + 1)
            for right in ("aclSubmitApps", "aclAdministerApps")
        )

    def placement(self, cluster: ClusterSettings) -> QueueRules | None:
        """None if the file leaves it to settings that are not shown to us."""
        policy = self.top.find("queuePlacementPolicy")
        if policy is not None:
            return QueueRules(tuple(map(_rule, policy.findall("rule"))), overrides=True)
        if not cluster.values:
            return None
        creates, to_own_queue = (
            switch(cluster.text(f"yarn.scheduler.fair.{name}"), True)
            for name in ("allow-undeclared-pools", "user-as-default-queue")
        )
        targets = (SPECIFIED, USER) if to_own_queue else (SPECIFIED,)
        rules = [QueueRule(target, creates=creates) for target in targets]
        return QueueRules((*rules, QueueRule(f"{ROOT}.default")), overrides=True)

    def _setting(self, path: str, name: str, default_name: str) -> str:
        own = self.queues[path].findtext(name) if path in self.queues else None
        return (own or self.top.findtext(default_name) or "").strip()


def _declared(element: Element, parent: str, depth: int) -> Iterator[tuple[str, Element]]:
    for child in element:
        if child.tag in ("queue", "pool") and depth < _MAX_DEPTH:
            name = child.get("name", "").strip()
            path = ROOT if (parent, name) == ("", ROOT) else f"{parent or ROOT}.{name}"
            yield path, child
            yield from _declared(child, path, depth + 1)


def _rule(element: Element) -> QueueRule:
    name, inner = element.get("name", ""), element.find("rule")
    rule = QueueRule(_TARGET_BY_RULE.get(name), creates=switch(element.get("create"), True))
    if name == "default":
        return replace(rule, target=element.get("queue") or "default")
    if name == "nestedUserQueue" and inner is not None and inner.find("rule") is None:
        parent = _rule(inner)
        return replace(rule, target=f"{parent.target}.{USER}", depends_on=parent.depends_on)
    return rule if rule.target or name == "reject" else replace(rule, depends_on=f"a {name} rule")
