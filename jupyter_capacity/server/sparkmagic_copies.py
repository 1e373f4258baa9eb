"""Each kernel's private copy of sparkmagic's configuration, which may hold a password.

A server holds a lock for as long as it needs a copy. The system releases that when the server is
killed, which tells the next server that the copy is abandoned. Everything here blocks.
"""

import shutil
from contextlib import suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock
from jupyter_core.paths import jupyter_runtime_dir

from jupyter_capacity.kernel.starts import Changes, Start
from jupyter_capacity.spark.launch import Route

# On a file system without locks, copies still work, and none is taken for abandoned.
_LOCK_ERRORS = (OSError, NotImplementedError)


class SparkmagicCopies:
    def __init__(self) -> None:
        self._locks: dict[str, BaseFileLock] = {}

    def write(self, start: Start, route: Route) -> Changes:
        if not start.may_use_sparkmagic():
            return {}
        directory = _directory(route)
        if route.tag not in self._locks:
            lock = self._locks[route.tag] = _lock_of(directory)
            with suppress(*_LOCK_ERRORS):
                lock.acquire()
        return start.route_sparkmagic(route, directory)

    def remove(self, route: Route) -> None:
        if lock := self._locks.pop(route.tag, None):
            _remove(_directory(route), lock)


def remove_abandoned_copies() -> None:
    for directory in Path(jupyter_runtime_dir()).glob("sparkmagic-jupyter-*"):
        if directory.is_dir():
            with suppress(*_LOCK_ERRORS):
                (lock := _lock_of(directory)).acquire()
                _remove(directory, lock)


def _directory(route: Route) -> Path:
    return Path(jupyter_runtime_dir(), f"sparkmagic-{route.tag}")


def _lock_of(directory: Path) -> BaseFileLock:
    """Beside the folder, so that it is held before the folder exists."""
    return FileLock(f"{directory}.lock", timeout=0, thread_local=False)


def _remove(directory: Path, lock: BaseFileLock) -> None:
    shutil.rmtree(directory, ignore_errors=True)
    lock.release()
    Path(lock.lock_file).unlink(missing_ok=True)
