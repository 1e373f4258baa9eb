"""Blocking access to the policy file."""

import os
import stat
import time
from pathlib import Path

from jupyter_capacity.policy.document import Fault, InvalidPolicy
from jupyter_capacity.policy.text import MAX_FILE_BYTES

REST_SECONDS = 0.25
_MOST_PAUSES = 4


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    """At most one byte past `limit`. A missing file reads as an empty one."""
    try:
        if not stat.S_ISREG(os.stat(path).st_mode):
            raise OSError(0, "Not a regular file")
        with open(path, "rb") as file:
            return file.read(limit + 1)
    except FileNotFoundError:
        return b""


def read_at_rest(path: Path, *, is_expected: bool) -> bytes:
    """`cp` and editors write in place, and the first half of a policy is a looser policy.

    Some editors move the file away first, so one that `is_expected` is given time to return.
    """
    for _ in range(_MOST_PAUSES):
        data, changed_at = read_bytes(path), _changed_at(path)
        is_in_flux = is_expected if changed_at is None else time.time() - changed_at < REST_SECONDS
        if not is_in_flux:
            break
        time.sleep(REST_SECONDS)
        if _changed_at(path) == changed_at:
            return read_bytes(path)
    return data


def _changed_at(path: Path) -> float | None:
    try:
        return path.stat().st_mtime
    except FileNotFoundError:
        return None


def unreadable(error: OSError) -> InvalidPolicy:
    return InvalidPolicy(Fault((), f"The file cannot be read: {error.strerror}."))
