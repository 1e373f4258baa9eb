"""Takes a sample's rows from Spark, and gives them back to it as a small DataFrame or RDD."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from itertools import chain, groupby
from operator import itemgetter
from typing import Any

from ...origins import class_names
from ...report import CheckError, one_line
from ..engines import is_spark_frame
from ..spark.failures import read_failure
from ..spark.jobs import Jobs, OutOfTime, owner_of, session_of
from .samples import Sample, from_rows

MAX_SPARK_ROWS = 1000
# More than one, so that a function which merges partial results is called.
_MOST_PARTITIONS = 4
_MOST_KEPT = 7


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
        rows = Jobs(owner_of(data), timeout_seconds, checkpoint).run(lambda: _first_rows(data))
    except OutOfTime:
        raise CheckError(
            "bad_sample",
            f"Spark gave no rows within {timeout_seconds:g} seconds, so the sample's job "
            "was cancelled. Use a DataFrame that is cached or cheaper, or a list of rows.",
        ) from None
    if error := rows.exception():
        cause = one_line(read_failure(error).error, 400)
        raise CheckError("bad_sample", f"Spark could not take the sample: {cause}")
    sample = from_rows(rows.result()[0], MAX_SPARK_ROWS)
    schema = data.schema if is_spark_frame(data) else None
    is_cut = len(sample.rows) == MAX_SPARK_ROWS
    return replace(sample, schema=schema, is_cut=is_cut, partitions=rows.result()[1])


def _first_rows(data: Any) -> tuple[list[Any], list[int]]:
    """With the partition that each row of a DataFrame is in."""
    if not is_spark_frame(data):
        return data.take(MAX_SPARK_ROWS), []
    from pyspark.sql import Row

    rows = data.selectExpr("*", "spark_partition_id()").take(MAX_SPARK_ROWS)
    make = Row(*data.columns)
    return [make(*each[:-1]) for each in rows], [each[-1] for each in rows]


def with_rows(data: Any, sample: Sample) -> Any:
    """Like `data`, but with only these rows, and with no empty partition if there are any."""
    owner, rows = owner_of(data), sample.rows
    if not is_spark_frame(data):
        return owner.parallelize(
            rows, min(data.getNumPartitions(), len(rows), _MOST_PARTITIONS) or 1
        )
    if owner is session_of(data):
        return owner.createDataFrame(rows, data.schema).coalesce(1)
    # A pandas UDF's batches follow the partitions, so the first few stay as they are.
    parts = [[row for _, row in e] for _, e in groupby(zip(sample.partitions, rows), itemgetter(0))]
    if rest := parts[_MOST_KEPT:]:
        parts[_MOST_KEPT:] = [list(chain(*rest))]
    rdd = owner.parallelize(parts, len(parts) or 1).flatMap(iter)
    copy = session_of(data).createDataFrame(rdd, data.schema, None, False)
    # A union has the columns of its first part, so that `data.price` still names one.
    return data.limit(0).union(copy)
