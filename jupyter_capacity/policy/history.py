"""Earlier versions of the policy, in a file beside it that every server shares."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec

from jupyter_capacity.policy.file import read_bytes

MAX_VERSIONS = 50
MAX_HISTORY_BYTES = 4 * 1024 * 1024


class Version(msgspec.Struct, frozen=True):
    id: int
    when: float
    user: str | None
    action: Literal["saved", "restored", "found"]
    """`found`: what the file held before a save, when it was not written through a server."""
    text: str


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
