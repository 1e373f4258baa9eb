"""What Spark's JVM makes of the result of a UDF that does not use Arrow.

The result is pickled, and the JVM stores null for whatever is not of the declared type.
"""

from __future__ import annotations

import array
import datetime
import decimal
from collections import OrderedDict
from collections.abc import Iterator
from typing import Any, Literal

Fate = Literal["null", "error", "garbled", "changed"]

_BITS = {"byte": 8, "short": 16, "integer": 32, "long": 64}
_ACCEPTED: dict[str, tuple[type, ...]] = {
    **dict.fromkeys(_BITS, (int,)),
    **dict.fromkeys(("float", "double"), (float,)),
    "boolean": (bool,),
    "decimal": (decimal.Decimal,),
    "binary": (bytes, bytearray, str),
    "array": (list, tuple, array.array),
    "map": (dict, OrderedDict),
    "struct": (tuple,),
}
_GARBLED_AS_TEXT = (tuple, bytes, bytearray, datetime.date, datetime.datetime, datetime.time)
_READABLE = {
    *(kind for kinds in _ACCEPTED.values() for kind in kinds),
    *(*_GARBLED_AS_TEXT, set, frozenset, complex, datetime.timedelta),
}


def misfits(value: Any, spark_type: Any) -> Iterator[tuple[Fate, Any, Any]]:
    """The fate, the value and the declared type of each part of a `toInternal` that misfits."""
    name = spark_type.typeName()
    if value is None or not (name == "string" or name in _ACCEPTED):
        return
    kind = type(value)
    if kind not in _READABLE and not hasattr(value, "__fields__"):
        yield "error", value, spark_type
    elif name == "string":
        if issubclass(kind, _GARBLED_AS_TEXT):
            yield "garbled", value, spark_type
        elif kind in (list, dict, set):
            yield "changed", value, spark_type
    elif not issubclass(kind, _ACCEPTED[name]) or (kind is bool) != (name == "boolean"):
        yield "null", value, spark_type
    elif name in _BITS and not -(limit := 2 ** (_BITS[name] - 1)) <= value < limit:
        yield "changed" if -(2**63) <= value < 2**63 else "null", value, spark_type
    elif (
        name == "decimal" and value and value.adjusted() >= spark_type.precision - spark_type.scale
    ):
        yield "null", value, spark_type
    elif name == "array":
        for item in value:
            yield from misfits(item, spark_type.elementType)
    elif name == "map":
        for key, item in value.items():
            yield from misfits(key, spark_type.keyType)
            yield from misfits(item, spark_type.valueType)
    elif name == "struct":
        if len(value) != len(spark_type.fields):
            yield "error", value, spark_type
        for item, field in zip(value, spark_type.fields):
            yield from misfits(item, field.dataType)
