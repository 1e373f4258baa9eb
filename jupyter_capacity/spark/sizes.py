"""Sizes: read as people type them, written as Spark accepts them."""

import math
import re
from fractions import Fraction

from jupyter_capacity.model.errors import InvalidInput
from jupyter_capacity.model.wording import quoted

MAX_SIZE_MIB = 2**40

_SIZE = re.compile(
    r" *(\d{1,20}(?:\.\d{1,20})?|\.\d{1,20}) *(b|[kmgtp](?:i?b|i)?)? *", re.ASCII | re.IGNORECASE
)
_MIB_PER_UNIT = {unit: Fraction(1024) ** (power - 2) for power, unit in enumerate("bkmgtp")}


def parse_mib(text: str, *, name: str = "size", bare_unit: str | None = "m") -> int:
    """Whole MiB, rounded up. Units are binary, as in Spark; a bare number is in `bare_unit`."""
    match = _SIZE.fullmatch(text.replace("\N{NO-BREAK SPACE}", " "))
    if not match:
        raise InvalidInput(
            f"{name} must be a size such as 8g or 512m, not {quoted(text)}.", field=name
        )
    number, unit = match[1], match[2] or bare_unit
    if unit is None:
        raise InvalidInput(f"{name} needs a unit: write {number}g or {number}m.", field=name)
    mib = math.ceil(Fraction(number) * _MIB_PER_UNIT[unit[0].lower()])
    if mib > MAX_SIZE_MIB:
        raise InvalidInput(f"{name} must be at most {spark_size(MAX_SIZE_MIB)}.", field=name)
    return mib


def spark_size(mib: int) -> str:
    """A whole number with a suffix: Spark rejects fractions, and reads bare numbers two ways."""
    for suffix, unit_mib in (("p", 2**30), ("t", 2**20), ("g", 2**10)):
        if mib and mib % unit_mib == 0:
            return f"{mib // unit_mib}{suffix}"
    return f"{mib}m"
