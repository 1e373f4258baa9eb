"""Tries a dumped function in the target, and decides the stage at which it fails."""

from __future__ import annotations

import os
import sys
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ... import markers
from ...constants import Stage
from ...origins import is_installed, module_location
from ...report import Finding, Report
from ..dump.problems import abridge
from ..dump.references import Locator
from ..engines import Shipment
from ..load.absence import Absences, install
from ..load.findings import Explainer, other_python
from ..load.launch import Checkpoint, TargetRun, launch
from ..load.needs import ShippedCode
from ..load.versions import packages_used, version_warnings
from ..placement import Placement
from ..spark.broadcasts import Broadcasts
from .forecast import Forecast

if TYPE_CHECKING:
    from ..data.trial import Trial
    from .call_outcome import CallOutcome

# Pythons that agree in these can run each other's bytecode.
_BYTECODE = [sys.implementation.name, *sys.version_info[:2]]
# Spark brings these to its workers, whatever their environment holds.
_SPARKS_OWN = ("pyspark", "py4j")
_LOADER_MODULES = [
    *("markers", "origins", "target.errors", "target.file_guard", "target.loader"),
    *("target.lookups", "target.stand_in", "target.tolerant_unpickler"),
]


class TargetCheck:
    def __init__(
        self,
        report: Report,
        shipment: Shipment,
        locator: Locator,
        code: ShippedCode,
        placement: Placement,
    ) -> None:
        self._report = report
        self._shipment = shipment
        self._placement = placement
        self._recording = locator.recording
        self._code = code
        self._only_there = [
            name for name, has in placement.has_package.items() if has and not module_location(name)
        ]
        self._absences = Absences(shipment.engine, report.serializer)
        self._forecast = Forecast(self._code, self._absences, shipment.engine == "spark")
        self._explainer = Explainer(locator, self._absences)
        self._broadcasts = Broadcasts(locator)

    def run(
        self,
        trial: Trial | None,
        plan: dict[str, Any],
        provided: frozenset[str],
        checkpoint: Checkpoint,
    ) -> Report:
        """`plan` has the payload's `files`, the timeout, and the packages Spark `requires`."""
        report = self._report
        if gone := self._broadcasts.gone():
            return replace(report, problems=gone)
        run = launch(self._placement.target, plan | self._plan(trial), checkpoint)
        events = run.events
        problems = self._load_problems(run)
        call = self._read_call(run, trial) if trial and not problems else None
        failures = events.get("broadcast_failures", {})
        unloadable = self._broadcasts.unloadable(failures, self._absences)
        certain, possible = self._forecast.findings(events, provided, report.serializer)
        certain, possible = (
            [each for each in found if each.path.partition(".")[0] not in self._only_there]
            for found in (certain, possible)
        )
        if call and call.ending in ("finished", "unfit"):  # The call overrules the rest.
            unloadable, certain, possible = [], [], [*unloadable, *certain, *possible]
        stage: Stage = "load" if problems or unloadable else "call"
        problems += unloadable or (call.problems if call else [])
        named = {each.path for each in problems}
        problems += [*report.problems, *(each for each in certain if each.path not in named)]
        return replace(
            report,
            stage=stage if problems else "ok",
            problems=abridge(problems),
            warnings=[
                *report.warnings,
                *self._unused_provided(provided),
                *version_warnings(events),
                *self._found_only_here(events),
                *self._forecast.replaced_functions(events),
                *(call.warnings if call else ()),
                *abridge(each for each in possible if each.path not in named),
            ],
            python=events["python"],
            python_version=events["version"],
            called=call is not None,
            call_ending=call.ending if call else None,
            call_summary=call.summary if call else None,
            rows=call.rows if call else 0,
        )

    def _plan(self, trial: Trial | None) -> dict[str, Any]:
        """What the launcher and the loader are to do."""
        serializer, worker = self._report.serializer, self._worker()
        delivered = _SPARKS_OWN if worker or serializer == "pyspark" else ()
        packages = packages_used(self._recording, self._code.imports)
        modules = [*_LOADER_MODULES, *(trial.modules() if trial else ())]
        return {
            **self._forecast.plan(),
            "modules": [*modules, "target.worker"] if worker else modules,
            "bytecode": _BYTECODE,
            "markers": markers.__name__,
            "delivered": _folders(delivered),
            # A target without the serializer borrows the kernel's, so that other faults still show.
            "lend": _folders(() if serializer == "pyspark" else (serializer,)),
            "packages": [each for each in packages if each not in delivered],
            "absent": [name for name, has in self._placement.has_package.items() if not has],
            "worker": worker,
            "broadcasts": self._broadcasts.plan(),
            "call": trial is not None,
        }

    def _worker(self) -> dict[str, Any] | None:
        """For `target.worker`."""
        workers = self._placement.workers
        if self._shipment.engine != "spark":
            return None
        is_local = workers and self._placement.target.directory
        return {
            "root": str(workers.root) if workers and is_local else None,
            "python_files": workers.python_files if workers else [],
        }

    def _load_problems(self, run: TargetRun) -> list[Finding]:
        if run.events["bytecode"] != _BYTECODE:
            return [other_python(self._report.function, run)]
        if "load_failures" not in run.events:
            return [self._explainer.ended(run, "Loading")]
        unloadable = self._explainer.load_problems(run.events["load_failures"])
        missed = {each["module"] for each in run.events["load_failures"]}
        return [
            *(_lacks(each, "to load the function") for each in run.events["borrowed"]),
            *(self._lacking(each) for each in run.events["lacking"] if each not in missed),
            *unloadable,
        ]

    def _lacking(self, package: str) -> Finding:
        problem = _lacks(package, "to run this kind of function for Spark")
        if self._shipment.is_optimized_with_arrow:
            return replace(problem, fix=f"{problem.fix} Or make the UDF with `useArrow=False`.")
        return problem

    def _read_call(self, run: TargetRun, trial: Trial) -> CallOutcome:
        from .call_outcome import CallOutcome

        outcome, workers = CallOutcome(trial, self._explainer), self._placement.workers
        if "call" in run.events:
            driver_only = [finding for _, finding in self._forecast.driver_only]
            remote_files = [*(workers.out_of_reach if workers else ()), *self._only_there]
            outcome.read(run, driver_only, remote_files, self._shipment.engine == "ray")
        else:
            lacks_a_broadcast = any(each["file"] is None for each in self._broadcasts.plan())
            outcome.read_unfinished(run, self._recording.has_stand_ins or lacks_a_broadcast)
        return outcome

    def _unused_provided(self, provided: frozenset[str]) -> list[Finding]:
        return [
            Finding(
                name,
                f"`{name}` is named as provided remotely, but no shipped function has that global.",
                "Check its spelling. Attributes and closure variables cannot be provided.",
            )
            for name in sorted(provided - self._code.names("global"))
        ]

    def _found_only_here(self, events: dict[str, Any]) -> list[Finding]:
        """A local master's workers start in the notebook's directory, as no cluster's do."""
        directory = self._placement.target.directory
        return [
            Finding(
                name,
                f"The workers find `{name}` only because the master is local: it is at {location}.",
                "For a cluster, ship it with `sc.addPyFile`.",
            )
            for name, location in events.get("locations", {}).items()
            if location and os.path.dirname(location) == directory and not is_installed(location)
        ]


def _folders(packages: tuple[str, ...]) -> dict[str, str]:
    locations = {name: module_location(name) for name in packages}
    return {name: os.path.dirname(path) for name, path in locations.items() if path}


def _lacks(package: str, purpose: str) -> Finding:
    message = f"The target has no `{package}`, which it needs {purpose}."
    return Finding(package, message, install(package))
