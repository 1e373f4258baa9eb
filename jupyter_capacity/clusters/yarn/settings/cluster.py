"""What the ResourceManager's own settings, from /conf, say about scheduling."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from jupyter_capacity.clusters.yarn.versions import Release
from jupyter_capacity.model.resources import UNLIMITED, Resources

_APACHE_DRIVER_LABEL = "yarn.resourcemanager.node-labels.am.default-node-label-expression"
_EMR_DRIVER_LABEL = "yarn.node-labels.am.default-node-label-expression"
_LENDS_TO_DRIVERS = "yarn.resourcemanager.node-labels.am.allow-non-exclusive-allocation"
_FILTERS_APPLICATIONS = (
    "yarn.webapp.filter-entity-list-by-user",
    "yarn.resourcemanager.display.per-user-apps",
)


def whole_number(text: str | None) -> int | None:
    text = (text or "").strip()
    return int(text) if text.isascii() and text.isdigit() and len(text) < 16 else None


def decimal_number(text: str | None, otherwise: float) -> float:
    try:
        number = float(text or "")
    except ValueError:
        return otherwise
    return number if abs(number) < 1e12 else otherwise


def switch(text: str | None, otherwise: bool) -> bool:
    return {"true": True, "false": False}.get((text or "").strip().lower(), otherwise)


@dataclass(frozen=True)
class ClusterSettings:
    values: Mapping[str, str] = field(default_factory=dict)
    """Empty where they are not shown to us."""
    release: Release = field(default_factory=Release)

    def text(self, name: str) -> str:
        return self.values.get(name, "").strip()

    @property
    def minimum_container(self) -> Resources | None:
        return self._container("minimum", Resources(0, 1))

    @cached_property
    def maximum_container(self) -> Resources | None:
        return self._container("maximum", Resources(0, UNLIMITED, UNLIMITED))

    @property
    def driver_label(self) -> str:
        apache = self.text(_APACHE_DRIVER_LABEL) if self.release.is_3_4_or_later else ""
        return apache or self.text(_EMR_DRIVER_LABEL)

    @property
    def lends_to_drivers(self) -> bool:
        return self.release.is_3_4_or_later and switch(self.text(_LENDS_TO_DRIVERS), False)

    @property
    def enforces_access_lists(self) -> bool:
        """Of the Capacity Scheduler. Fair enforces its lists whatever this says."""
        return switch(self.text("yarn.acl.enable"), True)

    @property
    def lists_only_viewable(self) -> bool:
        """Otherwise every application's user and name are public, whatever its access list."""
        filters = any(switch(self.text(name), False) for name in _FILTERS_APPLICATIONS)
        return filters and self.enforces_access_lists

    @property
    def has_own_authorizer(self) -> bool:
        """One such as Ranger's admits users whom no access list names."""
        provider = self.text("yarn.authorization-provider")
        return bool(provider) and not provider.endswith(".ConfiguredYarnAuthorizer")

    @property
    def fair_increment(self) -> Resources:
        memory_mib, vcores = (
            whole_number(self.text(f"yarn.resource-types.{resource}.increment-allocation"))
            or whole_number(self.text(f"yarn.scheduler.increment-allocation-{older_name}"))
            for resource, older_name in (("memory-mb", "mb"), ("vcores", "vcores"))
        )
        return Resources(memory_mib or 1024, vcores or 1)

    @property
    def fair_preempts(self) -> bool | None:
        return switch(self.text("yarn.scheduler.fair.preemption"), False) if self.values else None

    def _container(self, bound: str, others: Resources) -> Resources | None:
        memory_mib = whole_number(self.text(f"yarn.scheduler.{bound}-allocation-mb"))
        if memory_mib is None:
            return None
        vcores = whole_number(self.text(f"yarn.scheduler.{bound}-allocation-vcores"))
        return others._replace(memory_mib=memory_mib, vcores=vcores or others.vcores)
