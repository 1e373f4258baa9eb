"""The function check, called from Python."""

import os
import sys
from collections.abc import Iterable, Mapping
from types import FunctionType, MethodType
from typing import Any

from jupyter_capacity.functions.kernel.check import TIMEOUT_SECONDS, CheckOptions, check
from jupyter_capacity.functions.kernel.dump.references import variable_names
from jupyter_capacity.functions.report import Report


def check_function(
    fn: object,
    *,
    python: str | os.PathLike[str] | None = None,
    serializer: str = "cloudpickle",
    run: bool = False,
    provided: Iterable[str] = (),
    timeout_seconds: float = TIMEOUT_SECONDS,
) -> Report:
    """Say whether `fn` can be shipped to another Python, and name the objects at fault.

    Args:
        fn: A function, lambda, partial, bound method or callable object.
        python: The target: an interpreter, an environment's folder, a PEX file, or a conda-pack
            or venv-pack archive. By default, this interpreter in a fresh process.
        serializer: "cloudpickle", "pyspark" (its own copy of cloudpickle) or "dill".
        run: Also call `fn` in the target, without arguments.
        provided: The names of globals that the workers supply themselves.
        timeout_seconds: The time limit for loading, and again for the call.

    Raises:
        ValueError: The check could not be made, for example because the target does not exist.
    """
    caller = sys._getframe(1)
    namespace = {**caller.f_globals, **caller.f_locals}
    options = CheckOptions(python, serializer, run, provided, timeout_seconds)
    return check(fn, _name_of(fn, namespace), namespace, options)


def _name_of(fn: Any, namespace: Mapping[str, Any]) -> str:
    names = variable_names(namespace)
    if type(fn) is FunctionType and fn.__name__.isidentifier():
        return fn.__name__
    if type(fn) is MethodType and id(fn) not in names:
        return f"{names.get(id(fn.__self__), 'self')}.{getattr(fn, '__name__', 'method')}"
    return names.get(id(fn), "fn")


# Pickles then use the public name, which a worker with another release has too.
check_function.__module__ = "jupyter_capacity"
