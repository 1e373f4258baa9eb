"""Installs the hook ahead of the first cell that each WebSocket sends to a kernel process.

Jupyter has no event for a kernel that is ready, so this subclasses the class that serves a kernel's
WebSocket, whichever the site has chosen. The install request goes down the client's own connection,
whose messages a kernel takes in order, so no timeout is involved. Shell messages are held back only
until a new kernel first answers, before which it could not have run them anyway.

Behind a gateway the same WebSocket carries the kernel's questions. One of the server's own would
stop the gateway from culling the kernel, and from buffering output for a disconnected browser.
"""

import asyncio
import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from jupyter_server.services.kernels.connection import base

from jupyter_capacity.server.channel.hook import KernelHook
from jupyter_capacity.server.channel.messages import KernelChannel, Message
from jupyter_capacity.server.channel.transports import is_behind_gateway, reports_exit, to_json

_BINARY_PROTOCOL = "v1.kernel.websocket.jupyter.org"
# Longer messages are outputs, which are passed on without being parsed.
_LARGEST_REPLY_CHARACTERS = 100_000
_MALFORMED = (AttributeError, LookupError, TypeError, ValueError)
_wire: Any = base


def with_hook(stock: Any, hook_of: Callable[[str], KernelHook | None]) -> type:
    class Connection(stock):  # type: ignore[misc]
        _hook: KernelHook | None = None
        _channel: KernelChannel
        _held: tuple[Any, ...] = ()
        _installed_in: object = None

        def connect(self) -> Any:
            """Jupyter calls this again whenever it has lost its connection to a gateway."""
            self._detach()
            if hook := hook_of(self.kernel_id):
                self._attach(hook)
            return super().connect()

        def disconnect(self) -> Any:
            self._detach()
            self._release_held()
            return super().disconnect()

        def handle_incoming_message(self, message: Any) -> None:
            if (hook := self._hook) and not (hook.process and hook.process is self._installed_in):
                kind = self._shell_request_type(message)
                if kind and (self._held or not hook.is_ipython.done()):
                    if not self._held:
                        hook.identify(self._channel)
                        hook.is_ipython.add_done_callback(self._release_held)
                    self._held += (message,)
                    return
                if kind == "execute_request":
                    hook.install(self._channel)
                    self._installed_in = hook.process
            self._forward(message)

        def handle_outgoing_message(self, source: Any, *rest: Any) -> None:
            with suppress(*_MALFORMED):
                if (hook := self._hook) and (message := self._parse_outgoing(source, *rest)):
                    if self._channel.receive(message):
                        return
                    if reports_exit(message):
                        self._detach()
                        self._attach(hook)
            super().handle_outgoing_message(source, *rest)

        def _attach(self, hook: KernelHook) -> None:
            self._hook, self._channel = hook, KernelChannel(self._send, hook.questions)
            if is_behind_gateway(self.kernel_manager):
                hook.channels.append(self._channel)
            if self._held:  # The earlier request was lost with its process or connection.
                asyncio.get_running_loop().call_soon(hook.identify, self._channel)

        def _detach(self) -> None:
            if self._hook:
                self._channel.close()
                with suppress(ValueError):
                    self._hook.channels.remove(self._channel)
            self._hook = self._installed_in = None

        def _release_held(self, _: object = None) -> None:
            held, self._held = self._held, ()
            for message in held:
                self.handle_incoming_message(message)

        def _forward(self, message: Any) -> Any:
            if getattr(self, "ws", True) is None and self.ws_future:
                # Still connecting to a gateway. Jupyter would retry through our override.
                self.ws_future.add_done_callback(lambda _: self.ws and self._forward(message))
            else:
                super().handle_incoming_message(message)

        def _send(self, channel: str, message: Message) -> None:
            if self.websocket_handler.selected_subprotocol == _BINARY_PROTOCOL:
                self._forward(_wire.serialize_msg_to_ws_v1(message, channel, self.session.pack))
            else:
                self._forward(to_json(channel, message))

        def _shell_request_type(self, encoded: Any) -> Any:
            with suppress(*_MALFORMED):
                if self.websocket_handler.selected_subprotocol == _BINARY_PROTOCOL:
                    channel, parts = _wire.deserialize_msg_from_ws_v1(encoded)
                    return channel == "shell" and json.loads(parts[0])["msg_type"]
                parse = json.loads if isinstance(encoded, str) else _wire.deserialize_binary_message
                message = parse(encoded)
                return message.get("channel") in ("shell", None) and message["header"]["msg_type"]

        def _parse_outgoing(self, source: Any, frames: Any = None) -> Any:
            """Jupyter passes a gateway's text, or a local kernel's stream and frames."""
            if frames is None:
                return len(source) < _LARGEST_REPLY_CHARACTERS and json.loads(source)
            if getattr(source, "channel", source) == "shell":
                parts = map(json.loads, self.session.feed_identities(frames)[1][1:5])
                return dict(zip(("header", "parent_header", "_", "content"), parts, strict=True))

    return Connection
