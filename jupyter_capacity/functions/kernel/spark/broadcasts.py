"""A broadcast's value reaches a worker as a file that the driver wrote with plain `pickle`."""

from __future__ import annotations

import os
import re
from typing import Any

from ...report import Finding, one_line
from ..dump.references import Locator
from ..load.absence import Absences
from .session import is_running


class Broadcasts:
    def __init__(self, locator: Locator) -> None:
        self._all = locator.recording.broadcasts
        self._names = [each.path for each in locator.nearest(self._all)]

    def plan(self) -> list[dict[str, Any]]:
        """One without a file gets a stand-in."""
        return [
            {"name": name, "file": each._path if _is_readable(each) else None}
            for each, name in zip(self._all, self._names)
        ]

    def gone(self) -> list[Finding]:
        return [
            Finding(
                name,
                f"`{name}` is a broadcast that was destroyed, or whose session has stopped.",
                "Broadcast the value again.",
            )
            for each, name in zip(self._all, self._names)
            if _is_gone(each)
        ]

    def unloadable(self, failures: dict[str, Any], absences: Absences) -> list[Finding]:
        return [_unloadable(self._names[int(i)], each, absences) for i, each in failures.items()]


def _is_gone(broadcast: Any) -> bool:
    context = broadcast._sc
    return context is not None and not (is_running(context) and broadcast._jbroadcast.isValid())


def _is_readable(broadcast: Any) -> bool:
    is_encrypted = getattr(broadcast._sc, "_encryption_enabled", False)
    return not is_encrypted and os.path.exists(broadcast._path or "")


def _unloadable(name: str, failure: dict[str, Any], absences: Absences) -> Finding:
    subject = f"The value of the broadcast `{name}`"
    if failure["module"]:
        what, fix = absences.explain(failure["module"], may_ship_by_value=False)
        return Finding(name, f"{subject} needs {what}.", fix)
    names = [each for each in re.findall(r"'([\w.]+)'", failure["error"]) if each != "__main__"]
    if failure["error"].startswith("AttributeError") and "'__main__'" in failure["error"] and names:
        return Finding(
            name,
            f"{subject} needs `{names[0]}`, which is defined in the notebook. Spark broadcasts "
            "with plain `pickle`, which sends only its name.",
            f"Broadcast plain data, or move `{names[0]}` to a module and ship that with "
            "`sc.addPyFile`. A small value can be a plain global instead.",
            failure["traceback"],
        )
    error = one_line(failure["error"], 400).rstrip(".")
    fix = "Broadcast plain data, and build the object inside the function."
    return Finding(name, f"{subject} fails to load with {error}.", fix, failure["traceback"])
