"""The check itself: dump here, load in the target, and call there if asked."""

from __future__ import annotations

import gc
import os
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from types import CodeType
from typing import Any

from ..report import OWN_ENVIRONMENT, CheckError, Report, error_text, shorten, size_text
from .dump.kinds import noun_for
from .dump.payload import MAX_BYTES, Payload
from .dump.problems import dump_problems
from .dump.recorders import record
from .dump.recording import Recording
from .dump.references import Locator
from .dump.warnings import dump_warnings, large_payload
from .load.target_check import TargetCheck
from .load.targets import find_target, scratch_folder
from .serializers import Serializer, find_serializer, provided_names

TIMEOUT_SECONDS = 30


@dataclass(frozen=True)
class CheckOptions:
    python: str | os.PathLike[str] | None = None
    serializer: str = "cloudpickle"
    run: bool = False
    provided: Iterable[str] = ()
    timeout_seconds: float = TIMEOUT_SECONDS
    environment: str | None = None
    """What the report calls the target."""


def check_expression(expression: str, namespace: dict[str, Any], options: CheckOptions) -> Report:
    expression = expression.strip()
    shown = shorten(" ".join(expression.split()), 80)
    try:
        # With separate locals, a `:=` in the expression changes none of the user's variables.
        fn = eval(compile(expression, "<expression>", "eval"), namespace, {})
    except NameError as error:
        unknown = re.search(r"'(\w+)'", str(error))
        name = unknown[1] if unknown else shown
        message = f"`{name}` is not defined yet. Run the cell that defines it first."
        raise CheckError("not_defined", message) from None
    except (Exception, SystemExit) as error:
        message = f"`{shown}` cannot be evaluated: {error_text(error)}"
        raise CheckError("invalid_expression", message) from None
    return check(fn, shown, namespace, options)


def check(fn: object, name: str, namespace: Mapping[str, Any], options: CheckOptions) -> Report:
    if not callable(fn):
        raise CheckError(
            "not_callable",
            f"`{name}` is {noun_for(fn)}, which cannot be called. Name a function, without "
            "parentheses.",
        )
    if not 0 < options.timeout_seconds < float("inf"):
        raise CheckError("invalid_request", "The time limit must be a number of seconds above 0.")
    provided = provided_names(options.provided)
    serializer = find_serializer(options.serializer)
    target = find_target(options.python)
    environment = options.environment or (str(target) if options.python else OWN_ENVIRONMENT)

    with scratch_folder() as folder:
        with _quietly():
            recording = _dump(fn, serializer, provided, folder)
            _require_code_dumped(recording, serializer)
            locator = Locator(recording, name, namespace)
            problems = dump_problems(recording, locator)
            noted = dump_warnings(recording, locator, serializer.name)
        size_bytes = recording.payload.size_bytes
        report = Report(name, "dump", problems, noted, size_bytes, serializer.name, environment)
        if report.problems:
            return report
        _require_written(recording, locator)
        in_target = TargetCheck(report, recording, locator, provided)
        return in_target.run(target, folder, options.run, options.timeout_seconds)


@contextmanager
def _quietly() -> Iterator[None]:
    """Silences the pickler's warnings, and pauses garbage collection, which slows a large dump."""
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    finally:
        if was_collecting:
            gc.enable()


def _dump(fn: object, serializer: Serializer, provided: frozenset[str], folder: Path) -> Recording:
    with open(folder / "pickle", "wb", 0) as pickle, open(folder / "arrays", "wb", 0) as arrays:
        return record(fn, serializer, provided, Payload(pickle, arrays))


def _require_code_dumped(recording: Recording, serializer: Serializer) -> None:
    """A serializer that is older than this Python may dump no function at all."""
    for obj, error in recording.failures.values():
        if type(obj) is CodeType and not error.startswith("RecursionError"):
            raise CheckError(
                "check_failed",
                f"{serializer.name} cannot dump the code of a function on this Python ({error}). "
                "Upgrade it, or choose another serializer.",
            )


def _require_written(recording: Recording, locator: Locator) -> None:
    payload = recording.payload
    if payload.write_error:
        raise CheckError(
            "check_failed",
            f"The function dumps, but the check cannot store it: {payload.write_error.strerror}. "
            "Point TMPDIR at a folder with more room.",
        )
    if payload.size_bytes > MAX_BYTES:
        raise CheckError(
            "too_large",
            f"The function dumps, but the check loads at most {size_text(MAX_BYTES)}. "
            + large_payload(recording, locator).message,
        )
