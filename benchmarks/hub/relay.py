"""A TCP relay on loopback that counts what one server receives."""

import asyncio
from contextlib import suppress
from urllib.parse import urlsplit


class Relay:
    def __init__(self, target_url: str) -> None:
        self.received_bytes = 0
        self.scheduler_reads = 0
        self._target = urlsplit(target_url)

    async def start(self) -> str:
        """The target's address, by way of this relay."""
        self._server = await asyncio.start_server(self._connect, "127.0.0.1", 0)
        return f"http://127.0.0.1:{self._server.sockets[0].getsockname()[1]}{self._target.path}"

    def close(self) -> None:
        self._server.close()

    async def _connect(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", self._target.port)
        with suppress(asyncio.CancelledError):
            await asyncio.gather(
                self._copy(reader, far_writer, is_reply=False),
                self._copy(far_reader, writer, is_reply=True),
            )

    async def _copy(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, *, is_reply: bool
    ) -> None:
        with suppress(ConnectionError):
            while data := await reader.read(2**20):
                if is_reply:
                    self.received_bytes += len(data)
                else:
                    self.scheduler_reads += data.count(b"GET /ws/v1/cluster/scheduler?")
                writer.write(data)
                await writer.drain()
        writer.close()
