"""Evaluates a part of a cell again, and leaves the notebook's schemas as they are."""

from __future__ import annotations

import ast
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from ...constants import USE_FILE
from ...origins import class_names

IF_POSSIBLE = "__if_possible__"


def evaluate(node: ast.expr, names: dict[str, Any]) -> Any:
    tree = ast.parse(ast.unparse(node), mode="eval")
    for call in (each for each in ast.walk(tree) if isinstance(each, ast.Call)):
        if isinstance(call.func, ast.Attribute) and call.func.attr == "add":
            call.args.insert(0, call.func.value)
            call.func = ast.Name("__add__", ast.Load())
    helpers = {"__add__": _add, IF_POSSIBLE: _if_possible}
    return eval(compile(ast.fix_missing_locations(tree), USE_FILE, "eval"), names | helpers)


def _add(owner: Any, *arguments: Any, **keywords: Any) -> Any:
    """`StructType.add` changes its schema, which has the field already if the cell has run."""
    if "StructType" not in class_names(owner, "pyspark"):
        return owner.add(*arguments, **keywords)
    [field] = type(owner)().add(*arguments, **keywords)
    return type(owner)([*(each for each in owner if each.name != field.name), field])


def _if_possible(frame: Any, step: Callable[[Any], Any]) -> Any:
    with suppress(Exception):  # It needs a column from a step that was left out.
        result = step(frame)
        return result if result.columns else frame  # Spark Connect looks only when asked.
    return frame
