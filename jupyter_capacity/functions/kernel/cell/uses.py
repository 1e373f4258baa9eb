"""Cuts out of a cell the expression by which it gives rows to a function.

The expression stops before anything that writes, or that may have another effect.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any

from ...origins import class_names
from ..engines import is_spark_udf
from .evaluation import IF_POSSIBLE
from .hand_offs import STARTS_FROM_A_VALUE, HandOff
from .lambdas import COMPREHENSIONS
from .syntax import Cell, chain_of, dotted_name, first_name, look_up, names_in, replaced, template

ROWS = "__rows__"
FUNCTION = "__function__"
VIEW = "function_check_rows"
"""What a query calls the sample."""

_KEEPS_ITS_METHOD = ("filter", "where", "agg", "orderBy", "sort", "selectExpr")
_SELECTS = ("select", "withColumn", "withColumns", "groupBy", "groupby", "repartition")
_FILTERS = ("filter", "where", "dropna")
_PASSED_BY_FILTERS = ("select", "withColumn", "withColumns", "drop", "orderBy", "sort")
_JOINS = ("join", "lateralJoin")
_GROUPS = ("groupby", "cube", "rollup", "pivot", "cogroup", "barrier")
_BUILDS_A_COLUMN = (ast.Call, ast.Attribute, ast.BinOp, ast.UnaryOp, ast.Compare, ast.Subscript)
_NAME = r"(?:`[^`]+`|\w+)"
_TABLE = re.compile(
    rf"\b(?:from\s+|table\s*\(\s*|table\s+)(?!(?:values|select|lateral)\b)"
    rf"(\{{\w+\}}|(?:{_NAME}\.)*({_NAME}))(?![\w.`]|\s*\()",
    re.I,
)


@dataclass(frozen=True)
class Use:
    """Evaluated with `names`, `node` is a DataFrame, an RDD or the result of an action."""

    text: str
    """As the report shows it."""
    node: ast.expr
    rows: ast.expr | None
    """The part of `node` that stands for the function's rows. None if it brings its own."""
    names: Mapping[str, Any]
    method: str = ""
    columns: list[Any] = field(default_factory=list)
    """What a UDF is applied to: names, or Spark's column expressions."""
    keywords: tuple[str, ...] = ()
    """The parameters that the last of `columns` are given to."""
    lineage: Sequence[ast.expr] = ()
    """Ways to write `rows` in the kernel's variables, the shortest first."""
    alone: ast.expr | None = None
    """`node` without the later steps that run other functions, if it has any."""

    @property
    def read(self) -> set[str]:
        return names_in(self.node).union(*map(names_in, self.lineage))

    def repeats(self, other: Use) -> bool:
        """As it does in another turn of a loop whose variables it does not read."""
        return (
            self.node is other.node
            and all(self.names.get(each) is other.names.get(each) for each in self.read)
            and list(map(ast.dump, self.lineage)) == list(map(ast.dump, other.lineage))
        )


def of_a_column(
    cell: Cell, applied: ast.expr, names: Mapping[str, Any]
) -> tuple[ast.expr, ast.expr]:
    """The use and its rows: `df.select(f("a") + 1)`, from `df.withColumn("b", f("a") + 1)`."""
    column, inner, is_whole = applied, applied, False
    for node in cell.ancestors(applied):
        method = node.func if isinstance(node, ast.Call) and node.func is not inner else None
        if isinstance(node, ast.Call) and isinstance(method, ast.Attribute):
            receiver = _inlined(cell, method.value)
            rows = ungrouped(receiver) if method.attr == "agg" else method.value
            is_of_a_module = type(look_up(dotted_name(rows), names)) is ModuleType  # `F.filter`
            if method.attr in _JOINS:
                return node, rows
            if method.attr in (*_KEEPS_ITS_METHOD, *_SELECTS) and not is_of_a_module:
                name = "select" if method.attr in _SELECTS else method.attr
                use = template(f"rows.{name}(column)", rows=receiver, column=column)
                if method.attr in ("select", "withColumn"):
                    use = node if method.attr == "withColumn" else use
                    use = _with_later_filters(cell, node, use, names)
                return use, rows
        is_whole |= not isinstance(node, (*_BUILDS_A_COLUMN, ast.keyword))
        is_whole |= getattr(method, "attr", None) in ("append", "extend", "add")
        if not is_whole and isinstance(node, ast.expr):
            column = node
        inner = node  # type: ignore[assignment]
    rows = ast.Name(ROWS, ast.Load())
    return template("rows.select(column)", rows=rows, column=applied), rows


def _with_later_filters(
    cell: Cell, result: ast.expr, use: ast.expr, names: Mapping[str, Any]
) -> ast.expr:
    """Spark runs those ahead of a UDF where it can, so that it never sees the other rows."""
    kept = ast.Name("kept", ast.Load())
    while (step := _next_step(cell, result)) and step.func.attr in (*_FILTERS, *_PASSED_BY_FILTERS):
        alone = replaced(step, {step.func.value: kept})
        has_udf = any(is_spark_udf(look_up(dotted_name(each), names)) for each in ast.walk(alone))
        if step.func.attr in _FILTERS and not has_udf:
            use = template(f"{IF_POSSIBLE}(use, lambda kept: step)", use=use, step=alone)
        result = step
    return use


def _next_step(cell: Cell, result: ast.expr) -> Any:
    """The method call on `result`, also across `df = result` and `df = df.method()`."""
    parent = cell.parent(result)
    if isinstance(parent, ast.Assign):
        name, block = dotted_name(parent.targets[0]), getattr(cell.parent(parent), "body", [])
        for each in block[block.index(parent) + 1 :][:1] if parent in block else ():
            if isinstance(each, ast.Assign) and dotted_name(each.targets[0]) == name:
                *_, root = chain_of(each.value)
                parent = cell.parent(root) if dotted_name(root) == name else None
    call = cell.parent(parent)
    is_called = isinstance(parent, ast.Attribute) and getattr(call, "func", None) is parent
    return call if is_called else None


def of_a_table_function(
    cell: Cell, applied: ast.Call, names: Mapping[str, Any]
) -> tuple[ast.expr, ast.expr | None]:
    node, rows = of_a_column(cell, applied, names)
    if getattr(getattr(node, "func", None), "attr", None) == "lateralJoin":
        return node, rows
    for each in ast.walk(applied):
        if isinstance(each, ast.Attribute) and each.attr == "asTable":
            return applied, each.value
    arguments = [*applied.args, *(each.value for each in applied.keywords)]
    frames = (e for e in arguments if "DataFrame" in class_names(_first(e, names), "pyspark"))
    return applied, next(frames, None)


def _first(node: ast.expr, names: Mapping[str, Any]) -> Any:
    return look_up(first_name(node), names)


def of_a_method(cell: Cell, found: HandOff) -> tuple[ast.expr, ast.expr]:
    """The use and its rows, for `rows.map(f)` and its kin."""
    written: Any = found.call
    call: Any = replaced(written, {written.func.value: _inlined(cell, written.func.value)})
    rows, changes = call.func.value, {}
    if call.func.attr == "runJob":  # The sample does not have the partitions that it may name.
        rows = call.args[0]
        call = template("run(rows, f)", run=call.func, rows=rows, f=found.function)
    elif call.func.attr.startswith(("apply", "transformWith", "mapPartitions")):
        if getattr(getattr(rows, "func", None), "attr", None) == "cogroup":
            other = ungrouped(rows.args[0])
            changes[other] = template("other.limit(1000)", other=other)
        is_of_an_rdd = call.func.attr.startswith("map") and "barrier" not in ast.dump(rows)
        rows = rows if is_of_an_rdd else ungrouped(rows)
    elif call.func.attr in STARTS_FROM_A_VALUE and call.args:  # The driver may add to it.
        changes[call.args[0]] = template("__import__('copy').deepcopy(start)", start=call.args[0])
    return replaced(call, changes), rows


def _inlined(cell: Cell, node: ast.expr) -> ast.expr:
    """`df.groupBy("k")`, for a variable that the cell has given that value."""
    values = [
        each.value
        for each in cell.nodes()
        if isinstance(each, ast.Assign) and each.lineno < node.lineno
        if getattr(each.targets[0], "id", "") == getattr(node, "id", None)
    ]
    is_an_rdd_group = values and "Lambda" in ast.dump(values[-1])
    is_grouped = values and ungrouped(values[-1]) is not values[-1] and not is_an_rdd_group
    return values[-1] if is_grouped else node


def ungrouped(rows: ast.expr) -> ast.expr:
    while isinstance(rows, ast.Call) and isinstance(rows.func, ast.Attribute):
        if rows.func.attr.lower() not in _GROUPS:
            break
        rows = rows.func.value
    return rows


def of_a_query(call: ast.Call, query: str, at: int) -> tuple[ast.expr, ast.expr | None] | None:
    """The use and its rows, for `spark.sql(query)` with the function at the offset `at`."""
    start = re.search(r"(?i)\b(select|with)\b", query)
    if start is None or not isinstance(call.func, ast.Attribute):
        return None
    session = call.func.value
    own = {each.lower() for each in re.findall(r"(?i)(\w+)\s+as\s*\(", query)}
    plain = re.sub(r"(?i)\b(extract|trim|substring)\([^()]*", lambda e: " " * len(e[0]), query)
    tables = [e for e in _TABLE.finditer(plain, start.start()) if e[1].lower() not in own]
    table = next((each for each in tables if each.start() > at), tables[-1] if tables else None)
    # In parentheses, only a query parses, and no statement that writes.
    text = f"SELECT * FROM (\n{query[start.start() :].strip().rstrip(';')}\n)"
    node = replaced(call, {call.args[0]: ast.Constant(text)})
    if table is None:
        return node, None
    if table[2] is None:
        rows = next((each.value for each in call.keywords if each.arg == table[1][1:-1]), None)
        return (node, rows) if rows else None
    text = f"WITH {table[2]} AS (SELECT * FROM {VIEW}) {text.replace(table[1], table[2])}"
    rows = template(f"session.table({table[1]!r})", session=session)
    node = replaced(call, {call.args[0]: ast.Constant(text)})
    return template(f"rows.createOrReplaceTempView({VIEW!r}) or query", rows=rows, query=node), rows


def whole_call(cell: Cell, applied: ast.expr, rows: ast.expr) -> ast.expr | None:
    """`df.select([f(c) for c in ...])`, for a loop that only running it can unroll."""
    around = list(cell.ancestors(applied))
    if any(isinstance(each, COMPREHENSIONS) for each in around):
        calls = (e for e in around if isinstance(e, ast.Call) and rows in ast.walk(e.func))
        return next(calls, None)
    return None
