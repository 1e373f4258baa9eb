"""The state file. Writes are queued on the event loop, and committed together in a thread."""

import asyncio
import os
import sqlite3
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

from jupyter_capacity.admission.blocking import shared_task
from jupyter_capacity.model.errors import Unavailable
from jupyter_capacity.model.log import Log
from jupyter_capacity.yarn.connection.threads import start_in_daemon_thread

SCHEMA_VERSION = 1
_OF_THE_SERVICE = int.from_bytes(b"jCap", "big")
# A hung disk must not hold up kernel starts, or fill the memory with what waits for it.
_PATIENCE_SECONDS = 2
_READ_PATIENCE_SECONDS = 20
_MAX_UNWRITTEN = 20_000

_Statement = tuple[str, Sequence[object]]


class Database:
    def __init__(self, path: Path | None, log: Log, *, is_shared: bool = False) -> None:
        """None keeps everything in memory. This blocks, and raises `Unavailable`."""
        self._log = log
        self._unwritten: list[_Statement] = []
        self._turn = asyncio.Lock()
        self._writing: asyncio.Task[None] | None = None
        self._is_gathering = False
        """The latest write has yet to take its statements."""
        self._is_failing = False
        try:
            self._connection = _connect(path, is_shared)
        except (OSError, sqlite3.Error) as error:
            message = f"The state file {path} cannot be used: {error}. See CapacityApp.state_file."
            raise Unavailable("state_unusable", message) from None
        self._cursor = self._connection.cursor()

    def write(self, sql: str, *values: object) -> None:
        """Committed soon, in order. `flush` waits for that."""
        if len(self._unwritten) < _MAX_UNWRITTEN:
            self._unwritten.append((sql, [_storable(value) for value in values]))
        self._start_writing()

    async def flush(self) -> None:
        """Waits for what has been written so far, unless the disk fails or hangs."""
        if self._unwritten:
            self._start_writing()
        if self._writing and not self._writing.done():
            await asyncio.wait([self._writing], timeout=_PATIENCE_SECONDS)

    async def read(self, sql: str, *values: object) -> list[Any]:
        """Raises `Unavailable`."""
        await self.flush()
        reading = shared_task(self._read(sql, values))
        try:
            return await asyncio.wait_for(asyncio.shield(reading), _READ_PATIENCE_SECONDS)
        except (sqlite3.Error, asyncio.TimeoutError) as error:
            message = f"The state file cannot be read: {str(error) or 'the disk does not answer'}."
            raise Unavailable("state_unreadable", message) from None

    def read_now(self, sql: str, *values: object) -> list[Any]:
        """This blocks, so it is for start-up."""
        return self._cursor.execute(sql, [_storable(value) for value in values]).fetchall()

    async def close(self) -> None:
        await self.flush()
        if not self._turn.locked():  # Closing would wait for a hung call.
            self._connection.close()

    async def _read(self, sql: str, values: Sequence[object]) -> list[Any]:
        async with self._turn:
            reading = start_in_daemon_thread(lambda: self.read_now(sql, *values))
            return await asyncio.wrap_future(reading)

    def _start_writing(self) -> None:
        if not self._is_gathering:
            self._is_gathering = True
            self._writing = shared_task(self._write())

    async def _write(self) -> None:
        async with self._turn:
            self._is_gathering = False
            statements, self._unwritten = self._unwritten, []
            try:
                await asyncio.wrap_future(start_in_daemon_thread(lambda: self._commit(statements)))
            except sqlite3.Error as error:
                self._unwritten[:0] = statements
                if not self._is_failing:
                    self._log.error("The state file cannot be written, for now: %s.", error)
                self._is_failing = True
            else:
                self._is_failing = False

    def _commit(self, statements: list[_Statement]) -> None:
        with self._connection:
            for sql, values in statements:
                self._cursor.execute(sql, values)


def _connect(path: Path | None, is_shared: bool) -> sqlite3.Connection:
    if path:
        path.parent.mkdir(parents=True, exist_ok=True)
        if not os.path.exists(path):
            path.touch(mode=0o600)  # It says who ran what.
    # Not in write-ahead mode, which is unsafe in a home folder on NFS.
    connection = sqlite3.connect(path or ":memory:", check_same_thread=False)
    try:
        with connection:
            connection.execute("BEGIN IMMEDIATE")  # Two servers may start at once.
            [version] = connection.execute("PRAGMA user_version").fetchone()
            if version > SCHEMA_VERSION:
                raise sqlite3.DatabaseError(f"a later release wrote it, as version {version}")
            if version == 0:
                for statement in files(__package__).joinpath("schema.sql").read_text().split(";\n"):
                    connection.execute(statement)
            # A server would hand everyone's decisions over as its own, and then delete them.
            if is_shared:
                connection.execute(f"PRAGMA application_id = {_OF_THE_SERVICE}")
            elif connection.execute("PRAGMA application_id").fetchone() == (_OF_THE_SERVICE,):
                raise sqlite3.DatabaseError("it is the service's")
    except sqlite3.Error:
        connection.close()
        raise
    return connection


def _storable(value: object) -> object:
    """SQLite refuses a lone surrogate, which a user's text may hold."""
    return value.encode(errors="replace").decode() if isinstance(value, str) else value
