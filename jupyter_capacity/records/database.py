"""The state file. Writes are queued on the event loop, and committed together in a thread."""

import asyncio
import sqlite3
import time
from collections.abc import AsyncIterator, Callable, Sequence
from concurrent.futures import Future, wait
from contextlib import asynccontextmanager, closing, suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from jupyter_capacity.concurrency import shared_task, start_in_daemon_thread
from jupyter_capacity.model.errors import Unavailable
from jupyter_capacity.model.log import Log
from jupyter_capacity.records.files import open_memory, storable
from jupyter_capacity.records.storage import Storage

T = TypeVar("T")

# A hung disk must not hold up kernel starts, or fill the memory with what waits for it.
_PATIENCE_SECONDS = 2
_HUNG_SECONDS = 5
_READ_PATIENCE_SECONDS = 10
_MAX_UNWRITTEN = 20_000
# Writes wait behind a check, so the larger the file, the rarer its checks.
_CHECK_INTERVAL_SECONDS = 60
_PAUSE_SECONDS_PER_MIB = 4

Change = Callable[[sqlite3.Connection], object]


class Database:
    def __init__(self, path: Path | None, log: Log, *, is_shared: bool = False) -> None:
        """None keeps everything in memory. This blocks for a few seconds at most."""
        self.log = log
        self.on_load: list[Callable[[], None]] = []
        """Called when rows have been added to `kept` from a file that became readable late."""
        self._loss: str | None = None
        self._path = path
        self._storage = Storage(path, log, is_shared)
        self.kept = self._storage.kept
        self._unwritten: list[Change] = []
        self._lock = asyncio.Lock()
        self._writing: asyncio.Task[None] | None = None
        self._is_gathering = False
        """The latest write has yet to take its changes."""
        self._wants_check = False
        self._checked_at = self._may_check_at = self._call_began_at = time.monotonic()
        self._call: Future[Any] = start_in_daemon_thread(
            partial(self._check_with, self._storage.open)
        )
        wait([self._call], _HUNG_SECONDS)
        self._loads = self._storage.loads

    @property
    def problem(self) -> str | None:
        """What is wrong with the file, as far as is known without `check`."""
        if self._is_hung:
            return f"The state file {self._path} does not answer. Records wait in memory for it."
        return self._storage.problem

    @property
    def loss(self) -> str | None:
        """Which records were last lost, if any have been in this process."""
        return self._storage.loss or self._loss

    def report_loss(self, message: str) -> None:
        self._loss = message
        self.log.error("%s", message)

    def poll(self) -> None:
        """Notices, even without a write, that the file has been replaced or unlocked."""
        self._start_writing()

    async def check(self) -> str | None:
        """`problem`, after verifying the file unless that is too costly to repeat so soon."""
        self._wants_check = True
        self._start_writing()
        await self.flush()
        return self.problem

    def write(self, sql: str, *values: object) -> None:
        """Committed soon, in order. `flush` waits for that."""
        self.change(partial(_execute, sql, values))

    def change(self, change: Change) -> None:
        """As `write`. It runs in a thread, and again if its transaction fails."""
        if len(self._unwritten) < _MAX_UNWRITTEN:
            self._unwritten.append(change)
        self._start_writing()

    async def flush(self) -> None:
        """Waits for what has been written so far, unless the file has stalled."""
        patience = _PATIENCE_SECONDS - self._busy_seconds
        if self._writing and not self._writing.done() and patience > 0:
            await asyncio.wait([self._writing], timeout=patience)

    async def read(self, sql: str, *values: object) -> list[Any]:
        """Raises `Unavailable`."""
        await self.flush()
        patience = 0 if self._is_hung else _READ_PATIENCE_SECONDS
        try:
            return await asyncio.wait_for(self._read(sql, values), patience)
        except (sqlite3.Error, asyncio.TimeoutError) as error:
            message = f"The state file cannot be read: {str(error) or 'the disk does not answer'}."
            raise Unavailable("state_unreadable", message) from None

    async def close(self) -> None:
        if self._storage.problem and self._storage.is_in_memory:
            self._may_check_at = 0  # The last chance to save what is there.
            self._start_writing()
        await self.flush()
        if self._call.done() and not self._lock.locked():
            self._storage.close()

    @property
    def _busy_seconds(self) -> float:
        return 0 if self._call.done() else time.monotonic() - self._call_began_at

    @property
    def _is_hung(self) -> bool:
        return self._busy_seconds >= _HUNG_SECONDS

    @asynccontextmanager
    async def _exclusive(self) -> AsyncIterator[None]:
        async with self._lock:
            if not self._call.done():  # Its caller has given up on it.
                with suppress(sqlite3.Error):
                    await asyncio.wrap_future(self._call)
            yield

    async def _in_thread(self, call: Callable[[], T]) -> T:
        self._call_began_at = time.monotonic()
        self._call = outcome = start_in_daemon_thread(call)
        return await asyncio.wrap_future(outcome)

    async def _read(self, sql: str, values: Sequence[object]) -> list[Any]:
        async with self._exclusive():
            return await self._in_thread(lambda: self._storage.run(partial(_execute, sql, values)))

    def _start_writing(self) -> None:
        if not self._is_gathering:
            self._is_gathering = True
            self._writing = shared_task(self._write())

    async def _write(self) -> None:
        async with self._exclusive():
            self._is_gathering = False
            changes, self._unwritten = self._unwritten, []
            now, is_wanted, self._wants_check = time.monotonic(), self._wants_check, False
            is_due = self._storage.is_in_memory or now - self._checked_at >= _CHECK_INTERVAL_SECONDS
            may_check = self._path and now >= self._may_check_at
            if self._storage.is_locked or (may_check and (is_wanted or is_due)):
                await self._in_thread(partial(self._check_with, self._storage.check))
            if changes:
                await self._in_thread(lambda: self._storage.run(partial(self._apply, changes)))
            elif self._path:
                await self._in_thread(self._storage.check_if_replaced)
            if self._loads != self._storage.loads:
                self._loads = self._storage.loads
                for restore in self.on_load:
                    restore()

    def _check_with(self, check: Callable[[], None]) -> None:
        check()
        pause = self._storage.size_mib() * _PAUSE_SECONDS_PER_MIB
        if self._storage.problem:
            pause = min(pause, _CHECK_INTERVAL_SECONDS)
        self._checked_at = time.monotonic()
        self._may_check_at = self._checked_at + pause

    def _apply(self, changes: list[Change], connection: sqlite3.Connection) -> None:
        connection.execute("BEGIN IMMEDIATE")
        for change in changes:
            try:
                change(connection)
            except Exception:
                if not self._storage.is_in_memory and _works_elsewhere(change):
                    raise
                self.log.exception("A record cannot be stored.")


def _works_elsewhere(change: Change) -> bool:
    """Tells a faulty file from a faulty change, which must not hold up the others."""
    with closing(open_memory()) as blank, suppress(Exception):
        change(blank)
        return True
    return False


def _execute(sql: str, values: Sequence[object], connection: sqlite3.Connection) -> list[Any]:
    return connection.execute(sql, [storable(value) for value in values]).fetchall()
