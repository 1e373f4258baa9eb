"""Keeps a second copy of the service from promising the same room again."""

import asyncio
import os
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from jupyter_capacity.model.errors import Conflict
from jupyter_capacity.model.log import Log
from jupyter_capacity.yarn.connection.threads import start_in_daemon_thread

_PATIENCE_SECONDS = 2


class StateLock:
    def __init__(self, state_file: Path, log: Log) -> None:
        self._state_file = state_file
        self._log = log
        self._held: BaseFileLock | None = None
        self._attempt: asyncio.Future[bool] | None = None
        self._has_warned = False

    async def acquire(self) -> None:
        """Raises `Conflict` if another copy holds it.

        A faulty disk must not keep the only copy from serving, so this may return without the
        lock. Call it again until the service stops.
        """
        if self._held:
            return
        if self._attempt is None or self._attempt.done():
            self._attempt = asyncio.wrap_future(start_in_daemon_thread(self._is_taken))
        await asyncio.wait([self._attempt], timeout=_PATIENCE_SECONDS)
        if self._attempt.done() and self._attempt.result():
            message = f"Another copy is using {self._state_file}. This one serves once that stops."
            raise Conflict("second_copy", message)

    def release(self) -> None:
        if self._held:
            self._held.release()

    def _is_taken(self) -> bool:
        """Acquires it if it is not."""
        try:
            path = f"{os.path.realpath(self._state_file)}.lock"
            lock = FileLock(path, timeout=0, mode=0o600, thread_local=False)
            lock.acquire()
        except Timeout:
            return True
        except (OSError, NotImplementedError) as error:
            if not self._has_warned:
                self._log.warning("A second copy cannot be locked out for now: %s.", error)
            self._has_warned = True
        else:
            self._held = lock
        return False
