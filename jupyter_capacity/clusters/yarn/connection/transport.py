"""HTTP requests with a total deadline and a limit on the size of the reply.

A timeout in `requests` restarts with every byte received and leaves out the name lookup. So each
request runs in a thread, which its caller ends at the deadline by hanging up on the host.
"""

import http.client
import io
import socket
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from functools import cache, partial
from types import SimpleNamespace
from typing import Any

import requests
from requests.adapters import HTTPAdapter

from jupyter_capacity.clusters.yarn.connection.deadline import Deadline
from jupyter_capacity.clusters.yarn.connection.threads import call_within

_CHUNK_BYTES = 256 * 2**10


class ReplyTooLarge(Exception):
    def __init__(self, limit_mib: int) -> None:
        self.limit_mib = limit_mib


def read_reply(
    send: Callable[[], requests.Response], url: str, deadline: Deadline, limit_mib: int
) -> bytes:
    """The body that `send` streams from `url` through an `InterruptibleAdapter`.

    Raises TimeoutError, or ReplyTooLarge. The limit applies after decompression.
    """
    # Connecting may take half the time, which leaves some for a host's second address.
    exchange = _Exchange(connect_seconds=deadline.timeout() / 2)

    def read() -> bytes:
        _exchange.set(exchange)
        limit = limit_mib * 2**20
        # BytesIO grows in place and gives its buffer away; joining chunks would hold two copies.
        with send() as response, io.BytesIO() as body:
            if (response.raw.length_remaining or 0) > limit:
                raise ReplyTooLarge(limit_mib)
            for chunk in response.iter_content(_CHUNK_BYTES):
                if body.tell() + len(chunk) > limit:
                    raise ReplyTooLarge(limit_mib)
                body.write(chunk)
            return body.getvalue()

    try:
        return call_within(deadline, url, read)
    except (TimeoutError, KeyboardInterrupt):
        exchange.hang_up()
        raise


class _Exchange:
    """What a request's thread shares with its caller."""

    def __init__(self, connect_seconds: float) -> None:
        self.connect_seconds = connect_seconds
        self._socket: socket.socket | None = None
        self._is_abandoned = False

    def continue_on(self, sock: socket.socket) -> None:
        self._socket = sock
        if self._is_abandoned:
            raise TimeoutError

    def hang_up(self) -> None:
        self._is_abandoned = True
        if self._socket:
            # Through a plain copy, because a TLS socket's own shutdown turns its encryption off.
            with suppress(OSError), socket.socket(fileno=socket.dup(self._socket.fileno())) as copy:
                copy.shutdown(socket.SHUT_RDWR)


_exchange: ContextVar[_Exchange] = ContextVar("exchange")


@cache
def _interruptible(connection_class: Any) -> type:
    class Connection(connection_class):  # type: ignore[misc]
        def connect(self) -> None:
            self.timeout = _exchange.get().connect_seconds
            super().connect()
            _exchange.get().continue_on(self.sock)  # An abandoned request must not be sent late.

        def response_class(self, sock: socket.socket, *args: Any, **kwargs: Any) -> Any:
            """Called by http.client before it reads any reply, a proxy's included."""
            _exchange.get().continue_on(sock)
            # The default buffer costs several system calls for each chunk of a chunked reply.
            source: Any = SimpleNamespace(makefile=partial(sock.makefile, buffering=_CHUNK_BYTES))
            return http.client.HTTPResponse(source, *args, **kwargs)

    return Connection


class InterruptibleAdapter(HTTPAdapter):
    """Lets `read_reply` hang up. Use it for no other request."""

    def get_connection_with_tls_context(self, *args: Any, **kwargs: Any) -> Any:
        # urllib3's HTTPResponse.shutdown() exists only once the headers are in, so nothing but a
        # connection class of our own can end a request whose headers drip. The stalls in
        # test_faults.py fail if urllib3 or http.client stops using these hooks.
        pool: Any = super().get_connection_with_tls_context(*args, **kwargs)
        pool.ConnectionCls = _interruptible(type(pool).ConnectionCls)
        return pool

    def close(self) -> None:
        # urllib3 leaves the sockets of a cleared pool to the garbage collector.
        for manager in (self.poolmanager, *self.proxy_manager.values()):
            for key in manager.pools.keys():  # noqa: SIM118 (the container cannot be iterated)
                with suppress(KeyError):  # Another thread is closing it.
                    manager.pools[key].close()
        super().close()
