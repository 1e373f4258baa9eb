"""The versions of Spark that we know, and the settings that the older ones lack."""

import re

from jupyter_capacity.spark.settings import FIELD_SETTINGS, FORCES_SKEW_JOIN, LEAST_OVERHEADS

OLDEST, NEWEST_MAJOR = (3, 1), 4

_SINCE = {
    FIELD_SETTINGS["executor_memory_overhead_factor"]: (3, 3),
    FIELD_SETTINGS["driver_memory_overhead_factor"]: (3, 3),
    FORCES_SKEW_JOIN: (3, 3),
    **dict.fromkeys(LEAST_OVERHEADS.values(), (4, 0)),
}


def has_setting(version: str, key: str) -> bool:
    """A version that is not known counts as the newest."""
    number = _number(version)
    return number is None or number >= _SINCE.get(key, (0, 0))


def unsupported(version: str) -> str:
    """A sentence, if this version is known to be outside the range."""
    number = _number(version)
    if number is None or (number >= OLDEST and number[0] <= NEWEST_MAJOR):
        return ""
    return (
        f"This is Spark {number[0]}.{number[1]}, and the capacity checks know "
        f"{OLDEST[0]}.{OLDEST[1]} to {NEWEST_MAJOR}.x. Sizes may be misjudged, and slow stages "
        "are not explained."
    )


def _number(version: str) -> tuple[int, int] | None:
    match = re.match(r"(\d{1,3})\.(\d{1,3})", version)
    return match and (int(match[1]), int(match[2]))
