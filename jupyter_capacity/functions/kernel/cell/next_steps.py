"""What a cell does with the RDD that a function gives, up to a shuffle or a DataFrame."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from .purity import is_pure
from .syntax import Cell, replaced, stored, template

_MAPS = re.compile(r"(flatM|m)ap(Values|Partitions(With\w+)?)?|keyBy")
_KEEPS_THE_VALUES = ("cache", "persist", "repartition", "coalesce", "sample", "union")
_TAKES_EACH_VALUE = ("filter", "map", "flatMap", "mapValues", "flatMapValues", "keyBy")
# The sample has only a part of each group, so what follows these may fail on it alone.
_COMBINES = ("reduce", "reduceByKey", "fold", "foldByKey", "groupBy", "sortBy")
# What stands in for a step that is not run as it is written.
_STAND_INS = {
    "collect|take.*|first|top|toLocalIterator": "collect()",
    "(reduce|group|fold)ByKey.*|.*[jJ]oin|cogroup|groupWith": "groupByKey()",
    "(aggregate|combine|count)ByKey": "countByKey()",
    "(flatM|m)apValues|values": "values()",
    "collectAsMap": "collectAsMap()",
    "distinct|countByValue": "distinct()",
    "sum|mean|stdev|variance|stats": "sum()",
}


class Continued(NamedTuple):
    node: ast.expr
    later: str = ""
    """The steps in it that run other functions, as in `.filter(bool)`."""


def with_next_steps(
    cell: Cell, result: Any, node: ast.expr, names: Mapping[str, Any], runs_pure_ones: bool
) -> Continued:
    """`node`, followed by what the cell does with `result`. Any other function ends that."""
    gives_values = _MAPS.fullmatch(result.func.attr)

    def follow(result: ast.AST, so_far: Continued) -> Continued | None:
        (node, later), parent = so_far, cell.parent(result)
        if isinstance(parent, ast.Assign):
            found = (follow(each, so_far) for each in _reads(cell, parent))
            return next(filter(None, found), None)
        if isinstance(parent, ast.Call) and getattr(parent.func, "attr", "") == "createDataFrame":
            is_its_rows = parent.args[:1] == [result]
            return Continued(replaced(parent, {result: node}), later) if is_its_rows else None
        call = cell.parent(parent)
        if not (isinstance(parent, ast.Attribute) and isinstance(call, ast.Call)):
            return None
        method, step = parent.attr, replaced(call, {result: node})
        if method in _KEEPS_THE_VALUES:
            return follow(call, so_far)
        if method == "toDF":
            return Continued(step, later)
        if not gives_values:
            return None
        may_run = runs_pure_ones and method in (*_TAKES_EACH_VALUE, *_COMBINES)
        if may_run and all(is_pure(each, names) for each in (*call.args, *call.keywords)):
            text = ast.unparse(replaced(call, {result: ast.Name("", ast.Load())}))
            longer = Continued(step, later + text)
            return longer if method in _COMBINES else follow(call, longer) or longer
        stand_in = next((e for key, e in _STAND_INS.items() if re.fullmatch(key, method)), None)
        return Continued(template(f"result.{stand_in}", result=node), later) if stand_in else None

    return follow(result, Continued(node)) or Continued(node)


def _reads(cell: Cell, assignment: Any) -> Iterator[ast.Name]:
    """Of its variable, until that gets another value."""
    name = getattr(assignment.targets[0], "id", None)
    for each in (each for each in cell.nodes() if each.lineno > assignment.end_lineno):
        if isinstance(each, ast.stmt) and name in stored(each):
            return
        if isinstance(each, ast.Name) and each.id == name and type(each.ctx) is ast.Load:
            yield each
