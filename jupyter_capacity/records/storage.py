"""Where the records are: in the state file, else in a fallback file beside it, else in memory.

A file that cannot be used is never changed. What can be read of it is copied to the next place,
and everything moves back once it works again or has been removed.
"""

import os
import sqlite3
from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from datetime import datetime, timezone
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple, TypeVar

from jupyter_capacity.model.log import Log
from jupyter_capacity.records.files import (
    FILE_ERRORS,
    OwnedByService,
    open_file,
    open_memory,
    prepare,
    storable,
    verify,
    version_of,
)
from jupyter_capacity.records.salvage import copy_history, read_kept

T = TypeVar("T")

# In `kept`, and so in the fallback file too, until the state file's own rows have been read.
_UNREAD = ("unread", "")


class _Stamp(NamedTuple):
    size: int = 0
    inode: int = 0
    modified_ns: int = 0


class Storage:
    """Its methods block, and only one may run at a time."""

    def __init__(self, path: Path | None, log: Log, is_shared: bool) -> None:
        """None keeps everything in memory."""
        self.problem: str | None = None
        self.loss: str | None = None
        self.is_locked = False
        self.loads = 0
        self.kept: OrderedDict[tuple[str, str], str] = OrderedDict()
        """What the table `kept` should hold, so that damage to it loses nothing while we run."""
        self._path = self._current = path
        self._memory = None if path else open_memory()
        self._log = log
        self._is_shared = is_shared
        self._stamp: _Stamp | None = None
        """The state file as we last left it, while it is in use."""

    @property
    def is_in_memory(self) -> bool:
        return self._memory is not None

    def size_mib(self) -> int:
        stamp = _stamp_of(self._path) if self._path else None
        return stamp.size >> 20 if stamp else 0

    def open(self) -> None:
        """Fills `kept` first, since verifying a large file takes seconds."""
        for path in (_fallback_of(self._path), self._path) if self._path else ():
            with self._source(path) as source:
                if source:
                    self._load(source)
                    break
        else:
            self.kept[_UNREAD] = "true"
        self.check()

    def run(self, work: Callable[[sqlite3.Connection], T]) -> T:
        """In one transaction, which is repeated in the next place if it fails in a file."""
        self.check_if_replaced()
        while self._current:
            try:
                with self._open(self._current) as connection:
                    with connection:
                        result = work(connection)
                    if self._stamp and connection.total_changes:
                        self._stamp = _stamp_of(self._current)
                    return result
            except FILE_ERRORS as error:
                self._fall_back(error, may_use_file=self._current == self._path)
        assert self._memory
        with self._memory:
            return work(self._memory)

    def check(self) -> None:
        """Verifies the state file, and leaves it or returns to it."""
        if self._path is None:
            return
        if (stamp := self._new_stamp()) and not stamp.size:
            self.loss = (
                f"The state file {self._path} was found deleted or emptied at "
                f"{datetime.now(timezone.utc):%Y-%m-%d %H:%M:%S} UTC. "
                "The decisions and samples from before then are lost."
            )
            self._log.error("%s", self.loss)
        try:
            self._move_to(self._path, is_replaced=bool(stamp))
        except FILE_ERRORS as error:
            self._fall_back(error, may_use_file=not isinstance(error, OwnedByService))
        else:
            if self.problem:
                self._log.info("The state file %s is in use again.", self._path)
            self.problem, self.is_locked, self._stamp = None, False, _stamp_of(self._path)

    def check_if_replaced(self) -> None:
        if self._new_stamp():
            self.check()

    def close(self) -> None:
        if self._memory:
            self._memory.close()

    def _new_stamp(self) -> _Stamp | None:
        """If the state file is not as we left it. Servers, unlike services, may share one."""
        stamp = _stamp_of(self._path) if self._path and self._stamp else None
        is_new = stamp and stamp != self._stamp and (self._is_shared or not stamp.size)
        return stamp if is_new else None

    def _open(
        self, path: Path, *, to_salvage: bool = False
    ) -> AbstractContextManager[sqlite3.Connection]:
        waits = not (self.is_locked and path == self._path)
        return open_file(path, self._is_shared, to_salvage=to_salvage, waits_for_lock=waits)

    def _load(self, source: sqlite3.Connection) -> None:
        """Its rows came before those that we have. The event loop may drop one meanwhile."""
        for key, body in reversed(read_kept(source).items()):
            self.kept.setdefault(key, body)
            with suppress(KeyError):
                self.kept.move_to_end(key, last=False)
        self.loads += 1

    def _fall_back(self, error: Exception, *, may_use_file: bool) -> None:
        assert self._path
        self.is_locked, self._stamp = str(error) == "database is locked", None
        fallback, meanwhile = _fallback_of(self._path), None
        if may_use_file:
            with suppress(*FILE_ERRORS):
                if self._current != fallback:
                    self._move_to(fallback)
                meanwhile = (
                    f"Records go to {fallback.name} meanwhile, with those that could be read. "
                    "They move back once the file is repaired or moved away."
                )
        if meanwhile is None:
            self._move_to_memory([self._path, fallback])
            meanwhile = "Records are in memory until it can be written, so a restart loses them."
        problem = f"{_unusable(self._path, error)} It is left as it is. {meanwhile}"
        if problem != self.problem:
            self._log.error("%s", problem)
        self.problem = problem

    def _move_to(self, path: Path, *, is_replaced: bool = False) -> None:
        assert self._path
        if not os.path.exists(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(mode=0o600)  # It says who ran what.
        is_home = path == self._path
        other = _fallback_of(path) if is_home else self._path
        with self._open(path) as target, target:
            verify(target)
            target.execute("BEGIN IMMEDIATE")  # Two servers may start at once.
            is_new = version_of(target) == 0
            prepare(target, self._is_shared)
            if is_home and _UNREAD in self.kept:
                self._load(target)
                del self.kept[_UNREAD]
            # A fallback file that was there before is newer than the state file.
            has_copied = (is_home or is_new) and self._copy(other, target)
            if self._memory:
                copy_history(self._memory, target)
            if has_copied or is_new or is_replaced or path != self._current:
                self._write_kept(target)
        self.close()
        self._current, self._memory = path, None
        with suppress(OSError):
            if is_home and (has_copied or other.stat().st_size == 0):
                other.unlink()

    def _move_to_memory(self, sources: list[Path]) -> None:
        if self._memory is None:
            with (memory := open_memory()):
                for path in sources:
                    self._copy(path, memory)
            self._current, self._memory = None, memory

    def _copy(self, path: Path, target: sqlite3.Connection) -> bool:
        with self._source(path) as source:
            if source:
                copy_history(source, target)
            return source is not None

    def _write_kept(self, target: sqlite3.Connection) -> None:
        rows = [(kind, storable(key), body) for (kind, key), body in self.kept.copy().items()]
        target.execute("DELETE FROM kept")
        target.executemany("REPLACE INTO kept VALUES (?, ?, ?)", rows)

    @contextmanager
    def _source(self, path: Path) -> Iterator[sqlite3.Connection | None]:
        """None if nothing in it can be read, or is ours to read."""
        with ExitStack() as stack:
            try:
                source = stack.enter_context(self._open(path, to_salvage=True))
                source.execute("BEGIN")
                is_readable = version_of(source) > 0
            except FILE_ERRORS:
                is_readable = False
            yield source if is_readable else None


def diagnose(path: Path) -> str | None:
    """Why a server could not use this state file. It creates and changes nothing."""
    try:
        if os.path.exists(path):
            with open_file(path, is_shared=False) as connection:
                verify(connection)
        else:
            folder = next(filter(os.path.exists, path.absolute().parents))
            with TemporaryFile(dir=folder, buffering=0) as trial:
                trial.write(b"\0")
    except FILE_ERRORS as error:
        return _unusable(path, error)
    return None


def _stamp_of(path: Path) -> _Stamp | None:
    """A missing file counts as an empty one."""
    try:
        stat = path.stat()
    except OSError as error:
        return _Stamp() if isinstance(error, FileNotFoundError) else None
    return _Stamp(stat.st_size, stat.st_ino, stat.st_mtime_ns)


def _unusable(path: Path, error: Exception) -> str:
    return f"The state file {path} cannot be used: {getattr(error, 'strerror', None) or error}."


def _fallback_of(path: Path) -> Path:
    return Path(f"{path}.fallback")
