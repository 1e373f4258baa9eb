"""Finds the notebook's variables that a function adds to, of which a worker has only a copy."""

from __future__ import annotations

import ast
import linecache
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from types import FunctionType, MethodType, ModuleType
from typing import Any

from ..origins import class_names, is_users_function
from ..report import Finding
from .bytecode import global_names
from .cell.syntax import DEFINITIONS, UNDEFINED, Cell, dotted_name, look_up
from .engines import Engine
from .load.needs import ShippedCode, entry_point

_COLLECTS = ("append", "appendleft", "extend", "insert")
# A cache is filled in these ways too, but it is also read.
_STORES = ("add", "update", "setdefault")
_CONTAINERS = (list, dict, set, deque)


def changed_variables(
    root: Any, code: ShippedCode, expression: str, engine: Engine | None
) -> list[Finding]:
    changes: dict[str, tuple[bool, str]] = {}
    read: set[str] = set()
    for function in code.functions:
        if is_users_function(function) and not code.only_comes_along(function):
            names = _outer_names(function, root)
            for cell, node, path in _mentions(function, names, expression):
                collects = _collects(cell, node, look_up(path, names))
                if collects is not None:
                    changes[path] = max(
                        changes.get(path, (False, "")), (collects, function.__name__)
                    )
                elif not _is_part_of_a_store(cell, node, path):
                    read.add(path)
    fix = "Return the values and collect them"
    fix += ", or use an accumulator." if engine == "spark" else "."
    return [
        Finding(
            path,
            f"`{function}` changes `{path}`, but only a worker's copy of it. The one in the "
            "notebook never changes.",
            fix,
        )
        for path, (collects, function) in changes.items()
        if collects or not any(f"{each}.".startswith(f"{path}.") for each in read)
    ]


def _outer_names(function: FunctionType, root: Any) -> dict[str, Any]:
    code = function.__code__
    names = {name: function.__globals__.get(name, UNDEFINED) for name in global_names(code)}
    for name, cell in zip(code.co_freevars, function.__closure__ or ()):
        with suppress(ValueError):
            names[name] = cell.cell_contents
    holder = root.__self__ if type(root) is MethodType else root
    if function is entry_point(root) and "self" in code.co_varnames[:1]:
        names["self"] = UNDEFINED if issubclass(type(holder), type) else holder
    return {name: value for name, value in names.items() if type(value) is not ModuleType}


def _mentions(
    function: FunctionType, names: dict[str, Any], expression: str
) -> Iterator[tuple[Cell, ast.expr, str]]:
    """Each of `names` in the function's source, with the attributes that follow it."""
    code = function.__code__
    is_typed = code.co_filename == "<expression>"
    source = expression.strip() if is_typed else "".join(linecache.getlines(code.co_filename))
    cell = Cell(source if names else "")
    for each in cell.nodes():
        if isinstance(each, (*DEFINITIONS, ast.Lambda)):
            first = min(e.lineno for e in (each, *getattr(each, "decorator_list", ())))
            if (getattr(each, "name", "<lambda>"), first) == (code.co_name, code.co_firstlineno):
                for node in (e for e in ast.walk(each) if getattr(e, "id", None) in names):
                    while isinstance(parent := cell.parent(node), ast.Attribute):
                        if getattr(cell.parent(parent), "func", None) is parent:
                            break
                        node = parent
                    yield cell, node, dotted_name(node) or ""  # type: ignore[misc]


def _collects(cell: Cell, node: Any, value: Any) -> bool | None:
    """None if this does not change `value`. False if it may only be filling a cache."""
    if "Accumulator" in class_names(value, "pyspark"):
        return None
    is_container = issubclass(type(value), _CONTAINERS)
    has_items = is_container or class_names(value, "numpy") or class_names(value, "pandas")
    while has_items and isinstance(cell.parent(node), ast.Subscript):
        if cell.parent(node).value is not node:
            return None
        node = cell.parent(node)
    if isinstance(node.ctx, ast.Store):
        return isinstance(cell.parent(node), ast.AugAssign)
    method = getattr(cell.parent(node), "attr", None) if is_container else None
    is_statement = isinstance(cell.parent(cell.parent(cell.parent(node))), (ast.Expr, ast.Lambda))
    if method == "setdefault" and not is_statement:
        return getattr(cell.parent(cell.parent(cell.parent(node))), "attr", "") in _COLLECTS or None
    return method in _COLLECTS if method in (*_COLLECTS, *_STORES) else None


def _is_part_of_a_store(cell: Cell, node: ast.AST, path: str) -> bool:
    """As the second `counts` is, in `counts[key] = counts.get(key, 0) + 1`."""
    statement = next((e for e in cell.ancestors(node) if isinstance(e, ast.stmt)), None)
    targets = [getattr(e, "value", e) for e in getattr(statement, "targets", ())]
    return path in map(dotted_name, (*targets, *getattr(statement, "targets", ())))
