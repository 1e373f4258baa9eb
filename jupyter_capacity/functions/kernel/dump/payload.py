"""Where a check's pickle goes: to files, so that nothing large is copied in the kernel."""

from __future__ import annotations

import sys
from typing import Any, BinaryIO

from ... import markers

MAX_BYTES = 4 * 2**30
_LARGE_ARRAY_BYTES = 2**18
_CHUNK_BYTES = 2**20


class Payload:
    """The pickler's file. It counts every byte, but stores none once the dump has failed."""

    def __init__(self, pickle_file: BinaryIO, array_file: BinaryIO) -> None:
        self._pickle_file = pickle_file
        self._array_file = array_file
        self.size_bytes = 0
        self.storing = True
        self.write_error: OSError | None = None

    def restart(self) -> None:
        for file in (self._pickle_file, self._array_file):
            file.seek(0)
            file.truncate()
        self.size_bytes, self.storing = 0, True

    def write(self, data: Any) -> None:
        view = data.raw() if hasattr(data, "raw") else memoryview(data)
        if self._count(view.nbytes):
            self._write(self._pickle_file, view)

    def reduce_array(self, array: Any) -> tuple[Any, ...]:
        """What `ndarray.__reduce__` returns, but with the bytes in a file of their own."""
        plain = sys.modules["numpy"].asarray(array)
        rebuild, (_, *arguments), (version, *_) = plain.flat[:0].__reduce__()
        fortran = plain.flags.f_contiguous and not plain.flags.c_contiguous
        data = markers.Marker(markers.array_bytes, self._array_file.tell(), plain.nbytes)
        if self._count(plain.nbytes):
            items = (plain.T if fortran else plain).flat
            step = max(_CHUNK_BYTES // plain.itemsize, 1)
            for start in range(0, plain.size, step):
                self._write(self._array_file, items[start : start + step].tobytes())
        state = (version, plain.shape, plain.dtype, fortran, data)
        return rebuild, (type(array), *arguments), state

    def _count(self, size_bytes: int) -> bool:
        """Adds to the size, and says whether to store these bytes."""
        self.size_bytes += size_bytes
        return self.storing and self.size_bytes <= MAX_BYTES

    def _write(self, file: BinaryIO, data: Any) -> None:
        # A full disk is not the fault of the object that is being saved.
        try:
            view = memoryview(data).cast("B")
            while view:
                view = view[file.write(view) :]
        except OSError as error:
            self.write_error, self.storing = error, False


def is_large_array(obj: Any) -> bool:
    """Whether `obj` is a NumPy array of plain data, which NumPy itself reduces."""
    array_type: Any = getattr(sys.modules.get("numpy"), "ndarray", None)
    kind = type(obj)
    return bool(
        array_type is not None
        and issubclass(kind, array_type)
        and kind.__reduce__ is array_type.__reduce__
        and kind.__reduce_ex__ is array_type.__reduce_ex__
        and obj.nbytes >= _LARGE_ARRAY_BYTES
        and not obj.dtype.hasobject
    )


def saves_without_copy(array: Any) -> bool:
    """Whether pickle protocol 5 saves this array without copying it."""
    return bool(
        type(array) is sys.modules["numpy"].ndarray
        and (array.flags.c_contiguous or array.flags.f_contiguous)
        and array.dtype.kind not in "mMV"
    )
