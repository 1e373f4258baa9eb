"""The check itself: dump here, load in the target, and call there if asked."""

from __future__ import annotations

import gc
import warnings
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from tempfile import TemporaryFile
from types import CodeType, FunctionType
from typing import Any

from ..constants import CHOICES
from ..report import CheckError, Finding, Report, size_text
from .cell.edits import unrun_edits
from .cell.lambdas import instances_of
from .cell.usage import usage_of
from .driver_variables import changed_variables
from .dump.kinds import noun_for
from .dump.payload import MAX_BYTES, Payload
from .dump.problems import dump_problems
from .dump.recorders import record
from .dump.recording import Recording
from .dump.references import Locator
from .dump.warnings import dump_warnings, large_payload
from .dumped import Dumped
from .engines import is_function, unwrap
from .expressions import evaluate, evaluate_arguments, shown, stand_in_for_unknowns
from .load.launch import Checkpoint
from .load.needs import ShippedCode
from .options import CheckOptions
from .placement import IN_THE_KERNEL, place, with_engine
from .serializers import Serializer, find_serializer, provided_names, serializer_name
from .session.overwritten import before_the_function
from .spark.session import connect_session, live_context
from .spark.udf_internals import as_no_first_use

_FILES = ("pickle", "arrays", "data")
_SERIALIZER_OF_ENGINE = {"spark": "pyspark", "ray": "ray"}


def check_expression(
    expression: str,
    namespace: dict[str, Any],
    options: CheckOptions,
    checkpoint: Checkpoint = lambda: None,
) -> Report:
    """In `options`, text for `args` or `sample` is an expression too."""
    with warnings.catch_warnings(), as_no_first_use():
        warnings.simplefilter("ignore")
        fn = evaluate(expression, namespace)
        if isinstance(options.args, str):
            options = replace(options, args=evaluate_arguments(options.args, namespace))
        if isinstance(options.sample, str):
            text, sample = options.sample, evaluate(options.sample, namespace)
            options = replace(options, sample=[] if sample is None else sample, sample_text=text)
    unknowns = stand_in_for_unknowns(fn)
    report = check(fn, expression, namespace, options, checkpoint)
    return replace(report, warnings=[*unknowns, *report.warnings])


def check(
    fn: object,
    expression: str,
    namespace: Mapping[str, Any],
    options: CheckOptions,
    checkpoint: Checkpoint = lambda: None,
) -> Report:
    name = shown(expression)
    _require_valid(fn, name, options)
    provided = provided_names(options.provided)
    chosen = serializer_name(options.serializer) if options.serializer is not None else None
    with ExitStack() as stack:
        stack.enter_context(warnings.catch_warnings())
        warnings.simplefilter("ignore")
        stack.enter_context(as_no_first_use())
        usage = usage_of(fn, expression, [options.source, *options.other_sources], namespace)
        shipment = with_engine(unwrap(usage.udf or fn), usage.package, chosen)
        default = _SERIALIZER_OF_ENGINE.get(shipment.engine or "", "cloudpickle")
        serializer = find_serializer(chosen or default)
        placement = place(shipment.engine, options.python, options.environment)
        # These have no names, so nothing is left behind even if the kernel is killed.
        files = {each: stack.enter_context(TemporaryFile(buffering=0)) for each in _FILES}
        with _without_collection():
            payload = Payload(files["pickle"], files["arrays"])
            recording = record(shipment.function, serializer, provided, payload)
            _require_code_dumped(recording, serializer)
            locator = Locator(recording, name, namespace)
            edits = (
                unrun_edits(unwrap(fn).function, options.source, locator) if options.source else ()
            )
            noted = [*edits, *_unbound_method(fn, name, namespace)]
            noted += dump_warnings(recording, locator, serializer.name)
            problems = dump_problems(locator)
        label = placement.target.label
        report = Report(name, "dump", problems, noted, payload.size_bytes, serializer.name, label)
        if report.problems:
            return replace(report, warnings=[*placement.warnings, *noted])
        _require_written(recording, locator)

        code = ShippedCode(recording.root, recording.functions_by_value(), shipment.is_table)
        if usage.package not in IN_THE_KERNEL:
            noted += changed_variables(recording.root, code, expression, shipment.engine)
        if usage.replaced and options.sample is namespace.get(usage.replaced, usage):
            options = before_the_function(options, usage, shipment.function, report)
        parts = report, shipment, usage, locator, code, serializer, files, provided
        dumped = Dumped(fn, *parts, placement, checkpoint)
        if session := shipment.engine == "spark" and (live_context() or connect_session()):
            from .session.check import check_in_session

            return check_in_session(dumped, options, session)
        return dumped.check_here(options)


def _require_valid(fn: object, name: str, options: CheckOptions) -> None:
    if not is_function(fn):
        raise CheckError(
            "not_callable",
            f"`{name}` is {noun_for(fn)}, which cannot be called. Name a function, without "
            "parentheses.",
        )
    if not 0 < options.timeout_seconds < float("inf"):
        raise CheckError("invalid_request", "The time limit must be a number of seconds above 0.")
    if options.args is not None and options.sample is not None:
        raise CheckError("invalid_request", "Give arguments or a sample, but not both.")
    if options.by not in (None, *CHOICES):
        message = f"A function is called by one of these: {', '.join(CHOICES)}."
        raise CheckError("invalid_request", message)


def _unbound_method(fn: object, name: str, namespace: Mapping[str, Any]) -> list[Finding]:
    """`Job.score` ships where `job.score` may not."""
    if type(fn) is not FunctionType or fn.__code__.co_varnames[:1] != ("self",):
        return []
    owner, _, method = fn.__qualname__.rpartition(".")
    holder = next(iter(instances_of(owner, namespace)), f"{owner}(...)")
    message = f"`{name}` is a method without its object. A job ships the object too."
    return [Finding(name, message, f"Check `{holder}.{method}`.")] if owner else []


@contextmanager
def _without_collection() -> Iterator[None]:
    """Garbage collection slows a large dump."""
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_collecting:
            gc.enable()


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
