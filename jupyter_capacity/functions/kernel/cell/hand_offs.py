"""The places where a cell hands a function to an engine."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from types import FunctionType, ModuleType
from typing import Any

from ...origins import is_users_function, package_of
from ..engines import is_spark_udf
from ..spark.conventions import CONVENTION_OF_METHOD
from .syntax import Cell, dotted_name, first_name, look_up

MAKES_A_UDF = frozenset({"udf", "pandas_udf", "arrow_udf", "udtf", "arrow_udtf", "register"})
APPLIED = "()"
"""The method of a hand-off that applies a UDF to columns."""
MERGES = "merge"
"""The method of a function that merges partial results, is cogrouped or keeps state."""

_WRAPPERS = MAKES_A_UDF | {"remote", "delayed"}
_METHODS = {
    *CONVENTION_OF_METHOD,
    *("submit", "map_partitions", "map_blocks", "map_batches", "flat_map", "apply", "apply_batch"),
    *("partitionBy", "repartitionAndSortWithinPartitions", "sortByKey", "runJob"),
    *("applyInPandasWithState", "transformWithState", "transformWithStateInPandas"),
}
STARTS_FROM_A_VALUE = ("fold", "foldByKey", "aggregate", "aggregateByKey", "treeAggregate")
# Where a method's function stands among its arguments, if not first.
_POSITIONS = {
    **dict.fromkeys(("register", "partitionBy", "top", "takeOrdered", "runJob"), 1),
    **dict.fromkeys(("repartitionAndSortWithinPartitions", *STARTS_FROM_A_VALUE), 1),
    "sortByKey": 2,
}
_TAKES_SEVERAL = ("aggregate", "aggregateByKey", "treeAggregate", "combineByKey")
_KEYWORDS = (
    *("f", "fn", "func", "key", "keyfunc", "partitionFunc", "op", "seqOp", "seqFunc"),
    *("createCombiner", "statefulProcessor"),
)
_MERGING_KEYWORDS = ("combOp", "combFunc", "mergeValue", "mergeCombiners")
_WORKS_IN_THE_KERNEL = frozenset({"pandas", "numpy", "polars", "functools", "builtins", "atexit"})


@dataclass(frozen=True)
class HandOff:
    method: str
    function: ast.expr
    call: ast.Call
    package: str
    """The package of the first object in the call chain, if the kernel has that object."""


def hand_offs(cell: Cell, namespace: Mapping[str, Any]) -> Iterator[HandOff]:
    for call in (each for each in cell.nodes() if isinstance(each, ast.Call)):
        called = call.func
        method = called.attr if isinstance(called, ast.Attribute) else dotted_name(called)
        package = _package(called, namespace)
        is_method = method in _METHODS and isinstance(called, ast.Attribute)
        is_udf = is_spark_udf(look_up(dotted_name(called), namespace))
        if is_udf or from_a_factory(called, namespace):
            yield HandOff(APPLIED, called, call, "pyspark")
        elif method and (is_method or method in _WRAPPERS) and package not in _WORKS_IN_THE_KERNEL:
            position = _POSITIONS.get(method, 0)
            named = [each.value for each in call.keywords if each.arg in _KEYWORDS]
            for function in named or call.args[position : position + 1]:
                yield HandOff(method, function, call, package)
            merging = call.args[position + 1 : 3] if method in _TAKES_SEVERAL else []
            merging += [each.value for each in call.keywords if each.arg in _MERGING_KEYWORDS]
            yield from (HandOff(MERGES, each, call, package) for each in merging)


def from_a_factory(node: ast.expr, namespace: Mapping[str, Any]) -> bool:
    """`scaled(2)`, where `scaled` is the user's function that makes a UDF."""
    factory = look_up(dotted_name(node.func), namespace) if isinstance(node, ast.Call) else None
    if type(factory) is not FunctionType or not is_users_function(factory):
        return False
    return not MAKES_A_UDF.isdisjoint(factory.__code__.co_names)


def _package(called: ast.expr, namespace: Mapping[str, Any]) -> str:
    name = first_name(called)
    if name is None or name not in namespace:
        return ""
    value = namespace[name]
    if type(value) is ModuleType:
        return value.__name__.partition(".")[0]
    package = package_of(type(value))
    # A function or a container may hold anything, so only a direct call tells.
    is_direct = isinstance(called, ast.Name)
    return package if package != "builtins" else package_of(value) if is_direct else ""
