"""How the notebook's cells give one function to an engine: by which method, and with what."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from types import MethodType
from typing import Any

from ...report import one_line
from ..engines import is_spark_udf, unwrap
from . import uses
from .hand_offs import (
    APPLIED,
    MAKES_A_UDF,
    MERGES,
    STARTS_FROM_A_VALUE,
    HandOff,
    from_a_factory,
    hand_offs,
)
from .lineage import HelperCall, calls_of, helper_around, lineage, reassigned_from
from .next_steps import with_next_steps
from .suggestion import suggest
from .syntax import (
    UNDEFINED,
    Cell,
    dotted_name,
    first_name,
    look_up,
    loop_variables,
    names_in,
    replaced,
)
from .uses import FUNCTION, Use
from .values import columns, names_at, spark_value

_MOST_FROM_HISTORY = 10
# After these, Spark pickles what the function returned.
_PICKLES_RESULTS = ("collect", "groupByKey", "distinct")


@dataclass
class FunctionUsage:
    method: str | None = None
    package: str = ""
    udf: Any = None
    """The UDF that a cell makes of the function."""
    uses: list[Use] = field(default_factory=list)
    """Those of the first cell that has any, in its order."""
    keys: list[str] = field(default_factory=list)
    """The columns that the rows are grouped by."""
    schema: Any = None
    start: tuple[Any, ...] = ()
    """The value that a fold starts from, if it has one."""
    results_are_pickled: bool = False
    results_are_rows: bool = False
    """A DataFrame is made of them."""
    data: str | None = None
    """An expression for the rows that the function gets."""
    replaced: str | None = None
    """The variable of those rows, if the cell goes on to give it another value."""
    registered: str | None = None
    """Its name in SQL."""
    made: dict[str, Any] = field(default_factory=dict)
    """The UDFs that the cells have made of a function of this name, by variable."""


def usage_of(
    fn: Any, expression: str, sources: Sequence[str], namespace: Mapping[str, Any]
) -> FunctionUsage:
    """Without `sources`, it reads the cells that have run, newest first."""
    cells = [Cell(each) for each in sources if each] or _history(expression, namespace)
    written = next((e.value for e in Cell(expression).tree.body if isinstance(e, ast.Expr)), None)
    reader = _Reader(fn, written, dict(namespace), cells)
    for cell in cells:
        reader.read_udfs(cell)
    is_history = not any(sources)
    if is_history and reader.usage.registered:
        cells += _history(reader.usage.registered, namespace)
    for cell in cells:
        if not (reader.usage.uses or reader.usage.method):
            reader.read_uses(cell, is_history)
    return reader.usage


def _history(expression: str, namespace: Mapping[str, Any]) -> list[Cell]:
    history = namespace.get("_ih")  # IPython's input history.
    if type(history) is not list:
        return []
    name = re.compile(rf"\b{re.escape(expression.strip().rpartition('.')[2])}(?!\w)")
    sources = [each for each in reversed(history) if name.search(str(each))]
    return [Cell(each) for each in sources[:_MOST_FROM_HISTORY]]


class _Reader:
    def __init__(
        self, fn: Any, written: ast.expr | None, namespace: dict[str, Any], cells: list[Cell]
    ) -> None:
        self._fn, self._written, self._namespace, self._cells = fn, written, namespace, cells
        self.usage = FunctionUsage()

    def read_udfs(self, cell: Cell) -> None:
        """Makes them anew, since the cell need not have run. Nothing is registered."""
        usage, earlier = self.usage, self.usage.udf
        for found in (each for each in self._hand_offs(cell) if each.method in MAKES_A_UDF):
            names = self._turns(cell, found)[0]
            udf = self._handed(cell, found)
            if not is_spark_udf(udf):
                udf = self._fn if is_spark_udf(self._fn) else _make_udf(self._fn, found, names)
            usage.udf = earlier or udf or usage.udf
            made: ast.AST = found.call
            while getattr(cell.parent(made), "attr", "").endswith("eterministic"):
                made = cell.parent(cell.parent(made))
            outer = cell.parent(made)  # As in `register("f", udf(f))`.
            call = outer if getattr(getattr(outer, "func", None), "attr", "") else found.call
            if getattr(call.func, "attr", "") == "register" and not usage.registered:
                given = [*call.args[:1], *(e.value for e in call.keywords if e.arg == "name")]
                name = spark_value(given[0], names) if given else None
                usage.registered = name if isinstance(name, str) else None
            for target in getattr(outer, "targets", ())[:1]:
                variable = dotted_name(target) or "."
                if is_spark_udf(held := look_up(variable, self._namespace)):
                    usage.made.setdefault(variable, held)
                if udf and variable.isidentifier() and not self._is_ours(target):
                    self._namespace[variable] = udf

    def read_uses(self, cell: Cell, is_history: bool) -> None:
        for found in self._hand_offs(cell):
            outer, callers = cell.parent(found.call), self._helper_calls(cell, found.call)
            if found.method == APPLIED:
                udf = self._handed(cell, found)
                self.usage.udf = self.usage.udf or udf
                for caller in callers:
                    self._read_application(cell, found.call, udf, found, caller)
            elif found.method not in MAKES_A_UDF:
                # An earlier cell may have had a plain function under this UDF's name.
                if found.method == "apply" or not (is_history and is_spark_udf(self._fn)):
                    self._read_method(cell, found, callers[0])
            elif getattr(outer, "func", None) is found.call and self.usage.udf:
                for caller in callers:  # As in `udf(f)("price")`.
                    self._read_application(cell, outer, self.usage.udf, found, caller)
        if self.usage.registered:
            self._read_sql(cell, self.usage.registered)

    def _hand_offs(self, cell: Cell) -> Iterator[HandOff]:
        for found in hand_offs(cell, self._namespace):
            # As in `size = spark.udf.register("size", lambda text: len(text))`.
            is_inline = found.method == "register" and isinstance(found.function, ast.Lambda)
            variables = getattr(cell.parent(found.call), "targets", []) if is_inline else []
            is_ours = any(map(self._is_ours, [found.function, *variables]))
            if is_ours or self._turns_with_ours(cell, found):
                yield found

    def _turns(
        self, cell: Cell, found: HandOff, caller: HelperCall | None = None
    ) -> list[dict[str, Any]]:
        ours = self._turns_with_ours(cell, found, caller)
        return ours or names_at(cell, found.call, self._namespace, caller)

    def _turns_with_ours(
        self, cell: Cell, found: HandOff, caller: HelperCall | None = None
    ) -> list[dict[str, Any]]:
        """Of a loop over functions."""
        name, sent = dotted_name(found.function) or "", unwrap(self._fn).function
        if name not in loop_variables(cell, found.call):
            return []
        turns = names_at(cell, found.call, self._namespace, caller)
        return [each for each in turns if unwrap(each.get(name)).function is sent]

    def _handed(self, cell: Cell, found: HandOff) -> Any:
        [names, *_] = self._turns_with_ours(cell, found) or [self._namespace]
        value = look_up(dotted_name(found.function), names)
        return self._fn if value is UNDEFINED else value

    def _is_ours(self, node: ast.expr) -> bool:
        sent, written = unwrap(self._fn).function, self._written
        value = unwrap(look_up(dotted_name(node), self._namespace)).function
        if isinstance(node, ast.Lambda) and isinstance(written, ast.Lambda):
            names = [each.arg for each in node.args.args], [e.arg for e in written.args.args]
            return ast.dump(node.body) == ast.dump(written.body) and names[0] == names[1]
        if type(value) is MethodType and type(sent) is MethodType:
            return value.__func__ is sent.__func__ and value.__self__ is sent.__self__
        is_own_method = first_name(node) == "self" and type(sent) is MethodType
        if is_own_method and dotted_name(node) == f"self.{sent.__name__}":
            return True
        return value is sent or bool(written and ast.dump(node) == ast.dump(written))

    def _helper_calls(self, cell: Cell, node: ast.expr) -> Sequence[HelperCall | None]:
        """Of the function that `node` stands in. Only None, if there is none or no call."""
        helper = helper_around(cell, node)
        cells = [cell, *self._cells, *_history(helper.name, self._namespace)] if helper else []
        return (cells and calls_of(helper, cells)) or [None]

    def _read_application(
        self, cell: Cell, applied: ast.Call, udf: Any, found: HandOff, caller: HelperCall | None
    ) -> None:
        turns = self._turns(cell, found, caller)
        node, rows = (
            uses.of_a_table_function(cell, applied, turns[0])
            if unwrap(udf).is_table
            else uses.of_a_column(cell, applied, turns[0])
        )
        if rows and _has_unknowns(applied, turns[0]):
            node = uses.whole_call(cell, applied, rows) or node
        named = [each for each in applied.keywords if each.arg]
        keywords = tuple(str(each.arg) for each in named)
        if not from_a_factory(applied.func, turns[0]):  # Each turn of a loop makes its own.
            node = replaced(node, {applied.func: ast.Name(FUNCTION, ast.Load())})
        for names in turns:
            given = columns([*applied.args, *(each.value for each in named)], names)
            text = cell.text_of(applied)
            if (caller or turns[1:]) and all(type(each) is str for each in given):
                text = f"{cell.text_of(applied.func)}({', '.join(map(repr, given))})"
            use = Use(text, node, rows, {**names, FUNCTION: udf}, "", given, keywords)
            self._add(use, cell, applied, caller)

    def _read_method(self, cell: Cell, found: HandOff, caller: HelperCall | None) -> None:
        usage, call = self.usage, found.call
        turns = self._turns(cell, found, caller)
        usage.method, usage.package, names = found.method, found.package, turns[0]
        if found.method in STARTS_FROM_A_VALUE:
            try:
                usage.start = (ast.literal_eval(call.args[0]),)
            except (ValueError, TypeError, IndexError):
                usage.method = MERGES
        for schema in [*call.args[1:2], *(e.value for e in call.keywords if e.arg == "schema")]:
            usage.schema = spark_value(schema, names)
        if not isinstance(call.func, ast.Attribute):
            return
        grouping = getattr(call.func.value, "func", None)
        if found.method.startswith("apply") and isinstance(grouping, ast.Attribute):
            keys = columns(cell.parent(grouping).args, names)
            is_by_name = grouping.attr.lower() == "groupby" and all(type(e) is str for e in keys)
            usage.keys = keys if is_by_name else []
            usage.method = MERGES if grouping.attr == "cogroup" else usage.method
        usage.method = MERGES if "WithState" in found.method else usage.method
        node, rows = uses.of_a_method(cell, found)
        node = replaced(node, {found.function: ast.Name(FUNCTION, ast.Load())})
        alone, _ = with_next_steps(cell, call, node, names, runs_pure_ones=False)
        node, later = with_next_steps(cell, call, node, names, runs_pure_ones=True)
        next_step = getattr(getattr(alone, "func", None), "attr", None)
        usage.results_are_pickled = next_step in _PICKLES_RESULTS
        usage.results_are_rows = next_step in ("toDF", "createDataFrame")
        shown = replaced(call, {call.func: ast.Name(call.func.attr, ast.Load())})
        text, handed = ast.unparse(shown) + later, {FUNCTION: self._handed(cell, found)}
        for names in turns:
            use = Use(text, node, rows, names | handed, call.func.attr)
            self._add(replace(use, alone=alone if later else None), cell, call, caller)

    def _read_sql(self, cell: Cell, name: str) -> None:
        applied = re.compile(rf"(?<![\w.]){re.escape(name)}\s*\((?:([\w\s,]+)\))?", re.I)
        for call in (each for each in cell.nodes() if isinstance(each, ast.Call)):
            method = getattr(call.func, "attr", None) or dotted_name(call.func)
            is_by_name = method in ("call_udf", "call_function")
            if not (is_by_name or method in ("sql", "expr", "selectExpr", "where", "filter")):
                continue
            caller = self._helper_calls(cell, call)[0]
            names = names_at(cell, call, self._namespace, caller)[0]
            for argument in call.args if method == "selectExpr" else call.args[:1]:
                text = spark_value(argument, names)
                if not isinstance(text, str):
                    continue
                if is_by_name and text.lower() == name.lower():
                    given = columns(call.args[1:], names)
                    node, rows = uses.of_a_column(cell, call, names)
                    use = Use(cell.text_of(call), node, rows, names, "", given)
                elif (found := applied.search(text)) and (
                    parts := uses.of_a_query(call, text, found.start())
                    if method == "sql"
                    else uses.of_a_column(cell, argument, names)
                ):
                    given = (found[1] or "").replace(",", " ").split()
                    use = Use(text, *parts, names, "sql", given)
                else:
                    continue
                self._add(use, cell, call, caller)

    def _add(self, use: Use, cell: Cell, at: ast.Call, caller: HelperCall | None) -> None:
        usage = self.usage
        forms = lineage(cell, at, use.rows, caller, self._namespace) if use.rows else []
        use = replace(use, text=one_line(use.text, 100).replace("`", "'"), lineage=forms)
        if not any(map(use.repeats, usage.uses)):
            usage.uses.append(use)
        if not (usage.data or usage.replaced):
            reassigned = reassigned_from(*(caller[:2] if caller else (cell, at)))
            usage.data, usage.replaced = suggest(cell, use, reassigned, self._namespace)


def _has_unknowns(node: ast.expr, names: Mapping[str, Any]) -> bool:
    """As a function's own variables are."""
    return any(names.get(each) is UNDEFINED for each in names_in(node))


def _make_udf(fn: Any, found: HandOff, namespace: Mapping[str, Any]) -> Any:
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

            if found.method != "register":
                return getattr(functions, found.method)(fn, *values, **named)
            # A plain function is registered without Arrow, whatever `udf` would use.
            from pyspark.sql.udf import UserDefinedFunction

            return UserDefinedFunction(fn, *values, **named)
    return None
