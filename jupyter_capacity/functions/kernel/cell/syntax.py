"""A cell as a syntax tree, and the values that its names have in the kernel."""

from __future__ import annotations

import ast
import inspect
import re
import warnings
from collections.abc import Iterator, Mapping
from types import FunctionType
from typing import Any, cast

UNDEFINED = object()
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
SCOPES = (*DEFINITIONS, ast.ClassDef)


class Cell:
    """A cell that does not parse has an empty tree."""

    def __init__(self, source: str) -> None:
        self.tree, self.parses = ast.Module([], []), False
        # IPython's magics and shell commands are not Python, though `%time` is followed by some.
        timed = re.sub(r"^([ \t]*(?:\w+\s*=\s*)?)%time +", r"\1", source, flags=re.M)
        plain = re.sub(
            r"^([ \t]*)(?:(?:\w+\s*=\s*)?[%!?].*|[\w.]+\?+)$", r"\1pass", timed, flags=re.M
        )
        for text in dict.fromkeys((source, plain)):
            try:
                with warnings.catch_warnings():
                    warnings.simplefilter("ignore")
                    self.tree, self.parses = ast.parse(text), True
            except (SyntaxError, ValueError, RecursionError, MemoryError):
                continue
            self._lines = text.encode().splitlines(keepends=True)
            break
        self._parents = {
            child: node for node in ast.walk(self.tree) for child in ast.iter_child_nodes(node)
        }

    def nodes(self) -> list[Any]:
        """The statements and expressions, in the order in which they end."""
        found: list[Any] = [
            each for each in self._parents if isinstance(each, (ast.stmt, ast.expr))
        ]
        return sorted(found, key=lambda each: (each.end_lineno, each.end_col_offset))

    def parent(self, node: ast.AST) -> Any:
        return self._parents.get(node)

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self._parents:
            node = self._parents[node]
            yield node

    def text_of(self, node: ast.expr) -> str:
        """`ast.get_source_segment` would split the whole cell anew for each node."""
        lines = self._lines[node.lineno - 1 : node.end_lineno]
        lines[-1] = lines[-1][: node.end_col_offset]
        segment = b"".join(lines)[node.col_offset :].decode()
        return f"({segment})" if len(lines) > 1 else segment


def dotted_name(node: ast.AST) -> str | None:
    names = []
    while isinstance(node, ast.Attribute):
        names.append(node.attr)
        node = node.value
    return ".".join([node.id, *reversed(names)]) if isinstance(node, ast.Name) else None


def first_name(node: ast.AST) -> str | None:
    """`df`, in `df.where(...).rdd`."""
    while isinstance(node, (ast.Attribute, ast.Subscript, ast.Call)):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else None


def chain_of(node: ast.expr) -> Iterator[ast.expr]:
    """`df.where(...).rdd`, then `df.where(...)`, and then `df`."""
    yield node
    owner = node.func if isinstance(node, ast.Call) else node
    if isinstance(owner, (ast.Attribute, ast.Subscript)):
        yield from chain_of(owner.value)


def names_in(node: ast.AST) -> set[str]:
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}


def stored(node: ast.AST) -> set[str]:
    return {e.id for e in ast.walk(node) if isinstance(e, ast.Name) and type(e.ctx) is ast.Store}


def replaced(node: ast.expr, changes: Mapping[Any, ast.expr]) -> ast.expr:
    """`node` with some parts replaced. A part that holds no change is shared, and not copied."""

    def rebuilt(part: Any) -> Any:
        if isinstance(part, list):
            return [rebuilt(each) for each in part]
        if not isinstance(part, ast.AST):
            return part
        fields = {name: rebuilt(value) for name, value in ast.iter_fields(part)}
        return changes.get(part) or (
            part if fields == dict(ast.iter_fields(part)) else type(part)(**fields)
        )

    return cast("ast.expr", rebuilt(node))


def look_up(name: str | None, namespace: Mapping[str, Any]) -> Any:
    """The value of a dotted name, found without running a property or `__getattr__`."""
    first, *attributes = (name or "").split(".")
    value = namespace.get(first, UNDEFINED)
    for each in attributes:
        holder, value = value, inspect.getattr_static(value, each, UNDEFINED)
        is_method = type(value) is FunctionType
        if is_method and inspect.getattr_static(type(holder), each, None) is value:
            value = value.__get__(holder)
    return value.__func__ if type(value) in (staticmethod, classmethod) else value


def template(text: str, **parts: ast.expr) -> ast.expr:
    node = ast.parse(text, mode="eval").body
    holes = [each for each in ast.walk(node) if isinstance(each, ast.Name) and each.id in parts]
    return replaced(node, {each: parts[each.id] for each in holes})


def loop_variables(cell: Cell, node: ast.AST) -> set[str]:
    parts = (e for each in cell.ancestors(node) for e in getattr(each, "generators", [each]))
    loops = (each for each in parts if isinstance(each, (ast.For, ast.comprehension)))
    return {name for each in loops for name in stored(each.target)}
