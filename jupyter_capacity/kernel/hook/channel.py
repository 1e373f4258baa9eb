"""Asks the Jupyter server a question from inside a kernel.

A kernel takes no request while a cell runs, so running code has to ask. A question goes out on
IOPub, and its answer comes in on the stdin channel. Both pass through a gateway, and neither needs
a credential in the kernel.
"""

from __future__ import annotations

import os
import sys
import threading
import time
from typing import Any

QUESTION = "jupyter_capacity_question"
# The server replies within half a second, so no reply arrives late and is read by `input()`.
_REPEAT_SECONDS = 1

setup: dict[str, Any] = {}
"""The kernel's id and tags, the settings that may be sent, and the target environments. Empty
unless the server has installed the session check."""
_stdin_lock = threading.Lock()


class NoAnswer(Exception):
    pass


def shell() -> Any:
    """None in a kernel that is not IPython's."""
    ipython = sys.modules.get("IPython")
    return ipython and ipython.get_ipython()


def ask(kind: str, body: dict[str, Any], timeout: float, *, may_last: bool = False) -> Any:
    """The server's answer. With `may_last`, each "still working" reply restarts the timeout."""
    kernel, give_up_at = shell().kernel, time.monotonic() + timeout
    question = {"id": os.urandom(8).hex(), "kind": kind, "body": body}
    while time.monotonic() < give_up_at and not _awaits_input():
        with _stdin_lock:
            try:
                _send(kernel, question)
                reply = _reply(kernel, question["id"])
            except KeyboardInterrupt:
                if may_last:  # Or a wait would stay in line until the server misses the repeats.
                    _send(kernel, {"id": question["id"], "is_withdrawn": True})
                raise
        if reply and "answer" in reply:
            return reply["answer"]
        if reply and may_last:
            give_up_at = time.monotonic() + timeout
    raise NoAnswer


def _send(kernel: Any, question: dict[str, Any]) -> None:
    kernel.session.send(kernel.iopub_socket, QUESTION, question, ident=QUESTION.encode())


def _reply(kernel: Any, question_id: object) -> Any:
    until = time.monotonic() + _REPEAT_SECONDS
    while kernel.stdin_socket.poll(max(until - time.monotonic(), 0) * 1000):
        _, message = kernel.session.recv(kernel.stdin_socket)
        if message and message["content"].get("id") == question_id:
            return message["content"]
    return None


def _awaits_input() -> bool:
    """Whether a thread is in `input()`, whose reply must not be taken off the stdin channel."""
    frames = sys._current_frames().values()
    names = {each.f_code.co_name for top in frames for each in (top, top.f_back) if each}
    return "_input_request" in names
