"""A small model of Capacity Scheduler, written apart from the judge that it helps to test.

It places containers at once and in order of submission, within the workers, the queues' caps,
the ApplicationMaster limit and the user limit factor. It never reserves, lends or preempts.
"""

from __future__ import annotations

import math
import time
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import reduce
from typing import Literal, NamedTuple

from jupyter_capacity.model.resources import NOTHING, Resources
from jupyter_capacity.testing.application import ENDED_STATES, ControlError, Submission
from jupyter_capacity.testing.layout import Layout, Worker, lineage

_ENDED_JOBS_KEPT = 1000


def total(amounts: Iterable[Resources]) -> Resources:
    return reduce(Resources.plus, amounts, NOTHING)


def now_ms() -> int:
    return int(time.time() * 1000)


class Container(NamedTuple):
    worker: str
    size: Resources


@dataclass
class Job:
    id: str
    submission: Submission
    path: str
    partition: str
    driver: Resources
    executor: Resources
    executors_wanted: int
    state: str = "ACCEPTED"
    diagnostics: str = ""
    rejected: Literal["submission", "executors"] | None = None
    active: bool = False
    """Whether it has passed the ApplicationMaster limit."""
    containers: list[Container] = field(default_factory=list)
    """The driver's container comes first."""
    preempted: int = 0
    started_ms: int = field(default_factory=now_ms)

    @property
    def used(self) -> Resources:
        return total(container.size for container in self.containers)

    @property
    def pending(self) -> list[Resources]:
        if self.state == "ACCEPTED":
            return [self.driver]
        return [self.executor] * self.executors_wanted if self.state == "RUNNING" else []

    def start_over(self) -> None:
        """A driver lost with its node is given another attempt."""
        self.state, self.active, self.containers = "ACCEPTED", False, []
        self.executors_wanted = self.submission.executors

    def end(self, state: str, diagnostics: str) -> None:
        if self.state not in ENDED_STATES:
            self.state, self.diagnostics, self.active, self.containers = (
                state,
                diagnostics,
                False,
                [],
            )


class Scheduler:
    def __init__(self, layout: Layout, workers: list[Worker]) -> None:
        self.jobs: dict[str, Job] = {}
        self.configure(layout, workers)

    def configure(self, layout: Layout, workers: list[Worker]) -> None:
        _check_supported(layout)
        self.layout, self.workers = layout, workers
        self.dominant = layout.calculator == "dominant"
        self.totals: dict[str, Resources] = defaultdict(Resources)
        for worker in workers:
            self.totals[worker.label] = self.totals[worker.label].plus(self.layout.size_of(worker))
        names = {worker.name for worker in workers}
        for job in self.live_jobs():
            if job.path not in layout.by_path:
                job.end("KILLED", "Its queue was removed.")
            elif job.containers and job.containers[0].worker not in names:
                job.start_over()
            job.containers = [each for each in job.containers if each.worker in names]

    def live_jobs(self, path: str = "root", partition: str | None = None) -> list[Job]:
        return [
            job
            for job in self.jobs.values()
            if job.state not in ENDED_STATES
            and f"{job.path}.".startswith(f"{path}.")
            and partition in (None, job.partition)
        ]

    def used(self, path: str, partition: str) -> Resources:
        return total(job.used for job in self.live_jobs(path, partition))

    def containers_on(self, worker: Worker) -> list[Resources]:
        containers = (container for job in self.jobs.values() for container in job.containers)
        return [container.size for container in containers if container.worker == worker.name]

    def fractions(self, path: str, partition: str) -> tuple[float, float]:
        """A queue's guarantee and cap, as fractions of the partition."""
        guarantee = cap = 1.0
        for step in lineage(path):
            queue = self.layout.by_path[step]
            guarantee *= float(queue.capacities.get(partition, 0)) / 100
            cap *= float(queue.maxima.get(partition, 100)) / 100
        return guarantee, cap

    def part_of(self, partition: str, fraction: float) -> Resources:
        return self.totals[partition].times(fraction + 1e-9)

    def share(self, part: Resources, whole: Resources) -> float:
        return part.share_of(whole if self.dominant else Resources(whole.memory_mib))

    def am_limit(self, path: str, partition: str) -> Resources:
        guarantee, cap = (self.part_of(partition, each) for each in self.fractions(path, partition))
        if not partition:  # In the default partition, the limit grows into what others leave idle.
            others = self.used("root", "").minus(self.used(path, ""))
            idle = cap.least(self.totals[""].minus(others))
            guarantee = max(guarantee, idle)
        return self._rounded(guarantee.times(self.layout.by_path[path].am_percent / 100))

    def user_limit(self, path: str, partition: str) -> Resources:
        guarantee, cap = self.fractions(path, partition)
        factor = self.layout.by_path[path].user_limit_factor
        return self.part_of(partition, guarantee * factor if guarantee and factor > 0 else cap)

    def max_applications(self, path: str) -> int:
        configured = self.layout.by_path[path].max_applications
        if configured is not None:
            return configured
        guarantees = (
            self.fractions(path, name)[0] for name in self.layout.by_path[path].capacities
        )
        return int(10_000 * max(guarantees) + 1e-6)

    def largest_container(self, path: str) -> Resources:
        configured = (self.layout.by_path[step].max_container for step in reversed(lineage(path)))
        largest = next(filter(None, configured), self.layout.maximum_allocation)
        return largest if self.dominant else largest._replace(gpus=0)

    def largest_allowed(self, path: str) -> Resources:
        """The configured largest container, lowered to what some worker has."""
        configured = self.largest_container(path)
        if not self.workers:
            return configured
        return configured.least(
            Resources(*map(max, NOTHING, *map(self.layout.size_of, self.workers)))
        )

    def allows(self, path: str, user: str, right: Literal["submit_acl", "admin_acl"]) -> bool:
        lists = (getattr(self.layout.by_path[step], right) for step in lineage(path))
        return any(acl == "*" or user in acl.split(" ")[0].split(",") for acl in lists)

    def submit(self, job_id: str, submission: Submission) -> Job:
        try:
            path = self.layout.path_of(submission.queue)
            default_label = self.layout.by_path[path].default_label or ""
        except LookupError:
            path, default_label = submission.queue, ""
        partition = default_label if submission.partition is None else submission.partition
        sizes = self._rounded(submission.driver), self._rounded(submission.executor)
        job = Job(job_id, submission, path, partition, *sizes, submission.executors)
        if reason := self._objection(job):
            job.end("FAILED", reason)
            job.rejected = "submission"
        self.jobs[job_id] = job
        ended = [each.id for each in self.jobs.values() if each.state in ENDED_STATES]
        for forgotten in ended[:-_ENDED_JOBS_KEPT]:
            del self.jobs[forgotten]
        return job

    def allocate(self) -> None:
        for job in self.live_jobs():
            if job.state == "ACCEPTED":
                self._start_driver(job)
            while job.state == "RUNNING" and job.pending and self._place(job, job.executor):
                job.executors_wanted -= 1

    def _start_driver(self, job: Job) -> None:
        job.active = job.active or self._may_activate(job)
        if not job.active:
            job.diagnostics = (
                "Application is added to the scheduler and is not yet activated. "
                "Queue's AM resource limit exceeded. "
            )
        elif not self._place(job, job.driver):
            job.diagnostics = (
                "Application is Activated, waiting for resources to be assigned for AM. "
            )
        else:
            job.state, job.diagnostics = "RUNNING", ""
            if job.executors_wanted and (reason := self._oversize(job.path, job.executor)):
                job.rejected, job.diagnostics, job.executors_wanted = "executors", reason, 0

    def _objection(self, job: Job) -> str | None:
        path, user = job.path, job.submission.user
        queue = self.layout.by_path.get(path)
        if queue is None or queue.children:
            kind = "unknown" if queue is None else "non-leaf"
            return f"Application {job.id} submitted by user {user} to {kind} queue: {path}"
        if job.partition not in ("", *self.layout.exclusivity) or not queue.may_use(job.partition):
            return f"Invalid label resource request, queue={path} cannot access {job.partition}"
        if not (self.allows(path, user, "submit_acl") or self.allows(path, user, "admin_acl")):
            return f"User {user} does not have permission to submit {job.id} to queue {path}"
        if not self.layout.is_running(path):
            return f"Queue {path} is STOPPED. Cannot accept submission of application: {job.id}"
        if (count := len(self.live_jobs(path))) >= self.max_applications(path):
            return f"Queue {path} already has {count} applications, cannot accept {job.id}"
        return self._oversize(path, job.driver)

    def _oversize(self, path: str, size: Resources) -> str | None:
        if size.fits_in(self.largest_allowed(path)):
            return None
        return f"Invalid resource request! {size} is greater than maximum allowed allocation."

    def _may_activate(self, job: Job) -> bool:
        active = [other for other in self.live_jobs(job.path) if other.active]
        parallel = self.layout.by_path[job.path].max_parallel_applications
        if parallel is not None and len(active) >= parallel:
            return False
        drivers = total(other.driver for other in active if other.partition == job.partition)
        limit = self.am_limit(job.path, job.partition)
        return drivers == NOTHING or self._fits(drivers.plus(job.driver), limit)

    def _place(self, job: Job, size: Resources) -> bool:
        partition = job.partition
        for step in lineage(job.path):
            cap = self.part_of(partition, self.fractions(step, partition)[1])
            if not self._fits(self.used(step, partition).plus(size), cap):
                return False
        neighbours = self.live_jobs(job.path, partition)
        own = total(each.used for each in neighbours if each.submission.user == job.submission.user)
        if not self._fits(own, self._rounded(self.user_limit(job.path, partition))):
            return False
        for worker in self.workers:
            if worker.label == partition and self._fits(
                total([size, *self.containers_on(worker)]), self.layout.size_of(worker)
            ):
                job.containers.append(Container(worker.name, size))
                return True
        return False

    def _fits(self, size: Resources, room: Resources) -> bool:
        return size.fits_in(room) if self.dominant else size.memory_mib <= room.memory_mib

    def _rounded(self, size: Resources) -> Resources:
        memory_step, core_step, _ = self.layout.minimum_allocation
        memory = math.ceil(size.memory_mib / memory_step) * memory_step
        if not self.dominant:
            return Resources(memory, 1)
        return Resources(memory, math.ceil(size.vcores / core_step) * core_step, size.gpus)


def _check_supported(layout: Layout) -> None:
    shares = (
        share
        for queue in layout.by_path.values()
        for share in (*queue.capacities.values(), *queue.maxima.values())
    )
    if layout.scheduler != "capacity" or any(isinstance(share, str) for share in shares):
        raise ControlError(
            "The simulated cluster models only Capacity Scheduler with percentages. "
            "Use HadoopCluster, or serve a recorded reply with reply_with()."
        )
