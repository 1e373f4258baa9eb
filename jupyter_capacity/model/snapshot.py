"""A cluster at one moment, in terms that no one scheduler owns.

None always means "the cluster did not say", which is never a reason to refuse. "Driver" is an
application's first container: YARN's ApplicationMaster.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar, Literal

from msgspec import Struct, structs

from jupyter_capacity.model.resources import NOTHING, UNLIMITED, Resources

if TYPE_CHECKING:
    from typing_extensions import Self

ROOT = "root"
DEFAULT_PARTITION = ""
DEFAULT_QUEUE = "default"
"""What a job that names no queue asks for."""

Certainty = Literal["known", "inferred", "stale"]
Place = tuple[str, str]
"""A queue's full path and a partition."""


# Structs rather than dataclasses: a large cluster has tens of thousands, made on every read.
class Share(Struct, gc=False):
    """One queue's part of one partition."""

    used: Resources = NOTHING
    used_percent: float | None = None
    """Use over the cap; None without a cap."""
    cap: Resources | None = None
    guarantee: Resources | None = None
    pending: Resources = NOTHING
    drivers_used: Resources = NOTHING
    drivers_limit: Resources | None = None
    drivers_fraction: float | None = None
    """The part of the guarantee that drivers may hold; each user's limit follows from it.
    In a queue with a `weight` it is a part of the queue's share."""
    drivers_limit_is: Certainty = "known"
    reclaimable: Resources = NOTHING
    """What preemption could take from this queue's children for one of their siblings."""


class User(Struct, gc=False):
    """One user's part of one queue; the mappings are by partition."""

    used: Mapping[str, Resources] = {}
    drivers_used: Mapping[str, Resources] = {}
    applications: int = 0
    waiting_applications: int = 0
    wants_more: bool = False
    weight: float = 1


class Submitters(Struct, frozen=True, gc=False):
    users: frozenset[str] = frozenset()
    groups: frozenset[str] = frozenset()
    """Their members cannot be looked up."""


class Queue(Struct, gc=False):
    path: str
    parent: str | None
    is_leaf: bool
    shares: Mapping[str, Share]
    state: str = "RUNNING"
    labels: frozenset[str] | None = None
    """The labelled partitions that it may use; None is all of them."""
    default_partition: str = DEFAULT_PARTITION
    max_container: Resources | None = None
    applications: int = 0
    waiting_applications: int = 0
    held_back_applications: int = 0
    """Those that a limit on running applications keeps out, and that do not count against it."""
    max_applications: int = UNLIMITED
    max_applications_per_user: int = UNLIMITED
    max_running_applications: int = UNLIMITED
    users: Mapping[str, User] = {}
    user_limit_factor: float | None = None
    """One user's ceiling as a multiple of the guarantee; negative is the cap."""
    user_minimum_percent: float = 100
    serves_in_order: bool = False
    preemptable: bool | None = None
    preempts_within: bool = False
    weight: float | None = None
    """Busy siblings share their parent's part by weight, each from its minimum to its cap."""
    minimum_mib: int = 0
    submitters: Submitters | None = None
    """All who may submit; None if anyone may, or the lists are not shown."""
    has_own_access_list: bool = False
    """Of a queue that is yet to be made: it may admit users whom its parent does not."""
    needs_mapping: bool = False
    """It takes only the jobs that a queue rule sends it."""
    is_undeclared: bool = False
    """It was made for a job, so a queue rule that creates no queues passes it over."""
    template: Queue | None = None
    """What a child that is made for a job would be like, but for its path."""

    def may_use(self, partition: str) -> bool:
        return not partition or self.labels is None or partition in self.labels

    def with_users_renamed(self, rename: Callable[[str], str]) -> Queue:
        if not (self.users or self.submitters or self.template):
            return self
        return structs.replace(
            self,
            users={rename(name): user for name, user in self.users.items()},
            submitters=self.submitters
            and Submitters(frozenset(map(rename, self.submitters.users)), self.submitters.groups),
            template=self.template and self.template.with_users_renamed(rename),
        )


@dataclass(frozen=True, slots=True)
class Partition:
    total: Resources | None = None
    lends_idle_room: bool = False
    node_sizes: tuple[Resources, ...] | None = None
    node_rooms: tuple[Resources, ...] | None = None


@dataclass(frozen=True)
class Snapshot:
    """A kind of cluster keeps what only its own rules read in a subclass."""

    scheduler: str
    queues: Mapping[str, Queue]
    """By full path, parents before their children."""
    partitions: Mapping[str, Partition]
    enforces_cores: bool = False
    version: str | None = None
    simulated: bool = False

    _kept_with_use: ClassVar[tuple[str, ...]] = ("promising_places",)

    def with_use(self, queues: Mapping[str, Queue], partitions: Mapping[str, Partition]) -> Self:
        """The same queues, used a little differently. What is costly to sort stays sorted."""
        changed = replace(self, queues=queues, partitions=partitions)
        for name in vars(self).keys() & self._kept_with_use:
            vars(changed)[name] = vars(self)[name]
        return changed

    def with_users_renamed(self, rename: Callable[[str], str]) -> Self:
        """A subclass that holds users' names must extend this, or the Hub service reveals them."""
        queues = {path: queue.with_users_renamed(rename) for path, queue in self.queues.items()}
        return replace(self, queues=queues)

    def lineage(self, queue: Queue) -> list[Queue]:
        """The queue, then each ancestor up to the root."""
        queues = [queue]
        while (parent := queues[-1].parent) is not None:
            queues.append(self.queues[parent])
        return queues

    def places(self) -> Iterator[tuple[Queue, str]]:
        """Each leaf queue with each partition that it may use."""
        for queue in self.queues.values():
            if queue.is_leaf:
                for partition in queue.shares:
                    if queue.may_use(partition):
                        yield queue, partition

    def counted(self, resources: Resources) -> Resources:
        """The part of `resources` that the scheduler looks at when it fits containers."""
        return resources if self.enforces_cores else Resources(resources[0], 0, resources[2])

    @cached_property
    def promising_places(self) -> list[Place]:
        """The safest and roomiest first. It is only the order in which to try them."""
        room: dict[tuple[str | None, str], int] = {}
        ranked = []
        for queue in self.queues.values():
            for partition, share in queue.shares.items():
                used_mib = share.used[0]
                free = room.get((queue.parent, partition), UNLIMITED)
                if share.cap is not None:
                    free = min(free, share.cap[0] - used_mib)
                if not queue.is_leaf:
                    room[queue.path, partition] = free
                elif queue.preemptable is False:
                    ranked.append((-UNLIMITED, -free, queue.path, partition))
                else:
                    unguaranteed = min(used_mib - (share.guarantee or NOTHING)[0], 0)
                    ranked.append((unguaranteed, -free, queue.path, partition))
        return [place[2:] for place in sorted(ranked)]
