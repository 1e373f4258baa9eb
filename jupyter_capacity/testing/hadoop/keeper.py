"""Runs one daemon, and ends it and all its descendants when told to or when the owner dies.

    python keeper.py LIFELINE_FD WORK_DIRECTORY COMMAND...

Killing a process group would not do, because YARN starts each container in a session of its own.
"""

import ctypes
import os
import select
import shutil
import signal
import subprocess
import sys
from contextlib import suppress

import psutil

TERMINATE = b"t"
KILL = b"k"

_PR_SET_CHILD_SUBREAPER = 36


def main(lifeline: int, work_directory: str, command: list[str]) -> None:
    if sys.platform == "linux":  # Adopt the containers of a NodeManager that has exited.
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    daemon = subprocess.Popen(command)
    try:
        while (order := _next_order(lifeline, daemon)) == TERMINATE:
            daemon.terminate()
    finally:
        _kill_descendants()
    if not order:
        shutil.rmtree(work_directory, ignore_errors=True)


def _next_order(lifeline: int, daemon: "subprocess.Popen[bytes]") -> bytes:
    """What the owner asked for; nothing if the owner is gone."""
    owner = os.getppid()
    while daemon.poll() is None:
        if select.select([lifeline], [], [], 0.5)[0]:
            return os.read(lifeline, 1)
        if os.getppid() != owner:  # A fork of the owner may be holding the pipe open.
            return b""
    return KILL


def _kill_descendants() -> None:
    while descendants := psutil.Process().children(recursive=True):
        for process in descendants:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        psutil.wait_procs(descendants, timeout=1)


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2], sys.argv[3:])
