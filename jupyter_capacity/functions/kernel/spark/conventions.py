"""How Spark calls each kind of function, and what it does with the results."""

from __future__ import annotations

import sys
from contextlib import suppress
from typing import Any, NamedTuple

from ...constants import Form, Way
from ...origins import module_attribute


class Convention(NamedTuple):
    way: Way
    form: Form | None = None
    iterates: bool = False
    """Spark iterates over the result, and `form` is that of each item."""
    arrow: bool = False
    """The function gets Arrow's data, and not that of pandas."""
    takes_two: bool | None = None
    """An index or a key comes before the rows. None if the function's parameters decide."""


# By `pyspark.util.PythonEvalType`.
CONVENTION_OF_EVAL_TYPE = {
    100: Convention("columns", "value"),
    101: Convention("columns", "arrow value"),
    200: Convention("series", "series"),
    201: Convention("frame", "frame"),
    202: Convention("series", "scalar"),
    204: Convention("series iterator", "series", iterates=True),
    250: Convention("series", "arrow array", arrow=True),
    251: Convention("series iterator", "arrow array", iterates=True, arrow=True),
    252: Convention("series", arrow=True),
    300: Convention("table", "value", iterates=True),
    301: Convention("table", "arrow value", iterates=True),
}
CONVENTION_OF_METHOD = {
    "map": Convention("row", "pickle"),
    **dict.fromkeys(("filter", "foreach", "keyBy", "sortBy", "groupBy"), Convention("row")),
    **dict.fromkeys(("max", "min", "top", "takeOrdered"), Convention("row")),
    "flatMap": Convention("row", "pickle", iterates=True),
    "mapValues": Convention("value", "pickle"),
    "combineByKey": Convention("value"),
    "flatMapValues": Convention("value", "pickle", iterates=True),
    "mapPartitions": Convention("partition", "pickle", iterates=True, takes_two=False),
    **dict.fromkeys(
        ("mapPartitionsWithIndex", "mapPartitionsWithSplit"),
        Convention("partition", "pickle", iterates=True, takes_two=True),
    ),
    "foreachPartition": Convention("partition", takes_two=False),
    **dict.fromkeys(
        ("reduce", "treeReduce", "fold", "aggregate", "treeAggregate"), Convention("pairs")
    ),
    **dict.fromkeys(
        ("reduceByKey", "reduceByKeyLocally", "foldByKey", "aggregateByKey"),
        Convention("pairs by key"),
    ),
    "applyInPandas": Convention("frame", "frame"),
    "mapInPandas": Convention("frames", "frame", iterates=True, takes_two=False),
    "applyInArrow": Convention("frame", "arrow table", arrow=True),
    "mapInArrow": Convention("frames", "arrow table", iterates=True, arrow=True, takes_two=False),
}


def packages_required(convention: Convention) -> list[str]:
    """What PySpark's worker imports before it calls such a function."""
    if convention.arrow:
        return ["pyarrow"]
    if convention.form == "arrow value":
        return ["pandas", "pyarrow"] if _goes_through_pandas(convention) else ["pyarrow"]
    is_batched = convention.way.startswith(("series", "frame"))
    return ["pandas", "pyarrow"] if is_batched else []


def result_rules(convention: Convention) -> dict[str, Any]:
    """For `results.validation`."""
    return {
        "form": convention.form,
        "is_table": convention.way == "table",
        "ignores_further_columns": convention.way in ("frames", "series", "series iterator"),
        "through_pandas": _goes_through_pandas(convention),
        "casts": _version() >= (4, 1),
        "safe": _is_on("execution.pandas.convertToArrowArraySafely", _version() >= (4, 1)),
        "int_to_decimal": _is_on("execution.pythonUDF.pandas.intToDecimalCoercionEnabled", False),
        "by_name": _is_on("legacy.execution.pandas.groupedMap.assignColumnsByName", True),
    }


def _goes_through_pandas(convention: Convention) -> bool:
    kind = "pythonUDTF" if convention.way == "table" else "pythonUDF"
    setting = f"legacy.execution.{kind}.pandas.conversion.enabled"
    return _version() < (4, 1) or _is_on(setting, False)


def _version() -> tuple[int, ...]:
    return tuple(map(int, sys.modules["pyspark"].__version__.split(".")[:2]))


def _is_on(setting: str, default: bool) -> bool:
    classic = module_attribute("pyspark.sql.session", "SparkSession")
    connect = module_attribute("pyspark.sql.connect.session", "SparkSession")
    session: Any = getattr(classic, "_instantiatedSession", None)
    with suppress(Exception):  # There is no session, or its Spark has no such setting.
        session = session or connect._default_session  # type: ignore[attr-defined]
        return bool(session.conf.get(f"spark.sql.{setting}").lower() == "true")
    return default
