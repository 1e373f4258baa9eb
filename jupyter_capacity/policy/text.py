"""Reads the policy file's bytes, however an editor saved them, and places each fault on a line.

tomllib does all the parsing, but it reports no positions and drops comments. So `mask` hides the
strings and comments, after which a plain search finds a key. tomlkit, which keeps comments, is no
substitute: it has no positions either, and takes seconds over a hostile file within our size limit.
"""

import codecs
import re
import sys
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from jupyter_capacity.model.text import decode_text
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

_STRING_OR_COMMENT = re.compile(
    r'"""(?:\\.|[^\\])*?(?:"{3,5}|\Z)'
    r"|'''.*?(?:'{3,5}|\Z)"
    r'|"(?:\\.|[^"\\\n])*"?'
    r"|'[^'\n]*'?"
    r"|#[^\n]*",
    re.DOTALL,
)
# tomllib needs memory that grows with the square of a dotted key's length.
_LONG_DOTTED_KEY = re.compile(r"(?:\.[^.=,\n]*){10}")
_RULE_HEADER = re.compile(r"""^[ \t]*\[\[[ \t]*["']?rules["']?[ \t]*\]\]""", re.MULTILINE)
# A valid policy has no list within a list, so the first "]" ends one.
_ASSIGNMENT = re.compile(r"^[^=\n]+=[ \t]*(\[[^\]]*\]|.*\S).*\n", re.MULTILINE)


class Assignment(NamedTuple):
    key: str
    lines: slice
    value: slice


def decode(data: bytes) -> str:
    """The file as text with `\\n` line ends."""
    if len(data) > MAX_FILE_BYTES:
        limit = MAX_FILE_BYTES // 1024
        raise InvalidPolicy(Fault((), f"The policy is larger than the limit of {limit} KiB."))
    return decode_text(data).replace("\r\n", "\n").replace("\r", "\n")


def encode(text: str, like: bytes) -> bytes:
    """UTF-8, with the line ends and byte-order mark of the file `like`."""
    marked = like.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    if b"\r\n" in like.replace(b"\0", b""):
        text = text.replace("\n", "\r\n")
    return text.encode("utf-8-sig" if marked else "utf-8")


def parse_text(text: str) -> Document:
    """Raises `InvalidPolicy`."""
    code = mask(text)
    if deep := _LONG_DOTTED_KEY.search(code):
        raise InvalidPolicy(Fault((), "This is not a policy key.", _line_at(text, deep.start())))
    try:
        data = tomllib.loads(text)
    except RecursionError:
        raise InvalidPolicy(Fault((), "Lists or tables are nested too deeply.")) from None
    except ValueError as error:
        raise InvalidPolicy(_syntax_fault(text, str(error))) from None
    try:
        return check_document(data)
    except InvalidPolicy as error:
        placed = (replace(fault, line=_line_of(text, code, fault.path)) for fault in error.faults)
        raise InvalidPolicy(*placed) from None


def _syntax_fault(text: str, error: str) -> Fault:
    reason, _, place = error.partition(" (at ")
    found = re.match(r"line (\d+)", place)
    line = int(found[1]) if found else _line_at(text, len(text.rstrip()))
    source = text.split("\n")[line - 1].strip()[:60]
    return Fault((), f"Not valid TOML ({reason[:100]}): {source!r}", line)


def mask(text: str) -> str:
    """`text` with comments as spaces and strings as tildes, so that a search finds only syntax."""

    def hide(match: re.Match[str]) -> str:
        may_be_a_key = re.fullmatch(r"""["'][\w -]+["']""", match[0])
        filler = " " if match[0].startswith("#") else "~"
        return match[0] if may_be_a_key else filler * len(match[0])

    return _STRING_OR_COMMENT.sub(hide, text)


def comments_in(text: str) -> list[str]:
    return [found for found in _STRING_OR_COMMENT.findall(text) if found.startswith("#")]


def assignments_in(text: str) -> Iterator[Assignment]:
    """Where each `key = value` stands, in whole lines from one table of a valid policy."""
    for found in _ASSIGNMENT.finditer(mask(text)):
        lines = slice(*found.span())
        (key,) = tomllib.loads(text[lines])
        yield Assignment(key, lines, slice(*found.span(1)))


def _line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def _line_of(text: str, code: str, path: KeyPath) -> int | None:
    """Where a key is written. `code` is `mask(text)`."""
    offset = 0
    for part in path:
        if isinstance(part, int):
            starts = [header.start() for header in _RULE_HEADER.finditer(code)] or [
                brace.start() for brace in re.compile("{").finditer(code, offset)
            ]
            offset = starts[part] if part < len(starts) else offset
            continue
        key = re.compile(rf"""(?<![\w-])["']?{re.escape(part[:200])}["']?[ \t]*[=.\]]""")
        if not (found := key.search(code, offset)):
            return None
        offset = found.start()
    return _line_at(text, offset)
