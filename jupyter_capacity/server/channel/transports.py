"""Channels with a connection of their own: ZeroMQ sockets, or a WebSocket to a gateway."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, closing, suppress
from typing import Any

import zmq
from jupyter_client.jsonutil import json_default
from jupyter_core.utils import ensure_async
from jupyter_server.gateway.gateway_client import GatewayClient
from jupyter_server.gateway.managers import GatewayKernelManager
from jupyter_server.utils import url_escape, url_path_join
from tornado.httpclient import HTTPClientError, HTTPRequest
from tornado.websocket import WebSocketClientConnection, WebSocketError, websocket_connect
from zmq.eventloop.zmqstream import ZMQStream

from jupyter_capacity.kernel.hook.channel import QUESTION
from jupyter_capacity.model.errors import Unavailable
from jupyter_capacity.server.channel.messages import KernelChannel, Message, kernel_dead
from jupyter_capacity.server.channel.questions import Questions

_POLL_SECONDS = 0.5


def is_behind_gateway(manager: Any) -> bool:
    return isinstance(manager, GatewayKernelManager)


def to_json(channel: str, message: Message) -> str:
    return json.dumps({**message, "channel": channel}, default=json_default)


def reports_exit(message: Message) -> bool:
    """Whether a message from a gateway says that the kernel's process is gone."""
    state = message["content"].get("execution_state")
    return message["header"]["msg_type"] == "shutdown_reply" or state in ("restarting", "dead")


@asynccontextmanager
async def open_channel(manager: Any, questions: Questions) -> AsyncIterator[KernelChannel]:
    """A channel to any running kernel. It closes early if the kernel's process ends."""
    channel: _GatewayChannel | LocalChannel
    if is_behind_gateway(manager):
        channel = _GatewayChannel(await _connect_to_gateway(manager.kernel_id), questions)
    elif manager.has_kernel:
        channel = LocalChannel(manager, questions)
    else:
        raise kernel_dead()
    running = asyncio.create_task(channel.close_on_exit())
    try:
        yield channel
    finally:
        running.cancel()
        channel.close()


class LocalChannel(KernelChannel):
    def __init__(self, manager: Any, questions: Questions) -> None:
        super().__init__(self._write, questions)
        self._manager, self._signer = manager, manager.session.clone()
        self._launch = manager.ready  # Each start, restart and shutdown replaces this future.
        self._streams: dict[str, Any] = {}
        iopub = self._stream("iopub").socket
        iopub.setsockopt(zmq.UNSUBSCRIBE, b"")
        iopub.setsockopt(zmq.SUBSCRIBE, QUESTION.encode())

    def on_disconnect(self, callback: Callable[[], None]) -> None:
        """Reports a kernel's death at once. Jupyter polls for it only every three seconds."""
        shell, address = self._stream("shell").socket, f"inproc://capacity-{self._session.session}"
        shell.monitor(address, zmq.EVENT_DISCONNECTED)
        events = self._streams["monitor"] = ZMQStream(shell.context.socket(zmq.PAIR, zmq.Socket))
        events.socket.connect(address)
        events.on_recv(lambda _: callback())

    async def close_on_exit(self) -> None:
        manager = self._manager
        with closing(self):
            while manager.ready is self._launch and await ensure_async(manager.is_alive()):  # noqa: ASYNC110
                await asyncio.sleep(_POLL_SECONDS)

    def close(self) -> None:
        super().close()
        if "monitor" in self._streams and not self._streams["shell"].closed():
            # Or ZeroMQ's I/O thread could block on an event that has no reader.
            self._streams["shell"].socket.disable_monitor()
        for stream in self._streams.values():
            stream.close(linger=0)

    def _stream(self, channel: str) -> Any:
        if channel not in self._streams:
            self._streams[channel] = getattr(self._manager, f"connect_{channel}")()
            self._streams[channel].on_recv(self._read)
        return self._streams[channel]

    def _write(self, channel: str, message: Message) -> None:
        self._signer.send(self._stream(channel), message)

    def _read(self, frames: list[bytes]) -> None:
        self.receive(self._signer.deserialize(self._signer.feed_identities(frames)[1]))


class _GatewayChannel(KernelChannel):
    def __init__(self, socket: WebSocketClientConnection, questions: Questions) -> None:
        super().__init__(self._write, questions)
        self._socket = socket

    async def close_on_exit(self) -> None:
        with closing(self):
            while (text := await self._socket.read_message()) is not None:
                # A binary message is another client's, with buffers.
                if isinstance(text, str):
                    self.receive(message := json.loads(text))
                    if reports_exit(message):
                        return

    def close(self) -> None:
        super().close()
        self._socket.close()

    def _write(self, channel: str, message: Message) -> None:
        with suppress(WebSocketError):  # `close_on_exit` notices a lost connection.
            self._socket.write_message(to_json(channel, message))


async def _connect_to_gateway(kernel_id: str) -> WebSocketClientConnection:
    """Connects as Jupyter does for a browser.

    The gateway manager's own client sends no credentials, blocks while it connects, spins while
    it waits, and gives up on a kernel that is silent for 40 seconds.
    """
    gateway: Any = GatewayClient.instance()
    path = gateway.kernels_endpoint, url_escape(kernel_id), "channels"
    url = url_path_join(gateway.ws_url or "", *path)
    try:
        return await websocket_connect(HTTPRequest(url, **gateway.load_connection_args()))
    except (HTTPClientError, WebSocketError, OSError) as error:
        if getattr(error, "code", None) == 404:
            raise kernel_dead() from None
        message = f"The gateway gave no connection to the kernel ({error})."
        raise Unavailable("gateway_unreachable", message) from None
