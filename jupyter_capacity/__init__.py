"""Capacity checks for Jupyter kernels on a YARN cluster.

Kernels import this package, so nothing here may load the server or Tornado.
"""

from typing import Any


def _jupyter_labextension_paths() -> list[dict[str, str]]:
    return [{"src": "labextension", "dest": "jupyter-capacity"}]


def _jupyter_server_extension_points() -> list[dict[str, Any]]:
    from jupyter_capacity.server.app import CapacityApp

    return [{"module": "jupyter_capacity", "app": CapacityApp}]
