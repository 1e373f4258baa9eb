"""One queue on one partition of a snapshot: its ancestors, its free room and its name."""

from jupyter_capacity.model.resources import NOTHING, Resources
from jupyter_capacity.model.snapshot import Queue, Share, Snapshot
from jupyter_capacity.model.wording import partition_name


class Destination:
    def __init__(self, snapshot: Snapshot, queue: Queue, partition: str) -> None:
        self.snapshot = snapshot
        self.queue = queue
        self.partition = partition
        self.lineage = snapshot.lineage(queue)
        self.share = queue.shares.get(partition) or Share(cap=NOTHING)
        self.levels = [(q, q.shares[partition]) for q in self.lineage if partition in q.shares]
        """The queue and each ancestor, with its share of the partition."""
        self.free = self._least_room()

    @property
    def on_partition(self) -> str:
        """Empty on a cluster with one partition, whose users need not know the word."""
        several = self.partition or len(self.snapshot.partitions) > 1
        return f" on {partition_name(self.partition)}" if several else ""

    @property
    def name(self) -> str:
        return f"queue {self.queue.path}{self.on_partition}"

    @property
    def needs_label(self) -> bool:
        """Whether a job has to name the partition to get here."""
        return self.partition != self.queue.default_partition

    def level_name(self, level: Queue) -> tuple[str, str]:
        """A level as a sentence's subject, and the partition to name after its verb."""
        if level.parent is None:
            return (partition_name(self.partition) if self.on_partition else "the cluster"), ""
        above = "" if level is self.queue else f", the parent of {self.queue.path},"
        return f"queue {level.path}{above}", self.on_partition

    def _least_room(self) -> Resources | None:
        """The least room under the cap of the queue and of every ancestor."""
        if self.share.cap is None:
            return None
        free = self.share.cap
        for _, share in self.levels:
            if share.cap is not None:
                free = free.least(share.cap.minus(share.used))
        return free
