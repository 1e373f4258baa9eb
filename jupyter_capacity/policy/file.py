"""Blocking access to the policy file."""

import os
import stat
from pathlib import Path

from jupyter_capacity.policy.document import Fault, InvalidPolicy, policy_of
from jupyter_capacity.policy.rules import Policy
from jupyter_capacity.policy.text import MAX_FILE_BYTES, decode, parse_text


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    """At most one byte past `limit`. A missing file reads as an empty one."""
    try:
        if not stat.S_ISREG(os.stat(path).st_mode):
            raise OSError(0, "Not a regular file")
        with open(path, "rb") as file:
            return file.read(limit + 1)
    except FileNotFoundError:
        return b""


def unreadable(error: OSError) -> InvalidPolicy:
    return InvalidPolicy(Fault((), f"The file cannot be read: {error.strerror}."))


def load_policy(path: str | Path) -> Policy:
    """Raises `InvalidInput` with the file's name, the line and the key."""
    try:
        return policy_of(parse_text(decode(read_bytes(Path(path).expanduser()))))
    except OSError as error:
        raise InvalidPolicy(*unreadable(error).faults, source=str(path)) from None
    except InvalidPolicy as error:
        raise InvalidPolicy(*error.faults, source=str(path)) from None
