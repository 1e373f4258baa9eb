"""The function check, called from Python."""

import os
import sys
from collections.abc import Iterable, Mapping
from dataclasses import replace
from types import FunctionType, MethodType
from typing import Any

from jupyter_capacity.functions.constants import OWN_ENVIRONMENT, TIMEOUT_SECONDS
from jupyter_capacity.functions.kernel.check import check
from jupyter_capacity.functions.kernel.dump.references import variable_names
from jupyter_capacity.functions.kernel.engines import unwrap
from jupyter_capacity.functions.kernel.options import CheckOptions
from jupyter_capacity.functions.report import Report
from jupyter_capacity.kernel.sent_source import installed_channel


def check_function(
    fn: object,
    *,
    python: str | os.PathLike[str] | None = None,
    serializer: str | None = None,
    run: bool = False,
    provided: Iterable[str] = (),
    timeout_seconds: float = TIMEOUT_SECONDS,
    args: tuple[Any, ...] | None = None,
    sample: Any = None,
    by: str | None = None,
) -> Report:
    """Say whether `fn` can be shipped to another Python, and name the objects at fault.

    Args:
        fn: A function, lambda, partial, bound method or callable object, or the wrapper that
            Spark, Ray or Dask has made of one.
        python: The target: the name of a configured environment, an interpreter, an
            environment's folder, a PEX file, or a conda-pack or venv-pack archive. By default,
            the Python of a live Spark session's workers, or else this one in a fresh process.
        serializer: "cloudpickle", "pyspark", "ray" or "dill". By default, the engine's own.
        run: Also call `fn` in the target, without arguments.
        provided: The names of globals that the workers supply themselves.
        timeout_seconds: The time limit for loading, and again for the call.
        args: Call `fn` once in the target, with these arguments.
        sample: Call `fn` in the target as the engine would, on these rows: a list, a pandas
            DataFrame, or a Spark DataFrame or RDD. Unless `python` is given, the session's
            executors run the cells' own uses of `fn` on the first rows of Spark's data.
        by: How a plain function gets the sample, if the check's guess is wrong: "row",
            "columns", "partition", "series", "frame" or "frames".

    Raises:
        ValueError: The check could not be made, for example because the target does not exist.
    """
    caller = sys._getframe(1)
    namespace = {**caller.f_globals, **caller.f_locals}
    options = CheckOptions(
        python, serializer, run, provided, timeout_seconds, args=args, sample=sample, by=by
    )
    return check(fn, _name_of(fn, namespace), namespace, with_named_environment(options))


def with_named_environment(options: CheckOptions) -> CheckOptions:
    """If `python` is a configured name, its path takes its place. `./name` is always a path."""
    name = options.python
    if not isinstance(name, str) or os.sep in name:
        return options
    if channel := installed_channel():
        configured = channel.setup["environments"]
    else:
        from jupyter_capacity.hub.configuration import load_settings

        configured = load_settings().section.get("target_environments", {})
    paths = {**configured, OWN_ENVIRONMENT: None}
    return replace(options, python=paths[name], environment=name) if name in paths else options


def _name_of(fn: Any, namespace: Mapping[str, Any]) -> str:
    names = variable_names(namespace)
    if type(fn) is FunctionType and fn.__name__.isidentifier():
        is_wrapper = unwrap(fn).engine and id(fn) in names  # It has the name of what it wraps.
        return names[id(fn)] if is_wrapper else fn.__name__
    if type(fn) is MethodType and id(fn) not in names:
        return f"{names.get(id(fn.__self__), 'self')}.{getattr(fn, '__name__', 'method')}"
    return names.get(id(fn), "fn")


# Pickles then use the public name, which a worker with another release has too.
check_function.__module__ = "jupyter_capacity"
