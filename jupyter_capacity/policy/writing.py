"""Replaces files so that a reader sees the old one or the new one, whatever happens meanwhile."""

import errno
import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from jupyter_capacity.model.errors import Conflict, DiskFull, Unavailable


def why_unwritable(path: Path) -> str | None:
    """A rename would replace even a read-only file, and root may write anything; so ask first."""
    target = Path(os.path.realpath(path))
    folder = next(parent for parent in target.parents if os.path.exists(parent))
    for place in (target, folder):
        if not os.path.exists(place):
            continue
        if not (os.access(place, os.W_OK) and place.stat().st_mode & 0o222):
            return f"{place} is read-only for the account that runs this server."
    return None


@contextmanager
def exclusive_access(path: Path, timeout_seconds: float) -> Iterator[Path]:
    """Locks out other servers, yields the file behind any symlink, and words every failure."""
    if reason := why_unwritable(path):
        raise Conflict("policy_read_only", _not_saved(reason))
    try:
        target = Path(os.path.realpath(path))
        target.parent.mkdir(parents=True, exist_ok=True)
        # Whoever can open the lock can hold it, so only the policy's writers may.
        writers = _mode_for(target) & 0o222
        lock = target.with_name(f".{target.name}.lock")
        with FileLock(lock, timeout=timeout_seconds, mode=writers | writers << 1):
            yield target
    except Timeout:
        message = _not_saved("Another server is saving it. Try again.")
        raise Unavailable("policy_busy", message) from None
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            message = _not_saved(f"There is no room left for {path}.")
            raise DiskFull("disk_full", message) from None
        reason = f"{error.filename or path}: {error.strerror}."
        raise Conflict("policy_not_saved", _not_saved(reason)) from None


def _not_saved(reason: str) -> str:
    return f"The policy was not saved and is unchanged. {reason}"


def _mode_for(target: Path) -> int:
    """A new policy is for everyone to read, and for its folder's writers to write."""
    if target.exists():
        return stat.S_IMODE(target.stat().st_mode)
    return 0o644 | target.parent.stat().st_mode & stat.S_IWGRP


@contextmanager
def staged(destination: Path, data: bytes, *, like: Path) -> Iterator[Path]:
    """A complete copy on disk, ready for `os.replace`. Needs `exclusive_access`."""
    # With a fixed name, the next save clears up after a killed one.
    copy = destination.with_name(f".{destination.name}.new")
    copy.unlink(missing_ok=True)
    try:
        with open(copy, "xb") as file:
            _copy_access(like, copy)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        yield copy
    finally:
        copy.unlink(missing_ok=True)


def _copy_access(source: Path, copy: Path) -> None:
    if source.exists():
        if hasattr(os, "chown"):
            owner = source.stat()
            with suppress(OSError):
                os.chown(copy, -1, owner.st_gid)
                os.chown(copy, owner.st_uid, -1)  # Only root may.
        shutil.copystat(source, copy)  # With access control lists, on Linux.
    else:
        copy.chmod(_mode_for(source))
