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
from contextlib import suppress
from functools import lru_cache
from queue import Empty, SimpleQueue
from typing import Any

QUESTION = "jupyter_capacity_question"
ANSWER = "jupyter_capacity_answer"
# The server replies within half a second, if only to say that it is still working.
_REPEAT_SECONDS = 1

setup: dict[str, Any] = {}
"""The kernel's id and tags, the settings that may be sent, and the target environments. Empty
unless the server has installed the session check."""
_stdin_lock = threading.Lock()
"""Held by the one thread that reads the stdin channel."""
_replies: dict[object, SimpleQueue[Any]] = {}
"""By the id of each open question."""


class NoAnswer(Exception):
    pass


def shell() -> Any:
    """None in a kernel that is not IPython's."""
    ipython = sys.modules.get("IPython")
    return ipython and ipython.get_ipython()


def ask(kind: str, body: dict[str, Any], timeout: float, *, may_last: bool = False) -> Any:
    """The server's answer. With `may_last`, each "still working" reply restarts the timeout."""
    share_stdin()
    kernel, give_up_at = shell().kernel, time.monotonic() + timeout
    question = {"id": os.urandom(8).hex(), "kind": kind, "body": body}
    replies = _replies[question["id"]] = SimpleQueue()
    try:
        while time.monotonic() < give_up_at:
            _send(kernel, question)
            reply = _next_reply(kernel, replies)
            if reply and "answer" in reply:
                return reply["answer"]
            if reply and may_last:
                give_up_at = time.monotonic() + timeout
    except KeyboardInterrupt:
        if may_last:  # Or a wait would stay in line until the server misses the repeats.
            _send(kernel, {"id": question["id"], "is_withdrawn": True})
        raise
    finally:
        del _replies[question["id"]]
    raise NoAnswer


@lru_cache(maxsize=1)
def share_stdin() -> None:
    """ipykernel's `input()` takes any message on the stdin channel for what the user has typed.

    So it now waits for the lock, and whichever thread reads an answer hands it to the one that
    asked. tests/server/test_channel.py fails if ipykernel stops using these two methods.
    """
    kernel = shell().kernel
    stock_request, stock_receive = kernel._input_request, kernel.session.recv

    def input_request(*args: Any, **kwargs: Any) -> Any:
        with _stdin_lock:
            return stock_request(*args, **kwargs)

    def receive(*args: Any, **kwargs: Any) -> Any:
        identities, message = stock_receive(*args, **kwargs)
        if not message or message["msg_type"] != ANSWER:
            return identities, message
        if replies := _replies.get(message["content"].get("id")):
            replies.put(message["content"])
        return None, None

    kernel._input_request, kernel.session.recv = input_request, receive


def _send(kernel: Any, question: dict[str, Any]) -> None:
    kernel.session.send(kernel.iopub_socket, QUESTION, question, ident=QUESTION.encode())


def _next_reply(kernel: Any, replies: SimpleQueue[Any]) -> Any:
    until = time.monotonic() + _REPEAT_SECONDS
    while time.monotonic() < until:
        if _stdin_lock.acquire(blocking=False):
            try:
                if replies.empty() and kernel.stdin_socket.poll(100):
                    kernel.session.recv(kernel.stdin_socket)
            finally:
                _stdin_lock.release()
        with suppress(Empty):  # This pause also lets `input()` have the lock.
            return replies.get(timeout=0.02)
    return None
