"""Has the session's own executors run the cell's uses of the function, on the sample."""

from __future__ import annotations

import ast
import copy
import pickle
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from ...origins import class_names
from ..cell.evaluation import evaluate
from ..cell.purity import consumer_in
from ..cell.syntax import UNDEFINED, chain_of, dotted_name, look_up, replaced
from ..cell.uses import ROWS, VIEW, Use
from ..data.samples import Sample
from ..data.spark_rows import MAX_SPARK_ROWS, with_rows
from ..engines import Shipment, is_spark_frame
from ..spark.failures import Failure, Misfit, read_failure
from ..spark.jobs import Jobs, OutOfTime, session_of
from ..spark.udf_internals import as_no_first_use

_GETS_A_PARTITION = re.compile(r"(map|foreach)Partition.*|mapIn(Pandas|Arrow)|runJob")
_OF_A_FRAME = re.compile(r"|sql|foreach.*|mapIn.*|apply.*|transformWith.*")
# PySpark's numbers for the UDFs whose results Spark may change without an error.
_WATCHED = (100, 101, 200)
_MOST_WATCHED_BYTES = 2**22
_HOLE = ast.Name(ROWS, ast.Load())


class Nodes(NamedTuple):
    """What an executor's Python says of itself."""

    python: str
    version: str
    has_package: dict[str, bool]


def ask_nodes(jobs: Jobs, packages: Sequence[str]) -> Nodes | Failure:
    def describe(_: object) -> tuple[Any, ...]:
        """It is nested, so that it is sent as code and not by name."""
        import importlib.util
        import platform
        import sys

        found = {e: e in sys.modules or bool(importlib.util.find_spec(e)) for e in packages}
        return sys.executable, platform.python_version(), found

    def work() -> Any:
        if hasattr(jobs.owner, "parallelize"):
            return jobs.owner.parallelize([0], 1).map(describe).collect()[0]
        from pyspark.sql.functions import udf

        described = udf(describe, "p string, v string, f map<string, boolean>", useArrow=False)
        return jobs.owner.range(1).select(described("id")).first()[0]

    answer = jobs.run(work)
    return read_failure(error) if (error := answer.exception()) else Nodes(*answer.result())


@dataclass
class Outcome:
    ran: list[Use] = field(default_factory=list)
    failure: Failure | None = None
    """Of the last one that ran."""
    fails_later: bool = False
    """The function itself ran, and a later step failed."""
    rows: Any = None
    """The DataFrame or RDD that the last one got."""
    skipped: list[tuple[Use, Failure]] = field(default_factory=list)
    results: list[tuple[Use, Any, list[Any]]] = field(default_factory=list)
    """For each use of a watched UDF: its rows, and what the function returned."""
    on_empty: Failure | None = None
    """How it fails on an empty partition."""
    has_empty: bool = False
    """The sample itself has such a partition."""


@dataclass(frozen=True)
class SparkSample:
    data: Any
    """The user's DataFrame or RDD."""
    text: str | None
    taken: Sample

    def rows_of(self, use: Use) -> ast.expr | None:
        """The use's rows with `ROWS` in this sample's place, if they come from it."""
        written = self.text and ast.dump(ast.parse(self.text.strip(), mode="eval").body)
        found = (
            replaced(rows, {each: _HOLE})
            for rows in use.lineage
            for each in chain_of(rows)
            if ast.dump(each) == written or look_up(dotted_name(each), use.names) is self.data
        )
        return next(found, None)


class Executors:
    def __init__(
        self, jobs: Jobs, shipment: Shipment, sample: SparkSample | None, may_watch: bool
    ) -> None:
        self._jobs = jobs
        self._shipment = shipment
        self._sample = sample
        self._may_watch = may_watch and hasattr(jobs.owner, "accumulator")
        self._deadline = time.monotonic() + jobs.timeout_seconds

    def apply(self, uses: list[Use], outcome: Outcome) -> None:
        """Stops at the first use that fails. Raises `OutOfTime` at the limit for all of them."""
        for use in uses:
            for is_by_name in (False, True)[: 1 + bool(self._sample)]:
                with self._watching() as results:
                    failure, rows = self._attempt(use, is_by_name)
                if not (failure and failure.is_misfit):
                    break
            else:
                outcome.skipped.append((use, failure))  # type: ignore[arg-type]
                continue
            if failure and use.alone:
                own, rows = self._attempt(replace(use, node=use.alone), is_by_name)
                outcome.fails_later, failure = not own, own or failure
            outcome.ran.append(use)
            outcome.failure, outcome.rows = failure, rows
            if failure:
                return
            outcome.results.append((use, rows, results))
            if self._sample and _GETS_A_PARTITION.fullmatch(use.method) and not outcome.on_empty:
                with suppress(OutOfTime):
                    self._try_empty(self._sample, use, outcome)

    def _try_empty(self, sample: SparkSample, use: Use, outcome: Outcome) -> None:
        nothing = SparkSample(sample.data, None, replace(sample.taken, rows=[]))
        failure, _ = self._attempt(replace(use, node=use.alone or use.node), False, nothing)
        if failure and failure.is_in_users_code:
            outcome.on_empty, data = failure, sample.data
            rows = sample.rows_of(use)
            if _HOLE in (rows, getattr(rows, "value", None)) and not sample.taken.is_cut:
                rdd = data.rdd if is_spark_frame(data) else data
                counts = self._run(rdd.mapPartitions(lambda e: [sum(1 for _ in e)]).collect)
                outcome.has_empty = not counts.exception() and 0 in counts.result()

    def _run(self, work: Any) -> Any:
        return replace(self._jobs, timeout_seconds=self._deadline - time.monotonic()).run(work)

    def _attempt(
        self, use: Use, is_by_name: bool, other: SparkSample | None = None
    ) -> tuple[Failure | None, Any]:
        """`is_by_name` takes a column of any DataFrame for the sample's column of that name."""
        names = {name: each for name, each in use.names.items() if each is not UNDEFINED}
        sample, got = other or self._sample, [None]
        queries: list[Any] = []

        def work() -> None:
            with ExitStack() as stack:
                changes = {}
                if sample and use.rows:
                    rows, source = with_rows(sample.data, sample.taken), sample.rows_of(use)
                    if is_by_name and is_spark_frame(rows):
                        names.update(dict.fromkeys(_frames_for_columns(use), rows))
                    needs_rdd = not (source or _OF_A_FRAME.fullmatch(use.method))
                    names[ROWS] = rows.rdd if needs_rdd and is_spark_frame(rows) else rows
                    names[ROWS] = got[0] = _evaluate(source or _HOLE, names)
                    changes[use.rows] = _HOLE
                    if use.method == "applyInPandasWithState":
                        names[ROWS] = _as_a_stream(names[ROWS])
                    if use.method == "sql" and is_spark_frame(rows):
                        stack.callback(session_of(rows).catalog.dropTempView, VIEW)
                _force(_evaluate(replaced(use.node, changes), names), bool(changes), queries)

        try:
            error = self._run(work).exception()
        finally:
            for query in queries:
                query.stop()
        # A filter may leave none of the first rows.
        if error is None or re.match(r"(\[.*\] )?(RDD is empty|Can not .* empty RDD)", str(error)):
            return None, got[0]
        failure = read_failure(error)
        is_misread = use.method == "sql" and type(error).__name__ == "ParseException"
        is_misfit = failure.is_misfit or is_misread or bool(use.rows and got[0] is None)
        return replace(failure, is_misfit=is_misfit), got[0]

    @contextmanager
    def _watching(self) -> Iterator[list[Any]]:
        """When the block ends, the list has what the function returned on the executors."""
        results: list[Any] = []
        if not (self._may_watch and self._shipment.eval_type in _WATCHED):
            yield results
            return
        from pyspark.accumulators import AddingAccumulatorParam

        pickles = self._jobs.owner.accumulator([], AddingAccumulatorParam([]))
        function, room = self._shipment.function, [_MOST_WATCHED_BYTES]

        def watched(*arguments: Any, **keywords: Any) -> Any:
            result = function(*arguments, **keywords)
            with suppress(Exception):
                if room[0] > 0 and result is not None:
                    room[0] -= len(data := pickle.dumps(result))
                    pickles.add([data] if room[0] > 0 else [])
            return result

        with as_no_first_use(lambda udf: watched if udf.func is function else None):
            yield results
        for each in pickles.value:
            with suppress(Exception):  # Only the executors have its class.
                results.append(pickle.loads(each))
        pickles.value = []  # PySpark never forgets an accumulator.


@contextmanager
def values_kept(accumulators: list[Any]) -> Iterator[None]:
    before = [copy.deepcopy(each.value) for each in accumulators]
    try:
        yield
    finally:
        for each, value in zip(accumulators, before):
            each.value = value


def _evaluate(node: ast.expr, names: dict[str, Any]) -> Any:
    if part := consumer_in(node, names):
        raise Misfit(f"The check does not read from `{ast.unparse(part)}` again.")
    return evaluate(node, names)


def _frames_for_columns(use: Use) -> Iterator[str]:
    """`df`, in `df.price` and `df["price"]`."""
    for node in (each for part in (use.node, *use.lineage) for each in ast.walk(part)):
        if isinstance(node, (ast.Attribute, ast.Subscript)) and isinstance(node.value, ast.Name):
            frame = use.names.get(node.value.id)
            is_local = frame is UNDEFINED and node.value.id == dotted_name(use.rows or _HOLE)
            is_column = not hasattr(type(frame), getattr(node, "attr", ""))
            if is_local or (is_spark_frame(frame) and is_column):
                yield node.value.id


def _as_a_stream(frame: Any) -> Any:
    source = session_of(frame).readStream.format("rate-micro-batch").option("rowsPerBatch", 1)
    return source.load().select().crossJoin(frame)


def _force(result: Any, is_bounded: bool, queries: list[Any]) -> None:
    """A streaming query is in no job group, so the caller has to stop those in `queries`."""
    if is_spark_frame(result) and result.isStreaming:
        for mode in ("update", "append"):
            with suppress(Exception):  # It takes only the mode that the cell has given it.
                writer = result.writeStream.format("noop").outputMode(mode)
                queries += [] if queries else [writer.trigger(once=True).start()]
        if not queries:
            raise Misfit("It needs more of a stream than a sample has, such as a watermark.")
        queries[0].awaitTermination()
    elif is_spark_frame(result) and is_bounded:
        result.write.format("noop").mode("overwrite").save()
    elif is_spark_frame(result):
        result.take(MAX_SPARK_ROWS)
    elif "RDD" in class_names(result, "pyspark"):
        result.count()
