"""A function that has dumped, and its check in a process on the kernel's machine."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from ..report import Finding, Report
from .cell.usage import FunctionUsage
from .data.planner import Planner
from .data.trial import Trial
from .dump.references import Locator
from .engines import Shipment
from .load.launch import Checkpoint
from .load.needs import ShippedCode
from .options import CheckOptions
from .placement import Placement
from .serializers import Serializer
from .verdict.target_check import TargetCheck


@dataclass(frozen=True)
class Dumped:
    fn: Any
    report: Report
    shipment: Shipment
    usage: FunctionUsage
    locator: Locator
    code: ShippedCode
    serializer: Serializer
    files: dict[str, Any]
    provided: frozenset[str]
    placement: Placement
    checkpoint: Checkpoint

    @property
    def planner(self) -> Planner:
        return Planner(self.report.function, self.shipment, self.usage)

    def check_here(self, options: CheckOptions) -> Report:
        planner, warnings = self.planner, [*self.placement.warnings, *self.report.warnings]
        problems = planner.signature_problems()
        trial = None if problems else self._trial(planner, options)
        if trial:
            trial.dump(self.serializer, self.files["data"])
        elif options.run and not problems:
            warnings.append(_needs_arguments(self.report.function, planner.parameters.required))
        plan = {
            "files": {each: file.fileno() for each, file in self.files.items()},
            "requires": planner.packages_required(trial),
            "timeout_seconds": options.timeout_seconds,
        }
        report = replace(self.report, problems=problems, warnings=warnings)
        in_target = TargetCheck(report, self.shipment, self.locator, self.code, self.placement)
        return in_target.run(trial, plan, self.provided, self.checkpoint)

    def _trial(self, planner: Planner, options: CheckOptions) -> Trial | None:
        if options.sample is not None:
            limits = options.timeout_seconds, self.checkpoint
            return planner.with_sample(options.sample, options.by, *limits)
        if options.args is not None:
            return planner.with_arguments(options.args)
        needs_none = options.run and not planner.parameters.required
        return planner.with_arguments(()) if needs_none else None


def _needs_arguments(name: str, required: list[str]) -> Finding:
    message = f"`{name}` was not called: it needs arguments ({', '.join(required)})."
    return Finding(name, message, "Give it arguments, or a sample of rows, to try it on.")
