"""Reads the error of a Spark job."""

from __future__ import annotations

import re
import traceback
from dataclasses import dataclass

from ...constants import TAKES_NO_KEYWORD, USE_FILE
from ...origins import is_installed
from ...report import CheckError, one_line

_TRACEBACK = re.compile(
    r"Traceback \(most recent call last\):\n(?: .*\n)*(?P<error>\S.*(?:\n(?!\n).*)*)"
)
_FRAME_FILE = re.compile(r'^  File "([^"]*)"', re.M)
_TASK_FAILURE = re.compile(r"Lost task \S+ in stage \S+ \(TID [^\n]*?\): (.*)", re.S)
_UNRESOLVED = re.compile(
    r"UNRESOLVED_(COLUMN|ROUTINE|TABLE_VALUED|USING)|MISSING_ATTRIBUTES|CANNOT_RESOLVE_DATAFRAME"
    r"|TABLE_OR_VIEW_NOT_FOUND|ATTRIBUTE_NOT_SUPPORTED|object has no attribute|Resolved attribute"
    r"|cannot resolve.*given input columns|Cannot resolve column|Undefined function"
    r"|Table or view not found"
)
# As by Spark 3.1, but no longer by 3.5.
_WRAPPED_BY_A_WRITE = re.compile(r"\A.*?Writing job aborted.*?\nCaused by: ", re.S)
_STOPPED = re.compile(r"Job \d+ cancelled|SparkContext (was|has been) shut ?down|stopped SparkC")


class Misfit(Exception):
    """The use cannot be run on a sample."""


@dataclass(frozen=True)
class Failure:
    error: str
    """Its type and its message."""
    traceback: str
    is_in_users_code: bool
    is_misfit: bool
    """The use needs a column, a table or a variable that is not there."""

    @property
    def kind(self) -> str:
        return self.error.partition(":")[0].rpartition(".")[2]

    @property
    def module(self) -> str | None:
        found = re.match(r"ModuleNotFoundError: No module named '([\w.]+)'", self.error)
        return found[1] if found else None


def read_failure(error: BaseException) -> Failure:
    text = re.split(r"\n(?:\tat |JVM stacktrace)", _WRAPPED_BY_A_WRITE.sub("", str(error)))[0]
    if _STOPPED.search(text) or type(error).__name__ in ("Py4JNetworkError", "KeyboardInterrupt"):
        raise CheckError("check_failed", f"Spark did not finish the check: {one_line(text, 300)}")
    if blocks := list(_TRACEBACK.finditer(text)):
        whole = text[blocks[0].start() :]
        # The frames of Spark's worker, and of the check, mean nothing to the user.
        ours = r'^  File "[^"]*(/pyspark/|session.executors)[^"]*", .*\n(    .*\n)*'
        whole = re.sub(ours, "", whole, flags=re.M)
        is_users = not all(map(is_installed, _FRAME_FILE.findall(whole)))
        return Failure(blocks[-1]["error"].strip(), whole, is_users, False)
    if found := _TASK_FAILURE.search(text):
        cause = found[1].split("\nDriver stacktrace")[0].strip()
        # Spark 3.1 cannot cogroup a DataFrame with a sample of itself.
        return Failure(cause, "", False, "Binding attribute" in cause)
    frames = traceback.extract_tb(error.__traceback__)
    start = next((at for at, e in enumerate(frames) if e.filename == USE_FILE), len(frames))
    own = [e for e in frames[start:] if not (e.filename == USE_FILE or is_installed(e.filename))]
    is_ours = frames[-1].filename == USE_FILE or isinstance(error, Misfit)
    is_ours &= TAKES_NO_KEYWORD not in text
    is_misfit = not own and (is_ours or _UNRESOLVED.search(text))
    described = f"{type(error).__name__}: {text.split(';' + chr(10))[0].strip()}"
    shown = "".join([*traceback.format_list(own), described]) if own else ""
    return Failure(described, shown, bool(own), bool(is_misfit))
