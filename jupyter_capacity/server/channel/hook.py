"""Keeps `kernel/hook/` installed in one kernel, across restarts, and calls it."""

import asyncio
from collections.abc import Callable
from typing import Any

from jupyter_capacity.kernel.sent_source import call_expression
from jupyter_capacity.server.channel.cells import EndedCells
from jupyter_capacity.server.channel.messages import KernelChannel, Message, silent_execute
from jupyter_capacity.server.channel.questions import Questions
from jupyter_capacity.server.channel.transports import LocalChannel, is_behind_gateway, open_channel


class KernelHook:
    def __init__(
        self, manager: Any, setup: dict[str, Any], on_failure: Callable[[str], None]
    ) -> None:
        """`on_failure` is given the name of the error with which the kernel refused the hook."""
        self.questions = Questions()
        self.cells = EndedCells()
        self.questions.handlers["cell"] = self.cells.take
        self.is_ipython: asyncio.Future[bool] = asyncio.get_running_loop().create_future()
        """Only IPython is sent code. Any code would make sparkmagic start a Livy session."""
        self.process: object | None = object()
        """A token that is replaced whenever the kernel's process is. None during a restart."""
        self.channels: list[KernelChannel] = []
        """Those that take its questions: the server's own, or a gateway's open WebSockets."""
        self._manager = manager
        self._setup = setup
        self._on_failure = on_failure

    def launched(self) -> None:
        """A local kernel gets a channel of the server's own, and so needs no WebSocket."""
        self._close_own_channel()
        self._replace_process()
        if not is_behind_gateway(self._manager):
            channel = LocalChannel(self._manager, self.questions)
            channel.on_disconnect(self._replace_process)
            self.channels.append(channel)
            self.identify(channel).add_done_callback(lambda _: self.install(channel))

    def stopped(self) -> None:
        self._close_own_channel()
        self.process = None
        self.questions.cancel_all()

    def identify(self, channel: KernelChannel) -> asyncio.Future[Message | None]:
        """Asks the kernel what it is, to resolve `is_ipython`."""

        def note(reply: asyncio.Future[Message | None]) -> None:
            if (info := reply.result()) is not None and not self.is_ipython.done():
                self.is_ipython.set_result(info.get("implementation") == "ipython")

        reply = channel.send("kernel_info_request", {})
        reply.add_done_callback(note)
        return reply

    @property
    def is_callable(self) -> bool:
        return self.is_ipython.done() and self.is_ipython.result()

    def install(self, channel: KernelChannel) -> None:
        if self.is_callable:
            expression = call_expression("startup", "install", self._setup)
            expression += f" and {call_expression('cells', 'watch')}"
            channel.send("execute_request", silent_execute(expression)).add_done_callback(
                self._note_failure
            )

    async def call(self, module: str, function: str, *arguments: object) -> Any:
        if self.channels:
            return await self.channels[-1].call(module, function, *arguments)
        async with open_channel(self._manager, self.questions) as channel:
            return await channel.call(module, function, *arguments)

    def _note_failure(self, reply: asyncio.Future[Message | None]) -> None:
        result = (reply.result() or {}).get("user_expressions", {}).get("result", {})
        if "ename" in result:
            self._on_failure(str(result["ename"]))

    def _replace_process(self) -> None:
        self.process = object()

    def _close_own_channel(self) -> None:
        if self.channels and not is_behind_gateway(self._manager):
            self.channels.pop().close()
