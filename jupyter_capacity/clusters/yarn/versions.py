"""Where the versions of Hadoop differ."""

import re
from dataclasses import dataclass

_NEWEST = (1000, 0, 0)


@dataclass(frozen=True, slots=True)
class Release:
    number: tuple[int, ...] = _NEWEST
    """A cluster that gives no version is taken to be recent."""

    @classmethod
    def of(cls, version: str | None) -> "Release":
        """Vendors append to Apache's number, as in 3.3.6-amzn-2."""
        match = re.match(r"(\d{1,3})\.(\d{1,3})\.(\d{1,3})", version or "")
        return cls(tuple(map(int, match.groups()))) if match else cls()

    @property
    def answers_access_checks(self) -> bool:
        return self.number >= (3, 1)

    @property
    def creates_queues(self) -> bool:
        return self.number >= (3, 1)

    @property
    def limits_each_resource_of_drivers(self) -> bool:
        return self.number >= (3, 1)

    @property
    def takes_full_paths(self) -> bool:
        """The Capacity Scheduler knew a queue by its short name alone."""
        return self.number >= (3, 3)

    @property
    def limits_parallel_applications(self) -> bool:
        return self.number >= (3, 3, 1)

    @property
    def is_3_4_or_later(self) -> bool:
        """3.4 rewrote queue mappings and drivers' labels, and brought dynamic queues."""
        return self.number >= (3, 4)
