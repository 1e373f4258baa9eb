"""Finds the functions that a notebook cell offers for checking, without running any of it."""

from __future__ import annotations

import ast
import inspect
import re
import warnings
from collections.abc import Iterator, Mapping
from functools import partial
from types import FunctionType, MethodType
from typing import Any

from ..origins import is_users_class, is_users_function

_MOST = 30
_DOTTED_NAME = re.compile(r"(?<![\w.])[^\W\d]\w*(?:\.[^\W\d]\w*)*")
_UNDEFINED = object()


def functions_in(source: str, cursor: int | None, namespace: Mapping[str, Any]) -> list[str]:
    """Expressions for the cell's functions. The first is the one that the user likely means."""
    line = source.count("\n", 0, cursor) + 1 if cursor else 0
    offered = list(_offered(source, namespace))
    # A cell's last function usually uses the others.
    names = [name for name, lines in offered if line in lines][:1]
    names += [name for name, _ in reversed(offered)]
    if pointed := _name_at(source, cursor):
        value = _look_up(pointed, namespace)
        if _is_users_callable(value) or (callable(value) and not names):
            names.insert(0, pointed)
    if not names:
        used = _DOTTED_NAME.findall(source)
        names = [name for name in used if _is_users_callable(_look_up(name, namespace))]
    if not names and pointed and _look_up(pointed.partition(".")[0], namespace) is _UNDEFINED:
        names = [pointed] if source.strip() == pointed else []
    return list(dict.fromkeys(names))[:_MOST]


def _name_at(source: str, cursor: int | None) -> str | None:
    for match in _DOTTED_NAME.finditer(source) if cursor is not None else ():
        if cursor is not None and match.start() <= cursor <= match.end():
            return match[0]
    return None


def _offered(source: str, namespace: Mapping[str, Any]) -> Iterator[tuple[str, range]]:
    # IPython's magics and shell commands are not Python.
    without_magics = re.sub(r"^([ \t]*)(?:\w+\s*=\s*)?[%!].*$", r"\1pass", source, flags=re.M)
    for text in (source, without_magics):
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                tree = ast.parse(text)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            continue
        yield from _in_tree(tree, text, namespace)
        return
    for name in re.findall(r"^(?:async +)?def +(\w+)", source, flags=re.M):
        yield name, range(0)


def _in_tree(tree: ast.AST, text: str, namespace: Mapping[str, Any]) -> Iterator[tuple[str, range]]:
    pending = [tree]
    while pending:
        node = pending.pop()
        lines = range(getattr(node, "lineno", 0), (getattr(node, "end_lineno", 0) or 0) + 1)
        if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
            yield node.name, lines
        elif isinstance(node, ast.Lambda):
            segment = ast.get_source_segment(text, node) or ""
            yield (f"({segment})" if "\n" in segment else segment), lines
        elif name := _assigned_function(node, namespace):
            yield name, lines
        elif not isinstance(node, ast.ClassDef):
            pending += reversed(list(ast.iter_child_nodes(node)))


def _assigned_function(node: ast.AST, namespace: Mapping[str, Any]) -> str | None:
    if not isinstance(node, (ast.Assign, ast.AnnAssign)):
        return None
    target = node.targets[0] if isinstance(node, ast.Assign) else node.target
    if not isinstance(target, ast.Name):
        return None
    if target.id in namespace:
        value = namespace[target.id]
        return target.id if callable(value) and not issubclass(type(value), type) else None
    is_partial = isinstance(node.value, ast.Call) and "partial" in ast.dump(node.value.func)
    return target.id if is_partial or isinstance(node.value, ast.Lambda) else None


def _look_up(dotted_name: str, namespace: Mapping[str, Any]) -> Any:
    first, *attributes = dotted_name.split(".")
    value = namespace.get(first, _UNDEFINED)
    for name in attributes:
        value = inspect.getattr_static(value, name, _UNDEFINED)
    return value.__func__ if type(value) in (staticmethod, classmethod) else value


def _is_users_callable(value: Any) -> bool:
    value = value.__func__ if type(value) is MethodType else value
    if type(value) is FunctionType:
        return is_users_function(value)
    return type(value) is partial or (callable(value) and is_users_class(type(value)))
