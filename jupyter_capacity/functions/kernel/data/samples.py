"""Rows, a pandas DataFrame or a Spark DataFrame, as one kind of sample."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from ...origins import class_names
from ...report import CheckError, one_line
from ..dump.kinds import noun_for

MAX_LOCAL_ROWS = 10_000


@dataclass(frozen=True)
class Sample:
    rows: list[Any]
    columns: dict[str, Any]
    """By name, the subscript of each column in a row. Empty if a row is a single value."""
    schema: Any = None
    """Spark's, if the rows are from a Spark DataFrame."""
    frame: Any = None
    """The pandas DataFrame, for an engine that passes it on as it is."""
    is_cut: bool = False
    partitions: Sequence[int] = ()
    """For each row of a Spark DataFrame, the one that it was in."""

    def describe(self, index: int, picked: list[Any] | None) -> str:
        row = self.rows[index]
        names = [name for name, key in self.columns.items() if not picked or key in picked]
        if all(name.isdigit() for name in names):
            return _short(row)
        shown = [f"{name}={_short(row[self.columns[name]])}" for name in names[:12]]
        return ", ".join(shown) + (", …" if names[12:] else "")


def is_pandas_frame(value: object) -> bool:
    return "DataFrame" in class_names(value, "pandas")


def local_sample(given: Any, for_spark: bool) -> Sample:
    if class_names(given, "pandas") & {"Series", "Index"}:
        sample = _from_pandas(given.to_frame(), for_spark)
        return Sample([row[0] for row in sample.rows], {}, is_cut=sample.is_cut)
    if is_pandas_frame(given):
        return _from_pandas(given, for_spark)
    # Reading would use up an iterator, start another engine's job, or give a table's columns.
    is_lazy = isinstance(given, Iterator) or class_names(given, "dask") or class_names(given, "ray")
    is_collection = isinstance(given, Iterable) and not isinstance(given, (str, bytes, Mapping))
    if is_lazy or hasattr(given, "columns") or not is_collection:
        raise CheckError(
            "bad_sample",
            f"The sample is {noun_for(given)}. Give a list of rows, a pandas DataFrame, or a "
            "Spark DataFrame or RDD.",
        )
    return from_rows(list(islice(given, MAX_LOCAL_ROWS + 1)), MAX_LOCAL_ROWS)


def from_rows(rows: list[Any], most: int) -> Sample:
    if not rows:
        raise CheckError("bad_sample", "The sample has no rows.")
    first = rows[0]
    columns: dict[str, Any] = {}
    if all(isinstance(row, dict) and row.keys() >= first.keys() for row in rows):
        columns = {str(key): key for key in first}
    elif all(isinstance(row, (tuple, list)) and len(row) == len(first) for row in rows):
        names = getattr(first, "__fields__", None) or getattr(first, "_fields", None)
        columns = {str(name): index for index, name in enumerate(names or range(len(first)))}
    return Sample(rows[:most], columns, is_cut=len(rows) > most)


def _from_pandas(frame: Any, for_spark: bool) -> Sample:
    head = frame.head(MAX_LOCAL_ROWS)
    if not len(head):
        raise CheckError("bad_sample", "The sample has no rows.")
    names, is_cut = [str(each) for each in head.columns], len(frame) > len(head)
    columns = {name: index for index, name in enumerate(names)}
    if not for_spark:
        rows = list(head.itertuples(index=False, name=None))
        return Sample(rows, columns, frame=head, is_cut=is_cut)
    from pyspark.sql import Row

    make_row = Row(*names)
    values = [map(_as_spark_has_it, head.iloc[:, index].tolist()) for index in range(len(names))]
    return Sample([make_row(*row) for row in zip(*values)], columns, is_cut=is_cut)


def _as_spark_has_it(value: Any) -> Any:
    if sys.modules["pandas"].isna(value) is True:
        return None
    for convert in ("to_pydatetime", "to_pytimedelta", "tolist"):
        if hasattr(value, convert):
            return getattr(value, convert)()
    return value


def _short(value: object) -> str:
    try:
        return one_line(repr(value)[:2000], 80).replace("`", "'")
    except Exception:
        return f"<{type(value).__name__}>"
