"""Bytes as text, however an editor saved them."""

import codecs
import re
from contextlib import suppress

import chardet

# They say nothing of the encoding, and a few dozen of them outweigh one note in GBK.
_ASCII_LINES = re.compile(rb"^[\t\r -~]*$\n?", re.MULTILINE)


def encoding_of(data: bytes) -> str:
    """The name of a Python codec."""
    # chardet would load 25 MiB of models to confirm UTF-8. NUL and ESC suggest UTF-16 and ISO-2022.
    with suppress(UnicodeDecodeError):
        if not re.search("[\0\x1b\ufeff]", data.decode()):
            return "utf-8"
    detected = chardet.detect(
        _ASCII_LINES.sub(b"", data),
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        prefer_superset=True,
        compat_names=False,
    )
    return detected["encoding"] or "utf-8"


def decode_text(data: bytes) -> str:
    # Windows PowerShell appends in a legacy encoding even to a file that is marked as UTF-8.
    data = data.removeprefix(codecs.BOM_UTF8)
    return data.decode(encoding_of(data), errors="replace")
