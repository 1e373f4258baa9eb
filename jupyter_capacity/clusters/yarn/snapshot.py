"""A snapshot with what only YARN's rules read: its settings, and how its version behaves."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Literal

from jupyter_capacity.clusters.yarn.settings.queue_rules import QueueRules
from jupyter_capacity.model.resources import NOTHING, Resources, sum_of
from jupyter_capacity.model.snapshot import DEFAULT_PARTITION, Queue, Snapshot

if TYPE_CHECKING:
    from typing_extensions import Self

Hidden = Literal[
    "settings",
    "labels",
    "scheduler_settings",
    "running_limits",
    "ordering",
    "new_queues",
    "access_lists",
]


@dataclass(frozen=True, slots=True)
class Rounding:
    """The smallest container, and the steps in which larger ones come."""

    minimum: Resources
    step: Resources


@dataclass(frozen=True, kw_only=True)
class YarnSnapshot(Snapshot):
    rounding: Rounding
    exempts_first_driver: bool = False
    """A queue with no driver takes one whatever its limit for drivers."""
    limits_each_resource_of_drivers: bool = True
    """Otherwise only their largest share of the cluster is held against the limit's."""
    names_start_below_root: bool = False
    """`a.b` means `root.a.b`."""
    takes_full_paths: bool = True
    ignores_queue_names: bool = False
    lists_partitions: bool = True
    largest_container: Resources | None = None
    """The most of each resource that any node has, in whichever partition."""
    driver_partition: str = DEFAULT_PARTITION
    """Where a driver without a label goes, ahead of its queue's default label."""
    keeps_empty_driver_label: bool = False
    """An empty label then means the default partition, and not the queue's default label."""
    lends_to_drivers: bool = False
    enforces_access_lists: bool = True
    unguaranteed_users_reach_cap: bool = True
    """In a queue with no guarantee, one user's ceiling is the cap."""
    max_running_by_user: Mapping[str | None, int] = field(default_factory=dict)
    """Over all queues. The key None stands for everyone else."""
    queue_rules: QueueRules | None = field(default_factory=QueueRules)
    """None if they could not be read."""
    maps_short_names: bool = False
    """A job that gives the short name of the queue that the rules choose counts as mapped."""
    hidden: frozenset[Hidden] = frozenset()
    """What may decide a job's fate, and could not be read."""

    _kept_with_use = (*Snapshot._kept_with_use, "paths_by_short_name", "shows_mappings")

    def with_users_renamed(self, rename: Callable[[str], str]) -> Self:
        rules, limits = self.queue_rules, self.max_running_by_user
        if rules:
            renamed = (replace(rule, user=rule.user and rename(rule.user)) for rule in rules.rules)
            rules = replace(rules, rules=tuple(renamed))
        return replace(
            super().with_users_renamed(rename),
            queue_rules=rules,
            max_running_by_user={name and rename(name): limit for name, limit in limits.items()},
        )

    def exceeds(self, left: Resources, right: Resources, within: Resources | None = None) -> bool:
        """By memory or, where cores count, by the largest share of `within` or the cluster."""
        if not self.enforces_cores:
            return left.memory_mib > right.memory_mib
        total = within or self.total

        def shares(resources: Resources) -> list[float]:
            return sorted((resources[i] / total[i] for i in range(3) if total[i]), reverse=True)

        return shares(left) > shares(right)

    @cached_property
    def total(self) -> Resources:
        return sum_of(partition.total or NOTHING for partition in self.partitions.values())

    @cached_property
    def asking_queues(self) -> list[Queue]:
        """Those in which a user's running application wants more."""
        queues = self.queues.values()
        return [queue for queue in queues if any(user.wants_more for user in queue.users.values())]

    @cached_property
    def shows_mappings(self) -> bool:
        """A queue that takes only mapped jobs shows that the cluster has mappings."""
        queues = self.queues.values()
        return any(
            each.needs_mapping or (each.template and each.template.needs_mapping) for each in queues
        )

    @cached_property
    def paths_by_short_name(self) -> Mapping[str, list[str]]:
        paths: dict[str, list[str]] = {}
        for path in self.queues:
            paths.setdefault(path.rpartition(".")[2], []).append(path)
        return paths
