"""A server extension through which the benchmark reads the server's own figures."""

import asyncio
import gc
import sys
import time
from typing import Any

import psutil
from jupyter_server.serverapp import ServerApp
from tornado.web import RequestHandler


class CpuHandler(RequestHandler):
    def get(self) -> None:
        self.finish({"cpu_ms": time.process_time() * 1000})


class HoldingsHandler(RequestHandler):
    def get(self) -> None:
        gc.collect()
        process = psutil.Process()
        self.finish(
            {
                "blocks": sys.getallocatedblocks(),
                "resident_mib": process.memory_info().rss / 2**20,
                "threads": process.num_threads(),
                "descriptors": process.num_fds(),
            }
        )


class StallHandler(RequestHandler):
    """POST starts a timer on the event loop; DELETE stops it and gives the longest gap.

    A gap is the CPU time that all threads spent between two turns of the loop, so that a busy
    machine's pauses are not blamed on the server.
    """

    timer: "asyncio.Task[None]"
    longest_ms = 0.0

    def check_xsrf_cookie(self) -> None:
        pass

    def post(self) -> None:
        StallHandler.longest_ms = 0
        StallHandler.timer = asyncio.create_task(self._watch())

    def delete(self) -> None:
        StallHandler.timer.cancel()
        self.finish({"stall_ms": StallHandler.longest_ms})

    async def _watch(self) -> None:
        last = time.process_time()
        while True:
            await asyncio.sleep(0.001)
            previous, last = last, time.process_time()
            StallHandler.longest_ms = max(StallHandler.longest_ms, (last - previous) * 1000)


def _jupyter_server_extension_points() -> list[dict[str, Any]]:
    return [{"module": __name__}]


def _load_jupyter_server_extension(server: ServerApp) -> None:
    handlers = {"cpu": CpuHandler, "holdings": HoldingsHandler, "stall": StallHandler}
    server.web_app.add_handlers(".*", [(f"/benchmark/{k}", v) for k, v in handlers.items()])
