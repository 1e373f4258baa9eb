"""What a function's signature and code say about the data that it expects."""

from __future__ import annotations

import dis
import inspect
import re
from collections.abc import Collection
from dataclasses import dataclass
from types import CodeType
from typing import Any

from ...constants import Way
from ..bytecode import walk_code
from ..load.needs import entry_point

_NAMES: dict[Way, str] = {
    "partition": "rows|partition|part|iterator|iter|itr|it",
    "frames": "batches|frames|pdfs|dfs|batch_iter|pdf_iter",
    "frame": "pdf|df|frame|group|pandas_df|data_frame",
    "row": "row|r|record|rec",
}


@dataclass(frozen=True)
class Parameters:
    required: list[str]
    most: float
    """How many positional arguments it takes."""
    annotations: str
    """Those of the required parameters, as text."""
    words: frozenset[str]
    """The attributes and the strings in its code."""
    loops_over_the_last: bool = False
    is_generator: bool = False
    counted_by_spark: int | None = None
    """For a function on groups. It includes `self`, and parameters that have a default."""

    def accepts(self, count: int) -> bool:
        return len(self.required) <= count <= self.most


def parameters_of(function: Any, is_table: bool = False) -> Parameters:
    function = getattr(function, "eval", function) if is_table else function
    entry = entry_point(function)
    codes = walk_code(entry.__code__) if entry else ()
    words = frozenset(e for code in codes for e in code.co_names + code.co_consts if type(e) is str)
    try:
        counted = len(inspect.getfullargspec(function).args)
        listed = list(inspect.signature(function, follow_wrapped=False).parameters.values())
        if all(map(_is_variadic, listed)):
            listed = list(inspect.signature(function).parameters.values())
    except Exception:
        return Parameters([], float("inf"), "", words)
    listed = listed[is_table:]
    required = [each for each in listed if each.default is each.empty and not _is_variadic(each)]
    is_open = any(each.kind is each.VAR_POSITIONAL for each in listed)
    most = float("inf") if is_open else sum(each.kind < each.VAR_POSITIONAL for each in listed)
    annotations = " ".join(str(e.annotation) for e in required if e.annotation is not e.empty)
    names = [each.name for each in required]
    loops = bool(entry and names and _loops_over(entry.__code__, names[-1]))
    is_generator = inspect.isgeneratorfunction(entry)
    return Parameters(names, most, annotations, words, loops, is_generator, counted)


def likely_ways(parameters: Parameters, columns: Collection[str], is_rdd: bool) -> list[Way]:
    """Guesses how a function is called when no UDF or cell shows it, likeliest first."""
    names, annotations = parameters.required, parameters.annotations
    is_iterator = re.search(r"Itera(tor|ble)|Generator", annotations)
    if "DataFrame" in annotations:
        return ["frames" if is_iterator else "frame"]
    if "Series" in annotations:
        return ["series iterator" if is_iterator else "series"]
    if is_iterator:
        return ["partition"]
    if names and all(name in columns for name in names):
        return ["columns"]
    last = "".join(names[-1:])
    named = next((way for way, words in _NAMES.items() if re.fullmatch(words, last)), None)
    if len(names) == 2 and named in ("partition", "frame"):
        return [named]
    if len(names) == 2 and (is_rdd or not columns):
        return ["pairs by key", "pairs"] if len(columns) == 2 else ["pairs"]
    if len(names) != 1:
        return ["columns"] if names or parameters.most > 1 else ["row"]
    if named:
        return [named, "frames"] if named == "partition" else [named]
    single: list[Way] = ["row", "value"] if is_rdd and len(columns) == 2 else ["row"]
    if len(columns) == 1 and parameters.words.isdisjoint(columns) and not is_rdd:
        single = ["columns", "row"]
    return ["partition", *single] if parameters.loops_over_the_last else [*single, "partition"]


def _loops_over(code: CodeType, name: str) -> bool:
    listed = list(dis.get_instructions(code))
    return any(
        one.argval == name and "LOAD" in one.opname and following.opname == "GET_ITER"
        for one, following in zip(listed, listed[1:])
    )


def _is_variadic(parameter: inspect.Parameter) -> bool:
    return parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
