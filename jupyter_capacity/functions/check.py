"""The check itself: dump here, load in the target, and call there if asked."""

from __future__ import annotations

import gc
import os
import re
import sys
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from types import FunctionType, MethodType
from typing import Any

from .cautions import cautions, large_payload
from .culprits import dump_problems
from .kinds import noun_for
from .payload import MAX_BYTES, Payload
from .places import Locator, variable_names
from .recorders import record
from .recording import Recording
from .report import OWN_ENVIRONMENT, CheckError, Report, error_text, shorten, size_text
from .serializers import Serializer, find_serializer, provided_names
from .targets import find_target, scratch_folder
from .trial import Trial

TIMEOUT_SECONDS = 30


@dataclass(frozen=True)
class Options:
    python: str | os.PathLike[str] | None = None
    serializer: str = "cloudpickle"
    run: bool = False
    provided: Iterable[str] = ()
    timeout_seconds: float = TIMEOUT_SECONDS
    environment: str | None = None
    """What the report calls the target."""


def check_function(
    fn: object,
    *,
    python: str | os.PathLike[str] | None = None,
    serializer: str = "cloudpickle",
    run: bool = False,
    provided: Iterable[str] = (),
    timeout_seconds: float = TIMEOUT_SECONDS,
) -> Report:
    """Say whether `fn` can be shipped to another Python, and name the objects at fault.

    Args:
        fn: A function, lambda, partial, bound method or callable object.
        python: The target: an interpreter, an environment's folder, a PEX file, or a conda-pack
            or venv-pack archive. By default, this interpreter in a fresh process.
        serializer: "cloudpickle", "pyspark" (its own copy of cloudpickle) or "dill".
        run: Also call `fn` in the target, without arguments.
        provided: The names of globals that the workers supply themselves.
        timeout_seconds: The time limit for loading, and again for the call.

    Raises:
        ValueError: The check could not be made, for example because the target does not exist.
    """
    caller = sys._getframe(1)
    namespace = {**caller.f_globals, **caller.f_locals}
    options = Options(python, serializer, run, provided, timeout_seconds)
    return check(fn, _name_of(fn, namespace), namespace, options)


def _name_of(fn: Any, namespace: Mapping[str, Any]) -> str:
    names = variable_names(namespace)
    if type(fn) is FunctionType and fn.__name__.isidentifier():
        return fn.__name__
    if type(fn) is MethodType and id(fn) not in names:
        return f"{names.get(id(fn.__self__), 'self')}.{getattr(fn, '__name__', 'method')}"
    return names.get(id(fn), "fn")


def check_expression(expression: str, namespace: dict[str, Any], options: Options) -> Report:
    expression = expression.strip()
    shown = shorten(" ".join(expression.split()), 80)
    try:
        # Locals of its own keep `:=` from changing a variable.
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


def check(fn: object, name: str, namespace: Mapping[str, Any], options: Options) -> Report:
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
            locator = Locator(recording, name, namespace)
            problems = dump_problems(recording, locator)
            noted = cautions(recording, locator, serializer.name)
        size_bytes = recording.payload.size_bytes
        report = Report(name, "dump", problems, noted, size_bytes, serializer.name, environment)
        if report.problems:
            return report
        _require_written(recording, locator)
        trial = Trial(report, recording, locator, provided)
        return trial.run(target, folder, options.run, options.timeout_seconds)


@contextmanager
def _quietly() -> Iterator[None]:
    """Without the pickler's warnings, and without collections that would find no garbage."""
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
