"""Decides on what, and in which way, the target calls the function."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, cast

from ...constants import Way
from ...report import CheckError, Finding, code_list
from ..cell.hand_offs import MERGES
from ..cell.usage import FunctionUsage
from ..engines import Shipment, is_spark_frame
from ..load.launch import Checkpoint
from ..spark.conventions import (
    CONVENTION_OF_EVAL_TYPE,
    CONVENTION_OF_METHOD,
    Convention,
    packages_required,
)
from .parameters import likely_ways, parameters_of
from .samples import Sample, local_sample
from .spark_rows import as_spark_data, take_sample
from .trial import Application, Trial

_TAKES_COLUMNS = ("columns", "table", "series", "series iterator")
_WITH_ARGUMENTS = ("value", "arrow value", "series", "scalar", "frame", "arrow array")


class Planner:
    def __init__(self, name: str, shipment: Shipment, usage: FunctionUsage) -> None:
        self._name = name
        self._shipment = shipment
        self._usage = usage
        self._for_spark = shipment.engine == "spark"
        # None unless a UDF or a cell shows it.
        self._known = CONVENTION_OF_METHOD.get(usage.method or "") if self._for_spark else None
        if shipment.eval_type is not None:
            self._known = CONVENTION_OF_EVAL_TYPE.get(shipment.eval_type)
        self.parameters = parameters_of(shipment.function, shipment.is_table)

    @property
    def way(self) -> Way | None:
        return self._known.way if self._known else None

    def way_and_columns(
        self, sample: Sample, by: str | None, is_rdd: bool
    ) -> tuple[Way | None, list[Any] | None]:
        """Without a way, if there is only a guess among several."""
        if self._shipment.eval_type is not None and self._known is None:
            return "series iterator", list(sample.columns.values())
        conventions = self._conventions(cast("Way | None", by), sample.columns, is_rdd)
        if conventions[1:] or (self._usage.method == MERGES and by is None):
            return None, None
        return conventions[0].way, self._pick(sample.columns, conventions)[0].picked

    def packages_required(self, trial: Trial | None) -> list[str]:
        convention = trial.conventions[0] if trial and trial.is_sample else self._known
        return packages_required(convention) if convention and self._for_spark else []

    def signature_problems(self) -> list[Finding]:
        """Spark counts a grouped function's parameters to decide whether it gets the key."""
        name, count = self._name, self.parameters.counted_by_spark
        is_grouped = self._known is not None and self._known.way == "frame"
        if not is_grouped or count is None or (count in (1, 2) and self.parameters.accepts(count)):
            return []
        message = (
            f"Spark cannot call `{name}` on a group. It passes one argument for each parameter "
            f"that it counts, and needs one or two. Here it counts {count}, which includes any "
            "`self` and those with a default, but not `*args`."
        )
        fix = "Give Spark a lambda that calls it, with the parameters `rows` or `key, rows`."
        return [Finding(name, message, fix)]

    def with_arguments(self, arguments: Any) -> Trial:
        if not isinstance(arguments, (tuple, list)):
            arguments = (arguments,)  # As in `args=(5)`.
        if not self.parameters.accepts(len(arguments)):
            raise self._mismatch(f"it was given {len(arguments)}. Correct the arguments")
        convention = self._known or Convention("columns")
        if convention.way != "table":
            is_checked = convention.form in _WITH_ARGUMENTS and not convention.iterates
            convention = Convention("columns", convention.form if is_checked else None)
        sample, picked = Sample([tuple(arguments)], {}), [Application([*range(len(arguments))])]
        return replace(self._trial(sample, [convention], picked), is_sample=False)

    def with_sample(
        self, given: Any, chosen: str | None, timeout_seconds: float, checkpoint: Checkpoint
    ) -> Trial:
        take = partial(take_sample, timeout_seconds=timeout_seconds, checkpoint=checkpoint)
        by = cast("Way | None", chosen)
        is_other_udf = self._shipment.eval_type is not None and self._known is None
        if is_other_udf or (self._for_spark and self._usage.method == MERGES and by is None):
            raise CheckError(
                "bad_sample",
                f"Spark does not call `{self._name}` on one set of rows, so a sample cannot stand "
                "for its input. Give it arguments.",
            )
        data = as_spark_data(given)
        if is_spark_frame(data):
            return self._with_spark_frame(data, by, take)
        sample = local_sample(given, self._for_spark) if data is None else take(data)
        conventions = self._conventions(by, sample.columns, is_rdd=data is not None)
        picked = self._pick(sample.columns, conventions, sample.rows[0])
        return self._trial(sample, conventions, picked)

    def _with_spark_frame(self, frame: Any, by: Way | None, take: Callable[[Any], Sample]) -> Trial:
        columns = {name: index for index, name in enumerate(frame.columns)}
        conventions = self._conventions(by, columns)
        by_column = len(conventions) == 1 and conventions[0].way in _TAKES_COLUMNS
        # Only Spark can work out an expression, so it selects the columns of all uses at once.
        wanted: dict[str, Any] = {}
        applications = []
        for use in self._usage.uses if by_column else ():
            with suppress(Exception):  # The cell's columns are not this DataFrame's.
                if use.columns and len(frame.select(*use.columns).columns) == len(use.columns):
                    wanted |= {repr(each): each for each in use.columns}
                    picked = [list(wanted).index(repr(each)) for each in use.columns]
                    applications.append(Application(picked, use.keywords))
        if not applications:
            return self._trial(take(frame), conventions, self._pick(columns, conventions))
        return self._trial(take(frame.select(*wanted.values())), conventions, applications)

    def _trial(
        self, sample: Sample, conventions: list[Convention], applications: list[Application]
    ) -> Trial:
        keys = [sample.columns.get(name) for name in self._usage.keys]
        if _has_null(sample.rows[0]):  # Then a `TypeError` says nothing against the first guess.
            conventions = conventions[:1]
        return Trial(
            sample,
            conventions,
            self.parameters,
            applications,
            keys=[] if None in keys else keys,
            return_type=self._return_type() if conventions[0].form else None,
            start=self._usage.start,
            engine=self._shipment.engine,
        )

    def _return_type(self) -> Any:
        declared = self._shipment.return_type or self._usage.schema
        if isinstance(declared, str):
            with suppress(Exception):
                from pyspark.sql.types import _parse_datatype_string

                return _parse_datatype_string(declared)
        return declared if hasattr(declared, "typeName") else None

    def _conventions(
        self, by: Way | None, columns: dict[str, Any], is_rdd: bool = False
    ) -> list[Convention]:
        known = self._known
        if known and (by in (None, known.way) or self._shipment.eval_type is not None):
            if known.form == "pickle" and self._usage.results_are_rows:
                return [known._replace(form="row")]
            is_unpickled = known.form == "pickle" and not self._usage.results_are_pickled
            if known.way == "frame":
                known = known._replace(takes_two=self.parameters.counted_by_spark == 2)
                if "Iterator" in self.parameters.annotations:
                    return [known._replace(way="frames", iterates=True)]
            return [known._replace(form=None) if is_unpickled else known]
        if self._usage.method == "map_partitions" and by in (None, "frame"):
            return [Convention("frame", takes_two=False)]
        if self._for_spark and "RecordBatch" in self.parameters.annotations and by is None:
            return [Convention("frames", iterates=True, arrow=True)]
        ways = [by] if by else likely_ways(self.parameters, columns, is_rdd)
        return [Convention(way) for way in ways]

    def _pick(
        self, columns: dict[str, Any], conventions: list[Convention], first: Any = None
    ) -> list[Application]:
        if not any(each.way in _TAKES_COLUMNS for each in conventions):
            # Where the way is known, the call is left to fail as the job will.
            if self.way != conventions[0].way:
                self._require_parameters_for(conventions[0])
            return [Application(None)]
        if (
            conventions[0].way == "table"
            and self.parameters.required == ["row"]
            and "row" not in columns
        ):
            return [Application(None)]  # It is given a whole table.
        keys = {**{name.lower(): key for name, key in columns.items()}, **columns}

        def named(names: list[Any], keywords: tuple[str, ...] = ()) -> list[Application]:
            found = [keys.get(e, keys.get(e.lower())) if type(e) is str else None for e in names]
            return [Application(found, keywords)] if found and None not in found else []

        applications = [e for use in self._usage.uses for e in named(use.columns, use.keywords)]
        return (
            [each for at, each in enumerate(applications) if each not in applications[:at]]
            or named(self.parameters.required)
            or [Application(self._all_columns(columns, conventions, first))]
        )

    def _all_columns(
        self, columns: dict[str, Any], conventions: list[Convention], first: Any
    ) -> list[Any] | None:
        """None if the row itself is the one argument."""
        parameters, way = self.parameters, conventions[0].way
        # Each list or dict is one value of an array or a map.
        is_one_value = isinstance(first, (list, dict)) and len(columns) > 1
        if (not columns or is_one_value) and parameters.accepts(1) and parameters.most == 1:
            return None
        fits = parameters.accepts(len(columns))
        if way == "series iterator":  # Its one parameter is annotated with a type for each column.
            annotated = re.findall(r"Series|DataFrame|Array", parameters.annotations)
            fits = len(annotated) in (0, len(columns))
        if columns and fits:
            return list(columns.values())
        if not parameters.most:
            return []
        if parameters.accepts(1) and (not columns or way == "table" or len(conventions) > 1):
            return None
        listed = code_list(list(columns)[:20]) or "one value in a row"
        raise self._mismatch(
            f"the sample has {listed}. Choose its columns, in the order of the parameters"
        )

    def _require_parameters_for(self, convention: Convention) -> None:
        way = convention.way
        takes_one = way in ("row", "value") or convention.takes_two is False
        counts = (2,) if way.startswith("pairs") else (1,) if takes_one else (1, 2)
        if not any(map(self.parameters.accepts, counts)):
            raise self._mismatch(f"called by {way} it would get {counts[0]}. Give it arguments")

    def _mismatch(self, rest: str) -> CheckError:
        names = self.parameters.required
        takes = f"takes {code_list(names)}" if names else "needs no argument"
        return CheckError("bad_sample", f"`{self._name}` {takes}, but {rest}.")


def _has_null(row: Any) -> bool:
    values = row.values() if isinstance(row, dict) else row if isinstance(row, tuple) else [row]
    return any(each is None for each in values)
