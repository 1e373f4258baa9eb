"""A kernel, used through the WebSocket that a browser uses."""

import json
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar

import websocket
from jupyter_client.session import Session

from jupyter_capacity.kernel.hook.note import MIME_TYPE
from tests.support.server import Server

T = TypeVar("T")


def until(probe: Callable[[], T | None], seconds: float = 180) -> T:
    """The first true result."""
    give_up_at = time.monotonic() + seconds
    while not (result := probe()):
        assert time.monotonic() < give_up_at, f"Still false after {seconds} s: {probe}"
        time.sleep(0.2)
    return result


@dataclass
class Cell:
    printed: str = ""
    logged: str = ""
    notes: list[dict[str, Any]] = field(default_factory=list)
    """Each version of the note under it."""
    error: str | None = None
    is_done: threading.Event = field(default_factory=threading.Event)

    def finish(self) -> "Cell":
        assert self.is_done.wait(240), self
        return self

    def note(self, saying: str = "") -> dict[str, Any]:
        return until(lambda: next((n for n in self.notes if saying in n["message"]), None))


class Notebook:
    def __init__(self, server: Server, kernel_name: str, pick: object = None) -> None:
        self.server = server
        body = {"name": kernel_name, "capacity": pick}
        self.id = server.call("POST", "api/kernels", body, expect=201)["id"]
        self._cells: dict[str, Cell] = {}
        self._session = Session()
        self._connect()

    def __enter__(self) -> "Notebook":
        return self

    def __exit__(self, *_: object) -> None:
        self._disconnect()
        self.server.send("DELETE", f"api/kernels/{self.id}")

    def start(self, code: str) -> Cell:
        request = self._session.msg("execute_request", {"code": code, "silent": False})
        cell = self._cells[request["msg_id"]] = Cell()
        self._socket.send(json.dumps({**request, "channel": "shell"}, default=str))
        return cell

    def run(self, code: str) -> str:
        """What it prints."""
        cell = self.start(code).finish()
        assert cell.error is None, cell
        return cell.printed.strip()

    def ask(self, route: str = "") -> Any:
        return self.server.call("GET", f"capacity/v1/kernels/{self.id}{route}")

    def choose(self, **choice: object) -> Any:
        body = {"id": self.ask("/session")["id"], **choice}
        return self.server.call("POST", f"capacity/v1/kernels/{self.id}/session", body)

    def interrupt(self) -> None:
        self.server.call("POST", f"api/kernels/{self.id}/interrupt", {}, expect=204)

    def restart(self) -> None:
        self.server.call("POST", f"api/kernels/{self.id}/restart", {})
        self._disconnect()
        self._connect()

    def _connect(self) -> None:
        url = f"ws://127.0.0.1:{self.server.port}/api/kernels/{self.id}/channels"
        self._socket = websocket.create_connection(
            f"{url}?token={self.server.token}", http_no_proxy=["127.0.0.1"]
        )
        self._reader = threading.Thread(target=self._read, args=[self._socket], daemon=True)
        self._reader.start()

    def _disconnect(self) -> None:
        self._socket.abort()
        self._reader.join()
        self._socket.shutdown()

    def _read(self, socket: websocket.WebSocket) -> None:
        with suppress(websocket.WebSocketException, OSError):
            while text := socket.recv():
                message = json.loads(text)
                if cell := self._cells.get(message["parent_header"].get("msg_id")):
                    _record(cell, message["msg_type"], message["content"])


def _record(cell: Cell, kind: str, content: dict[str, Any]) -> None:
    if kind == "stream" and content["name"] == "stdout":
        cell.printed += content["text"]
    elif kind == "stream":
        cell.logged += content["text"]
    elif kind == "error":
        cell.error = f"{content['ename']}: {content['evalue']}"
    elif MIME_TYPE in content.get("data", {}):
        cell.notes.append(content["data"][MIME_TYPE])
    elif content.get("execution_state") == "idle":
        cell.is_done.set()
