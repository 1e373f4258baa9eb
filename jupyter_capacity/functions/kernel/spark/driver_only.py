"""Finds, without running it, code that works only in Spark's driver."""

from __future__ import annotations

import builtins
import importlib
from collections.abc import Iterator
from contextlib import suppress
from types import FunctionType, ModuleType
from typing import Any

from ...origins import class_names, is_users_function, package_of
from ...report import Finding
from ..bytecode import Reach
from ..dump.kinds import CALL_THE_PLAIN_FUNCTION
from ..engines import is_spark_udf
from ..load.needs import Need, ShippedCode

_ENTRY_POINTS = frozenset({"SparkSession", "SparkContext", "SQLContext", "HiveContext"})
_SESSION_WORK = ("sql", "table", "range", "createDataFrame", "sparkContext", "parallelize", "conf")
_NEEDS_THE_JVM = frozenset({"JavaWrapper", "Window"})
# In `pyspark.sql.functions`, these make no column.
_MAKES_A_UDF = frozenset({"udf", "pandas_udf", "arrow_udf", "udtf", "arrow_udtf"})
_NO_JVM = "On a worker there is no session, and the function gets plain values, not columns."
_COLUMN_MODULES = ("pyspark.sql.functions", "pyspark.sql.connect.functions", "pyspark.ml.functions")
_IN_THE_DRIVER = (
    "Do that in the driver, and give the function the values as a column, by a join or as a "
    "broadcast."
)


def driver_only_uses(code: ShippedCode) -> Iterator[tuple[Reach, Finding]]:
    tests_types = "isinstance" in code.names("global")
    working = {e.user for e in code.needs("attribute") if e.certain and e.use.name in _SESSION_WORK}
    for need in code.needs("global", "variable", "imported"):
        matters = need.reach is not Reach.CAUGHT and is_users_function(need.user)
        matters = matters and not code.only_comes_along(need.user)
        if matters and (found := _first_driver_only(need, tests_types, need.user in working)):
            yield found


def _first_driver_only(
    need: Need, tests_types: bool, puts_a_session_to_work: bool
) -> tuple[Reach, Finding] | None:
    use = need.use
    value = _spark_module(use.name) if use.kind == "imported" else need.value
    names = [use.name, *use.members]
    for index in range(1, len(names) + 1):
        path, rest = ".".join(names[:index]), names[index:]
        if tests_types and not rest and issubclass(type(value), type):
            return None
        if verdict := _verdict(value, rest):
            is_sure, what, fix = verdict
            reach = need.reach if is_sure or puts_a_session_to_work else Reach.POSSIBLE
            if use.kind == "global" and hasattr(builtins, use.name) and not is_spark_udf(value):
                # The user meant Python's own, on whichever branch it stands.
                reach, fix = Reach.CERTAIN, _for_a_hidden_builtin(path)
                what = f"which a star import has replaced with Spark's column function. {_NO_JVM}"
            path = names[index - 1] if use.kind == "imported" else path
            verb = "uses" if reach is Reach.CERTAIN else "may use"
            return reach, Finding(path, f"`{need.function}` {verb} `{path}`, {what}", fix)
        if not (rest and type(value) is ModuleType and value.__name__.startswith("pyspark")):
            return None
        value = vars(value).get(rest[0]) or _spark_module(f"{value.__name__}.{rest[0]}")
    return None


def _verdict(value: Any, attributes: list[str]) -> tuple[bool, str, str] | None:
    """Whether using `value` is sure to fail, what it is, and the way out."""
    if is_spark_udf(value) and attributes[:1] != ["func"]:
        return True, f"which is a UDF and makes a column. {_NO_JVM}", CALL_THE_PLAIN_FUNCTION
    if "Accumulator" in class_names(value, "pyspark") and attributes[:1] == ["value"]:
        what = "an accumulator, for its `value`. Only the driver can read that."
        return True, what, "Only add to it here. To share a value with the workers, broadcast it."
    is_class = issubclass(type(value), type)
    module = str(value.__module__) if is_class or type(value) is FunctionType else ""
    if module.startswith(_COLUMN_MODULES) and not is_class and value.__name__ not in _MAKES_A_UDF:
        fix = "Use plain Python on the value, or apply Spark's function to the column outside."
        return True, f"which is one of Spark's column functions. {_NO_JVM}", fix
    if module.startswith("pyspark.pandas"):
        return True, "which is pandas on Spark, and needs a session.", "Use plain pandas here."
    bases = {e.__name__ for e in value.__mro__ if package_of(e) == "pyspark"} if is_class else set()
    if bases & _ENTRY_POINTS:
        # These answer None on a worker, so only what is done with the answer fails.
        is_sure = attributes not in (["getActiveSession"], ["_active_spark_context"])
        what = "but a worker has no session or context, and cannot make one."
        return is_sure, what, _IN_THE_DRIVER
    if bases & _NEEDS_THE_JVM:
        return True, "which needs the driver's JVM.", _IN_THE_DRIVER
    return None


def _spark_module(name: str) -> ModuleType | None:
    """Importing pandas on Spark is slow and changes the environment, so that is left alone."""
    if name.startswith(("pyspark.sql", "pyspark.ml", "pyspark.context")) or name == "pyspark":
        with suppress(Exception):
            return importlib.import_module(name)
    return None


def _for_a_hidden_builtin(name: str) -> str:
    return (
        f"Write `builtins.{name}` after `import builtins`, or run `del {name}`. To keep the two "
        "apart, use `from pyspark.sql import functions as F`."
    )
