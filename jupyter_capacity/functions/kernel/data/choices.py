"""The data in a kernel that a function could be tried on. Listing it runs no job."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from ...origins import class_names
from ..cell.syntax import UNDEFINED, look_up
from ..cell.usage import usage_of
from ..engines import is_spark_frame
from .samples import is_pandas_frame

_MOST_FRAMES = 50
_MOST_COLUMNS = 200


def data_choices(
    expression: str, sources: Sequence[str], namespace: dict[str, Any]
) -> dict[str, Any]:
    """A lambda is found in the cells by its text, so `expression` is never evaluated."""
    fn = look_up(expression.strip(), namespace)
    usage = usage_of(object() if fn is UNDEFINED else fn, expression, sources, namespace)
    return {"frames": list(_frames(namespace))[-_MOST_FRAMES:], "suggested": usage.data}


def _frames(namespace: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for name, value in list(namespace.items()):
        if not isinstance(name, str) or name.startswith("_"):
            continue
        with suppress(Exception):  # Its session has stopped.
            if is_spark_frame(value) or is_pandas_frame(value):
                columns = [each for each in value.columns[:_MOST_COLUMNS] if isinstance(each, str)]
                kind = "spark" if is_spark_frame(value) else "pandas"
                yield {"name": name, "kind": kind, "columns": columns}
            elif "RDD" in class_names(value, "pyspark"):
                yield {"name": name, "kind": "rdd", "columns": []}
