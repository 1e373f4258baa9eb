"""Chooses what the executors run, and when a process here answers instead."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from types import FunctionType
from typing import Any

from ...constants import EXECUTORS
from ...origins import class_names
from ...report import CheckError, Finding, Report, one_line
from ..cell.syntax import template
from ..cell.uses import FUNCTION, ROWS, Use
from ..data.spark_rows import as_spark_data, take_sample
from ..dumped import Dumped
from ..engines import is_spark_frame, is_spark_udf, unwrap
from ..load.absence import Absences
from ..load.findings import Explainer
from ..load.versions import packages_used
from ..options import CheckOptions
from ..spark.failures import Failure
from ..spark.jobs import Jobs, OutOfTime
from .executors import Executors, Nodes, Outcome, SparkSample, ask_nodes, values_kept
from .stale import stale_udfs
from .verdict import SparkCheck

_RDD_METHODS = {"row": "map", "value": "mapValues", "partition": "mapPartitions"}
_MOST_SKIPPED = 3


def check_in_session(dumped: Dumped, options: CheckOptions, session: Any) -> Report:
    """`session` is a `SparkContext`, or the session of Spark Connect."""
    report = _check(dumped, options, session)
    is_known = options.by or dumped.usage.method or dumped.shipment.eval_type
    if report.call_ending == "failed" and options.sample is not None and not is_known:
        return replace(report, warnings=[*report.warnings, _guessed(report.function)])
    return report


def _check(dumped: Dumped, options: CheckOptions, session: Any) -> Report:
    report, recording = dumped.report, dumped.locator.recording
    stale = list(stale_udfs(report.function, dumped.fn, dumped.usage, recording))
    if outdated := [finding for is_code, finding in stale if is_code]:
        return replace(report, problems=outdated, is_stale=True)
    report.warnings.extend(finding for _, finding in stale)
    is_chosen = options.python is not None or options.environment is not None
    if is_chosen or not options.wants_a_call or report.serializer != "pyspark":
        return dumped.check_here(options)

    jobs = Jobs(session, options.timeout_seconds, dumped.checkpoint)
    packages = [*packages_used(recording, dumped.code.imports), "pandas", "pyarrow"]
    data, sample = as_spark_data(options.sample), None
    if data is not None:
        taken = take_sample(data, jobs.timeout_seconds, jobs.checkpoint)
        sample = SparkSample(data, options.sample_text, taken)
    try:
        nodes = ask_nodes(jobs, packages)
        if isinstance(nodes, Failure):
            return _no_python(report, nodes)
        placement = replace(dumped.placement, has_package=nodes.has_package, warnings=[])
        dumped = replace(dumped, placement=placement)
        is_for_spark = sample or (options.sample is None and options.args is None)
        if is_for_spark and not recording.has_stand_ins:
            executors = Executors(jobs, dumped.shipment, sample, may_watch=not stale)
            answer = _on_executors(dumped, options, executors, sample, nodes)
            if answer is not None:
                return answer
    except OutOfTime:
        report.warnings.append(_out_of_time(report.function, options.timeout_seconds))
    return dumped.check_here(options)


def _on_executors(
    dumped: Dumped,
    options: CheckOptions,
    executors: Executors,
    sample: SparkSample | None,
    nodes: Nodes,
) -> Report | None:
    """None if there is no use that Spark can run."""
    outcome, by = Outcome(), options.by
    uses = [each for each in dumped.usage.uses if bool(each.rows) == bool(sample)]
    named = [each for each in uses if not sample or sample.rows_of(each)]
    with values_kept([*dumped.locator.recording.accumulators, *_accumulators_of(uses)]):
        if by in (None, dumped.planner.way) or dumped.shipment.eval_type:
            executors.apply(named or uses, outcome)
        if named:
            dumped.report.warnings.extend(_not_run(*e) for e in outcome.skipped[:_MOST_SKIPPED])
        if sample and not outcome.ran:
            executors.apply(_plain_use(dumped, sample, by), outcome)
    if not outcome.ran:
        return None

    def check_here(rows: Any, use: Use | None) -> Report:
        if rows is not None and use is not None:
            with suppress(CheckError):  # We cannot call such a function, or not on such rows.
                one_use = replace(dumped, usage=replace(dumped.usage, uses=[use]))
                return one_use.check_here(replace(options, sample=rows))
        return dumped.check_here(replace(options, sample=None, run=False))

    explainer = Explainer(dumped.locator, Absences("spark", "pyspark"))
    return SparkCheck(dumped.shipment, explainer, check_here, sample).report(outcome, nodes)


def _accumulators_of(uses: list[Use]) -> Iterator[Any]:
    """Those that the steps before the function name, themselves or in a function of theirs."""
    for use in uses:
        values = [use.names.get(each) for each in use.read]
        for function in (unwrap(each).function for each in list(values)):
            if type(function) is FunctionType:
                values += map(function.__globals__.get, function.__code__.co_names)
        yield from (each for each in values if "Accumulator" in class_names(each, "pyspark"))


def _plain_use(dumped: Dumped, sample: SparkSample, by: str | None) -> list[Use]:
    """For a function that no cell applies to such rows. There is none if its way is a guess."""
    udf = dumped.fn if is_spark_udf(dumped.fn) else dumped.usage.udf
    name, planner, is_frame = dumped.report.function, dumped.planner, is_spark_frame(sample.data)
    way, picked = planner.way_and_columns(sample.taken, by, is_rdd=not is_frame)
    rows = ast.Name(ROWS, ast.Load())
    use = partial(Use, rows=rows, names={FUNCTION: udf or dumped.fn})
    if udf and is_frame and picked is not None:
        columns = [sample.data.columns[each] for each in picked]
        quoted = [f"`{each.replace('`', '``')}`" for each in columns]
        shown = f"{name}({', '.join(map(repr, columns))})".replace("`", "'")
        code = f"rows.select({FUNCTION}(*{quoted}))"
        if way == "table":
            outer = f"[__import__('pyspark').sql.functions.col(e).outer() for e in {quoted}]"
            code = f"rows.lateralJoin({FUNCTION}(*{outer}))"
        return [use(shown, template(code, rows=rows), columns=columns)]
    if udf or way not in _RDD_METHODS or len(planner.parameters.required) > 1:
        return []
    # Only a cell can show that Spark is to iterate over what a plain function returns.
    gives_rows = way != "partition" or planner.parameters.is_generator
    if way != "partition" and planner.parameters.is_generator:
        method = "flatMap" if way == "row" else "flatMapValues"
    else:
        method = _RDD_METHODS[way] if gives_rows else "foreachPartition"
    node = template(f"rows.{method}({FUNCTION})", rows=rows)
    return [use(f"{method}({name})", node, method=method)]


def _no_python(report: Report, failure: Failure) -> Report:
    message = f"The session's executors cannot run Python: {one_line(failure.error, 500)}"
    fix = "Point PYSPARK_PYTHON at the kernel's version of Python, and start a new session."
    problem = Finding("PYSPARK_PYTHON", message, fix, failure.traceback or None)
    return replace(report, stage="load", problems=[problem], environment=EXECUTORS)


def _not_run(use: Use, failure: Failure) -> Finding:
    return Finding(
        use.text,
        f"Spark could not run `{use.text}` as the cell has it: {one_line(failure.error, 300)}",
        "Run the cells that it needs, and check its columns against the sample's.",
    )


def _guessed(name: str) -> Finding:
    message = f"No cell hands `{name}` to Spark, so the way it was called is a guess."
    return Finding(name, message, "Check the function that calls it, or give it arguments.")


def _out_of_time(name: str, seconds: float) -> Finding:
    message = (
        f"Spark's job did not end within {seconds:g} seconds, and was cancelled. This answer is "
        "from a process on the kernel's machine, and not from the executors."
    )
    fix = "Wait for the session's other jobs, or try it on fewer rows, as with `.limit(50)`."
    return Finding(name, message, fix)
