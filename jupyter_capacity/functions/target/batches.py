"""Makes of the sample's rows the Series, DataFrames or Arrow data that a function is given."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..constants import Way


class Batches:
    def __init__(self, trial: dict[str, Any], picked: list[Any] | None) -> None:
        self._trial = trial
        self._picked = picked

    def groups(self, indexes: Sequence[int]) -> list[tuple[Any, Sequence[int]]]:
        """Without known keys, the rows are one group, whose key is None."""
        if not self._trial["keys"]:
            return [(None, indexes)]
        groups: dict[str, tuple[Any, list[int]]] = {}
        for index in indexes:
            key = tuple(self._trial["rows"][index][each] for each in self._trial["keys"])
            groups.setdefault(repr(key), (key, []))[1].append(index)  # A key may hold a list.
        if self._trial["arrow"]:
            import pyarrow

            return [(tuple(map(pyarrow.scalar, key)), rows) for key, rows in groups.values()]
        return list(groups.values())

    def arguments(self, way: Way, indexes: Sequence[int]) -> list[Any]:
        if way in ("frame", "frames"):
            if not indexes:
                return [iter(())]
            frame = self._frame(indexes, is_whole=way == "frame")
            return [frame if way == "frame" else iter([frame])]
        columns = [self._column(key, indexes, True) for key in self._picked or [None]]
        if way == "series iterator":
            return [iter([columns[0] if len(columns) == 1 else tuple(columns)])]
        return columns

    def _frame(self, indexes: Sequence[int], is_whole: bool) -> Any:
        if self._trial["frame"] is not None:
            return self._trial["frame"].iloc[list(indexes)].copy()
        columns = {name: self._column(key, indexes) for name, key in self._trial["columns"].items()}
        if self._trial["arrow"]:
            import pyarrow

            return (pyarrow.table if is_whole else pyarrow.RecordBatch.from_pydict)(columns)
        import pandas

        return pandas.DataFrame(columns)

    def _column(self, key: Any, indexes: Sequence[int], is_argument: bool = False) -> Any:
        rows = self._trial["rows"]
        values = [rows[index] if key is None else rows[index][key] for index in indexes]
        schema = self._trial["schema"]
        spark_type: Any = schema[key].dataType if schema else getattr(values[0], "__UDT__", None)
        # MLlib's vector is an object in a DataFrame, but a struct of its fields as an argument.
        if hasattr(spark_type, "serialize") and (is_argument or self._trial["arrow"]):
            values = [None if each is None else spark_type.serialize(each) for each in values]
            spark_type = spark_type.sqlType()
        if self._trial["engine"] != "spark" or hasattr(spark_type, "serialize"):
            import pandas

            return pandas.Series(values)
        from ..results.spark_types import as_arrow, as_pandas

        # The type is that of the whole column, whichever rows the batch has.
        whole = [] if spark_type else [row if key is None else row[key] for row in rows]
        array = as_arrow(values, spark_type, whole)
        return array if self._trial["arrow"] else as_pandas(array, struct_as_frame=is_argument)
