"""Whether a function that the user did not name can be run without any effect but its result."""

from __future__ import annotations

import ast
import builtins
import inspect
from collections.abc import Mapping
from contextlib import suppress
from textwrap import dedent
from types import FunctionType, ModuleType
from typing import Any

from ...origins import is_users_function
from .syntax import UNDEFINED, dotted_name, look_up, stored

_BUILTINS = (
    *(abs, all, any, bool, dict, divmod, enumerate, float, int, isinstance, len, list, max, min),
    *(range, reversed, round, set, sorted, str, sum, tuple, zip),
    *(AttributeError, Exception, IndexError, KeyError, TypeError, ValueError),
)
_METHODS = frozenset([*dir(str), "get", "items", "keys", "values", "asDict"])
_MODULES = ("math", "_operator", "pyspark.sql.types")
_REACHES_OUTSIDE = (ast.Import, ast.ImportFrom, ast.Global, ast.Nonlocal, ast.With, ast.Await)
_DEEPEST = 3


def is_pure(node: ast.AST, names: Mapping[str, Any], depth: int = 0) -> bool:
    """`node` is an argument, or a `def`. False wherever that is not plain to see."""
    parts = list(ast.walk(node))
    own = stored(node) | {each.arg for each in parts if isinstance(each, ast.arg)}
    owners = {each.value: each for each in parts if isinstance(each, ast.Attribute)}

    def is_safe(part: ast.AST) -> bool:
        if isinstance(part, ast.Name) and part.id not in own:
            if type(names.get(part.id)) is ModuleType:
                return _is_pure_value(look_up(dotted_name(owners.get(part, part)), names), depth)
            default = getattr(builtins, part.id, UNDEFINED)
            return _is_pure_value(names.get(part.id, default), depth)
        if isinstance(part, ast.Call) and isinstance(part.func, ast.Attribute):
            is_of_a_module = type(look_up(dotted_name(part.func.value), names)) is ModuleType
            return is_of_a_module or part.func.attr in _METHODS
        if isinstance(part, ast.Call):
            return isinstance(part.func, ast.Name) and part.func.id not in own
        return not isinstance(part, _REACHES_OUTSIDE)

    return all(map(is_safe, parts))


def _is_pure_value(value: Any, depth: int) -> bool:
    if type(value) in (str, int, float, bool):
        return True
    if type(value) is FunctionType and is_users_function(value):
        with suppress(Exception):  # It has no source of its own.
            [definition] = ast.parse(dedent(inspect.getsource(value.__code__))).body
            is_plain = isinstance(definition, ast.FunctionDef) and not value.__closure__
            return (
                is_plain and depth < _DEEPEST and is_pure(definition, value.__globals__, depth + 1)
            )
        return False
    if not (inspect.isbuiltin(value) or type(value) is type):
        return False
    return value.__module__ in _MODULES or value in _BUILTINS
