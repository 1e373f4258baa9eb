"""Reports what went wrong in the target as findings, each with a fix."""

from __future__ import annotations

import dis
import linecache
import os
import re
import signal
import sys
from dataclasses import replace
from types import CodeType, FunctionType
from typing import Any

from ...constants import TAKES_NO_KEYWORD
from ...origins import module_attribute
from ...report import Finding, one_line, shorten, size_text
from ..bytecode import walk_code
from ..dump.kinds import known_kind, noun_for
from ..dump.problems import abridge, origin_note
from ..dump.references import Locator, Reference
from .absence import ADDED_TO_A_MODULE, Absences, install
from .launch import TargetRun

_FRAME = re.compile(r'^  File "(?P<file>[^"\n]*)", line (?P<line>\d+),? in (?P<name>\S+)$', re.M)
_LONGEST_TRACEBACK = 4000


def other_python(name: str, run: TargetRun) -> Finding:
    here = ".".join(map(str, sys.version_info[:3]))
    ours, theirs = sys.implementation.name, run.events["bytecode"][0]
    builds = ("", "") if ours == theirs else (f" ({ours})", f" ({theirs})")
    return Finding(
        name,
        f"The function is defined in Python version {here}{builds[0]}, but the target has "
        f"{run.events['version']}{builds[1]}. Bytecode from another version fails to load, or "
        "crashes when it is called.",
        f"Build the target environment with Python {here.rpartition('.')[0]}, or use a kernel "
        "of the target's version.",
    )


def on_empty_partition(raised: Finding) -> Finding:
    message = f"On an empty partition, {raised.message.rstrip('.')}."
    fix = "Return early when there is no row. A filter or a shuffle often leaves such partitions."
    return replace(raised, message=message, fix=fix)


class Explainer:
    def __init__(self, locator: Locator, absences: Absences) -> None:
        self.name = locator.name
        self._recording = locator.recording
        self._locator = locator
        self._absences = absences

    def load_problems(self, failures: list[dict[str, Any]]) -> list[Finding]:
        if not failures:
            return []
        known = self._recording.by_memo_index()
        objects = [known.get(each["index"], self._recording.root) for each in failures]
        by_module: dict[str, list[Reference]] = {}
        problems: dict[str, Finding] = {}
        for nearest, failure in zip(self._locator.nearest(objects), failures):
            reference = (nearest.instance or nearest).shown
            if failure["module"]:
                by_module.setdefault(failure["module"], []).append(reference)
            elif reference.path not in problems:
                problems[reference.path] = self._unloadable(reference, failure)
        missing = [self._missing(module, references) for module, references in by_module.items()]
        return missing + abridge(problems.values())

    def _missing(self, module: str, references: list[Reference]) -> Finding:
        reference = min(references, key=lambda each: each.obj is self._recording.root)
        what, fix = self._absences.explain(module)
        if ".__annotations__" in reference.path:
            fix += " If only an annotation needs it, put the annotation in quotes."
        subject = self.name if reference.path == module else reference.path
        return Finding(reference.path, f"`{subject}` needs {what}.{origin_note(reference)}", fix)

    def _unloadable(self, reference: Reference, failure: dict[str, Any]) -> Finding:
        error = one_line(failure["error"], 400)
        if "name" in failure and error.startswith("AttributeError"):
            module, name = failure["name"]
            cause = f"ships as the name `{module}.{name}`, which the target does not have"
            kind = known_kind(reference.obj)
            fix = kind.fix if kind else _fix_for_name(module)
        else:
            cause = f"is {noun_for(reference.obj)} that dumps, but fails to load with {error}"
            fix = _fix_for_load(reference.obj, error)
        message = f"`{reference.path}` {cause.rstrip('.')}.{origin_note(reference)}"
        text = self._with_source(failure["traceback"]) if failure["has_frames"] else None
        return Finding(reference.path, message, fix, text)

    def raised(self, call: dict[str, Any]) -> Finding:
        error = one_line(call["error"], 400)
        own = [each["name"] for each in _FRAME.finditer(call["traceback"]) if self._code_at(each)]
        where = f" in `{own[-1]}`" if own and own[-1] != self.name else ""
        path, fix = _cause_of_call(error) or (self.name, "Correct the error in the traceback.")
        if not call["has_frames"] and re.match(r"TypeError: .* positional argument", error):
            fix = "Give it one parameter for each argument. A row or a pair is one argument."
        if self._absences.engine == "spark" and "has no attribute 'toArray'" in error:
            fix = (
                "This value is no MLlib vector, and a pandas UDF never gets one. Convert a vector "
                "column first, with `pyspark.ml.functions.vector_to_array`."
            )
        if self._absences.engine == "spark" and TAKES_NO_KEYWORD in error:
            fix = "Give a UDF its columns by position. Keywords need Spark 4."
        if self._absences.engine == "ray" and "read-only" in error:
            fix = "Ray hands over arrays read-only. Change a copy, made with `.copy()`."
        if self._absences.engine == "dask" and "daemonic processes" in error:
            fix = (
                "Dask's workers are daemons, which may have no child process. Use threads or more "
                "tasks, or set `distributed.worker.daemon` to false."
            )
        if call["module"]:
            path, fix = call["module"], self._absences.explain(call["module"], False)[1]
        message = f"`{self.name}` raised an error{where}: {error}"
        return Finding(path, message, fix, self._with_source(call["traceback"]))

    def ended(self, run: TargetRun, verb: str) -> Finding:
        """The process did not finish the step that `verb` names."""
        fix = "Look for native code that crashes, a call to `os._exit`, or a lack of memory."
        if run.ending == "timeout":
            what = f"timed out: it was stopped at the time limit of {run.timeout_seconds:g} seconds"
            fix = "Try it on less data, or raise the time limit."
            if any(type(each).__name__ == "RLock" for each in self._recording.notable):
                fix += " It ships an `RLock`, which dill may load so that it is never free."
        elif run.ending == "flood":
            what = f"was stopped after a flood of output ({size_text(run.output_bytes)})"
            fix = "Print less: on a cluster this would fill the container's log."
        elif run.status < 0:
            what = f"crashed the process with the signal {_signal_name(-run.status)}"
        else:
            what = f"made the process exit with status {run.status}"
        path = self._restoring(run.output) or self.name
        lines = [line for line in run.output.splitlines() if "function-check-" not in line]
        output = self._with_source("\n".join(lines[-40:]))
        return Finding(path, f"{verb} `{path}` {what}.", fix, output or None)

    def _restoring(self, stack: str) -> str | None:
        """The first object whose `__setstate__` is on the stack of a process that ended."""
        for frame in _FRAME.finditer(stack):
            code = self._code_at(frame) if frame["name"] == "__setstate__" else None
            for obj in self._recording.by_memo_index().values() if code else ():
                if getattr(getattr(type(obj), "__setstate__", None), "__code__", None) is code:
                    return self._locator.nearest([obj])[0].shown.path
        return None

    def _with_source(self, text: str) -> str:
        """Adds to a traceback the lines of a notebook's functions, which only the kernel has."""

        def add_line(frame: re.Match[str]) -> str:
            code = self._code_at(frame)
            if code is None or text.startswith("\n    ", frame.end()):
                return frame[0]
            line = linecache.getline(code.co_filename, int(frame["line"])).strip()
            return f"{frame[0]}\n    {line}" if line else frame[0]

        return shorten(_FRAME.sub(add_line, text).strip("\n"), _LONGEST_TRACEBACK)

    def _code_at(self, frame: re.Match[str]) -> CodeType | None:
        matches = {
            id(code): code
            for function in self._recording.instances(FunctionType)
            for code in walk_code(function.__code__)
            if code.co_name == frame["name"]
            and frame["file"] in (code.co_filename, "<dynamic-code>")
            and any(line == int(frame["line"]) for _, line in dis.findlinestarts(code))
        }
        return matches.popitem()[1] if len(matches) == 1 else None


def _signal_name(number: int) -> str:
    try:
        return f"{signal.Signals(number).name} ({signal.strsignal(number)})"
    except ValueError:
        return str(number)


def _fix_for_name(module: str) -> str:
    if module == "__main__":
        return "Define it inside the function, or in a module that the workers have."
    return install(module.partition(".")[0], same_version=True)


def _fix_for_load(obj: object, error: str) -> str:
    kind = type(obj)
    if error.startswith("RecursionError") and hasattr(kind, "__getattr__"):
        return (
            "Its `__getattr__` runs before the object has any attributes. Make it raise "
            "`AttributeError` for names that start with two underscores."
        )
    if issubclass(kind, BaseException):
        return (
            "An exception is rebuilt from its `args`. Pass every argument of its `__init__` to "
            "`super().__init__`, define `__reduce__`, or ship its text instead."
        )
    if issubclass(kind, (dict, set)) and error.startswith("AttributeError"):
        return "A key is hashed before its attributes are restored. Use a plain value as the key."
    for hook in ("__setstate__", "__reduce__", "__reduce_ex__", "__new__"):
        if type(getattr(kind, hook, None)) is FunctionType:
            return f"Correct `{kind.__name__}.{hook}`, or create the object inside the function."
    return "Create it inside the function, or try another serializer."


def _cause_of_call(error: str) -> tuple[str, str] | None:
    """The name at fault and the fix, for the errors that shipping causes."""
    if found := re.match(r"NameError: name '(\w+)' is not defined", error):
        return found[1], (
            "A global ships only if it exists and the function names it in its code, not in a "
            "string. Pass it as an argument, or name it as provided remotely."
        )
    if found := re.match(r"AttributeError: module '([\w.]+)' has no attribute '(\w+)'", error):
        path = f"{found[1]}.{found[2]}"
        if path in sys.modules:
            return path, f"Add `import {path}` inside the function."
        if module_attribute(found[1], found[2]) is not None:
            return path, ADDED_TO_A_MODULE
    if found := re.match(r"FileNotFoundError: .*?'(.+?)'", error):
        return (
            found[1],
            "Workers start in an empty directory. Ship the file, or read it from shared storage.",
        )
    if (found := re.fullmatch(r"KeyError: '(\w+)'", error)) and found[1] in os.environ:
        return found[1], (
            "A worker does not have the kernel's environment variables. Read it outside the "
            f"function, or set `spark.executorEnv.{found[1]}` for Spark."
        )
    return None
