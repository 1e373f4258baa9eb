"""How a link reaches its kernel, and gets there before the first cell does.

Jupyter has no hook for a kernel that has started, so this subclasses the class that serves a
kernel's WebSocket, whichever the site has chosen.
"""

import asyncio
import json
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

import zmq
from jupyter_client.jsonutil import json_default

from jupyter_capacity.concurrency import shared_task
from jupyter_capacity.kernel.hook.link import QUESTION
from jupyter_capacity.server.sessions.link import Channel, Link, Message

Send = Callable[[Channel, Message], None]

# A kernel that is busy, or slow to answer, must not keep its user out.
_LONGEST_HOLD_SECONDS = 2
_LARGEST_REPLY_CHARACTERS = 100_000


class LocalConnection:
    """The server's own sockets, so the check works for any client, and with no client at all."""

    def __init__(self, kernel: Any) -> None:
        self._kernel = kernel
        self._streams: dict[str, Any] = {}

    def open(self, link: Link) -> None:
        self._link, self._session = link, self._kernel.session.clone()
        questions = self._stream("iopub").socket
        questions.setsockopt(zmq.UNSUBSCRIBE, b"")
        questions.setsockopt(zmq.SUBSCRIBE, QUESTION.encode())
        link.greet()

    async def settle(self) -> None:
        """For a kernel that has just answered someone else."""
        if not self._link.is_settled.is_set():
            # A socket that was opened too early retries only every 100 ms.
            self._streams.pop("shell").close(linger=0)
            self._link.greet()
            with suppress(asyncio.TimeoutError):
                await asyncio.wait_for(self._link.is_settled.wait(), _LONGEST_HOLD_SECONDS)

    def close(self) -> None:
        for stream in self._streams.values():
            stream.close(linger=0)

    def send(self, channel: Channel, message: Message) -> None:
        if not self._streams["iopub"].closed():
            self._session.send(self._stream(channel), message)

    def _stream(self, channel: str) -> Any:
        if channel not in self._streams:
            self._streams[channel] = getattr(self._kernel, f"connect_{channel}")()
            self._streams[channel].on_recv(self._receive)
        return self._streams[channel]

    def _receive(self, frames: list[bytes]) -> None:
        self._link.receive(self._session.deserialize(self._session.feed_identities(frames)[1]))


def settling_first(stock: Any, settle: Callable[[str], Awaitable[None]]) -> type:
    """For local kernels."""

    class Connection(stock):  # type: ignore[misc]
        async def prepare(self) -> None:
            if hasattr(stock, "prepare"):
                await super().prepare()
            await settle(self.kernel_id)

    return Connection


def carrying_link(stock: Any, make_link: Callable[[str, Send], Link | None]) -> type:
    """Behind a gateway the link shares the user's WebSocket. One of its own would stop the gateway
    from culling the kernel, and from keeping output for a browser that has dropped."""

    class Connection(stock):  # type: ignore[misc]
        _link: Link | None = None
        _holding: "asyncio.Task[None] | None" = None

        async def connect(self) -> None:
            await super().connect()
            self._link = self._link or make_link(self.kernel_id, self._send)
            self._greet()

        def handle_incoming_message(self, message: str) -> None:
            if self._holding:
                self._held.append(message)
            else:
                super().handle_incoming_message(message)

        def handle_outgoing_message(self, text: str, *args: Any) -> None:
            if self._link and len(text) < _LARGEST_REPLY_CHARACTERS:
                with suppress(ValueError, LookupError):
                    message = json.loads(text)
                    if self._link.receive(message):
                        return
                    # A restart may keep this connection.
                    if message["content"].get("execution_state") in ("starting", "restarting"):
                        self._greet()
            super().handle_outgoing_message(text, *args)

        def _greet(self) -> None:
            if self._link and not self._holding:
                self._held: list[str] = []
                self._holding = shared_task(self._hold_until_settled(self._link))

        async def _hold_until_settled(self, link: Link) -> None:
            await asyncio.wait([self.ws_future])
            link.greet()
            with suppress(asyncio.TimeoutError):
                await asyncio.wait_for(link.is_settled.wait(), _LONGEST_HOLD_SECONDS)
            self._holding = None
            for message in self._held:
                super().handle_incoming_message(message)

        def _send(self, channel: Channel, message: Message) -> None:
            if self.ws:
                text = json.dumps({**message, "channel": channel}, default=json_default)
                super().handle_incoming_message(text)

    return Connection
