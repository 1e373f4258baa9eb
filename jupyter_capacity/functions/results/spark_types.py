"""Converts values to and from Arrow as a PySpark worker does.

This is the one file that relies on PySpark's private converters.
"""

from __future__ import annotations

import importlib
import inspect
from typing import Any

import pyarrow


class NoConverter(Exception):
    """This version of PySpark keeps a converter elsewhere."""


def _private(module: str, *names: str) -> Any:
    try:
        found: Any = importlib.import_module(f"pyspark.sql.{module}")
        for name in names:
            found = getattr(found, name)
    except (ImportError, AttributeError):
        raise NoConverter from None
    return found


def arrow_type(spark_type: Any) -> Any:
    convert = _private("pandas.types", "to_arrow_type")
    takes_zone = "timezone" in inspect.signature(convert).parameters
    return convert(spark_type, **({"timezone": "UTC"} if takes_zone else {}))


def as_arrow(values: list[Any], spark_type: Any, whole_column: list[Any]) -> Any:
    inferred = spark_type is None
    kind = pyarrow.array(map(_plain, whole_column)).type if inferred else arrow_type(spark_type)
    return pyarrow.array(list(map(_plain, values)), kind)


def _plain(value: Any) -> Any:
    """pyarrow takes a `Row` for a list."""
    if hasattr(value, "__fields__"):
        return dict(zip(value.__fields__, map(_plain, value)))
    return list(map(_plain, value)) if type(value) is list else value


def as_pandas(array: Any, struct_as_frame: bool) -> Any:
    if struct_as_frame and pyarrow.types.is_struct(array.type):
        import pandas

        fields = zip(array.type, array.flatten())
        return pandas.DataFrame({field.name: as_pandas(each, False) for field, each in fields})
    if pyarrow.types.is_timestamp(array.type):  # Spark gives the time on the clock, without a zone.
        array = array.cast(pyarrow.timestamp("ns"), safe=False)
    series = array.to_pandas(date_as_object=True)
    is_map = pyarrow.types.is_map(array.type)
    return series.map(dict, na_action="ignore") if is_map else series


def value_to_arrow(value: Any, spark_type: Any, rules: dict[str, Any]) -> Any:
    """What becomes of one result of a UDF that is optimized with Arrow."""
    if rules["through_pandas"]:
        import pandas

        coerce = {"string": str, "binary": bytes}.get(spark_type.typeName())
        value = coerce(value) if coerce and value is not None else value
        return series_to_arrow(pandas.Series([value]), spark_type, {**rules, "casts": True})
    create = _private("conversion", "LocalDataToArrowConversion", "_create_converter")
    convert = create(spark_type, int_to_decimal_coercion_enabled=rules["int_to_decimal"])
    values, wanted = [convert(value)], arrow_type(spark_type)
    try:
        return pyarrow.array(values, type=wanted)
    except pyarrow.ArrowInvalid:
        return pyarrow.array(values).cast(wanted, safe=rules["safe"])


def series_to_arrow(series: Any, spark_type: Any, rules: dict[str, Any]) -> Any:
    if series.dtype.name == "category":
        series = series.astype(series.dtype.categories.dtype)
    options = {"int_to_decimal_coercion_enabled": True} if rules["int_to_decimal"] else {}
    create = _private("pandas.types", "_create_converter_from_pandas")
    series = create(spark_type, timezone="UTC", error_on_duplicated_field_names=False, **options)(
        series
    )
    mask = None if hasattr(series.array, "__arrow_array__") else series.isnull()
    wanted = arrow_type(spark_type)
    try:
        return pyarrow.Array.from_pandas(series, mask=mask, type=wanted, safe=rules["safe"])
    except pyarrow.ArrowInvalid:
        if not rules["casts"]:
            raise
        return pyarrow.Array.from_pandas(series, mask=mask).cast(wanted, safe=rules["safe"])
