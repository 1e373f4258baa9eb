"""What each caller's kernels have found out from the cluster, for as long as it may still hold."""

from cachetools import LRUCache, TTLCache

from jupyter_capacity.admission.interface import Caller
from jupyter_capacity.clusters.index import SnapshotIndex
from jupyter_capacity.model.experience import NO_EXPERIENCE, Experience
from jupyter_capacity.model.snapshot import Queue
from jupyter_capacity.spark.request import MAX_NAME_LENGTH

_MAX_CALLERS = 10_000
_MAX_LANDINGS = 20
# Short, since a user who is turned away asks for access, and the gate must then let them try.
_ACCESS_SECONDS = 3600
_LANDING_SECONDS = 86_400


class Experiences:
    """By caller and not by account, so that nobody can speak for a colleague."""

    def __init__(self) -> None:
        self._access: TTLCache[Caller, Experience] = TTLCache(_MAX_CALLERS, _ACCESS_SECONDS)
        self._landings: LRUCache[Caller, TTLCache[str, str]] = LRUCache(_MAX_CALLERS)

    def of(self, caller: Caller) -> Experience:
        access = self._access.get(caller, NO_EXPERIENCE)
        landings = tuple(self._landings[caller].items()) if caller in self._landings else ()
        return Experience(access.denied_queues, access.admitting_queues, landings)

    def add(self, caller: Caller, told: Experience, index: SnapshotIndex) -> None:
        """`told` may name queues as the cluster does."""

        def found(names: frozenset[str]) -> list[Queue]:
            return [queue for queue in map(index.find_queue, names) if queue]

        denied = {each.path for each in found(told.denied_queues)}
        admitting = found(told.admitting_queues)
        if denied or admitting:
            before = self._access.get(caller, NO_EXPERIENCE)
            # Where the lists admit the user by name, they will also show when that ends.
            unlisted = {
                each.path
                for each in admitting
                if each.submitters and caller.account not in each.submitters.users
            }
            self._access[caller] = Experience(
                (before.denied_queues - {each.path for each in admitting}) | denied,
                (before.admitting_queues | unlisted) - denied,
            )
        for name, landed in told.landings[-_MAX_LANDINGS:]:
            queue = index.find_queue(landed)  # One that was made for the job may not show yet.
            landings = self._landings.setdefault(caller, TTLCache(_MAX_LANDINGS, _LANDING_SECONDS))
            landings.pop(name := name[:MAX_NAME_LENGTH], None)
            landings[name] = queue.path if queue else landed[:MAX_NAME_LENGTH]
