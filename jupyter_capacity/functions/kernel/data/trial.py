"""The calls that the target is to make, and the data for them."""

from __future__ import annotations

import pickle
from dataclasses import dataclass
from functools import partial
from typing import IO, Any, NamedTuple

from ...constants import BATCHED
from ...markers import Marker
from ...origins import module_attribute
from ...report import CheckError, error_text
from ..engines import Engine
from ..serializers import Serializer
from ..spark.conventions import Convention, result_rules
from .parameters import Parameters
from .samples import Sample

_CHECKED_WITHOUT_A_TYPE = ("pickle", "row", "frame", "arrow table")


class Application(NamedTuple):
    picked: list[Any] | None
    """The subscripts of the columns that are the arguments. None if the row is the one argument."""
    keywords: tuple[str, ...] = ()
    """The parameters that the last of them are given to."""


@dataclass(frozen=True)
class Trial:
    sample: Sample
    conventions: list[Convention]
    """More than one if the first is only a guess."""
    parameters: Parameters
    applications: list[Application]
    keys: list[Any]
    return_type: Any
    start: tuple[Any, ...]
    """The value that a fold starts from, if it has one."""
    engine: Engine | None
    is_sample: bool = True
    """False if the one row is the arguments of a single call."""

    def dump(self, serializer: Serializer, file: IO[bytes]) -> None:
        """Pickles the data and the calling convention, for `target.calls`."""
        first, ways = self.conventions[0], [each.way for each in self.conventions]
        is_checkable = self.return_type is not None or first.form in _CHECKED_WITHOUT_A_TYPE
        has_two_parameters = len(self.parameters.required) == 2
        data: dict[str, Any] = {
            "rows": self.sample.rows,
            "schema": self.sample.schema,
            "frame": self.sample.frame if {"row", "frame", "frames"} & {*ways} else None,
            "return_type": self.return_type,
            "start": self.start,
            "ways": ways,
            "applications": [tuple(each) for each in self.applications],
            "keys": self.keys,
            "columns": self.sample.columns or {"value": None},
            "takes_two": has_two_parameters if first.takes_two is None else first.takes_two,
            "iterates": first.iterates,
            "gives_rows": first.iterates or self.parameters.is_generator,
            "arrow": first.arrow,
            "engine": self.engine,
            "is_daemon": self.engine == "dask" and _dask_workers_are_daemons(),
            "result": result_rules(first) if first.form and is_checkable else None,
        }
        try:
            if self.engine == "ray":
                data["rows"] = _as_ray_sends(self.sample.rows, serializer)
            with open(file.fileno(), "wb", closefd=False) as buffered:
                serializer.pickler_class(frozenset())(buffered).dump(data)
        except Exception as error:
            message = f"The data cannot be sent to the target ({error_text(error)})."
            raise CheckError("bad_sample", f"{message} Give plain values.") from None

    def modules(self) -> list[str]:
        """The modules that the target needs to make these calls."""
        modules = ["constants", "target.calls", "results.validation", "results.jvm_values"]
        if self.conventions[0].form or any(each.way in BATCHED for each in self.conventions):
            modules += ["target.batches", "results.spark_types"]
        return modules


def _as_ray_sends(rows: list[Any], serializer: Serializer) -> Marker:
    """Ray keeps the buffers of arguments apart, and a worker maps them read-only."""
    buffers: list[Any] = []
    pickler = pickle if serializer.name == "dill" else serializer.module
    data = pickler.dumps(rows, protocol=5, buffer_callback=buffers.append)
    return Marker(partial(pickle.loads, buffers=[bytes(each.raw()) for each in buffers]), data)


def _dask_workers_are_daemons() -> bool:
    config: Any = module_attribute("dask", "config")
    return config is None or bool(config.get("distributed.worker.daemon", True))
