"""Says what happened when the target called the function, and whose fault that is."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from ...constants import CallEnding
from ...report import CheckError, Finding, code_list, size_text
from ..data.trial import Trial
from ..load.findings import Explainer, on_empty_partition
from ..load.launch import TargetRun

_MUCH_OUTPUT_BYTES = 2**20
_WITH_REAL_VALUES = "Only a worker has the real value. Try the function there on a little data."
_WAYS = {
    "row": "once for each row",
    "value": "with the value of each pair",
    "columns": "once for each row, with {columns}",
    "table": "once for each row, with {columns}",
    "pairs": "on two values at a time",
    "pairs by key": "on two values of a key at a time",
    "partition": "with the rows as one partition",
    "series": "with {columns} as one batch",
    "series iterator": "with an iterator over one batch of {columns}",
    "frame": "with a DataFrame of {groups}",
    "frames": "with an iterator over one DataFrame",
}


class CallOutcome:
    def __init__(self, trial: Trial, explainer: Explainer) -> None:
        self._trial = trial
        self._explainer = explainer
        self._name = explainer.name
        self._picked = trial.applications[0].picked
        self.ending: CallEnding = "finished"
        self.summary: str | None = None
        self.rows = 0
        self.problems: list[Finding] = []
        self.warnings: list[Finding] = []

    def read_unfinished(self, run: TargetRun, has_stand_ins: bool) -> None:
        """The process ended before the call did."""
        way = self._trial.conventions[0].way
        self._picked = None if self._trial.applications[1:] else self._picked
        problem = self._on_row(self._explainer.ended(run, "Calling"), {"row": run.row, "way": way})
        if has_stand_ins and run.ending != "exit":
            message = f"{problem.message} A stand-in may have kept it from ending."
            self.ending, self.warnings = "stopped", [replace(problem, message=message)]
        else:
            self.ending, self.problems = "failed", [problem]
        self.summary = self._how(way)

    def read(
        self, run: TargetRun, driver_only: list[Finding], remote_files: list[str], for_ray: bool
    ) -> None:
        """`remote_files` are those that a worker has and the target does not."""
        call, name = run.events["call"], self._name
        if "unloadable" in call:
            raise CheckError(
                "bad_sample",
                f"The data does not load in the target ({call['unloadable']}). Give plain values.",
            )
        self._picked = self._trial.applications[call["application"]].picked
        self.rows = call["rows"] if self._trial.is_sample else 0
        if "error" in call:
            self._read_error(call, driver_only, _unavailable(call, remote_files, for_ray))
        elif "unfit" in call:
            what, fix = call["unfit"]
            problem = Finding(name, f"`{name}` returned {what}.", fix)
            self.ending, self.problems = "unfit", [self._on_row(problem, call)]
        elif "stopped" in call:
            self.ending = "stopped"
            message = f"The call of `{name}` was stopped at the check's limit of time or items."
            self._warn(message, "Try it on fewer rows, or raise the time limit.")
        self.summary = self._how(call["way"], call.get("more_calls", 0))
        if run.output_bytes > _MUCH_OUTPUT_BYTES:
            message = f"`{name}` printed {size_text(run.output_bytes)} of output."
            self._warn(message, "Print less: it goes to a worker's log.")
        if call.get("on_empty") and not call["on_empty"]["made_up"]:
            self.warnings.append(on_empty_partition(self._explainer.raised(call["on_empty"])))
        if call["changed"]:
            self._warn(f"`{name}` returned {call['changed'][0]}.", call["changed"][1])
        if "first_error" in call:
            first = self._way(self._trial.conventions[0].way)
            message = f"Called {first}, `{name}` raised {call['first_error'].rstrip('.')}."
            self._warn(message, "If that is how the job calls it, correct the error.")
        if call["stand_ins"] and not (self.ending == "stopped" and "error" in call):
            listed = code_list(call["stand_ins"])
            message = f"The call used a stand-in for {listed}, so it may go otherwise on a worker."
            self.warnings.append(Finding(call["stand_ins"][0], message, _WITH_REAL_VALUES))

    def _read_error(
        self, call: dict[str, Any], driver_only: list[Finding], unavailable: str | None
    ) -> None:
        problem = self._explainer.raised(call)
        if unavailable:
            self.ending = "stopped"
            message = f"The call of `{self._name}` stopped where it needed {unavailable}."
            self._warn(message, _WITH_REAL_VALUES, problem.traceback)
            return
        if driver_only and "pyspark" in call["packages"]:
            # PySpark's own error is a bare `AssertionError`, or about a session.
            at_fault = max(driver_only, key=lambda e: (problem.traceback or "").rfind(e.path))
            message = at_fault.message.replace(" may use ", " uses ", 1)
            problem = replace(at_fault, message=message, traceback=problem.traceback)
        self.ending, self.problems = "failed", [self._on_row(problem, call)]

    def _warn(self, message: str, fix: str, traceback: str | None = None) -> None:
        self.warnings.append(Finding(self._name, message, fix, traceback))

    def _on_row(self, problem: Finding, call: dict[str, Any]) -> Finding:
        trial, index = self._trial, call["row"]
        was_reading = call["way"] == "partition" and "more_calls" not in call
        if index is None or not trial.is_sample:
            return problem
        is_by_column = len(trial.conventions) == 1
        values = trial.sample.describe(index, self._picked if is_by_column else None)
        if "NoneType" in problem.message and "None" in values:
            problem = replace(problem, fix="Handle `None` in the function, or leave such rows out.")
        # A function may read ahead in its partition.
        lead = "It had just read" if was_reading else "The failing row is"
        row = f"{lead} row {index + 1:,} of the sample: `{values}`."
        return replace(problem, message=f"{problem.message.rstrip('.')}. {row}")

    def _how(self, way: str, more_calls: int = 0) -> str | None:
        sample = self._trial.sample
        if not self._trial.is_sample:
            return None
        count = len(sample.rows)
        rows = f"{'the first ' if sample.is_cut else ''}{count:,} row{'s' * (count != 1)}"
        again = f" Further calls, to find the failing row: {more_calls}." if more_calls else ""
        others = len(self._trial.applications) - 1 if self.ending == "finished" else 0
        uses = f" So were the cell's {others} other use{'s' * (others != 1)}." if others else ""
        return f"Called {self._way(way)}, on {rows}.{uses}{again}"

    def _way(self, way: str) -> str:
        trial = self._trial
        names = {key: name for name, key in trial.sample.columns.items()}
        picked = [names.get(key, str(key)) for key in self._picked or ()]
        columns = code_list(picked) if not all(map(str.isdigit, picked)) else "its values"
        groups = "each group" if trial.keys else "the rows"
        return _WAYS[way].format(
            columns="no argument" if self._picked == [] else columns, groups=groups
        )


def _unavailable(call: dict[str, Any], remote_files: list[str], for_ray: bool) -> str | None:
    """What only a real worker has, if its absence may have caused the error."""
    if call["made_up"] or "StandIn" in call["error"]:
        return f"the real value of {code_list(call['stand_ins']) or 'a provided name'}"
    if for_ray and "ray" in call["packages"] and "ray.init" in call["error"]:
        return "a Ray cluster"
    name = next((each for each in remote_files if each in call["error"]), None)
    return name and f"`{name}`, which only the cluster has"
