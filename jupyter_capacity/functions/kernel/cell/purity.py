"""Whether code that the user did not name can be run without any effect but its result."""

from __future__ import annotations

import ast
import builtins
import inspect
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from textwrap import dedent
from types import FunctionType, ModuleType
from typing import Any

from ...origins import class_names, is_users_class, is_users_function
from ..engines import is_spark_udf
from .syntax import UNDEFINED, dotted_name, first_name, look_up, stored

_BUILTINS = (
    *(abs, all, any, bool, dict, divmod, enumerate, float, int, isinstance, len, list, max, min),
    *(range, reversed, round, set, sorted, str, sum, tuple, zip),
    *(AttributeError, Exception, IndexError, KeyError, TypeError, ValueError),
)
_METHODS = frozenset([*dir(str), "get", "items", "keys", "values", "asDict"])
_MODULES = ("math", "_operator", "pyspark.sql.types")
_REACHES_OUTSIDE = (ast.Import, ast.ImportFrom, ast.Global, ast.Nonlocal, ast.With, ast.Await)
_DEEPEST = 3
_TAKES_AN_ITEM = re.compile(r"pop(left|item)?|fetch(one|many|all)|get_nowait|recv|read(lines?)?")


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


def consumer_in(node: ast.AST, names: Mapping[str, Any]) -> ast.AST | None:
    """The part of `node` that would use something up, as `paths.pop()` or an iterator does."""
    for each in _evaluated(node):
        if hasattr(type(look_up(dotted_name(each), names)), "__next__"):
            return each
        if isinstance(each, ast.Call) and _TAKES_AN_ITEM.fullmatch(getattr(each.func, "attr", "")):
            owner = look_up(first_name(each), names)
            if owner is not UNDEFINED and not class_names(owner, "pyspark"):
                return each
    return None


def calls_users_code(node: ast.AST, names: Mapping[str, Any]) -> bool:
    """In the kernel, that is. Applying a UDF only builds a column."""
    for call in (each for each in _evaluated(node) if isinstance(each, ast.Call)):
        is_transform = getattr(call.func, "attr", "") == "transform" and call.args
        called = call.args[0] if is_transform else call.func
        value = look_up(first_name(called), names)
        if type(value) is ModuleType:
            value = look_up(dotted_name(called), names)
        if type(value) is FunctionType and is_users_function(value) and not is_spark_udf(value):
            return True
        if is_users_class(value if isinstance(value, type) else type(value)):
            return True
    return False


def _evaluated(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    for each in () if isinstance(node, ast.Lambda) else ast.iter_child_nodes(node):
        yield from _evaluated(each)
