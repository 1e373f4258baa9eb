"""Tries a dumped function in the target, and decides the stage at which it fails."""

from __future__ import annotations

import builtins
import os
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

from ... import markers
from ...origins import module_location
from ...report import Finding, Report, Stage, size_text
from ..dump.problems import abridge
from ..dump.recording import Recording
from ..dump.references import Locator
from .findings import (
    Explainer,
    missing_import,
    missing_serializer,
    other_python,
    undefined_global,
)
from .needs import ShippedCode
from .targets import TargetRun, launch
from .versions import packages_used, version_warnings

# Pythons that agree in these can run each other's bytecode.
_BYTECODE = [sys.implementation.name, *sys.version_info[:2]]
_MUCH_OUTPUT_BYTES = 2**20
# Spark brings these to its workers, whatever their environment holds.
_SPARKS_OWN = ("pyspark", "py4j")
_WITH_REAL_VALUES = "Only a worker has the real value. Try the function there on a little data."


class TargetCheck:
    def __init__(
        self, report: Report, recording: Recording, locator: Locator, provided: frozenset[str]
    ) -> None:
        self._report = report
        self._recording = recording
        self._provided = provided
        self._code = ShippedCode(recording.root, recording.functions_by_value())
        self._imports = self._code.imports()
        self._explainer = Explainer(report.function, recording, locator)
        self._warnings = [*report.warnings, *self._unused_provided()]

    def run(self, target: Path, folder: Path, call: bool, timeout_seconds: float) -> Report:
        run = launch(target, folder, self._plan(call), timeout_seconds)
        self._warnings += version_warnings(run.events)
        stage: Stage = "load"
        problems = self._load_problems(run, timeout_seconds)
        certain, possible = self._missing_names(run)
        called = call and not problems and "needs" not in run.events.get("call", {})
        if not problems:
            stage = "call"
            problems = self._call_problems(run, timeout_seconds) if call else []
        if called and "error" in run.events.get("call", {}) and not problems:
            called = False  # It failed only for want of a provided name's real value.
        elif called and not problems:  # The call succeeded, so the bytecode only warns.
            certain, possible = [], certain + possible
        named = {each.path for each in problems}
        problems += [each for each in certain if each.path not in named]
        return replace(
            self._report,
            stage=stage if problems else "ok",
            problems=abridge(problems),
            warnings=self._warnings + abridge(e for e in possible if e.path not in named),
            python=run.events["python"],
            python_version=run.events["version"],
            called=called,
        )

    def _plan(self, call: bool) -> dict[str, Any]:
        """What the launcher and the loader are to do."""
        serializer = self._report.serializer
        # A target without the serializer borrows the kernel's, so that other faults still show.
        lendable = _SPARKS_OWN if serializer == "pyspark" else (serializer,)
        locations = {name: module_location(name) for name in lendable}
        return {
            "bytecode": _BYTECODE,
            "markers": markers.__name__,
            "lend": {name: os.path.dirname(path) for name, path in locations.items() if path},
            "needs_own": [] if serializer == "pyspark" else [serializer],
            "packages": packages_used(self._recording, self._imports),
            "imports": [[need.use.name, need.use.members] for need in self._imports],
            "run": call,
        }

    def _unused_provided(self) -> list[Finding]:
        return [
            Finding(
                name,
                f"`{name}` is named as provided remotely, but no shipped function has that global.",
                "Check its spelling. Attributes and closure variables cannot be provided.",
            )
            for name in sorted(self._provided - self._code.global_names())
        ]

    def _load_problems(self, run: TargetRun, timeout_seconds: float) -> list[Finding]:
        if run.events["bytecode"] != _BYTECODE:
            return [other_python(self._report.function, run)]
        if "load_failures" not in run.events:
            return [self._explainer.ended(run, "Loading", timeout_seconds)]
        return [
            *map(missing_serializer, run.events["borrowed"]),
            *self._explainer.load_problems(run.events["load_failures"]),
        ]

    def _missing_names(self, run: TargetRun) -> tuple[list[Finding], list[Finding]]:
        """The globals and imports that a call will lack, and those that it may lack."""
        if "missing_imports" not in run.events:
            return [], []
        defined = {*run.events["builtins"], *self._provided}
        if self._report.serializer == "dill":  # It ships the built-in names too.
            defined.update(vars(builtins))
        found = [(need, undefined_global(need)) for need in self._code.undefined_globals(defined)]
        for need, missing in zip(self._imports, run.events["missing_imports"]):
            if missing:
                found.append((need, missing_import(need, missing)))
        certain = {finding.path: finding for need, finding in found if need.certain}
        possible = {finding.path: finding for _, finding in found if finding.path not in certain}
        return list(certain.values()), list(possible.values())

    def _call_problems(self, run: TargetRun, timeout_seconds: float) -> list[Finding]:
        name = self._report.function
        if "call" not in run.events:
            return [self._explainer.ended(run, "Calling", timeout_seconds)]
        call = run.events["call"]
        if run.output_bytes > _MUCH_OUTPUT_BYTES:
            message = f"`{name}` printed {size_text(run.output_bytes)} of output."
            self._warnings.append(Finding(name, message, "Print less: it goes to a worker's log."))
        if "needs" in call:
            message = f"`{name}` was not called: it needs arguments ({', '.join(call['needs'])})."
            fix = f"Check `lambda: {name}(...)` with sample arguments to run it."
            self._warnings.append(Finding(name, message, fix))
        if "error" not in call:
            self._note_stand_ins(run.events["stand_ins"])
            return []
        problem = self._explainer.raised(call)
        if "StandIn" not in call["error"]:
            self._note_stand_ins(run.events["stand_ins"])
            return [problem]
        message = f"The call of `{name}` stopped where it needed the real value of a provided name."
        self._warnings.append(Finding(name, message, _WITH_REAL_VALUES, problem.traceback))
        return []

    def _note_stand_ins(self, names: list[str]) -> None:
        if names:
            listed = ", ".join(f"`{name}`" for name in names)
            message = f"The call used a stand-in for {listed}, so it may go otherwise on a worker."
            self._warnings.append(Finding(names[0], message, _WITH_REAL_VALUES))
