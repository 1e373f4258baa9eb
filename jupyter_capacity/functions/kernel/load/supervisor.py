"""A script that runs the target under limits, and ends every process that it started.

It is a process of its own so that it can adopt orphans, and so that it still cleans up when the
kernel dies: its standard input then closes. It prints how the target ended, as JSON, and removes
the check's folder.
"""

from __future__ import annotations

import json
import os
import resource
import select
import signal
import subprocess
import sys
import time
from contextlib import suppress
from typing import Any

MAX_OUTPUT_BYTES = 64 * 2**20
_KEPT_OUTPUT_BYTES = 8192
_START_SECONDS = 120  # A PEX file unpacks itself on its first start.
_PR_SET_CHILD_SUBREAPER = 36


class _Output:
    def __init__(self, descriptor: int) -> None:
        self.descriptor = descriptor
        self.is_open = True
        self.size_bytes = 0
        self.tail = b""

    def read(self) -> None:
        data = os.read(self.descriptor, 2**20)
        self.is_open = bool(data)
        self.size_bytes += len(data)
        self.tail = (self.tail + data[-_KEPT_OUTPUT_BYTES:])[-_KEPT_OUTPUT_BYTES:]


def _watch(target: subprocess.Popen[bytes], output: _Output, plan: dict[str, Any]) -> str:
    """Says how the target ended. The time limit starts again with each step that it reports."""
    steps_left, reported = 8, 0
    deadline = time.monotonic() + _START_SECONDS
    while target.poll() is None:
        watched = [0, output.descriptor] if output.is_open else [0]
        ready = select.select(watched, [], [], 0.05 if output.is_open else 0.005)[0]
        if 0 in ready:
            return "abandoned"
        if ready:
            output.read()
        if output.size_bytes > MAX_OUTPUT_BYTES:
            return "flood"
        if steps_left and (size := os.path.getsize(plan["events"])) != reported:
            steps_left, reported = steps_left - 1, size
            deadline = time.monotonic() + plan["timeout_seconds"]
        if time.monotonic() > deadline:
            target.send_signal(signal.SIGUSR1)  # The loader prints its stack.
            with suppress(subprocess.TimeoutExpired):
                target.wait(2)
            return "timeout"
    return "exit"


def _adopt_orphans() -> None:
    """On Linux, makes orphans children of this process, so that it can find and end them."""
    with suppress(ImportError, AttributeError, OSError):
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def _children() -> list[int]:
    found = []
    for name in os.listdir("/proc") if os.path.isdir("/proc") else ():
        with suppress(OSError, ValueError, IndexError), open(f"/proc/{int(name)}/stat", "rb") as f:
            if int(f.read().rpartition(b")")[2].split()[1]) == os.getpid():
                found.append(int(name))
    return found


def _end_all(target: subprocess.Popen[bytes]) -> None:
    with suppress(OSError):
        os.killpg(target.pid, signal.SIGKILL)
    target.kill()
    target.wait()
    with suppress(ChildProcessError, PermissionError):
        while True:
            os.waitpid(-1, os.WNOHANG)  # Raises once no child is left.
            for pid in _children():
                os.kill(pid, signal.SIGKILL)
                os.waitpid(pid, 0)


def _supervise(plan: dict[str, Any]) -> dict[str, Any]:
    _adopt_orphans()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    reader, writer = os.pipe()
    try:
        target = subprocess.Popen(
            plan["command"],
            stdin=subprocess.DEVNULL,
            stdout=writer,
            stderr=writer,
            pass_fds=plan["descriptors"],
            cwd=plan["directory"],
            start_new_session=True,
        )
    except OSError as error:
        return {"ending": "exit", "status": 127, "output": error.strerror, "output_bytes": 0}
    os.close(writer)
    output = _Output(reader)
    try:
        ending = _watch(target, output, plan)
    finally:
        _end_all(target)
    if select.select([reader], [], [], 0)[0]:
        output.read()
    return {
        "ending": ending,
        "status": target.returncode,
        "output": output.tail.decode(errors="replace"),
        "output_bytes": output.size_bytes,
    }


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    _plan = json.loads(sys.argv[1])
    try:
        print(json.dumps(_supervise(_plan)), flush=True)
        sys.stdin.read()  # The kernel closes it when it has read the events, or dies.
    finally:
        import shutil

        shutil.rmtree(os.path.dirname(_plan["events"]), ignore_errors=True)
