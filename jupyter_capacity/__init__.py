"""Capacity checks for Jupyter kernels on a YARN cluster.

Kernels import this package, so nothing here may load the server or Tornado.
"""

import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from jupyter_capacity.kernel.function_check import check_function
    from jupyter_capacity.kernel.jobs import check_job, wait_for_room
    from jupyter_capacity.kernel.shipping import dumps, loads
    from jupyter_capacity.kernel.verdicts import Refused

__all__ = ["Refused", "check_function", "check_job", "dumps", "loads", "wait_for_room"]

# Imported on first use: the server and most commands need none of them.
_MODULE_OF = {
    "Refused": "verdicts",
    "check_function": "function_check",
    "check_job": "jobs",
    "dumps": "shipping",
    "loads": "shipping",
    "wait_for_room": "jobs",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.kernel.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return [*globals(), *__all__]


def load_ipython_extension(shell: Any) -> None:
    """Adds `%check_function`. Importing the package in IPython does so too."""
    from jupyter_capacity.kernel.magic import register

    register(shell)


def _jupyter_labextension_paths() -> list[dict[str, str]]:
    return [{"src": "labextension", "dest": "jupyter-capacity"}]


def _jupyter_server_extension_points() -> list[dict[str, Any]]:
    from jupyter_capacity.server.app import CapacityApp

    return [{"module": "jupyter_capacity", "app": CapacityApp}]


if _shell := getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)():
    load_ipython_extension(_shell)
