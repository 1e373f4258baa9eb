"""Reads the policy file only when it is complete: half of a policy is often a looser policy.

A file is complete once it has rested, or at once if a rename or a server's save put it there.
"""

import errno
import os
import signal
import sys
import time
from pathlib import Path

from jupyter_capacity.policy.history import history_path, is_latest
from jupyter_capacity.policy.text import read_bytes

if sys.platform == "linux":
    import fcntl

REST_SECONDS = 4
_REST_WHILE_OPEN_SECONDS = 60
_LONGEST_WAIT_SECONDS = 8
_POLL_SECONDS = 0.1
_CLOCK_TICK_NS = 10_000_000


class PolicyReader:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._inode: int | None = None
        """Of the last complete version."""
        self._last_change = (0, 0.0)
        """The file's ctime, and the monotonic time at which it was first seen."""

    def read(self, known: bytes | None = None) -> bytes | None:
        """None while the file may be half written. Content that is `known` is complete."""
        before = _stat(self._path)
        data = read_bytes(self._path)
        if (file := _stat(self._path)) is None or before is None:
            return data if file is before else None
        if before.st_ctime_ns == file.st_ctime_ns and (
            data == known
            or self._has_rested(file)
            or self._was_renamed(file)
            or is_latest(self._path, data)
        ):
            self._inode = file.st_ino
            return data
        return None

    def wait(self, known: bytes | None = None) -> bytes:
        """Sleeps until the file is complete. Raises `OSError` if its writer goes on too long."""
        deadline = time.monotonic() + _LONGEST_WAIT_SECONDS
        while (data := self.read(known)) is None:
            if time.monotonic() > deadline:
                raise still_written()
            time.sleep(_POLL_SECONDS)
        return data

    def _has_rested(self, file: os.stat_result) -> bool:
        if self._last_change[0] != file.st_ctime_ns:
            self._last_change = (file.st_ctime_ns, time.monotonic())
        # The file's own time is in the future if a file server's clock is ahead.
        watched = time.monotonic() - self._last_change[1]
        rested = max(time.time() - file.st_mtime, watched)
        if rested < REST_SECONDS:
            return False
        # The history shows whether leases can be had here at all.
        is_open = not _has_no_writer(self._path) and _has_no_writer(history_path(self._path))
        return not is_open or rested >= _REST_WHILE_OPEN_SECONDS

    def _was_renamed(self, file: os.stat_result) -> bool:
        """A write sets the file's mtime and ctime; a rename, its ctime and its folder's mtime."""
        target = Path(os.path.realpath(self._path))
        folder_lag_ns = target.parent.stat().st_mtime_ns - file.st_mtime_ns
        if folder_lag_ns < 0:
            return False
        if folder_lag_ns > 0 and file.st_ctime_ns > file.st_mtime_ns:
            return True
        # Within one tick of the clock, a rename looks just like the first write to a new file.
        is_new = folder_lag_ns < _CLOCK_TICK_NS or self._inode not in (None, file.st_ino)
        return is_new and not self._was_moved_aside(target) and _has_no_writer(target)

    def _was_moved_aside(self, target: Path) -> bool:
        """Editors keep the old file as a backup while they write the new one."""
        try:
            with os.scandir(target.parent) as entries:
                return any(e.inode() == self._inode and e.name != target.name for e in entries)
        except PermissionError:
            return True  # For all that we can tell.


def still_written() -> OSError:
    return OSError(errno.EBUSY, "Another program is still writing it")


def _stat(path: Path) -> os.stat_result | None:
    try:
        return path.stat()
    except FileNotFoundError:
        return None


def _has_no_writer(path: Path) -> bool:
    """Linux grants a file's owner a read lease only if nobody has the file open for writing."""
    if sys.platform != "linux":
        return False
    try:
        with open(path, "rb") as file:
            # A writer that opens it now signals us, and the usual SIGIO would end this process.
            fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)
            fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_RDLCK)
            fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_UNLCK)
    except OSError:
        return False
    return True
