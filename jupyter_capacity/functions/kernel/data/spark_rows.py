"""Takes a sample's rows from Spark, and gives them back to it as a small DataFrame or RDD."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from ...origins import class_names
from ...report import CheckError, error_text
from ..engines import is_spark_frame
from ..spark.jobs import Jobs, OutOfTime, owner_of, session_of
from .samples import Sample, from_rows

MAX_SPARK_ROWS = 1000
# More than one, so that a function which merges partial results is called.
_MOST_PARTITIONS = 4


def as_spark_data(value: Any) -> Any:
    """The Spark DataFrame or RDD that `value` is, if it is one."""
    kinds = class_names(value, "pyspark")
    if "RDD" in kinds or is_spark_frame(value):
        return value
    return value.to_spark() if "DataFrame" in kinds else None  # pandas on Spark


def take_sample(data: Any, timeout_seconds: float, checkpoint: Callable[[], None]) -> Sample:
    if is_spark_frame(data) and data.isStreaming:
        message = "A stream has no first rows. Give a DataFrame that has its columns, as by `read`."
        raise CheckError("bad_sample", message)
    try:
        rows = Jobs(owner_of(data), timeout_seconds, checkpoint).run(
            lambda: data.take(MAX_SPARK_ROWS)
        )
    except OutOfTime:
        raise CheckError(
            "bad_sample",
            f"Spark gave no rows within {timeout_seconds:g} seconds, so the sample's job "
            "was cancelled. Use a DataFrame that is cached or cheaper, or a list of rows.",
        ) from None
    if error := rows.exception():
        raise CheckError("bad_sample", f"Spark could not take the sample: {error_text(error)}")
    sample = from_rows(rows.result(), MAX_SPARK_ROWS)
    schema = data.schema if is_spark_frame(data) else None
    return replace(sample, schema=schema, is_cut=len(sample.rows) == MAX_SPARK_ROWS)


def with_rows(data: Any, rows: list[Any]) -> Any:
    """Like `data`, but with only these rows, and with no empty partition if there are any."""
    owner = owner_of(data)
    if not is_spark_frame(data):
        return owner.parallelize(
            rows, min(data.getNumPartitions(), len(rows), _MOST_PARTITIONS) or 1
        )
    if owner is session_of(data):
        return owner.createDataFrame(rows, data.schema).coalesce(1)
    copy = session_of(data).createDataFrame(owner.parallelize(rows, 1), data.schema, None, False)
    # A union has the columns of its first part, so that `data.price` still names one.
    return data.limit(0).union(copy)
