"""How the notebook's cells give one function to an engine: by which method, and with what."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from types import MethodType
from typing import Any

from ..engines import is_spark_udf, unwrap
from .hand_offs import APPLIED, MAKES_A_UDF, MERGES, STARTS_FROM_A_VALUE, HandOff, hand_offs
from .syntax import UNDEFINED, Cell, dotted_name, first_name, look_up
from .values import columns, names_at, spark_value

_MOST_FROM_HISTORY = 10
_TAKES_COLUMNS = (
    *("select", "selectExpr", "withColumn", "withColumns"),
    *("filter", "where", "agg", "orderBy"),
)
# After these, Spark pickles what the function returned.
_PICKLES_RESULTS = (
    *("collect", "collectAsMap", "take", "first", "takeSample", "toLocalIterator", "cache"),
    *("persist", "repartition"),
)


@dataclass
class FunctionUsage:
    method: str | None = None
    package: str = ""
    udf: Any = None
    """The UDF that a cell makes of the function."""
    columns: list[Any] = field(default_factory=list)
    """What the UDF is applied to: names, or Spark's column expressions."""
    keys: list[str] = field(default_factory=list)
    """The columns that the rows are grouped by."""
    schema: Any = None
    start: tuple[Any, ...] = ()
    """The value that a fold starts from, if it has one."""
    results_are_pickled: bool = False
    data: str | None = None
    """An expression for the rows that the function gets."""
    replaced: str | None = None
    """The variable of those rows, if the cell stores the function's output in their place."""


def usage_of(
    fn: Any, expression: str, sources: Iterable[str], namespace: Mapping[str, Any]
) -> FunctionUsage:
    """The first cell that hands the function off decides, by its last hand-off.

    Without `sources`, it reads the cells that have run, newest first.
    """
    usage = FunctionUsage()
    cells = [Cell(each) for each in sources if each] or _history(expression, namespace)
    written = next((e.value for e in Cell(expression).tree.body if isinstance(e, ast.Expr)), None)
    registered = None
    for cell, found in _hand_offs_of(fn, written, cells, namespace):
        if usage.method:
            break
        names, applied = names_at(cell, found.call, namespace), None
        if found.method in MAKES_A_UDF:
            if not (usage.udf or is_spark_udf(fn)):
                usage.udf = _make_udf(fn, found, names)
            if getattr(cell.parent(found.call), "func", None) is found.call:
                applied = cell.parent(found.call)  # As in `udf(f)("price")`.
            if found.method == "register" and found.call.args:
                registered = registered or spark_value(found.call.args[0], names)
        elif found.method == APPLIED:
            applied = found.call
            if not is_spark_udf(fn):
                usage.udf = usage.udf or look_up(dotted_name(found.function), namespace)
        elif not (usage.udf or usage.columns):
            _read_method(usage, cell, found, names)
        if applied and not usage.columns:
            usage.columns = columns(applied.args, names)
            _read_data(usage, cell, _rows_around(cell, applied), names)
    if isinstance(registered, str) and not usage.columns:
        _read_sql(usage, registered, cells, namespace)
    return usage


def _history(expression: str, namespace: Mapping[str, Any]) -> list[Cell]:
    history = namespace.get("_ih")  # IPython's input history.
    if type(history) is not list:
        return []
    name = re.compile(rf"\b{re.escape(expression.strip().rpartition('.')[2])}(?!\w)")
    sources = [each for each in reversed(history) if name.search(str(each))]
    return [Cell(each) for each in sources[:_MOST_FROM_HISTORY]]


def _hand_offs_of(
    fn: Any, written: ast.expr | None, cells: list[Cell], namespace: Mapping[str, Any]
) -> Iterator[tuple[Cell, HandOff]]:
    sent = unwrap(fn).function
    for cell in cells:
        for found in reversed(list(hand_offs(cell, namespace))):
            node = found.function
            value = unwrap(look_up(dotted_name(node), namespace)).function
            if isinstance(node, ast.Lambda) and isinstance(written, ast.Lambda):
                is_same = ast.dump(node.body) == ast.dump(written.body)
            elif type(value) is MethodType and type(sent) is MethodType:
                is_same = value.__func__ is sent.__func__ and value.__self__ is sent.__self__
            else:
                is_same = value is sent or bool(written and ast.dump(node) == ast.dump(written))
            if is_same:
                yield cell, found


def _read_method(
    usage: FunctionUsage, cell: Cell, found: HandOff, namespace: Mapping[str, Any]
) -> None:
    call = found.call
    usage.method, usage.package = found.method, found.package
    usage.results_are_pickled = getattr(cell.parent(call), "attr", None) in _PICKLES_RESULTS
    if found.method in STARTS_FROM_A_VALUE:
        try:
            usage.start = (ast.literal_eval(call.args[0]),)
        except (ValueError, TypeError):
            usage.method = MERGES
    for schema in [*call.args[1:2], *(e.value for e in call.keywords if e.arg == "schema")]:
        usage.schema = spark_value(schema, namespace)
    rows = call.func.value if isinstance(call.func, ast.Attribute) else None
    grouping = rows.func if isinstance(rows, ast.Call) else None
    if (
        found.method.startswith("apply")
        and isinstance(grouping, ast.Attribute)
        and grouping.attr.lower() in ("groupby", "cogroup")
    ):
        keys = columns(cell.parent(grouping).args, namespace)
        usage.keys = keys if all(map(_is_name, keys)) else []
        usage.method = MERGES if grouping.attr == "cogroup" else usage.method
        rows = grouping.value
    if isinstance(rows, ast.Attribute) and rows.attr == "rdd":
        rows = rows.value
    if usage.method != MERGES:
        _read_data(usage, cell, rows, namespace)


def _read_sql(
    usage: FunctionUsage, name: str, cells: list[Cell], namespace: Mapping[str, Any]
) -> None:
    """Knows only a call on plain columns, and the rows of a query that has no clause."""
    call = re.compile(
        rf"\b{re.escape(name)}\(([\w\s,]+)\)(?:.*\bfrom\s+(\w+)[\s;]*$)?", re.I | re.S
    )
    for cell in cells:
        for node in (each for each in cell.nodes() if isinstance(each, ast.Constant)):
            if isinstance(node.value, str) and (found := call.search(node.value)):
                usage.columns = found[1].replace(",", " ").split()
                _read_data(usage, cell, _rows_around(cell, node), names_at(cell, node, namespace))
                if found[2] and (session := first_name(cell.parent(node))):
                    usage.data = f"{session}.table({found[2]!r})"
                return


def _read_data(
    usage: FunctionUsage, cell: Cell, rows: ast.expr | None, names: Mapping[str, Any]
) -> None:
    if rows is None or first_name(rows) is None:
        return
    if any(isinstance(e, ast.Name) and names.get(e.id) is UNDEFINED for e in ast.walk(rows)):
        return  # It is made of a function's own variables.
    around = list(cell.ancestors(rows))
    targets = [first_name(e.targets[0]) for e in around if isinstance(e, ast.Assign)]
    # `withColumn` under a new name leaves the function's input as it was.
    added = cell.parent(around[0]).args if getattr(around[0], "attr", "") == "withColumn" else []
    name = added[0].value if added and isinstance(added[0], ast.Constant) else None
    if first_name(rows) in targets and (name is None or name in filter(_is_name, usage.columns)):
        usage.replaced = first_name(rows)
    else:
        usage.data = cell.text_of(rows)


def _is_name(column: object) -> bool:
    return type(column) is str


def _rows_around(cell: Cell, applied: ast.expr) -> ast.expr | None:
    """`df`, in `df.withColumn("b", f("a"))` and in `df.groupBy("k").agg(f("a"))`."""
    inner: ast.AST = applied
    for node in cell.ancestors(applied):
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
            rows = node.func.value
            if node.func is not inner and node.func.attr in _TAKES_COLUMNS:
                method = rows.func if isinstance(rows, ast.Call) else None
                if isinstance(method, ast.Attribute) and method.attr.lower() == "groupby":
                    rows = method.value
                return rows
        inner = node
    return None


def _make_udf(fn: Any, found: HandOff, namespace: Mapping[str, Any]) -> Any:
    """Makes it anew, since the cell need not have run. Nothing is registered."""
    call = found.call
    arguments = call.args[2 if found.method == "register" else 1 :]
    values = [spark_value(each, namespace) for each in arguments]
    named = {
        str(each.arg): spark_value(each.value, namespace)
        for each in call.keywords
        if each.arg not in ("f", "name")
    }
    if found.package == "pyspark" and not any(e is None for e in (*values, *named.values())):
        with suppress(Exception):
            from pyspark.sql import functions

            maker = "udf" if found.method == "register" else found.method
            return getattr(functions, maker)(fn, *values, **named)
    return None
