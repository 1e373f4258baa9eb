"""A `requests` session that keeps a total deadline and a limit on the size of a reply.

A timeout in `requests` restarts with every byte received and leaves out DNS, so a host that drips
can hold a caller for ever. This is the one file that reaches into `requests` and `urllib3`.
"""

from __future__ import annotations

import http.client
import io
import ipaddress
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import partial
from typing import Any

import requests
from requests.adapters import HTTPAdapter
from urllib3.connection import HTTPConnection, HTTPSConnection

from jupyter_capacity.yarn.connection.deadline import Deadline, call_within

_CHUNK_BYTES = 256 * 2**10

_deadline: ContextVar[Deadline] = ContextVar("deadline")


class ReplyTooLarge(Exception):
    def __init__(self, limit_mib: int) -> None:
        self.limit_mib = limit_mib


@contextmanager
def within(deadline: Deadline) -> Iterator[None]:
    """Bind this thread's requests to the deadline."""
    token = _deadline.set(deadline)
    try:
        yield
    finally:
        _deadline.reset(token)


class BoundedSession(requests.Session):
    """Use inside `within`, with a response hook that rejects the reply or calls `read_body`."""

    def __init__(self) -> None:
        super().__init__()
        self.headers.update({"Accept": "application/json", "Accept-Encoding": "gzip"})
        for scheme in ("http://", "https://"):
            self.mount(scheme, _Adapter())

    def send(self, request: requests.PreparedRequest, **kwargs: Any) -> requests.Response:
        kwargs.update(allow_redirects=False, timeout=_deadline.get().timeout())
        return super().send(request, **kwargs)


def read_body(response: requests.Response, limit_mib: int) -> None:
    """Fill `response.content`, or raise ReplyTooLarge. The limit applies after decompression."""
    limit = limit_mib * 2**20
    if (getattr(response.raw, "length_remaining", None) or 0) > limit:
        raise ReplyTooLarge(limit_mib)
    # BytesIO grows in place and gives its buffer away, where joining chunks would hold two copies.
    with io.BytesIO() as body:
        for chunk in response.iter_content(_CHUNK_BYTES):
            if body.tell() + len(chunk) > limit:
                raise ReplyTooLarge(limit_mib)
            body.write(chunk)
            _deadline.get().timeout()
        response._content = body.getvalue()


def is_ip_address(host: str) -> bool:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True


class _DeadlineReader(io.RawIOBase):
    def __init__(self, sock: socket.socket, holder: io.BufferedIOBase) -> None:
        self._socket = sock
        self._holder = holder  # A socket stays open for as long as a file made from it does.

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while True:
            self._socket.settimeout(_deadline.get().timeout())
            with suppress(TimeoutError):  # The deadline decides: it may have been extended.
                return self._socket.recv_into(buffer)

    def close(self) -> None:
        self._holder.close()
        super().close()


class _Response(http.client.HTTPResponse):
    def __init__(self, sock: socket.socket, *args: Any, **kwargs: Any) -> None:
        super().__init__(sock, *args, **kwargs)
        self.fp = io.BufferedReader(_DeadlineReader(sock, self.fp), _CHUNK_BYTES)


class _Connection(HTTPConnection):
    response_class = _Response

    def _new_conn(self) -> socket.socket:
        deadline, host = _deadline.get(), self._dns_host
        resolve = partial(socket.getaddrinfo, host, self.port, type=socket.SOCK_STREAM)
        found = resolve() if is_ip_address(host) else call_within(deadline, host, resolve)
        *earlier, last = [(str(entry[4][0]), self.port) for entry in found]
        for address in earlier:
            with suppress(OSError):
                return _connect(address, deadline.timeout() / 2)
        return _connect(last, deadline.timeout())


def _connect(address: tuple[str, int], seconds: float) -> socket.socket:
    sock = socket.create_connection(address, seconds)
    sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    sock.settimeout(max(_deadline.get().remaining(), 0.001))  # For the whole TLS handshake.
    return sock


class _SecureConnection(_Connection, HTTPSConnection):
    pass


class _Adapter(HTTPAdapter):
    def get_connection_with_tls_context(self, *args: Any, **kwargs: Any) -> Any:
        pool: Any = super().get_connection_with_tls_context(*args, **kwargs)
        bounded = {HTTPConnection: _Connection, HTTPSConnection: _SecureConnection}
        pool.ConnectionCls = bounded.get(pool.ConnectionCls, pool.ConnectionCls)
        return pool

    def close(self) -> None:
        # urllib3 leaves the sockets of a cleared pool to the garbage collector.
        for manager in (self.poolmanager, *self.proxy_manager.values()):
            for key in manager.pools.keys():  # noqa: SIM118 (the container cannot be iterated)
                with suppress(KeyError):  # Another thread is closing it.
                    manager.pools[key].close()
        super().close()
