"""The names of accounts."""

import re
from functools import cache

import psutil


@cache
def unix_account() -> str | None:
    """As Java sees it, whatever USER and LOGNAME say. A container's user may have no name."""
    name = psutil.Process().username()
    return None if name.isdigit() else name


def short_name(principal: str) -> str:
    """What Hadoop's default rule makes of a Kerberos principal."""
    return re.split("[/@]", principal)[0]
