"""Blocking access to the policy file."""

import os
import stat
from pathlib import Path

from jupyter_capacity.policy.document import Fault, InvalidPolicy
from jupyter_capacity.policy.text import MAX_FILE_BYTES


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    """At most one byte past `limit`. A missing file reads as an empty one."""
    try:
        if not stat.S_ISREG(os.stat(path).st_mode):
            raise OSError(0, "Not a regular file", str(path))
        with open(path, "rb") as file:
            return file.read(limit + 1)
    except FileNotFoundError:
        return b""


def unreadable(error: OSError) -> InvalidPolicy:
    return InvalidPolicy(Fault((), f"The file cannot be read: {error.strerror}."))
