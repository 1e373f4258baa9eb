"""Looks through an engine's wrapper to the function that the engine sends to its workers."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from types import FunctionType
from typing import Any, Literal

from ..origins import class_names, is_installed

Engine = Literal["spark", "ray", "dask"]

_SPARK_WRAPPERS = frozenset({"UserDefinedFunction", "UserDefinedTableFunction"})


@dataclass(frozen=True)
class Shipment:
    function: Any
    engine: Engine | None = None
    eval_type: int | None = None
    """PySpark's number for the way in which its worker calls the function."""
    return_type: Any = None
    """Spark's `DataType` for the result, if one is declared."""

    @property
    def is_table(self) -> bool:
        """A table function is a class, whose `eval` gets the rows."""
        return (self.eval_type or 0) // 100 == 3

    @property
    def is_optimized_with_arrow(self) -> bool:
        return self.eval_type in (101, 301)


def unwrap(fn: Any) -> Shipment:
    wrapper = behind_proxy(fn)
    if class_names(wrapper, "pyspark") & _SPARK_WRAPPERS:
        return_type = None
        with suppress(Exception):  # Only a session can read a type that is given as text.
            return_type = wrapper.returnType
        return Shipment(wrapper.func, "spark", wrapper.evalType, return_type)
    if "RemoteFunction" in class_names(wrapper, "ray"):
        return Shipment(wrapper._function, "ray")
    if "ActorClass" in class_names(wrapper, "ray"):
        return Shipment(wrapper.__ray_metadata__.modified_class.__ray_actor_class__, "ray")
    if "DelayedLeaf" in class_names(wrapper, "dask"):
        return Shipment(wrapper._obj, "dask")
    return Shipment(fn)


def is_spark_frame(value: object) -> bool:
    return "DataFrame" in class_names(value, "pyspark") and hasattr(type(value), "isStreaming")


def is_spark_udf(value: Any) -> bool:
    return bool(class_names(behind_proxy(value), "pyspark") & _SPARK_WRAPPERS)


def is_function(value: Any) -> bool:
    """Some objects answer to a call without being anything that a user would call a function."""
    is_lookalike = (
        "Connection" in class_names(value, "sqlite3")
        or class_names(value, "pyspark") & {"Column", "Row"}
        or class_names(value, "py4j")
        or ("Delayed" in (dask := class_names(value, "dask")) and "DelayedLeaf" not in dask)
    )
    is_processor = "StatefulProcessor" in class_names(value, "pyspark")
    return is_processor or (callable(value) and not is_lookalike)


def behind_proxy(fn: Any) -> Any:
    """`udf(f)` and Ray's `f.remote` are the engine's own functions, closed over its wrapper."""
    if type(fn) is FunctionType and is_installed(fn.__code__.co_filename):
        with suppress(ValueError):
            index = fn.__code__.co_freevars.index("self")
            return (fn.__closure__ or ())[index].cell_contents
    return fn
