"""Opens, creates and verifies one SQLite file in the state file's format. Everything blocks."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib.resources import files
from pathlib import Path

SCHEMA_VERSION = 1
# SQLite's messages quote a damaged schema, which Python then fails to decode.
FILE_ERRORS = (OSError, sqlite3.Error, UnicodeDecodeError)
_LOCK_SECONDS = 2
_SERVICE_ID = int.from_bytes(b"jCap", "big")
_COLUMNS = (
    "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c WHERE t.type = 'table'"
)


class OwnedByService(sqlite3.DatabaseError):
    """A server would hand everyone's decisions over as its own, and then delete them."""


@contextmanager
def open_file(
    path: Path, is_shared: bool, *, to_salvage: bool = False, waits_for_lock: bool = True
) -> Iterator[sqlite3.Connection]:
    """It must exist. `is_shared` is for the service."""
    uri, timeout = f"{path.absolute().as_uri()}?mode=rw", _LOCK_SECONDS if waits_for_lock else 0
    # Not in write-ahead mode, which is unsafe in a home folder on NFS.
    with closing(sqlite3.connect(uri, timeout, uri=True)) as connection:
        connection.text_factory = lambda data: data.decode(errors="replace")
        if to_salvage:  # SQLite then reads what is left of a truncated file or a damaged schema.
            connection.execute("PRAGMA writable_schema = ON")
        if (version := version_of(connection)) > SCHEMA_VERSION:
            raise sqlite3.DatabaseError(f"a later release wrote it, as version {version}")
        if not is_shared and _application_id(connection) == _SERVICE_ID:
            raise OwnedByService("it is the service's")
        yield connection


def open_memory() -> sqlite3.Connection:
    connection = sqlite3.connect(":memory:", check_same_thread=False)
    prepare(connection, is_shared=False)
    return connection


def version_of(connection: sqlite3.Connection) -> int:
    """0 for a new file."""
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def prepare(connection: sqlite3.Connection, is_shared: bool) -> None:
    """Gives a new file its tables, and marks the service's file as such."""
    if version_of(connection) == 0:
        for statement in files(__package__).joinpath("schema.sql").read_text().split(";\n"):
            connection.execute(statement)
    if is_shared and _application_id(connection) != _SERVICE_ID:
        connection.execute(f"PRAGMA application_id = {_SERVICE_ID}")


def verify(connection: sqlite3.Connection) -> None:
    """Raises unless the file is whole and can be written. It reads all of it, and changes none."""
    connection.execute("BEGIN EXCLUSIVE")  # A lasting reader would fail each commit.
    try:
        version, columns = version_of(connection), set(connection.execute(_COLUMNS))
        connection.execute("PRAGMA user_version = 0")  # Fails on a full or read-only disk.
    finally:
        connection.rollback()
    if version == 0 and not columns:
        return
    with closing(open_memory()) as blank:
        if version != SCHEMA_VERSION or not columns.issuperset(blank.execute(_COLUMNS)):
            raise sqlite3.DatabaseError("it does not have a state file's tables")
    if connection.execute("PRAGMA integrity_check(1)").fetchall() != [("ok",)]:
        raise sqlite3.DatabaseError("database disk image is malformed")
    try:
        for (body,) in connection.execute("SELECT body FROM kept").fetchall():
            json.loads(body)
    except (TypeError, ValueError):
        raise sqlite3.DatabaseError("a stored row is malformed") from None


def storable(value: object) -> object:
    """SQLite refuses a lone surrogate, which a user's text may hold."""
    return value.encode(errors="replace").decode() if isinstance(value, str) else value


def _application_id(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA application_id").fetchone()[0])
