"""Takes the verdict from Spark. Our own call only finds the failing row and words the cause."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from types import FunctionType
from typing import Any

from ...constants import EXECUTORS, Stage
from ...report import Finding, Report, code_list, one_line
from ...results.validation import Results, Unfit
from ..cell.uses import Use
from ..engines import Shipment
from ..load.findings import Explainer, on_empty_partition
from ..spark.conventions import CONVENTION_OF_EVAL_TYPE, result_rules
from ..spark.failures import Failure
from .executors import Nodes, Outcome, SparkSample

OwnCheck = Callable[[Any, "Use | None"], Report]
"""Loads the function in a process here. Given rows and their use, it also calls the function."""

_MOST_SHOWN = 3
# PySpark's numbers for the UDFs whose results are pickled, and become null if they misfit.
_PICKLED = (100, 300)
_IS_SILENT = re.compile("turns into null|name of a Java object")


@dataclass(frozen=True)
class SparkCheck:
    shipment: Shipment
    explainer: Explainer
    own_check: OwnCheck
    sample: SparkSample | None

    def report(self, outcome: Outcome, nodes: Nodes) -> Report:
        changed: list[Finding] = []
        if outcome.failure and outcome.fails_later:
            problems = [self._in_a_later_step(outcome.failure)]
            own = replace(self.own_check(None, None), stage="call", problems=problems)
            own = replace(own, call_ending="unfit")
        elif outcome.failure:
            own = self.own_check(outcome.rows, outcome.ran[-1])
            own = self._failed(own, outcome.failure)
        else:
            own = self._passed(outcome, changed)
        if outcome.on_empty:
            finding = on_empty_partition(self._worded(outcome.on_empty))
            if outcome.has_empty and own.ok:
                finding = replace(finding, message=f"{finding.message} The sample has one.")
                own = replace(own, stage="call", problems=[finding], call_ending="failed")
            else:
                changed.append(finding)
        rows = len(self.sample.taken.rows) if self.sample else 0
        return replace(
            own,
            warnings=[*own.warnings, *changed],
            environment=EXECUTORS,
            python=nodes.python,
            python_version=nodes.version,
            called=own.stage != "load",
            call_summary=self._summary(outcome, rows, own),
            rows=rows if own.ok else own.rows,
        )

    def _passed(self, outcome: Outcome, changed: list[Finding]) -> Report:
        """Spark stores null for some results, and says nothing."""
        own = None
        for use, rows, results in outcome.results:
            unfit = self._misfit(results, changed)
            is_unseen = not results and self.shipment.eval_type in _PICKLED
            if own is None and (unfit or is_unseen):
                own = self.own_check(rows, use)
                if own.call_ending == "unfit" and _IS_SILENT.search(own.problems[0].message):
                    return replace(own, problems=own.problems[:1])
            if own is not None and unfit:
                return replace(own, stage="call", problems=[unfit], call_ending="unfit")
        if own is None or own.called:
            own = self.own_check(None, None)
        # What the bytecode shows may still be met by other rows.
        warnings = [*own.warnings, *(own.problems if own.stage == "call" else ())]
        return replace(own, stage="ok", problems=[], warnings=warnings, call_ending="finished")

    def _misfit(self, results: list[Any], changed: list[Finding]) -> Finding | None:
        if not results or self.shipment.return_type is None:
            return None
        convention, name = (
            CONVENTION_OF_EVAL_TYPE[self.shipment.eval_type or 0],
            self.explainer.name,
        )
        checked = Results(result_rules(convention), self.shipment.return_type)
        try:
            for each in results:
                checked.check(each, ())
        except Unfit as unfit:
            what, fix = unfit.args
            return (
                Finding(name, f"`{name}` returned {what}.", fix)
                if _IS_SILENT.search(what)
                else None
            )
        if checked.changed and "cannot hold" not in checked.changed[0] and not changed:
            what, fix = checked.changed
            changed.append(Finding(name, f"`{name}` returned {what}.", fix))
        return None

    def _failed(self, own: Report, failure: Failure) -> Report:
        def is_the_same(finding: Finding) -> bool:
            text = f"{finding.message} {finding.traceback}"
            return f"`{failure.module}`" in text or (failure.kind in text and not failure.module)

        worded = self._worded(failure)
        same = [each for each in own.problems if is_the_same(each)]
        if type(self.shipment.function) is FunctionType and not _is_from_a_call(failure):
            same = [each for each in same if "raised an" not in each.message]
        # Spark's own error about a result, a load or a crash has none of our words.
        is_indirect = not (failure.is_in_users_code or failure.module)
        if not same and is_indirect and not any("raised an" in e.message for e in own.problems):
            shown = failure.traceback or failure.error
            same = [replace(e, traceback=e.traceback or shown) for e in own.problems]
        if same:
            ending = own.call_ending if own.stage == "load" else own.call_ending or "failed"
            own = replace(own, problems=same, call_ending=ending)
        else:
            same = [each for each in own.warnings if each.traceback and is_the_same(each)]
            stage: Stage = "load" if failure.module and not failure.is_in_users_code else "call"
            warnings = [each for each in own.warnings if each not in same]
            own = replace(own, stage=stage, problems=same or [worded], warnings=warnings)
            own = replace(own, call_ending="failed" if stage == "call" else None, rows=0)
        return own

    def _worded(self, failure: Failure) -> Finding:
        name = self.explainer.name
        if _is_from_a_call(failure):
            call = {"error": failure.error, "traceback": failure.traceback}
            return self.explainer.raised(
                {**call, "module": failure.module, "has_frames": failure.is_in_users_code}
            )
        message = f"Spark fails with {one_line(failure.error, 400)}"
        fix = "Correct the function, its declared type, or the way that the cell uses it."
        return Finding(name, message, fix, failure.traceback or None)

    def _in_a_later_step(self, failure: Failure) -> Finding:
        name, error = self.explainer.name, one_line(failure.error, 400)
        functions = re.findall(r", in (\w+)$", failure.traceback, re.M)
        where = f", in `{functions[-1]}`," if functions else ""
        message = f"`{name}` runs, and then a later step of the cell{where} fails with {error}"
        fix = f"Compare what `{name}` returns with what that step expects. Either may be wrong."
        return Finding(name, message, fix, failure.traceback or None)

    def _summary(self, outcome: Outcome, rows: int, own: Report) -> str:
        texts = list(dict.fromkeys(each.text for each in outcome.ran))
        if outcome.failure:
            texts = [outcome.ran[-1].text]
        more = f" and {len(texts) - _MOST_SHOWN} more" if texts[_MOST_SHOWN:] else ""
        first = "the first " if self.sample and self.sample.taken.is_cut else ""
        on = f" on {first}{rows:,} row{'s' * (rows != 1)}" if rows else ""
        again = " It was called again here, to find the row." if own.called and not own.ok else ""
        return f"Spark ran {code_list(texts[:_MOST_SHOWN])}{more}{on}.{again}"


def _is_from_a_call(failure: Failure) -> bool:
    return bool(failure.is_in_users_code or failure.module or "argument" in failure.error)
