"""Sends a kernel requests and matches its replies, over any transport."""

import ast
import asyncio
import json
from collections.abc import Callable
from typing import Any

from jupyter_client.session import Session

from jupyter_capacity.kernel.hook.channel import ANSWER, QUESTION
from jupyter_capacity.kernel.sent_source import call_expression
from jupyter_capacity.model.errors import Conflict
from jupyter_capacity.server.channel.questions import Questions

Message = dict[str, Any]

_RETRY_SECONDS = 0.1


def kernel_dead() -> Conflict:
    message = (
        "The kernel died, restarted or was shut down before it answered. Once it is running, "
        "run its cells and try again."
    )
    return Conflict("kernel_dead", message)


def silent_execute(expression: str) -> Message:
    """The content of an execute request that leaves the history and the execution count alone."""
    return {
        "code": "",
        "silent": True,
        "store_history": False,
        "allow_stdin": False,
        "stop_on_error": False,
        "user_expressions": {"result": expression},
    }


class KernelChannel:
    def __init__(self, send: Callable[[str, Message], None], questions: Questions) -> None:
        """`send` takes the name of one of Jupyter's channels, and a message."""
        self.is_closed = False
        self._send = send
        self._questions = questions
        self._session = Session()
        self._pending: dict[str, asyncio.Future[Message | None]] = {}

    def send(self, kind: str, content: Message) -> asyncio.Future[Message | None]:
        """Sends a shell request at once. Gives the reply's content, or None if this closes."""
        reply = asyncio.get_running_loop().create_future()
        if self.is_closed:
            reply.set_result(None)
        else:
            message = self._session.msg(kind, content)
            self._pending[message["msg_id"]] = reply
            self._send("shell", message)
        return reply

    async def request(self, kind: str, content: Message) -> Message:
        """Waits for as long as the kernel is busy."""
        while (reply := await self.send(kind, content)) is not None:
            # When a cell fails, the kernel aborts the requests that are queued behind it.
            if reply.get("status") != "aborted":
                return reply
            await asyncio.sleep(_RETRY_SECONDS)
        raise kernel_dead()

    async def call(self, module: str, function: str, *arguments: object) -> Any:
        """Calls a function of `kernel/hook/` in the kernel. Only JSON passes, in each direction."""
        content = silent_execute(call_expression(module, function, *arguments))
        reply = await self.request("execute_request", content)
        result = reply.get("user_expressions", {}).get("result", {})
        try:
            return json.loads(bytes.fromhex(ast.literal_eval(result["data"]["text/plain"])))
        except (KeyError, ValueError, SyntaxError):
            cause = f"{result['ename']}: {result['evalue']}" if "ename" in result else "no result"
            message = f"The kernel could not run the check ({cause[:300]})."
            raise Conflict("check_failed", message) from None

    def receive(self, message: Message) -> bool:
        """Whether the message was a question or a reply to this channel, and so for no client."""
        kind, request_id = message["header"]["msg_type"], message["parent_header"].get("msg_id")
        if kind == QUESTION:
            self._questions.take(message["content"], self._answer)
        elif kind.endswith("_reply") and request_id in self._pending:
            if not (reply := self._pending.pop(request_id)).done():
                reply.set_result(message["content"])
        else:
            return False
        return True

    def close(self) -> None:
        self.is_closed = True
        for reply in self._pending.values():
            if not reply.done():
                reply.set_result(None)

    def _answer(self, content: Message) -> None:
        if not self.is_closed:
            self._send("stdin", self._session.msg(ANSWER, content))
