"""The control interface that the simulated and the real cluster share."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import replace
from typing import TypeVar

from jupyter_capacity.model.resources import Resources
from jupyter_capacity.testing.application import Application, ControlError, Submission
from jupyter_capacity.testing.layout import DEFAULT_LAYOUT, GIB, Layout, Worker, lineage

ClusterT = TypeVar("ClusterT", bound="Cluster")

_LARGEST_FILLER_MIB = 8 * GIB


class Cluster(ABC):
    """A YARN cluster on 127.0.0.1. Each method returns once its effect can be read over HTTP."""

    def __init__(self, layout: Layout = DEFAULT_LAYOUT) -> None:
        self.layout = self._first_layout = layout
        self._stopped_workers: set[str] = set()
        self._applications: list[Application] = []
        self._fillers: dict[tuple[str, str], Application] = {}

    def __enter__(self: ClusterT) -> ClusterT:
        try:
            self.start()
        except BaseException:
            self.close()
            raise
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    @property
    @abstractmethod
    def url(self) -> str:
        """The ResourceManager's web address, which restarts do not change."""

    @abstractmethod
    def start(self) -> None: ...

    @abstractmethod
    def close(self) -> None:
        """Stop everything and remove the cluster's files."""

    @abstractmethod
    def stop_resource_manager(self) -> None: ...

    @abstractmethod
    def start_resource_manager(self, *, recover: bool = True) -> None:
        """Start it again. Applications survive only with `recover`."""

    def restart_resource_manager(self, *, recover: bool = True) -> None:
        self.stop_resource_manager()
        self.start_resource_manager(recover=recover)

    def add_worker(self, worker: Worker) -> None:
        if any(other.name == worker.name for other in self.layout.workers):
            raise ControlError(f"There is already a worker named {worker.name!r}.")
        self.layout = replace(self.layout, workers=(*self.layout.workers, worker))
        self._update_workers()

    def stop_worker(self, name: str) -> None:
        self._stopped_workers.add(self._known_worker(name))
        self._update_workers()

    def start_worker(self, name: str) -> None:
        self._stopped_workers.discard(self._known_worker(name))
        self._update_workers()

    def restart_worker(self, name: str) -> None:
        self.stop_worker(name)
        self.start_worker(name)

    @abstractmethod
    def reconfigure(self, layout: Layout) -> None:
        """Change the layout. Applications survive if only the queues' settings differ."""

    def reset(self, layout: Layout | None = None) -> None:
        """Make it as new, with `layout` or the one it was created with: no load and no faults."""
        self._stopped_workers.clear()
        self._applications.clear()
        self._fillers.clear()
        self._reset(layout or self._first_layout)

    def submit(
        self,
        queue: str,
        *,
        user: str = "analyst",
        partition: str | None = None,
        driver: Resources | None = None,
        executor: Resources | None = None,
        executors: int = 0,
        tags: Iterable[str] = (),
        name: str = Submission.name,
    ) -> Application:
        """Submit a driver that then asks for executors. A rejection shows in its status.

        Containers are the smallest allowed unless sized; no partition means the queue's default.
        """
        smallest = self.layout.minimum_allocation
        sizes = driver or smallest, executor or smallest
        submission = Submission(queue, user, partition, *sizes, executors, tuple(tags), name)
        application = self._submit(submission)
        self._applications.append(application)
        return application

    def fill(
        self, queue: str, percent: float = 100, *, partition: str = "", user: str = "batch"
    ) -> None:
        """Bring a queue's memory use to `percent` of its cap, replacing an earlier fill there."""
        path = self.layout.path_of(queue)
        if earlier := self._fillers.pop((path, partition), None):
            earlier.kill()
            self._applications.remove(earlier)
        step = self.layout.minimum_allocation.memory_mib
        cap = self._cap_mib(path, partition)
        held = sum(each.status().allocated.memory_mib for each in self._submitted(path, partition))
        wanted = min(round(cap * percent / 100 / step), cap // step) * step - held
        if wanted <= 0:
            return
        chunk = self._filler_mib(path, partition)
        executors, rest = divmod(wanted - 1, chunk)
        filler = self._fillers[path, partition] = self.submit(
            path,
            user=user,
            partition=partition,
            driver=Resources(rest + 1, 1),
            executor=Resources(chunk, 1),
            executors=executors,
            name="background load",
        )
        status = filler.settle(quiet_seconds=15)
        if status.allocated.memory_mib < wanted:
            raise ControlError(f"Could not fill {path} to {percent:g}%: the load is {status}.")

    def drain(self, queue: str = "root", *, partition: str | None = None) -> None:
        """Kill what `submit` and `fill` put in a queue and below it, in one partition or all."""
        for application in self._submitted(self.layout.path_of(queue), partition):
            application.kill()
            self._applications.remove(application)
        self._fillers = {
            place: filler for place, filler in self._fillers.items() if filler in self._applications
        }

    @abstractmethod
    def _submit(self, submission: Submission) -> Application: ...

    @abstractmethod
    def _reset(self, layout: Layout) -> None: ...

    @abstractmethod
    def _update_workers(self) -> None:
        """Make the cluster's nodes be `_running_workers()`."""

    def _running_workers(self) -> list[Worker]:
        return [each for each in self.layout.workers if each.name not in self._stopped_workers]

    def _known_worker(self, name: str) -> str:
        names = [worker.name for worker in self.layout.workers]
        if name not in names:
            raise ControlError(f"There is no worker named {name!r}, only {', '.join(names)}.")
        return name

    def _submitted(self, path: str, partition: str | None) -> list[Application]:
        def is_there(submission: Submission) -> bool:
            try:
                own_path = self.layout.path_of(submission.queue)
            except LookupError:  # A dynamic queue, or none at all.
                return path in ("root", *lineage(submission.queue)) and partition is None
            label = submission.partition
            if label is None:
                label = self.layout.by_path[own_path].default_label or ""
            return path in lineage(own_path) and partition in (None, label)

        return [each for each in self._applications if is_there(each.submission)]

    def _worker_sizes_mib(self, partition: str) -> list[int]:
        workers = self._running_workers()
        return [each.memory_mib for each in workers if self.layout.partition_of(each) == partition]

    def _cap_mib(self, path: str, partition: str) -> int:
        cap = float(sum(self._worker_sizes_mib(partition)))
        if not cap:
            raise ControlError(f"Partition {partition!r} has no running worker to fill.")
        for step in lineage(path):
            maximum = self.layout.by_path[step].maxima.get(partition, 100)
            if isinstance(maximum, str):
                raise ControlError(f"fill needs the cap of {step} in percent; use submit instead.")
            cap *= maximum / 100
        return round(cap)

    def _filler_mib(self, path: str, partition: str) -> int:
        """The largest container that the queue allows and that packs every worker exactly."""
        step = self.layout.minimum_allocation.memory_mib
        allowed = self.layout.by_path[path].max_container or self.layout.maximum_allocation
        common = math.gcd(*self._worker_sizes_mib(partition))
        sizes = range(step, min(allowed.memory_mib, _LARGEST_FILLER_MIB) + 1, step)
        return max((size for size in sizes if common % size == 0), default=step)
