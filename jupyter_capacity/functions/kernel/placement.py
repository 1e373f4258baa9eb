"""Chooses the engine and the target, where the user has not."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from ..constants import OWN_ENVIRONMENT
from ..report import Finding
from .engines import Engine, Shipment
from .load.targets import Target, find_target
from .spark.session import Workers, connect_session, live_context, workers_of

_ENGINES: dict[str, Engine] = {"ray": "ray", "dask": "dask", "distributed": "dask"}
IN_THE_KERNEL = ("concurrent", "multiprocessing", "joblib")


@dataclass(frozen=True)
class Placement:
    target: Target
    workers: Workers | None = None
    warnings: list[Finding] = field(default_factory=list)
    has_package: Mapping[str, bool] = field(default_factory=dict)
    """What the session's executors have said, if they were asked."""


def with_engine(shipment: Shipment, package: str, serializer: str | None) -> Shipment:
    """`package` is that of the object to which a cell hands the function."""
    engine = shipment.engine or _ENGINES.get(package)
    has_session = package not in IN_THE_KERNEL and (live_context() or connect_session())
    if engine is None and (has_session or serializer == "pyspark"):
        engine = "spark"
    return replace(shipment, engine=engine)


def place(
    engine: Engine | None, python: str | os.PathLike[str] | None, environment: str | None
) -> Placement:
    context = live_context() if engine == "spark" else None
    workers = workers_of(context) if context else None
    is_chosen = python is not None or environment is not None
    if workers and not is_chosen and (own := workers.own_target()):
        return Placement(own, workers)
    path = find_target(python, environment)
    label = environment or (str(path) if python else OWN_ENVIRONMENT)
    # Otherwise a task that starts tasks would start a Ray cluster on this machine.
    variables = {"RAY_ENABLE_AUTO_CONNECT": "0"} if engine == "ray" else {}
    target = workers.in_container(path, label) if workers else Target(path, label, variables)
    if is_chosen or not (workers or (engine == "spark" and connect_session())):
        return Placement(target, workers)
    theirs = f"`{workers.python}`" if workers else "the Spark Connect server's Python"
    warning = Finding(
        workers.python if workers else "Spark Connect",
        f"The session's workers run {theirs}, which cannot be had here. The check used the "
        "kernel's interpreter, so it cannot tell which packages they lack.",
        "Run it there, which asks the executors, or choose an environment like theirs.",
    )
    return Placement(target, workers, [warning])
