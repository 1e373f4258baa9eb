"""Ship a function without the globals that the workers supply themselves."""

import io
import pickle
from collections.abc import Iterable, Mapping
from typing import Any

from jupyter_capacity.functions import markers
from jupyter_capacity.functions.kernel.serializers import find_serializer, provided_names

# A stored function that itself uses `check_function`, `dumps` or `loads` may name these modules.
_FORMER_MODULES = ("jupyter_capacity.functions.check", "jupyter_capacity.functions.shipping")


class _Unpickler(markers.ReplacingUnpickler):
    def find_class(self, module: str, name: str) -> Any:
        return super().find_class("jupyter_capacity" if module in _FORMER_MODULES else module, name)


def dumps(fn: object, provided: Iterable[str] = (), *, serializer: str = "cloudpickle") -> bytes:
    """Pickle `fn`, leaving out the globals named in `provided`. They need not exist here."""
    file = io.BytesIO()
    find_serializer(serializer).pickler_class(provided_names(provided))(file).dump(fn)
    return file.getvalue()


def loads(data: bytes, provided: Mapping[str, object] | None = None) -> Any:
    """Load what `dumps` made, binding each global that it left out to its value in `provided`.

    Like `pickle.loads`, this runs code: load only what you trust.
    """

    def bind(name: str) -> object:
        if provided is None or name not in provided:
            raise pickle.UnpicklingError(
                f"The global {name} was left out. Pass provided={{{name!r}: ...}} to loads."
            )
        return provided[name]

    unpickler = _Unpickler(io.BytesIO(data))
    unpickler.replacements = {(markers.__name__, "provided"): bind}
    return unpickler.load()


# Pickles then use the public names, which a worker with another release has too.
dumps.__module__ = loads.__module__ = "jupyter_capacity"
