"""Calls the function as an engine would: by row, by batch or by partition."""

from __future__ import annotations

import copy
import importlib
import os
import time
from collections.abc import Iterable, Iterator, Sequence
from types import CoroutineType, GeneratorType
from typing import Any

from ..constants import BATCHED, Way
from ..results.validation import Results, Unfit
from .errors import BadSample, describe
from .stand_in import StandIn, Uses

_MOST_ITEMS = 1_000_000
# The rest of the time limit is for the last row to finish in.
_SHARE_OF_THE_TIME = 0.8


class _Stopped(BaseException):
    """A limit of the check's own ended the call."""


class Calls:
    def __init__(
        self, function: Any, trial: dict[str, Any], uses: Uses, progress: int, timeout: float
    ) -> None:
        self._function = function
        if trial["is_daemon"]:
            importlib.import_module("multiprocessing").current_process().daemon = True
        self._trial = trial
        self._uses = uses
        self._progress = progress
        self._deadline = time.monotonic() + timeout * _SHARE_OF_THE_TIME
        self._row: int | None = None
        self._done = 0
        self._application = 0
        self._results: Any = None
        if self._trial["result"]:
            self._results = Results(self._trial["result"], trial["return_type"])

    def outcomes(self) -> Iterator[dict[str, Any]]:
        """The outcome, and then again with the failing row, if that takes further calls."""
        for self._application in range(len(self._trial["applications"])):  # noqa: B020
            for outcome in self._outcomes_of_application():
                yield outcome
            if outcome.keys() & {"error", "unfit", "stopped", "unloadable"}:
                return
        is_for_spark = outcome["way"] == "frames" and self._trial["engine"] == "spark"
        if outcome["way"] == "partition" or is_for_spark:
            on_empty = self._attempt(outcome["way"], ())
            yield {**outcome, "on_empty": on_empty if "error" in on_empty else None}

    def _outcomes_of_application(self) -> Iterator[dict[str, Any]]:
        everything = range(len(self._trial["rows"]))
        way, *others = self._trial["ways"]
        outcome = self._attempt(way, everything)
        # Without a cell that shows the way, such an error on the first row may be a wrong guess.
        if outcome.get("error", "").startswith(("TypeError", "AttributeError")) and not self._done:
            for other in others:
                second = self._attempt(other, everything)
                if self._done:
                    way, outcome = other, {**second, "first_error": outcome["error"]}
                    break
        yield outcome
        # A function that gives nothing back for its partition is likely to write somewhere.
        may_repeat = way in BATCHED or (way == "partition" and self._trial["gives_rows"])
        if "error" in outcome and outcome["row"] is None and may_repeat:
            yield {**outcome, **self._first_failing_row(way, outcome["error"])}

    def _attempt(self, way: Way, indexes: Sequence[int]) -> dict[str, Any]:
        outcome: dict[str, Any] = {}
        self._done = 0
        self._at(None)
        try:
            self._call(way, indexes)
        except _Stopped:
            outcome["stopped"] = True
        except BadSample as error:
            outcome["unloadable"] = str(error)
        except Unfit as unfit:
            outcome["unfit"] = unfit.args
        except BaseException as error:
            outcome = describe(error)
        return {
            **outcome,
            "way": way,
            "application": self._application,
            "row": self._row,
            "rows": self._done,
            "changed": self._results and self._results.changed,
            "stand_ins": sorted(self._uses.labels),
            "made_up": self._uses.made_up,
        }

    def _first_failing_row(self, way: Way, error: str) -> dict[str, Any]:
        """Halves the batch until one more row makes the same kind of error."""
        passing, failing, calls = 0, len(self._trial["rows"]), 0
        while failing - passing > 1:
            middle, calls = (passing + failing) // 2, calls + 1
            found = self._attempt(way, range(middle))
            if found.get("error", "").partition(":")[0] == error.partition(":")[0]:
                failing = middle
            elif found.keys() & {"error", "stopped", "unloadable"} or self._is_out_of_time():
                return {"more_calls": calls}
            else:
                passing = middle
        return {"row": failing - 1, "more_calls": calls}

    def _call(self, way: Way, indexes: Sequence[int]) -> None:
        function, rows = self._function, self._trial["rows"]
        if way in BATCHED:
            self._call_on_batches(way, indexes)
        elif way == "partition":
            items = (rows[index] for index in self._in_time(indexes, is_lazy=True))
            result = function(0, items) if self._trial["takes_two"] else function(items)
            self._take(result, lazy=Iterator)
            if self._is_out_of_time() and self._done < len(indexes):
                raise _Stopped
            self._done = len(indexes)
        elif way == "table":
            self._call_table_function(indexes)
        elif way in ("pairs", "pairs by key"):
            self._reduce(way, indexes)
        else:
            for index in self._in_time(indexes):
                arguments = self._arguments(way, index)
                self._take(self._apply(function, arguments), arguments)

    @property
    def _picked(self) -> Any:
        return self._trial["applications"][self._application][0]

    def _apply(self, function: Any, arguments: Sequence[Any]) -> Any:
        keywords = self._trial["applications"][self._application][1]
        first = len(arguments) - len(keywords)
        return function(*arguments[:first], **dict(zip(keywords, arguments[first:])))

    def _arguments(self, way: Way, index: int) -> Sequence[Any]:
        row, picked = self._trial["rows"][index], self._picked
        if way == "row" and self._trial["frame"] is not None:
            return [self._trial["frame"].iloc[index]]
        if way == "value":
            return [row[1]]
        return [row] if way == "row" or picked is None else [row[key] for key in picked]

    def _in_time(self, indexes: Iterable[int], is_lazy: bool = False) -> Iterator[int]:
        """Counts each row once the next is asked for, and stops before the time limit."""
        slowest = 0.0
        for index in indexes:
            started = time.monotonic()
            if self._done and started + slowest > self._deadline:
                self._deadline = 0
                if is_lazy:
                    break
                raise _Stopped
            self._at(index)
            yield index
            self._done += 1
            slowest = max(slowest, time.monotonic() - started)
        self._at(None)

    def _is_out_of_time(self) -> bool:
        return time.monotonic() > self._deadline

    def _at(self, index: int | None) -> None:
        """Leaves the row where the kernel finds it, even if this process crashes or hangs."""
        self._row = index
        os.pwrite(self._progress, f"{'' if index is None else index:<9}".encode(), 0)

    def _take(self, result: Any, arguments: Sequence[Any] = (), lazy: Any = GeneratorType) -> None:
        """A coroutine or a `lazy` result has not run the function's code yet."""
        if type(result) is CoroutineType and not self._results:
            result = importlib.import_module("asyncio").run(result)
        items: Iterable[Any] = [result]
        if self._trial["iterates"] or (issubclass(type(result), lazy) and not self._results):
            items = _items_of(result)
        for count, item in enumerate(items):
            # What a stand-in has touched says nothing about the real result.
            if self._results and not self._uses.labels:
                self._results.check(item, arguments)
            if count >= _MOST_ITEMS or (count and time.monotonic() > self._deadline > 0):
                raise _Stopped

    def _reduce(self, way: Way, indexes: Sequence[int]) -> None:
        totals: dict[Any, Any] = {}
        calls = 0
        try:
            for index in self._in_time(indexes):
                row = self._trial["rows"][index]
                key, value = row if way == "pairs by key" else (None, row)
                if self._trial["start"] and key not in totals:
                    totals[key] = copy.deepcopy(self._trial["start"][0])
                if key in totals:
                    value, calls = self._function(totals[key], value), calls + 1
                totals[key] = value
            if not calls:  # No two rows share a key, but two values of the column may meet.
                values = list(totals.values())
                self._function(values[0], values[-1])
        except BaseException:
            self._done = self._done if calls else 0
            raise

    def _call_table_function(self, indexes: Sequence[int]) -> None:
        table = self._function()
        try:
            for index in self._in_time(indexes):
                self._take_rows(self._apply(table.eval, self._arguments("columns", index)))
        except Exception as error:
            if type(error).__name__ != "SkipRestOfInputTableException":
                raise
        if hasattr(table, "terminate"):
            self._take_rows(table.terminate())
        if hasattr(table, "cleanup"):
            table.cleanup()

    def _take_rows(self, rows: Any) -> None:
        self._take(() if rows is None else rows)

    def _call_on_batches(self, way: Way, indexes: Sequence[int]) -> None:
        from .batches import Batches

        batches = Batches(self._trial, self._picked)
        for key, group in batches.groups(indexes):
            if self._done and self._is_out_of_time():
                raise _Stopped
            try:
                arguments = batches.arguments(way, group)
            except Exception as error:
                raise BadSample(describe(error)["error"]) from None
            if way in ("frame", "frames") and self._trial["takes_two"]:
                arguments.insert(0, StandIn("key", self._uses) if key is None else key)
            self._take(self._apply(self._function, arguments), arguments, lazy=Iterator)
            if way == "series iterator" and self._results and not self._uses.labels:
                self._results.check_total(len(group))
            self._done += len(group)


def _items_of(result: Any) -> Iterator[Any]:
    try:
        return iter(result)  # type: ignore[no-any-return]
    except TypeError:
        what = "`None`" if result is None else f"an object of type `{type(result).__name__}`"
        fix = "Yield the items, or return a list of them, even an empty one."
        raise Unfit(f"{what}, where Spark needs something to iterate over", fix) from None
