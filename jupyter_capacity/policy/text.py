"""Reads the policy file's bytes, however an editor saved them, and finds the line of a fault.

tomllib reads it, because tomlkit, which edits it, takes seconds over some hostile files.
"""

import os
import re
import stat
import sys
from contextlib import suppress
from dataclasses import replace
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any

from jupyter_capacity.model.text import decode_text, encoding_of
from jupyter_capacity.policy.document import (
    Document,
    Fault,
    InvalidPolicy,
    KeyPath,
    check_document,
)

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

MAX_FILE_BYTES = 256 * 1024

# tomllib needs memory that grows with the square of a dotted key's length.
_LONG_DOTTED_KEY = re.compile(r"""(?:\.[ \t]*(?:[\w-]+|"(?:\\.|[^"\\\n])*"|'[^'\n]*')[ \t]*){10}""")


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


def decode(data: bytes) -> str:
    """The file as text with `\\n` line ends."""
    if len(data) > MAX_FILE_BYTES:
        limit = MAX_FILE_BYTES // 1024
        raise InvalidPolicy(Fault((), f"The policy is larger than the limit of {limit} KiB."))
    return decode_text(data).replace("\r\n", "\n").replace("\r", "\n")


def encode(text: str, like: bytes) -> bytes:
    """UTF-8, with the line ends and byte-order mark of the file `like`."""
    if "\r\n" in decode_text(like):
        text = text.replace("\n", "\r\n")
    return text.encode("utf-8-sig" if encoding_of(like) == "utf-8-sig" else "utf-8")


def parse_text(text: str) -> Document:
    """Raises `InvalidPolicy`."""
    try:
        if _LONG_DOTTED_KEY.search(text):
            # A note or a comment may hold a "!", and a key may not, so the parser tells them apart.
            tomllib.loads(_LONG_DOTTED_KEY.sub(lambda run: run[0].replace(".", "!"), text))
        data = tomllib.loads(text)
    except RecursionError:
        raise InvalidPolicy(Fault((), "Lists or tables are nested too deeply.")) from None
    except ValueError as error:
        raise InvalidPolicy(_syntax_fault(text, str(error))) from None
    try:
        return check_document(data)
    except InvalidPolicy as error:
        first, *others = error.faults
        raise InvalidPolicy(replace(first, line=_line_of(text, first.path)), *others) from None


def _syntax_fault(text: str, error: str) -> Fault:
    reason, _, place = error.partition(" (at ")
    found = re.match(r"line (\d+)", place)
    line = int(found[1]) if found else _line_at(text, len(text.rstrip()))
    source = text.split("\n")[line - 1].strip()
    if _LONG_DOTTED_KEY.search(source):
        return Fault((), "This is not a policy key.", line)
    return Fault((), f"Not valid TOML ({reason[:100]}): {source[:60]!r}", line)


def _line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def _line_of(text: str, path: KeyPath) -> int | None:
    """Where a key is written, which no TOML library reports.

    Every mention of the key gets its offset appended, and the parser shows which one is ours.
    """
    *parents, key = path[:-1] if isinstance(path[-1], int) else path
    mention = rf"""(?<![\w-]){re.escape(str(key)[:200])}(?=["']?[ \t]*[=.\]])"""
    marked = re.sub(mention, lambda found: f"{found[0]}_at_{found.start()}", text)
    with suppress(ValueError, LookupError):
        table: Any = tomllib.loads(marked)
        for name in reduce(getitem, parents, table):
            stem, _, offset = name.rpartition("_at_")
            if stem == key:
                return _line_at(text, int(offset))
    return None
