"""Writes a lambda so that it stands alone, outside the function or comprehension around it."""

from __future__ import annotations

import ast
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from .syntax import DEFINITIONS, Cell, names_in

COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_ELLIPSIS = ast.Constant(...)


def standing_alone(cell: Cell, node: ast.Lambda, namespace: Mapping[str, Any]) -> str:
    """What it takes from around it becomes a keyword parameter; `...` if the value is unknown."""
    around = variables_around(cell, node, namespace)
    alone: Any = ast.parse(ast.unparse(node), mode="eval").body
    parameters = alone.args
    for defaults in (parameters.defaults, parameters.kw_defaults):
        for index, default in enumerate(defaults):
            if default and (names := names_in(default) & around.keys()):
                defaults[index] = around[min(names)] if type(default) is ast.Name else _ELLIPSIS
    for name in sorted((names_in(alone.body) - _bound(alone)) & around.keys()):
        parameters.kwonlyargs.append(ast.arg(name))
        parameters.kw_defaults.append(around[name])
    text = ast.unparse(alone)
    return cell.text_of(node) if text == ast.unparse(node) else text


def variables_around(
    cell: Cell, node: ast.AST, namespace: Mapping[str, Any]
) -> dict[str, ast.expr]:
    """For each variable that is no global where `node` stands, its first value or `...`."""
    around: dict[str, ast.expr] = {}
    for scope in reversed(list(cell.ancestors(node))):
        around |= _variables(cell, scope, around, namespace)
    return around


def instances_of(class_name: str, namespace: Mapping[str, Any]) -> list[str]:
    return [
        name
        for name, value in list(namespace.items())
        if type(value).__module__ == "__main__"
        and not name.startswith("_")
        and any(each.__name__ == class_name for each in type(value).__mro__)
    ]


def _variables(
    cell: Cell, scope: ast.AST, outer: Mapping[str, ast.expr], namespace: Mapping[str, Any]
) -> dict[str, ast.expr]:
    found: dict[str, ast.expr] = {}
    if isinstance(scope, (*DEFINITIONS, ast.Lambda)):
        found = dict.fromkeys(_bound(scope), _ELLIPSIS)
        holder = cell.parent(scope)
        if isinstance(holder, ast.ClassDef) and "self" in found:
            for name in instances_of(holder.name, namespace)[-1:]:
                found["self"] = ast.Name(name)
    loops: list[Any] = scope.generators if isinstance(scope, COMPREHENSIONS) else []
    if isinstance(scope, ast.For) and not _bound(scope.target) <= namespace.keys():
        loops = [scope]
    for loop in loops:
        found |= dict.fromkeys(_bound(loop.target), _ELLIPSIS)
        if isinstance(loop.target, ast.Name) and names_in(loop.iter).isdisjoint({*outer, *found}):
            found[loop.target.id] = _first_item(loop.iter, namespace)
    return found


def _first_item(items: ast.expr, namespace: Mapping[str, Any]) -> ast.expr:
    if isinstance(items, (ast.List, ast.Tuple)) and items.elts:
        first = items.elts[0]
        return first if isinstance(first, (ast.Constant, ast.Name)) else _ELLIPSIS
    value = namespace.get(items.id) if isinstance(items, ast.Name) else None
    if (type(value) in (list, tuple) and value) or getattr(items, "attr", None) == "columns":
        return ast.Subscript(items, ast.Constant(0))
    return _ELLIPSIS


@lru_cache(maxsize=16)
def _bound(scope: ast.AST) -> set[str]:
    """The names that get a value in `scope`, leaving out those of the scopes inside it."""
    names, declared = set(), set()
    pending = [scope]
    while pending:
        node = pending.pop()
        if isinstance(node, ast.arg):
            names.add(node.arg)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name.partition(".")[0])
        elif isinstance(node, ast.Global):
            declared.update(node.names)
        if node is scope or not isinstance(node, (*DEFINITIONS, ast.ClassDef, ast.Lambda)):
            pending += ast.iter_child_nodes(node)
        elif not isinstance(node, ast.Lambda):
            names.add(node.name)
    return names - declared
