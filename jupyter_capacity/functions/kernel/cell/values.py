"""Evaluates the columns and types in a cell, where that runs no job and none of the user's code."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Mapping
from contextlib import suppress
from types import FunctionType, ModuleType
from typing import Any

from ...origins import class_names
from .evaluation import evaluate
from .lambdas import COMPREHENSIONS, variables_around
from .lineage import HelperCall
from .syntax import DEFINITIONS, UNDEFINED, Cell, dotted_name, stored

_INERT_MODULES = (
    *("pyspark.sql.functions", "pyspark.sql.types", "pyspark.sql.pandas.functions"),
    "pyspark.sql.window",
)
_INERT_BUILTINS = {"enumerate": enumerate, "str": str, "zip": zip}
_DESCRIBE_A_FRAME = ("schema", "columns", "dtypes")


def names_at(
    cell: Cell, node: ast.expr, namespace: Mapping[str, Any], call: HelperCall | None = None
) -> list[dict[str, Any]]:
    """The names as `node` sees them, for each turn of the loops around it, where that is known."""
    names = {**namespace, **dict.fromkeys(variables_around(cell, node, namespace), UNDEFINED)}
    if call is None:
        return _turns(cell, node, names)
    turns = []
    for outer in names_at(call.cell, call.node, namespace):
        given = {name: spark_value(each, outer) for name, each in call.arguments.items()}
        turns += _turns(cell, node, names | {k: v for k, v in given.items() if v is not None})
    return turns


def _turns(cell: Cell, node: ast.expr, names: dict[str, Any]) -> list[dict[str, Any]]:
    scopes = [None, *cell.ancestors(node)]
    # A function's own variables, and those of a cell that has not run.
    for each in cell.nodes():
        if isinstance(each, ast.Assign) and each.end_lineno <= node.lineno:  # type: ignore[operator]
            name = dotted_name(each.targets[0]) or "."
            is_missing = name.isidentifier() and names.get(name, UNDEFINED) is UNDEFINED
            if is_missing and cell.parent(each) in scopes:
                value = spark_value(each.value, names)
                names[name] = UNDEFINED if value is None else value
    clauses = " ".join(reversed(list(_clauses_around(cell, node))))
    loops = clauses[clauses.find("\nfor ") :] if "\nfor " in clauses else ""
    if not loops:
        return [names]
    targets = sorted(stored(ast.parse(f"[0 {loops}]")))
    turns: Any = ast.parse(f"[[{', '.join(targets)}] {loops}]", mode="eval").body
    return [{**names, **dict(zip(targets, e))} for e in spark_value(turns, names) or ()] or [names]


def _clauses_around(cell: Cell, node: ast.AST) -> Iterator[str]:
    """The loops and conditions that lead to `node`, innermost first, as a comprehension's."""
    for parent in cell.ancestors(node):
        if isinstance(parent, (*DEFINITIONS, ast.Lambda)):
            return
        if isinstance(parent, (ast.If, ast.IfExp)) and node is not parent.test:
            body = parent.body if isinstance(parent.body, list) else [parent.body]
            yield f"if {'' if node in body else 'not'} ({ast.unparse(parent.test)})"
        elif isinstance(parent, ast.For) and node in parent.body:
            for each in parent.body[: parent.body.index(node)]:
                if isinstance(each, ast.If) and isinstance(each.body[-1], ast.Continue):
                    yield f"if not ({ast.unparse(each.test)})"
            yield f"\nfor {ast.unparse(parent.target)} in ({ast.unparse(parent.iter)})"
        elif isinstance(parent, COMPREHENSIONS) and node not in parent.generators:
            yield from (f"\n{ast.unparse(each).strip()}" for each in parent.generators[::-1])
        node = parent


def columns(nodes: list[ast.expr], namespace: Mapping[str, Any]) -> list[Any]:
    """None stands for one that cannot be evaluated."""
    found: list[Any] = []
    for node in nodes:
        value = _column(node.value if isinstance(node, ast.Starred) else node, namespace)
        found += value if type(value) in (list, tuple) else [value]
    return found


def _column(node: ast.expr, namespace: Mapping[str, Any]) -> Any:
    """A name where the column is a plain one, so that it can be found in any kind of sample."""
    inner = node
    if isinstance(node, ast.Call) and node.args:
        is_col = (dotted_name(node.func) or "").rpartition(".")[2] in ("col", "column")
        inner = node.args[0] if is_col else node
    elif isinstance(node, (ast.Attribute, ast.Subscript)) and isinstance(node.value, ast.Name):
        is_frame = "DataFrame" in class_names(namespace.get(node.value.id), "pyspark")
        name = ast.Constant(node.attr) if isinstance(node, ast.Attribute) else node.slice
        inner = name if is_frame and getattr(name, "value", None) != "columns" else node
    return inner.value if isinstance(inner, ast.Constant) else spark_value(inner, namespace)


def spark_value(node: ast.expr, namespace: Mapping[str, Any]) -> Any:
    """None if it cannot be evaluated."""
    owners = {e.value: e.attr for e in ast.walk(node) if isinstance(e, ast.Attribute)}
    names, own = dict(_INERT_BUILTINS), stored(node)
    called = {dotted_name(each.func) for each in ast.walk(node) if isinstance(each, ast.Call)}
    listed = set() if called & own else set(_items(node))
    for name in (each for each in ast.walk(node) if isinstance(each, ast.Name)):
        if name.id in own or (name.id in names and name.id not in namespace):
            continue
        value = names[name.id] = namespace.get(name.id, UNDEFINED)
        is_only_listed = name in listed and type(value) is FunctionType
        if not (is_only_listed or _is_inert(value, owners.get(name))):
            return None
    with suppress(Exception):
        return evaluate(node, names)
    return None


def _is_inert(value: Any, attribute: str | None) -> bool:
    kinds = class_names(value, "pyspark")
    if "DataFrame" in kinds:
        # A column that is named like a method, such as `count`, is hidden by the method.
        is_column = attribute in value.columns and not hasattr(type(value), str(attribute))
        return is_column or attribute in (None, *_DESCRIBE_A_FRAME)
    if type(value) is ModuleType:
        return value.__name__.startswith(_INERT_MODULES)
    if type(value) is FunctionType or issubclass(type(value), type):
        return str(value.__module__).startswith(_INERT_MODULES)
    is_plain = type(value) in (str, int, float, bool, list, tuple, set, dict)
    is_read = type(value) is str or attribute in (None, "items", "keys", "values")
    return (is_plain and is_read) or not kinds.isdisjoint(("Column", "DataType", "WindowSpec"))


def _items(node: ast.AST) -> Iterator[ast.AST]:
    """Of the tuples, lists and dicts that are written out."""
    for each in ast.walk(node):
        yield from each.values if isinstance(each, ast.Dict) else getattr(each, "elts", ())
