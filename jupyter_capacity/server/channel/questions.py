"""Answers the questions that a kernel asks through `kernel/hook/channel.py`."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any

from jupyter_capacity.concurrency import shared_task

_STILL_WORKING_SECONDS = 0.5
_ABANDONED_AFTER_SECONDS = 5
_MAX_OPEN_QUESTIONS = 100


class Questions:
    """A kernel repeats a question until it has the answer. Each is worked on only once."""

    def __init__(self) -> None:
        self.handlers: dict[str, Callable[[str, Any], Coroutine[Any, Any, object]]] = {}
        """By kind of question. Each takes the kind and the body, and must not raise."""
        self._open: dict[str, tuple[asyncio.Task[object], asyncio.TimerHandle]] = {}

    def take(self, question: dict[str, Any], reply: Callable[[dict[str, Any]], None]) -> None:
        """Ignores a kind without a handler: every channel to a kernel sees all its questions."""
        question_id, kind = str(question.get("id")), str(question.get("kind"))
        if question_id in self._open:
            if question.get("is_withdrawn"):
                self._drop(question_id)
                return
            work, timer = self._open[question_id]
            timer.cancel()
        elif kind in self.handlers and len(self._open) < _MAX_OPEN_QUESTIONS:
            work = shared_task(self.handlers[kind](kind, question.get("body")))
        else:
            return
        loop = asyncio.get_running_loop()
        timer = loop.call_later(_ABANDONED_AFTER_SECONDS, self._drop, question_id)
        self._open[question_id] = work, timer

        def respond(_: object = None) -> None:
            still_working.cancel()
            work.remove_done_callback(respond)
            if not work.cancelled():
                reply({"id": question_id} | ({"answer": work.result()} if work.done() else {}))
            if work.done() and question_id in self._open:
                self._drop(question_id)

        still_working = loop.call_later(_STILL_WORKING_SECONDS, respond)
        work.add_done_callback(respond)

    def cancel_all(self) -> None:
        for question_id in list(self._open):
            self._drop(question_id)

    def _drop(self, question_id: str) -> None:
        work, timer = self._open.pop(question_id)
        timer.cancel()
        work.cancel()
