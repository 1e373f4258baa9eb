"""Earlier versions of the policy, in a file beside it that every server shares."""

import os
import time
from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec

from jupyter_capacity.policy.text import MAX_FILE_BYTES, decode, read_bytes
from jupyter_capacity.policy.writing import exclusive_access, staged

MAX_VERSIONS = 50
MAX_HISTORY_BYTES = 4 * 1024 * 1024
# A server that holds the lock for longer is saving, and records this version itself.
_LOCK_PATIENCE_SECONDS = 1


class Version(msgspec.Struct, frozen=True):
    id: int
    when: float
    user: str | None
    action: Literal["saved", "restored", "found"]
    """`found`: what the file held, when that was not written through a server."""
    text: str
    # Version 2 of the format adds these, and releases that read version 1 pass over them.
    rule_origins: list[int | None] | None = None
    """For each rule, its index in the version before, or null if new. Null if not known."""
    save_id: str | None = None
    """What the request that wrote it called itself."""


def history_path(policy_file: Path) -> Path:
    target = Path(os.path.realpath(policy_file))
    return target.with_name(f"{target.name}.history")


def read_history(policy_file: Path) -> list[Version]:
    """Oldest first. A damaged line costs only that version."""
    versions = []
    for line in read_bytes(history_path(policy_file), MAX_HISTORY_BYTES).splitlines():
        with suppress(msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            versions.append(msgspec.json.decode(line, type=Version))
    return versions


def encode_history(versions: list[Version]) -> bytes:
    """The newest versions that fit the limits, one to a line."""
    lines = [msgspec.json.encode(version) + b"\n" for version in versions[-MAX_VERSIONS:]]
    while sum(map(len, lines)) > MAX_HISTORY_BYTES:
        del lines[0]
    return b"".join(lines)


def history_with(target: Path, data: bytes) -> list[Version]:
    """The history, ending with the file's present `data` even if no server wrote that."""
    versions = read_history(target)
    text = decode(data[:MAX_FILE_BYTES])
    if not versions or versions[-1].text != text:
        when = target.stat().st_mtime if data else time.time()
        versions.append(Version(versions[-1].id + 1 if versions else 1, when, None, "found", text))
    return versions


def is_latest(policy_file: Path, data: bytes) -> bool:
    try:
        versions = read_history(policy_file)
    except OSError:
        return False
    return bool(versions) and versions[-1].text == decode(data[:MAX_FILE_BYTES])


def remember(policy_file: Path, data: bytes) -> None:
    """Record an edit made outside a server. Raises a `CapacityError` if it cannot be written."""
    if is_latest(policy_file, data):
        return
    with exclusive_access(policy_file, _LOCK_PATIENCE_SECONDS) as target:
        if read_bytes(target) == data:
            history = encode_history(history_with(target, data))
            with staged(history_path(target), history, like=target) as copy:
                os.replace(copy, history_path(target))
