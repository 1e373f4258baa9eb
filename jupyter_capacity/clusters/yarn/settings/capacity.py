"""The Capacity Scheduler's own settings: those of capacity-scheduler.xml."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from jupyter_capacity.clusters.yarn.settings.access_lists import admitted_by
from jupyter_capacity.clusters.yarn.settings.cluster import decimal_number, switch, whole_number
from jupyter_capacity.model.resources import UNLIMITED, Resources
from jupyter_capacity.model.snapshot import ROOT, Submitters

PREFIX = "yarn.scheduler.capacity."

_PARALLEL = "max-parallel-apps"


def below(prefix: str, values: Mapping[str, str]) -> dict[str, str]:
    return {key[len(prefix) :]: text for key, text in values.items() if key.startswith(prefix)}


@dataclass(frozen=True)
class CapacitySettings:
    values: Mapping[str, str]
    """By name without `PREFIX`."""
    is_copy: bool = False
    """It was read from a file on this machine, which may be old or another cluster's."""

    def describes(self, capacities: Mapping[str, float | None]) -> bool:
        """Whether a cluster has just these queues and, by path, these capacities in percent."""
        declared = set(self._declared())
        extra = (path.rpartition(".")[0] for path in capacities.keys() - declared)
        return (
            declared <= capacities.keys()
            and all(parent not in declared or self._adds_queues(parent) for parent in extra)
            and all(self._has_capacity(path, capacities[path]) for path in declared)
        )

    def maps_to_new_queues(self, path: str) -> bool:
        return switch(self.values.get(f"{path}.auto-create-child-queue.enabled"), False)

    def template(self, path: str) -> dict[str, str]:
        return below(f"{path}.leaf-queue-template.", self.values)

    def max_running_applications(self, path: str) -> int:
        return self._number(f"{path}.{_PARALLEL}", _PARALLEL)

    @property
    def max_running_by_user(self) -> dict[str | None, int]:
        """The key None stands for everyone else."""
        return {
            name.removesuffix(_PARALLEL)[:-1] or None: self._number(f"user.{name}")
            for name in below("user.", self.values)
            if name.endswith(_PARALLEL)
        }

    def user_weights(self, path: str) -> dict[str, float]:
        """A queue inherits its parents'."""
        names = path.split(".")
        lineage = (".".join(names[:depth]) for depth in range(1, len(names) + 1))
        return {user: each for at in lineage for user, each in self._weights.get(at, {}).items()}

    @cached_property
    def _weights(self) -> dict[str, dict[str, float]]:
        weights: dict[str, dict[str, float]] = {}
        for name, text in self.values.items():
            if found := re.fullmatch(r"(.+)\.user-settings\.(.+)\.weight", name):
                weights.setdefault(found[1], {})[found[2]] = max(decimal_number(text, 1), 0)
        return weights

    def max_container(self, path: str) -> Resources:
        name = f"{path}.maximum-allocation"
        return Resources(self._number(f"{name}-mb"), self._number(f"{name}-vcores"), UNLIMITED)

    def ordering_policy(self, path: str) -> str:
        return self.values.get(f"{path}.ordering-policy", "fifo").strip()

    def submitters(self, path: str) -> Submitters | None:
        """Rights are inherited, and the right to administer a queue includes submitting to it."""
        names = path.split(".")
        return admitted_by(
            self.values.get(f"{'.'.join(names[:depth])}.{right}", "*" if depth == 1 else "")
            for depth in range(1, len(names) + 1)
            for right in ("acl_submit_applications", "acl_administer_queue")
        )

    def _declared(self) -> Iterator[str]:
        paths = [ROOT]
        while paths:
            yield (path := paths.pop())
            names = {name.strip() for name in self.values.get(f"{path}.queues", "").split(",")}
            paths += [f"{path}.{name}" for name in names if name]

    def _adds_queues(self, path: str) -> bool:
        keys = ("auto-queue-creation-v2.enabled", "reservable")
        return self.maps_to_new_queues(path) or any(
            switch(self.values.get(f"{path}.{key}"), False) for key in keys
        )

    def _has_capacity(self, path: str, percent: float | None) -> bool:
        """A weight or an amount passes, since the reply gives those in other terms."""
        text = self.values.get(f"{path}.capacity")
        return percent is None or abs(decimal_number(text, percent) - percent) < 0.01

    def _number(self, *names: str) -> int:
        numbers = (whole_number(self.values.get(name)) for name in names)
        return next((number for number in numbers if number is not None), UNLIMITED)
