"""The server's end of the line to a kernel, over any connection; see kernel/hook/link.py."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any, Literal

from jupyter_client.session import Session

from jupyter_capacity.concurrency import shared_task
from jupyter_capacity.kernel.hook.link import QUESTION

Message = dict[str, Any]
Channel = Literal["shell", "stdin"]
Answerer = Callable[[str, Any], Coroutine[Any, Any, object]]
"""Takes a question's kind and body. It must not raise."""

_ANSWER = "jupyter_capacity_answer"
_PROMPT_SECONDS = 0.5
_ABANDONED_AFTER_SECONDS = 5
_MAX_OPEN_QUESTIONS = 100


class Questions:
    """One kernel's. It repeats a question until it has the answer, and we work on each once."""

    def __init__(self, answer: Answerer) -> None:
        self._answer = answer
        self._open: dict[str, tuple[asyncio.Task[object], asyncio.TimerHandle]] = {}

    def take(self, question: Message, reply: Callable[[Message], None]) -> None:
        question_id, loop = str(question.get("id")), asyncio.get_running_loop()
        if question_id in self._open:
            work, timer = self._open[question_id]
            timer.cancel()
        elif len(self._open) < _MAX_OPEN_QUESTIONS:
            work = shared_task(self._answer(str(question.get("kind")), question.get("body")))
        else:
            return
        timer = loop.call_later(_ABANDONED_AFTER_SECONDS, self._drop, question_id)
        self._open[question_id] = work, timer

        def respond(_: object = None) -> None:
            prompt.cancel()
            work.remove_done_callback(respond)
            if not work.cancelled():
                reply({"id": question_id} | ({"answer": work.result()} if work.done() else {}))
            if work.done() and question_id in self._open:
                self._drop(question_id)

        prompt = loop.call_later(_PROMPT_SECONDS, respond)
        work.add_done_callback(respond)

    def close(self) -> None:
        for question_id in list(self._open):
            self._drop(question_id)

    def _drop(self, question_id: str) -> None:
        work, timer = self._open.pop(question_id)
        timer.cancel()
        work.cancel()


class Link:
    def __init__(
        self, send: Callable[[Channel, Message], None], install: str, questions: Questions
    ) -> None:
        self.is_settled = asyncio.Event()
        """The check is in the kernel, or never will be."""
        self._send = send
        self._install = install
        self._questions = questions
        self._session = Session()
        self._handlers: dict[str, Callable[[Message], None]] = {}

    def greet(self) -> None:
        """Installs the check, which does nothing the second time."""
        self.is_settled.clear()
        self._request("kernel_info_request", {}, self._install_if_ipython)

    async def evaluate(self, expression: str) -> str | None:
        """The value's `repr`, or None if it raised. A busy kernel answers once it is free."""
        reply: Message = {"status": "aborted"}
        # A cell that fails takes the waiting requests with it.
        while reply.get("status") == "aborted":
            replies: asyncio.Queue[Message] = asyncio.Queue()
            self._evaluate(expression, replies.put_nowait)
            reply = await replies.get()
        value = reply.get("user_expressions", {}).get("capacity", {})
        text: str | None = value.get("data", {}).get("text/plain")
        return text

    def receive(self, message: Message) -> bool:
        """Whether the message was for this link alone."""
        kind = message["header"]["msg_type"]
        if kind == QUESTION:
            self._questions.take(message["content"], self._reply)
            return True
        request_id = message["parent_header"].get("msg_id")
        if kind.endswith("_reply") and request_id in self._handlers:
            self._handlers.pop(request_id)(message["content"])
            return True
        return False

    def _install_if_ipython(self, info: Message) -> None:
        """A wrapper such as sparkmagic's also says Python, but would start a Livy session."""
        if info.get("implementation") == "ipython":
            self._evaluate(self._install, lambda _: self.is_settled.set())
        else:
            self.is_settled.set()

    def _evaluate(self, expression: str, on_reply: Callable[[Message], None]) -> None:
        content = {
            "code": "",
            "silent": True,
            "store_history": False,
            "allow_stdin": False,
            "stop_on_error": False,
            "user_expressions": {"capacity": expression},
        }
        self._request("execute_request", content, on_reply)

    def _request(self, kind: str, content: Message, on_reply: Callable[[Message], None]) -> None:
        message = self._session.msg(kind, content)
        self._handlers[message["header"]["msg_id"]] = on_reply
        self._send("shell", message)

    def _reply(self, content: Message) -> None:
        self._send("stdin", self._session.msg(_ANSWER, content))
