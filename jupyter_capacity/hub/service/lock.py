"""Keeps a second copy of the service from promising the same room again."""

import asyncio
import errno
import fcntl
import os
from contextlib import suppress
from pathlib import Path

from jupyter_capacity.concurrency import start_in_daemon_thread
from jupyter_capacity.model.errors import Conflict
from jupyter_capacity.model.log import Log

_PATIENCE_SECONDS = 2


class StateLock:
    def __init__(self, state_file: Path, log: Log) -> None:
        self._state_file = state_file
        self._log = log
        self._descriptor: int | None = None
        self._attempt: asyncio.Future[bool] | None = None
        self._has_warned = False

    async def acquire(self) -> None:
        """Raises `Conflict` if another copy holds it.

        A faulty disk must not keep the only copy from serving, so this may return without the
        lock, and the lock's file may be deleted. Call it again until the service stops.
        """
        if self._attempt is None or self._attempt.done():
            self._attempt = asyncio.wrap_future(start_in_daemon_thread(self._is_taken))
        await asyncio.wait([self._attempt], timeout=_PATIENCE_SECONDS)
        if self._attempt.done() and self._attempt.result():
            message = f"Another copy is using {self._state_file}. This one serves once that stops."
            raise Conflict("second_copy", message)

    def release(self) -> None:
        descriptor, self._descriptor = self._descriptor, None
        if descriptor is not None:
            with suppress(OSError):
                os.close(descriptor)

    def _is_taken(self) -> bool:
        """Acquires it if it is not."""
        path = Path(f"{os.path.realpath(self._state_file)}.lock")
        try:
            if self._descriptor is None or _is_deleted(self._descriptor, path):
                self.release()
                path.parent.mkdir(parents=True, exist_ok=True)
                self._descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600)
            fcntl.flock(self._descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        except OSError as error:
            if not self._has_warned:
                self._log.warning("A second copy cannot be locked out for now: %s.", error)
            self._has_warned = True
        return False


def _is_deleted(descriptor: int, path: Path) -> bool:
    try:
        return not os.path.samestat(os.fstat(descriptor), path.stat())
    except OSError as error:
        return error.errno in (errno.ENOENT, errno.ESTALE)
