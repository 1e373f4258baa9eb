"""One check in a fresh process: python -m benchmarks.speed.cold ours|floor|peer URL QUEUE

Prints what it cost, imports left out, and what one more verdict on the same snapshot costs.
"""

import json
import re
import sys
import time
from collections.abc import Callable
from pathlib import Path

PARTITION = "gpu"
_REPEATS = 200

Check = Callable[[], bool]


def peer(url: str, queue: str) -> tuple[Check, None]:
    """The three calls that Enterprise Gateway and gateway-provisioners make for each start."""
    from yarn_api_client.resource_manager import ResourceManager

    manager = ResourceManager([url])

    def check() -> bool:
        partition = manager.cluster_queue_partition(
            manager.cluster_scheduler_queue(queue), PARTITION
        )
        return bool(manager.cluster_scheduler_queue_availability(partition, 95))

    return check, None


def floor(url: str, queue: str) -> tuple[Check, None]:
    """One request, and its reply decoded into the same fields as ours."""
    from http.client import HTTPConnection

    import msgspec

    from jupyter_capacity.clusters.yarn.replies.capacity_json import CapacityReply

    connection = HTTPConnection(url.removeprefix("http://"))

    def check() -> bool:
        connection.request("GET", "/ws/v1/cluster/scheduler")
        body = connection.getresponse().read()
        return bool(msgspec.json.decode(body, type=CapacityReply, strict=False).scheduler)

    return check, None


def ours(url: str, queue: str) -> tuple[Check, Check]:
    from jupyter_capacity.clusters.index import SnapshotIndex
    from jupyter_capacity.clusters.yarn.connection.client import ResourceManagerClient
    from jupyter_capacity.clusters.yarn.reader import ClusterReader
    from jupyter_capacity.clusters.yarn.scheduler import YarnScheduler
    from jupyter_capacity.policy.rules import Policy
    from jupyter_capacity.spark.layers.job import job_of
    from jupyter_capacity.spark.layers.stack import NO_LAYERS
    from jupyter_capacity.spark.request import parse_request

    reader, policy = ClusterReader(ResourceManagerClient([url])), Policy()
    snapshots = []

    def judge() -> bool:
        request = parse_request({"queue": queue, "partition": PARTITION, "executors": 4})
        job = job_of(NO_LAYERS, request)
        index = SnapshotIndex(YarnScheduler(), snapshots[0], policy)
        return index.assess(job, user="analyst").verdict.outcome == "fits"

    def check() -> bool:
        snapshots.append(reader.read())
        return judge()

    return check, judge


def _status_mib(field: str) -> float:
    [kib] = re.findall(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())
    return int(kib) / 1024


def _cpu_ms(check: Check, repeats: int = 1) -> float:
    started = time.process_time()
    assert all(check() for _ in range(repeats)), "The queue was meant to have room."
    return (time.process_time() - started) * 1000 / repeats


def main(side: str, url: str, queue: str) -> None:
    check, again = {"ours": ours, "floor": floor, "peer": peer}[side](url, queue)
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak, which imports have raised.
    before = _status_mib("VmRSS")
    figures = {"cpu_ms": _cpu_ms(check), "peak_mib": _status_mib("VmHWM") - before}
    print(json.dumps(figures | ({"warm_ms": _cpu_ms(again, _REPEATS)} if again else {})))


if __name__ == "__main__":
    main(*sys.argv[1:])
