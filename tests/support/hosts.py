"""Simulated hosts on real sockets, scripted down to the bytes that they send."""

import json
import select
import socket
import struct
import threading
import time
import zlib
from contextlib import suppress
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest

from jupyter_capacity.clusters.yarn.connection.client import Deadline
from jupyter_capacity.model.errors import ClusterError

SCHEDULER = {
    "scheduler": {
        "schedulerInfo": {
            "type": "fifoScheduler",
            "capacity": 1,
            "usedCapacity": 0,
            "qstate": "RUNNING",
            "minQueueMemoryCapacity": 1024,
            "maxQueueMemoryCapacity": 8192,
            "numNodes": 1,
            "usedNodeCapacity": 0,
            "availNodeCapacity": 8192,
            "totalNodeCapacity": 8192,
            "numContainers": 0,
        }
    }
}


def parse_json(body):
    try:
        return json.loads(body)
    except ValueError:
        raise ClusterError("bad_reply", "The reply is not JSON.") from None


def read_scheduler(client, **options):
    return client.get("/scheduler", parse=parse_json, **options)


def failure(client, **options):
    with pytest.raises(ClusterError) as raised:
        read_scheduler(client, **options)
    return raised.value


def eventually(condition):
    deadline = Deadline(180)
    while not condition():
        assert deadline.remaining()
        time.sleep(0.02)


def our_threads():
    return sum(thread.name == "jupyter-capacity" for thread in threading.enumerate())


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@dataclass
class Seen:
    method: str
    path: str
    query: dict
    headers: Message
    body: bytes


class Host(ThreadingHTTPServer):
    """Answers with `behaviour(exchange)`, which a test may replace at any time."""

    daemon_threads = False  # So that closing waits for them.

    def __init__(self, behaviour, *, tls=None, name="127.0.0.1"):
        super().__init__(("127.0.0.1", 0), Exchange)
        self.behaviour = behaviour
        self.seen = []
        self.stopping = threading.Event()
        self.tls = tls
        self.url = f"{'https' if tls else 'http'}://{name}:{self.server_port}"
        self._thread = threading.Thread(target=self.serve_forever, args=(0.02,))
        self._thread.start()

    @property
    def paths(self):
        return [seen.path.rpartition("/cluster")[2] for seen in self.seen]

    def finish_request(self, request, client_address):
        with (
            suppress(OSError),
            self.tls.wrap_socket(request, True) if self.tls else request as sock,
        ):
            Exchange(sock, client_address, self)

    def stop(self):
        self.stopping.set()
        self.shutdown()
        self._thread.join()
        self.server_close()


class Exchange(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle_one_request(self):
        while not select.select([self.connection], [], [], 0.02)[0]:
            if self.server.stopping.is_set():
                self.close_connection = True
                return
        super().handle_one_request()

    def do_GET(self):
        target = urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.seen = Seen(
            self.command, target.path, dict(parse_qsl(target.query)), self.headers, body
        )
        self.server.seen.append(self.seen)
        self.server.behaviour(self)

    do_PUT = do_CONNECT = do_GET

    def reply(self, status, body=b"", headers=None):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def client_is_waiting(self):
        self.close_connection = True
        hung_up = select.select([self.connection], [], [], 0.02)[0]
        return not hung_up and not self.server.stopping.is_set()

    def log_message(self, *args):
        pass


def active(exchange):
    if exchange.seen.path.endswith("/cluster/info"):
        exchange.reply(200, {"clusterInfo": {"haState": "ACTIVE", "hadoopVersion": "3.4.2"}})
    elif exchange.seen.path.endswith("/cluster/scheduler"):
        exchange.reply(200, SCHEDULER)
    else:
        exchange.reply(404)


def answering(status, body=b"", headers=None):
    return lambda exchange: exchange.reply(status, body, headers)


def only_at(path, behaviour, otherwise=active):
    return lambda exchange: (behaviour if exchange.seen.path.endswith(path) else otherwise)(
        exchange
    )


def redirecting_to(url):
    return lambda exchange: exchange.reply(307, headers={"Location": url + exchange.path})


def standby(behaviour):
    return only_at("/info", answering(200, {"clusterInfo": {"haState": "STANDBY"}}), behaviour)


def hang(exchange):
    while exchange.client_is_waiting():
        pass


def dripping(start):
    def drip(exchange):
        exchange.wfile.write(start)
        while exchange.client_is_waiting():
            exchange.wfile.write(b" ")

    return drip


def sending(data):
    def send(exchange):
        exchange.wfile.write(data)
        exchange.close_connection = True

    return send


def reset(exchange):
    exchange.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    exchange.close_connection = True


def chunked(chunks):
    def send(exchange):
        exchange.wfile.write(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n")
        for chunk in chunks():
            exchange.wfile.write(b"%x\r\n%b\r\n" % (len(chunk), chunk))
        exchange.wfile.write(b"0\r\n\r\n")

    return send


def gzip_bomb(exchange):
    """A gigabyte of spaces in a megabyte."""
    packer = zlib.compressobj(wbits=31)
    first, block = (
        packer.compress(b" " * 2**20) + packer.flush(zlib.Z_FULL_FLUSH) for _ in range(2)
    )
    exchange.reply(200, first + block * 1023, {"Content-Encoding": "gzip"})
