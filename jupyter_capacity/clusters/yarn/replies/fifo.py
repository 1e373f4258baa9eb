"""The FIFO Scheduler's reply as a snapshot: one queue that is the whole cluster."""

from jupyter_capacity.clusters.yarn.replies.decoding import Reply, Whole
from jupyter_capacity.clusters.yarn.replies.details import (
    ClusterDetails,
    build_partition,
    largest_container,
)
from jupyter_capacity.clusters.yarn.snapshot import Rounding, YarnSnapshot
from jupyter_capacity.model.resources import UNLIMITED, Resources, sum_of
from jupyter_capacity.model.snapshot import DEFAULT_PARTITION, ROOT, Queue, Share

_QUEUE = f"{ROOT}.default"


class FifoJson(Reply):
    total_node_capacity: Whole
    avail_node_capacity: Whole
    qstate: str = "RUNNING"
    min_queue_memory_capacity: Whole = 1024
    max_queue_memory_capacity: Whole = UNLIMITED


def fifo_snapshot(json: FifoJson, details: ClusterDetails) -> YarnSnapshot:
    nodes = details.nodes or ()
    cores = sum_of(node.size for node in nodes).vcores
    free_cores = sum_of(node.room for node in nodes).vcores
    total = Resources(max(json.total_node_capacity, 0), cores)
    used = total.minus(Resources(json.avail_node_capacity, free_cores))
    percent = round(100 * used.memory_mib / total.memory_mib, 2) if total.memory_mib else None
    shares = {DEFAULT_PARTITION: Share(used, percent, total, total)}
    maximum = details.max_container() or Resources(0, UNLIMITED)
    step = Resources(max(json.min_queue_memory_capacity, 1), 1)
    queue = Queue(
        _QUEUE,
        ROOT,
        True,
        shares,
        state=json.qstate.upper(),
        max_container=maximum._replace(memory_mib=max(json.max_queue_memory_capacity, 1)),
        preemptable=False,
    )
    partition = build_partition(total, details.nodes)
    return YarnSnapshot(
        "fifo",
        {ROOT: Queue(ROOT, None, False, shares), _QUEUE: queue},
        {DEFAULT_PARTITION: partition},
        rounding=Rounding(step, step),
        ignores_queue_names=True,
        largest_container=largest_container([partition], details),
    )
