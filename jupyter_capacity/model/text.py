"""Bytes as text, however an editor saved them."""

import codecs
import math

from charset_normalizer import from_bytes

# In order of preference. The last takes any byte, so there is always a match.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "cp850"]


def decode_text(data: bytes) -> str:
    # Not `best()`: by its scores, short UTF-8 with accents often passes for Windows-1252.
    matches = from_bytes(
        data.removeprefix(codecs.BOM_UTF8), cp_isolation=_ENCODINGS, threshold=math.inf
    )
    return str(min(matches, key=lambda match: _ENCODINGS.index(match.encoding)))
