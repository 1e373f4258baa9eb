"""Reads every row that can still be read from a state file, which may be damaged."""

import sqlite3
from collections.abc import Iterator
from typing import Any

from jupyter_capacity.records.files import FILE_ERRORS
from jupyter_capacity.records.samples import store_samples, unpack_sample

_LAST_ROWID = 2**63 - 1
_MAX_FAILURES_IN_A_ROW = 10_000


def read_kept(source: sqlite3.Connection) -> dict[tuple[str, str], str]:
    """Each body by its kind and key, in order of arrival."""
    rows = dict(_rows(source, "kept", "kind, key, body", "text"))
    return {(kind, key): body for _, (kind, key, body) in sorted(rows.items())}


def copy_history(source: sqlite3.Connection, target: sqlite3.Connection) -> None:
    """Adds the decisions and samples. Copying them twice does no harm."""
    names = [f'"{name}"' for _, name, *_ in target.execute("PRAGMA table_info(decisions)")]
    for _, row in _rows(source, "decisions", ", ".join(names)):
        target.execute("DELETE FROM decisions WHERE id = ?", row[-1:])
        target.execute(f"INSERT OR IGNORE INTO decisions VALUES ({','.join('?' * len(row))})", row)
    slots = {place: slot for slot, place in _rows(source, "places", "queue, partition", "text")}
    samples = _rows(source, "samples", "figures", "blob")
    store_samples(target, slots, ((at, unpack_sample(packed, slots)) for at, (packed,) in samples))


def _rows(
    source: sqlite3.Connection, table: str, columns: str, of_type: str | None = None
) -> Iterator[tuple[int, Any]]:
    """Each with its rowid.

    A scan would end at the first damaged page, so this looks up one row at a time, without an
    index. Damage can also derail that, so it walks the table from both ends.
    """
    typed = "".join(f" AND typeof({each}) = '{of_type}'" for each in columns.split(",") if of_type)
    select, seen = f"SELECT rowid, {columns} FROM {table} WHERE rowid", set()
    for rowid, step, query in (
        (0, 1, f"{select} >= ?{typed} ORDER BY rowid LIMIT 1"),
        (_LAST_ROWID, -1, f"{select} <= ?{typed} ORDER BY rowid DESC LIMIT 1"),
    ):
        failures = 0
        while failures < _MAX_FAILURES_IN_A_ROW and 0 <= rowid <= _LAST_ROWID:
            try:
                row = source.execute(query, (rowid,)).fetchone()
            except FILE_ERRORS:
                failures += 1
            else:
                if row is None:
                    break
                if row[0] not in seen:
                    seen.add(row[0])
                    yield row[0], row[1:]
                failures, rowid = 0, max(rowid, row[0]) if step > 0 else min(rowid, row[0])
            rowid += step
