"""Tells whether the kernel has a function as a cell now defines it."""

from __future__ import annotations

import ast
import inspect
import linecache
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from types import FunctionType, MethodType

from ...report import CheckError, Finding
from ..dump.references import Locator
from .syntax import DEFINITIONS, SCOPES, Cell

_RUN_THE_CELL = "Run the cell, and check again."


def unrun_edits(checked: object, source: str, locator: Locator) -> Iterator[Finding]:
    """Warns of outdated helpers. Raises if `checked` is outdated, since a report would mislead."""
    checked = checked.__func__ if type(checked) is MethodType else checked
    cell = Cell(source)
    written = _definitions(cell)
    ran = cache(lambda file: _definitions(Cell("".join(linecache.getlines(file)))))

    def is_outdated(function: FunctionType, name: str) -> bool:
        if name in written:
            before = ran(function.__code__.co_filename).get(name, set())
            # IPython rewrites a magic, so the two texts of a function that has one always differ.
            is_comparable = bool(before) and "get_ipython" not in str(before)
            return is_comparable and before.isdisjoint(written[name])
        may_define = not cell.parses and name.isidentifier()
        if may_define and re.search(rf"^(def +{name}\b|{name} *=)", source, re.M):
            with suppress(OSError):
                return inspect.getsource(function.__code__).strip() not in source
        return False

    for function in locator.recording.functions_by_value():
        name = function.__qualname__
        if function.__name__ == "<lambda>":
            name = locator.name if function is checked else locator.variable_for(function) or ""
        if function.__module__ == "__main__" and is_outdated(function, name):
            message = f"The kernel's `{name}` is not the one that this cell now defines."
            if function is checked:
                raise CheckError("outdated", f"{message} {_RUN_THE_CELL}")
            yield Finding(name, message, _RUN_THE_CELL)


def _definitions(cell: Cell) -> dict[str, set[str]]:
    found: dict[str, set[str]] = {}
    for node in cell.nodes():
        if isinstance(node, DEFINITIONS):
            holders = [e.name for e in cell.ancestors(node) if isinstance(e, SCOPES)]
            found.setdefault(".".join([*holders[::-1], node.name]), set()).add(ast.dump(node))
        elif isinstance(node, ast.Assign) and "Lambda(" in (text := ast.dump(node)):
            found.setdefault(ast.unparse(node.targets[0]), set()).add(text)
    return found
