"""Tells which scheduler wrote a reply, and hands it to that scheduler's parser."""

import re
from collections.abc import Callable
from functools import partial
from typing import Generic, NamedTuple, TypeVar

from jupyter_capacity.clusters.yarn.replies.capacity import capacity_snapshot
from jupyter_capacity.clusters.yarn.replies.capacity_json import CapacityReply
from jupyter_capacity.clusters.yarn.replies.decoding import Reply, decode
from jupyter_capacity.clusters.yarn.replies.details import ClusterDetails
from jupyter_capacity.clusters.yarn.replies.fair import FairJson, fair_snapshot
from jupyter_capacity.clusters.yarn.replies.fifo import FifoJson, fifo_snapshot
from jupyter_capacity.clusters.yarn.snapshot import YarnSnapshot
from jupyter_capacity.model.errors import ClusterError

_KIND = re.compile(rb'"(?:@xsi\.)?type"\s*:\s*\[?\s*"(capacity|fair|fifo)Scheduler')

T = TypeVar("T")


class _Info(Reply):
    type: str = "no type"


class _Scheduler(Reply, Generic[T]):
    scheduler_info: T


class _Envelope(Reply, Generic[T]):
    scheduler: _Scheduler[T]


class SchedulerReply(NamedTuple):
    kind: str
    snapshot: Callable[[ClusterDetails], YarnSnapshot]


def parse_scheduler(body: bytes) -> SchedulerReply:
    # Searching for the type spares decoding a large reply twice.
    match = _KIND.search(body)
    if match is None:
        kind = decode(body, _Envelope[_Info]).scheduler.scheduler_info.type
        raise ClusterError(
            "unsupported_scheduler",
            f"The cluster's scheduler ({kind[:80]}) is not Capacity, Fair or FIFO, "
            "so its capacity cannot be checked.",
        )
    if match[1] == b"capacity":
        root = decode(body, CapacityReply).scheduler.scheduler_info
        return SchedulerReply("capacity", partial(capacity_snapshot, root))
    if match[1] == b"fair":
        info = decode(body, _Envelope[FairJson]).scheduler.scheduler_info
        return SchedulerReply("fair", partial(fair_snapshot, info.root_queue))
    fifo = decode(body, _Envelope[FifoJson]).scheduler.scheduler_info
    return SchedulerReply("fifo", partial(fifo_snapshot, fifo))
