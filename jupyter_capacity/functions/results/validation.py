"""Validates a function's results against the type or schema that was declared to Spark."""

from __future__ import annotations

import importlib
import reprlib
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from ..constants import Form
from .jvm_values import misfits

_FATES = {
    "null": "which Spark silently turns into null",
    "error": "which fails the job",
    "garbled": "which Spark stores as the name of a Java object",
    "changed": "which Spark stores as another value",
}
_CONVERT = "Return that type, or declare the type that is returned."
_FROM_NUMPY = "Return a Python value: `float(x)`, `int(x)` or `x.tolist()`."
_WHOLE_NUMBERS = ("byte", "short", "integer", "long")


class Unfit(Exception):
    """The engine cannot use a result. The arguments are the text after "returned", and a fix."""


class Results:
    def __init__(self, rules: dict[str, Any], spark_type: Any) -> None:
        self._rules = rules
        self._type = spark_type
        self._total = 0
        self.changed: list[str] | None = None
        """The first result that Spark takes, but not as it is, and the fix."""

    def check(self, result: Any, arguments: Sequence[Any]) -> None:
        form: Form = self._rules["form"]
        if form == "pickle":
            self._pickled(result)
        elif form == "row":
            self._row(result)
        elif form in ("value", "arrow value"):
            self._require_width(result)
            self._require_keys(result, self._type)
            (self._value if form == "value" else self._arrow_value)(result)
        elif form == "scalar":
            self._series(importlib.import_module("pandas").Series([result]), self._type)
        elif form == "frame":
            self._frame(result)
        elif form == "arrow table":
            _require(hasattr(result, "schema"), result, "an Arrow table or record batch")
        else:
            self._column(result, arguments)

    def check_total(self, rows: int) -> None:
        total, self._total = self._total, 0
        if total != rows:
            fix = "Return one value for each row, null where there is none."
            raise Unfit(f"{total:,} values for {rows:,} rows, which fails the job", fix)

    def _pickled(self, result: Any) -> None:
        try:
            importlib.import_module("pyspark.cloudpickle").dumps(result)
        except Exception as error:
            what = f"{_shown(result)}, which Spark cannot pickle ({error})"
            raise Unfit(what, "Return plain data, such as a list, a tuple or text.") from None

    def _row(self, value: Any) -> None:
        if type(value).__module__ == "numpy":
            raise Unfit(f"{_shown(value)}, for which a DataFrame has no type", _FROM_NUMPY)
        if isinstance(value, (tuple, list, dict)):
            for each in value.values() if isinstance(value, dict) else value:
                self._row(each)

    def _require_width(self, row: Any) -> None:
        if self._rules["is_table"] and row is not None:
            width = len(self._type)
            fits = isinstance(row, (tuple, list, dict)) and len(row) == width
            _require(fits, row, f"a tuple of {width} for {self._type.simpleString()}")

    def _require_keys(self, value: Any, spark_type: Any) -> None:
        if isinstance(value, (list, tuple)) and spark_type.typeName() == "array":
            for each in value:
                self._require_keys(each, spark_type.elementType)
        if not (isinstance(value, dict) and spark_type.typeName() == "struct"):
            return
        for field in spark_type:
            self._require_keys(value.get(field.name), field.dataType)
        unknown = [each for each in value if each not in spark_type.names]
        missing = [each for each in spark_type.names if each not in value]
        if unknown and missing:
            what = f"a dict with {_names(unknown)} but no {_names(missing)}, {_FATES['null']}"
            fix = "Give its keys the names of the declared fields."
            if len(unknown) == len(value):
                raise Unfit(what, fix)
            self.changed = self.changed or [what, fix]

    def _value(self, result: Any) -> None:
        convert = partial(self._type.toInternal, result)
        internal = self._converted(convert, _shown(result), self._type)
        for fate, part, declared in misfits(internal, self._type):
            what = f"{_shown(part)} for the type `{declared.simpleString()}`, {_FATES[fate]}"
            fix = _FROM_NUMPY if type(part).__module__ == "numpy" else _CONVERT
            if fate != "changed":
                raise Unfit(what, fix)
            self.changed = self.changed or [what, fix]

    def _arrow_value(self, result: Any) -> None:
        from .spark_types import value_to_arrow

        convert = partial(value_to_arrow, result, self._type, self._rules)
        if (stored := self._converted(convert, _shown(result), self._type)) is not None:
            self._note_change([result], stored, self._type)

    def _column(self, result: Any, arguments: Sequence[Any]) -> None:
        if self._rules["form"] == "arrow array":
            _require(hasattr(result, "null_count"), result, "an Arrow array")
        elif self._type.typeName() == "struct":
            self._frame(result)
        else:
            is_series = hasattr(result, "dtype") and hasattr(result, "isnull")
            _require(is_series, result, "a pandas Series")
            self._series(result, self._type)
        self._total += len(result)
        if arguments and hasattr(arguments[0], "__len__"):
            self.check_total(len(arguments[0]))

    def _frame(self, result: Any) -> None:
        _require(
            hasattr(result, "iloc") and hasattr(result, "columns"), result, "a pandas DataFrame"
        )
        if self._type is None or not (len(result) or len(result.columns)):
            return
        names, given = self._type.names, list(result.columns)
        if self._rules["ignores_further_columns"]:
            given = given[: len(names)]
        by_name = self._rules["by_name"] and any(isinstance(each, str) for each in given)
        if len(given) != len(names) or (by_name and set(given) != set(names)):
            raise Unfit(
                f"the columns {_names(given)} where the schema has {_names(names)}, "
                + _FATES["error"],
                "Return the columns of the schema, and no others.",
            )
        for index, field in enumerate(self._type):
            series = result[field.name] if by_name else result.iloc[:, index]
            self._series(series, field.dataType, f" in the column `{field.name}`")

    def _series(self, series: Any, spark_type: Any, where: str = "") -> None:
        from .spark_types import series_to_arrow

        first = _shown(next(iter(series.dropna().head(1).tolist()), None))
        shown = f"values such as {first}{where}"
        convert = partial(series_to_arrow, series, spark_type, self._rules)
        if (stored := self._converted(convert, shown, spark_type)) is not None:
            self._note_change(series.tolist(), stored, spark_type)

    def _converted(self, convert: Callable[[], Any], shown: str, spark_type: Any) -> Any:
        declared = f"the type `{spark_type.simpleString()}`"
        try:
            return convert()
        except Exception as error:
            if type(error).__name__ != "NoConverter":
                cause = " ".join(f"{type(error).__name__}: {error}".split())[:200].rstrip(": ")
                raise Unfit(
                    f"{shown} for {declared}, {_FATES['error']} ({cause})", _CONVERT
                ) from None
        what = f"results that the check cannot hold against {declared} on this version of PySpark"
        self.changed = self.changed or [what, "Look at the first rows of the job's result."]
        return None

    def _note_change(self, values: list[Any], stored: Any, spark_type: Any) -> None:
        name = spark_type.typeName()
        if self.changed or name not in ("string", *_WHOLE_NUMBERS):
            return
        for value, kept in zip(values, stored.to_pylist()):
            is_cut = name != "string" and isinstance(value, float) and kept not in (None, value)
            if is_cut or (name == "string" and isinstance(value, (list, tuple, dict, set))):
                what = f"{_shown(value)} for the type `{spark_type.simpleString()}`"
                self.changed = [f"{what}, which Spark stores as {_shown(kept)}", _CONVERT]
                return


def _require(holds: bool, result: Any, wanted: str) -> None:
    if not holds:
        raise Unfit(f"{_shown(result)} where Spark needs {wanted}", f"Return {wanted}.")


def _shown(value: Any) -> str:
    kind = type(value)
    name = f"numpy.{kind.__name__}" if kind.__module__ == "numpy" else kind.__name__
    if value is None:
        return "`None`"
    if getattr(value, "ndim", 0) or (text := reprlib.repr(value)).startswith("<"):
        return f"an object of type `{name}`"
    return f"`{text.replace('`', chr(39))}` (`{name}`)"


def _names(columns: list[Any]) -> str:
    return ", ".join(f"`{each}`" for each in columns[:30])
