"""Ways to spoil a state file. Each gives the file's bytes afterwards."""

import sqlite3
from contextlib import closing

PAGE_BYTES = 4096


def execute(path, script):
    with closing(sqlite3.connect(path)) as file:
        file.executescript(script)
    return path.read_bytes()


def overwrite(path, offset, data):
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(data)
    return path.read_bytes()


def damage_page(path, name):
    """The root page of this table or index."""
    with closing(sqlite3.connect(path)) as file:
        [(page,)] = file.execute("SELECT rootpage FROM sqlite_master WHERE name = ?", [name])
    return overwrite(path, (page - 1) * PAGE_BYTES, b"\xff" * PAGE_BYTES)


def truncate(path):
    path.write_bytes(path.read_bytes()[:-PAGE_BYTES])
    return path.read_bytes()


def make_read_only(path):
    """SQLite takes this for a read-only file. Permissions would not stop root."""
    return overwrite(path, 18, b"\x03")
