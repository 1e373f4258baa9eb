"""PySpark pickles a UDF at its first use, and keeps that in a private attribute from then on.

This is the one file that relies on that attribute.
"""

from __future__ import annotations

import copy
import importlib
import pickle
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from ...origins import module_attribute

_KEEPERS = {
    "_judf": ("pyspark.sql.udf", "UserDefinedFunction"),
    "_judtf": ("pyspark.sql.udtf", "UserDefinedTableFunction"),
}


@contextmanager
def as_no_first_use(substitute: Callable[[Any], Any] = lambda _: None) -> Iterator[None]:
    """In this block a UDF keeps nothing. `substitute` may give a function to send in its place."""
    with ExitStack() as stack:
        for name, place in _KEEPERS.items():
            keeper: Any = module_attribute(*place)
            original = getattr(keeper, name, None)
            if isinstance(original, property):

                def get(udf: Any, name: str = name, original: Any = original) -> Any:
                    udf = copy.copy(udf)
                    if function := substitute(udf):
                        udf.func = function
                        setattr(udf, f"{name}_placeholder", None)
                    return original.fget(udf)

                setattr(keeper, name, property(get))
                stack.callback(setattr, keeper, name, original)
        yield


def kept_pickle(udf: Any) -> bytes | None:
    """What Spark sends for `udf`, if it has been used."""
    kept = vars(udf).get("_judf_placeholder") or vars(udf).get("_judtf_placeholder")
    return None if kept is None else _command_of(kept)


def registered_pickle(name: str) -> bytes | None:
    """What Spark sends for a scalar function of SQL, if it is registered."""
    session: Any = module_attribute("pyspark.sql.session", "SparkSession")
    with suppress(Exception):  # There is no session, or no such function.
        spark = session._instantiatedSession
        state = spark._jsparkSession.sessionState()
        identifier = state.sqlParser().parseFunctionIdentifier(name)
        no_arguments = spark._jvm.PythonUtils.toSeq([])
        return _command_of(state.catalog().lookupFunction(identifier, no_arguments))
    return None


def _command_of(java_udf: Any) -> bytes | None:
    with suppress(Exception):  # Its session has stopped.
        function = java_udf.func()
        command = function.command()
        if not isinstance(command, (bytes, bytearray)):
            is_scala_2_12 = "Wrapped" in command.getClass().getName()
            command = command.array() if is_scala_2_12 else command.unsafeArray()
        if b"_from_id" not in command[:60]:
            return bytes(command)
        # A large pickle is broadcast, after any broadcast that the function itself uses.
        latest = max(function.broadcastVars(), key=lambda each: each.id())
        with open(latest.value().path(), "rb") as file:
            return bytes(pickle.load(file))
    return None


def pickle_now(function: Any) -> bytes | None:
    cloudpickle = importlib.import_module("pyspark.cloudpickle")
    context: Any = module_attribute("pyspark", "SparkContext")
    try:
        return bytes(cloudpickle.dumps(function, pickle.HIGHEST_PROTOCOL))
    except Exception:
        return None
    finally:
        # Pickling a broadcast enters it for this thread's next job.
        with suppress(AttributeError):
            context._active_spark_context._pickled_broadcast_vars.clear()
