"""After `df = df.withColumn("a", f("a"))`, only the plan of `df` has the rows that `f` gets."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from ...report import Finding, Report
from ..cell.usage import FunctionUsage
from ..cell.uses import Use
from ..options import CheckOptions
from ..spark.jobs import session_of

_ARGUMENTS = r"(?:(?!\)#| AS ).)*"


def before_the_function(
    options: CheckOptions, usage: FunctionUsage, function: Any, report: Report
) -> CheckOptions:
    """Makes the sample the input of the function's first use, or else warns."""
    frame, first, variable = options.sample, usage.uses[0], str(usage.replaced)
    name = getattr(function, "__name__", type(function).__name__)
    names = "|".join(re.escape(each) for each in (name, usage.registered) if each)
    columns = "".join(rf"(?={_ARGUMENTS}\b{re.escape(each)}#)" for each in _named(first))
    inputs = []
    with suppress(Exception):  # It is no DataFrame of a classic session.
        inputs = list(_inputs(frame, re.compile(rf"(?<!\w)({names})\({columns}", re.I)))
    if not inputs or (inputs[1:] and name == "<lambda>"):
        message = (
            f"A cell replaces `{variable}` with the output of `{report.function}`, which the "
            "sample may hold."
        )
        fix = "Give the output another name, and run the cells again."
        report.warnings.append(Finding(variable, message, fix))
        return options
    if len(inputs) > sum({*_named(first)} <= {*_named(each)} for each in usage.uses):
        message = f"`{variable}` has been through `{first.text}` {len(inputs)} times."
        fix = f"Run the cells that make `{variable}` again, each once."
        report.warnings.append(Finding(variable, message, fix))
    usage.uses = [replace(each, lineage=each.lineage[-1:]) for each in usage.uses]
    text = ast.unparse(first.lineage[-1]) if first.lineage else None
    return replace(options, sample=inputs[-1], sample_text=text)


def _named(use: Use) -> list[str]:
    return [each for each in use.columns if type(each) is str]


def _inputs(frame: Any, applied: re.Pattern[str]) -> Iterator[Any]:
    """Of the plan's steps that match, the latest first."""
    spark = session_of(frame)
    datasets = getattr(spark._jvm, frame._jdf.getClass().getName())
    pending = [frame._jdf.queryExecution().analyzed()]
    for step in pending:
        children = step.children()
        children = [children.apply(each) for each in range(children.size())]
        pending += children
        text = step.simpleString(10_000)
        # Spark gives a grouped function's input its keys a second time.
        if len(children) == 1 and applied.search(text) and not text.startswith("FlatMap"):
            rows = datasets.ofRows(spark._jsparkSession, children[0])
            yield type(frame)(rows, vars(frame).get("sql_ctx", spark))
