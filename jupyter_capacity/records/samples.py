"""How the charts' samples are packed into rows; see schema.sql."""

import sqlite3
from collections.abc import Collection, Iterable, Mapping

from jupyter_capacity.model.snapshot import Place

NO_FIGURE = 255
WIDTH = 3
_BLANK = bytes([NO_FIGURE] * WIDTH)


def store_samples(
    connection: sqlite3.Connection,
    places: Collection[Place],
    samples: Iterable[tuple[int, Mapping[Place, bytes]]],
) -> None:
    """Each sample is a minute with the figures of `places`. This blocks."""
    # No place is ever removed, so that a slot is its position from 1.
    slots = connection.execute("SELECT queue, partition FROM places ORDER BY slot").fetchall()
    new = sorted({*places}.difference(slots))
    connection.executemany("INSERT INTO places (queue, partition) VALUES (?, ?)", new)
    slots += new
    for minute, figures in samples:
        packed = b"".join(figures.get(place) or _BLANK for place in slots)
        connection.execute("INSERT OR IGNORE INTO samples VALUES (?, ?)", (minute, packed))


def unpack_sample(packed: bytes, slots: Mapping[Place, int]) -> dict[Place, bytes]:
    return {place: packed[(slot - 1) * WIDTH : slot * WIDTH] for place, slot in slots.items()}
