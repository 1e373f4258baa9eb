"""Follows a use's rows back through the cell's assignments, and out of the helper around it."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from .syntax import (
    DEFINITIONS,
    SCOPES,
    Cell,
    chain_of,
    dotted_name,
    loop_variables,
    names_in,
    replaced,
    stored,
)


class HelperCall(NamedTuple):
    cell: Cell
    node: ast.Call
    arguments: dict[str, ast.expr]
    """By parameter, with the defaults."""


def helper_around(cell: Cell, node: ast.AST) -> Any:
    return next((each for each in cell.ancestors(node) if isinstance(each, DEFINITIONS)), None)


def calls_of(helper: ast.FunctionDef, cells: Iterable[Cell]) -> list[HelperCall]:
    """Those of the first cell that has any."""
    signature = helper.args
    names = [each.arg for each in (*signature.posonlyargs, *signature.args)]
    defaults = dict(zip(reversed(names), reversed(signature.defaults)))
    defaults |= {
        e.arg: value for e, value in zip(signature.kwonlyargs, signature.kw_defaults) if value
    }
    for cell in cells:
        found = []
        for call in (each for each in cell.nodes() if isinstance(each, ast.Call)):
            called, given = call.func, call.args
            if isinstance(called, ast.Attribute) and called.attr == "transform" and given:
                given, called = [called.value, *given[1:]], given[0]
            if dotted_name(called) == helper.name and helper_around(cell, call) is not helper:
                named = {each.arg: each.value for each in call.keywords if each.arg}
                found.append(
                    HelperCall(cell, call, {**defaults, **dict(zip(names, given)), **named})
                )
        if found:
            return found
    return []


def lineage(
    cell: Cell, at: ast.AST, rows: ast.expr, call: HelperCall | None, namespace: Mapping[str, Any]
) -> list[ast.expr]:
    """`b.where(x)` and then `a.dropna().where(x)`, after `b = a.dropna()`.

    It starts past the variables that the kernel does not hold: a helper's, and those of a line
    that has not run.
    """
    forms = [rows]
    is_local = helper_around(cell, at) is not None
    for statement in _statements_before(cell, at):
        *_, root = chain_of(forms[-1])
        if not isinstance(root, ast.Name):
            return forms
        if root.id in stored(statement):
            if not _is_plain_assignment(statement):
                return forms
            earlier = replaced(forms[-1], {root: statement.value})
            is_of_one_turn = loop_variables(cell, statement) & names_in(statement)
            may_be_held = not (is_local or is_of_one_turn)
            is_held = may_be_held and _has_run(cell.text_of(statement), namespace)
            forms = [*forms, earlier] if is_held else [earlier]
    *_, root = chain_of(forms[-1])
    if call and isinstance(root, ast.Name) and root.id in call.arguments:
        rows = replaced(forms[-1], {root: call.arguments[root.id]})
        return lineage(call.cell, call.node, rows, None, namespace)
    return forms


def reassigned_from(cell: Cell, node: ast.expr) -> set[str]:
    """The globals that get a value in `node`'s statement or after it."""
    if helper_around(cell, node):
        return set()
    later = (each for each in cell.nodes() if each.end_lineno >= node.lineno)
    assignments = (e for e in later if isinstance(e, ast.Assign) and not helper_around(cell, e))
    return {name for each in assignments for name in stored(each.targets[0])}


def _statements_before(cell: Cell, node: ast.AST) -> Iterator[Any]:
    """Those of its own scope, latest first."""
    for parent in cell.ancestors(node):
        for _, block in ast.iter_fields(parent):
            if isinstance(node, ast.stmt) and isinstance(block, list) and node in block:
                earlier = reversed(block[: block.index(node)])
                yield from (each for each in earlier if not isinstance(each, SCOPES))
        if isinstance(parent, (*SCOPES, ast.Lambda)):
            return
        node = parent


def _is_plain_assignment(statement: ast.stmt) -> bool:
    """`b = a.dropna()`, but not `b = load()`."""
    if not (isinstance(statement, ast.Assign) and isinstance(statement.targets[0], ast.Name)):
        return False
    return isinstance([*chain_of(statement.value)][-1], ast.Name)


def _has_run(text: str, namespace: Mapping[str, Any]) -> bool:
    history = namespace.get("_ih")
    return type(history) is not list or any(text.strip("()") in str(each) for each in history)
