"""The cluster, the Hub and the service, each in a process of its own."""

import multiprocessing
import random
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NamedTuple

from benchmarks.speed.rig import busy_cluster
from jupyter_capacity.testing import GIB, Resources
from tests.support.hub import Hub

QUEUES = 500
USERS = [f"person{number}" for number in range(1000)]
# Each of these starts takes 8 GiB, and its queue's cap holds thirty.
BURST_PICK = {"queue": "team2", "partition": "", "executors": 1, "executor_memory": "6g"}
ROOM_FOR = 30
_CHANGE_SECONDS = 2


class Site(NamedTuple):
    cluster_url: str
    hub: Hub
    tokens: dict[str, str]
    pipe: Connection

    def scheduler_reads(self) -> int:
        self.pipe.send("reads")
        return int(self.pipe.recv())


def _run_cluster(pipe: Connection) -> None:
    """Its load changes more often than it is read, so no snapshot is the same as the last."""
    with busy_cluster(QUEUES) as cluster:
        workers = (each for each in cluster.layout.workers if not each.label)
        cap_percent = 100 * (ROOM_FOR + 0.5) * 8 * GIB / sum(each.memory_mib for each in workers)
        limits = {
            "maximum": {"": cap_percent},
            "am_percent": 100,
            "user_limit_factor": -1,
            "max_applications": 1000,
        }
        cluster.reconfigure(cluster.layout.with_queue("team2", **limits))
        pipe.send(cluster.url)
        ending = threading.Event()

        def change() -> None:
            while True:
                queue = f"team{random.randrange(10, QUEUES)}"
                job = cluster.submit(queue, executor=Resources(GIB, 1), executors=4)
                if ending.wait(_CHANGE_SECONDS):
                    return
                job.kill()

        threading.Thread(target=change, daemon=True).start()
        while pipe.recv() == "reads":
            pipe.send(cluster.requests["/scheduler"])
        ending.set()


def install_proxy(folder: Path) -> str:
    """The one that the manual names."""
    npm = ["npm", "install", "--silent", "--prefix", str(folder), "configurable-http-proxy"]
    subprocess.run(npm, check=True)
    return str(folder / "node_modules" / ".bin" / "configurable-http-proxy")


@contextmanager
def running_site() -> Iterator[Site]:
    ours, theirs = multiprocessing.Pipe()
    cluster = multiprocessing.get_context("spawn").Process(target=_run_cluster, args=(theirs,))
    cluster.start()
    try:
        url = ours.recv()
        with (
            tempfile.TemporaryDirectory() as home,
            Hub(Path(home), url, users=USERS, proxy=install_proxy(Path(home))) as hub,
        ):
            hub.set_policy("threshold_percent = 100")
            yield Site(url, hub, {name: hub.token_of(name) for name in USERS}, ours)
    finally:
        ours.send("end")
        cluster.join()
