"""An exception as plain data, without the frames of the check itself."""

from __future__ import annotations

import os
import traceback
from typing import Any

from ..origins import module_attribute

_LONGEST_TEXT = 20_000


def describe(error: BaseException) -> dict[str, Any]:
    summary = traceback.TracebackException.from_exception(error)
    own_folder = os.path.dirname(os.path.dirname(__file__))
    machinery = (own_folder, "<frozen importlib", str(module_attribute("pickle", "__file__")))
    summary.stack[:] = [each for each in summary.stack if not each.filename.startswith(machinery)]
    text = "".join(summary.format())
    frames = traceback.walk_tb(error.__traceback__)
    modules = {str(frame.f_globals.get("__name__")) for frame, _ in frames}
    return {
        "error": f"{type(error).__name__}: {str(summary)[:2000]}".rstrip(": "),
        "traceback": text[: _LONGEST_TEXT // 2] + text[_LONGEST_TEXT // 2 :][-_LONGEST_TEXT:],
        "has_frames": bool(summary.stack),
        "module": error.name if isinstance(error, ModuleNotFoundError) else None,
        "packages": sorted({each.partition(".")[0] for each in modules}),
    }


class BadSample(Exception):
    """The check could not make a batch of the rows."""
