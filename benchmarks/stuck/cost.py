"""python -m benchmarks.stuck.cost: what watching a stage of 100,000 tasks asks of its driver."""

import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple

import requests

from jupyter_capacity.spark.driver.api import MAX_REQUESTS_A_MINUTE
from jupyter_capacity.testing import HadoopCluster
from tests.support.notebook import Notebook
from tests.support.stuck.cases import Case
from tests.support.stuck.experiment import (
    LAYOUT,
    POLL_SECONDS,
    build_session,
    problems,
    spark_server,
)

TASKS = 100_000
_UNWATCHED_SECONDS = 60
_JOB = f"""
many = spark.range(0, {TASKS - 1}, 1, {TASKS - 1}).withColumn("paused", F.lit(""))
run(many.union(slow(spark.range(0, 10**6, 1, 1), 10**6, 300)))
"""


class Exchange(NamedTuple):
    at: float
    size: int
    seconds: float


class Relay(BaseHTTPRequestHandler):
    """Stands between the server and the ResourceManager, and notes what is asked of Spark."""

    target = ""
    exchanges: list[Exchange] = []  # noqa: RUF012 (Each request has a handler of its own.)

    def do_GET(self) -> None:
        began, accept = time.monotonic(), {"Accept": self.headers["Accept"]}
        reply = requests.get(self.target + self.path, headers=accept, timeout=120)
        if self.path.startswith("/proxy/"):
            self.exchanges.append(Exchange(began, len(reply.content), time.monotonic() - began))
        self.send_response(reply.status_code)
        self.end_headers()
        self.wfile.write(reply.content)

    def log_message(self, format: str, *args: Any) -> None:
        pass


def main() -> int:
    exchanges = Relay.exchanges
    with HadoopCluster(LAYOUT) as cluster, ThreadingHTTPServer(("127.0.0.1", 0), Relay) as relay:
        Relay.target = cluster.url
        threading.Thread(target=relay.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{relay.server_port}"
        with spark_server(cluster, url=url) as server, Notebook(server, "pyspark") as notebook:
            build_session(notebook, Case("", None, "", session={"driver.memory": "3g"}))
            cell = notebook.start(_JOB)
            time.sleep(_UNWATCHED_SECONDS)
            unwatched, found = len(exchanges), []
            while not (found or cell.is_done.wait(POLL_SECONDS)):
                found = problems(notebook)
            assert found, cell
            for _ in range(60 // POLL_SECONDS):
                time.sleep(POLL_SECONDS)
                problems(notebook)
            application = found[0]["id"]
            stage = (
                f"{cluster.url}/proxy/{application}/api/v1/applications/{application}/stages/0/0"
            )
            whole = len(requests.get(stage, {"user.name": "analyst"}, timeout=600).content)
        relay.shutdown()
    minutes = [[e for e in exchanges if 0 <= e.at - first.at < 60] for first in exchanges]
    most, largest = max(map(len, minutes)), max(each.size for each in exchanges)
    print(found[0]["message"])
    print(f"Requests in {_UNWATCHED_SECONDS} s without a page: {unwatched}")
    print(f"Requests in the busiest minute: {most}")
    print(f"Bytes in the busiest minute: {max(sum(e.size for e in each) for each in minutes):,}")
    print(f"Slowest reply: {max(each.seconds for each in exchanges):.1f} s")
    print(f"Largest reply: {largest:,} bytes; the stage's own is {whole / largest:,.0f} times that")
    return int(unwatched > 0 or most > MAX_REQUESTS_A_MINUTE)


if __name__ == "__main__":
    sys.exit(main())
