"""Ship a function without the globals that the workers supply themselves."""

from __future__ import annotations

import io
import pickle
from collections.abc import Iterable, Mapping
from typing import Any

from . import markers
from .serializers import find_serializer, provided_names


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

    unpickler = markers.BindingUnpickler(io.BytesIO(data))
    unpickler.replacements = {(markers.__name__, "provided"): bind}
    return unpickler.load()
