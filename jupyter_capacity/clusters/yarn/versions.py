"""Where the versions of Hadoop differ."""

import re

_NEWEST = (1000, 0, 0)


class Release:
    def __init__(self, version: str | None = None) -> None:
        """Vendors append to Apache's number, as in 3.3.6-amzn-2. No version counts as recent."""
        match = re.match(r"(\d{1,3})\.(\d{1,3})\.(\d{1,3})", version or "")
        number = tuple(map(int, match.groups())) if match else _NEWEST
        self.creates_queues = number >= (3, 1)
        self.limits_each_resource_of_drivers = number >= (3, 1)
        self.takes_full_paths = number >= (3, 3)
        """Before that, the Capacity Scheduler knows a queue by its short name alone."""
        self.templates_inherit_sizes = number >= (3, 3)
        """Before that, a queue that is made for a job has YARN's stock limit for a container."""
        self.limits_parallel_applications = number >= (3, 3, 1)
        self.is_3_4_or_later = number >= (3, 4)
        """3.4 rewrote queue mappings and drivers' labels, and brought dynamic queues."""
