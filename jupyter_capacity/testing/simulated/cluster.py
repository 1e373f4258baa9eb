"""The simulated cluster: instant, and able to misbehave on request."""

from __future__ import annotations

import threading
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from jupyter_capacity.testing.application import (
    FORGOTTEN,
    Application,
    ApplicationStatus,
    ControlError,
    Submission,
)
from jupyter_capacity.testing.control import Cluster
from jupyter_capacity.testing.layout import DEFAULT_LAYOUT, Layout
from jupyter_capacity.testing.simulated.api import Api
from jupyter_capacity.testing.simulated.scheduler import Job, Scheduler
from jupyter_capacity.testing.simulated.transport import Call, Reply, Server

_ANSWERED_ON_STANDBY = ("/info", "/conf")


class SimulatedCluster(Cluster):
    """Serves Capacity Scheduler's REST API from a thread, and says so in its /info."""

    def __init__(self, layout: Layout = DEFAULT_LAYOUT) -> None:
        super().__init__(layout)
        self.requests: Counter[str] = Counter()
        """Requests received, by path below /ws/v1/cluster: "/scheduler", "/info", "/conf"..."""
        self._lock = threading.RLock()
        self._api = Api(Scheduler(layout, self._running_workers()))
        self._server: Server | None = None
        self._port = 0
        self._responsive = threading.Event()
        self._overrides: dict[str | None, Reply] = {}
        self._active_url: str | None = None
        self.heal()

    @property
    def url(self) -> str:
        if not self._port:
            raise ControlError("The cluster has no address until it is started.")
        return f"http://127.0.0.1:{self._port}"

    def start(self) -> None:
        self.start_resource_manager()

    def close(self) -> None:
        self.stop_resource_manager()

    def stop_resource_manager(self) -> None:
        if self._server:
            self._server.stop()
            self._server = None
        self.heal()

    def start_resource_manager(self, *, recover: bool = True) -> None:
        if self._server:
            return
        if not recover:
            self._forget_applications()
        self._server = Server(self._port, self._answer)
        self._port = self._server.server_address[1]

    def reconfigure(self, layout: Layout) -> None:
        with self._changing() as scheduler:
            stopped = self._stopped_workers
            scheduler.configure(layout, [w for w in layout.workers if w.name not in stopped])
            self.layout = layout

    def hang(self) -> None:
        """Accept and count requests, but answer none until `heal`."""
        self._responsive.clear()

    def fail(self, status: int = 500, *, path: str | None = None) -> None:
        """Answer one path, or all, with an error page until `heal`."""
        page = f"<html><body>HTTP ERROR {status}</body></html>"
        self.reply_with(page, path=path, status=status, headers={"Content-Type": "text/html"})

    def reply_with(
        self,
        body: bytes | str,
        *,
        path: str | None = None,
        status: int = 200,
        headers: Mapping[str, str] | None = None,
    ) -> None:
        """Answer one path, or all, with this body until `heal`."""
        encoded = body.encode() if isinstance(body, str) else body
        self._overrides[path] = Reply(status, encoded, headers or {})

    def stand_by(self, active_url: str | None = None) -> None:
        """Act as the standby of `active_url`, or as one that finds no active peer, until `heal`."""
        self._api.standby, self._active_url = True, active_url

    def heal(self) -> None:
        """End every fault. Requests that hung are answered now."""
        self._overrides.clear()
        self._api.standby = False
        self._responsive.set()

    def preempt(self, application: Application, executors: int = 1) -> None:
        """Take executors away, as the preemption monitor would."""
        with self._changing() as scheduler:
            job = scheduler.jobs[application.id]
            taken = len(job.containers[1:][:executors])
            del job.containers[1 : 1 + taken]
            job.preempted += taken

    def crash(self, application: Application, diagnostics: str) -> None:
        with self._changing() as scheduler:
            scheduler.jobs[application.id].end("FAILED", diagnostics)

    @contextmanager
    def _changing(self) -> Iterator[Scheduler]:
        with self._lock:
            yield self._api.scheduler
            self._api.changed()

    def _submit(self, submission: Submission) -> Application:
        with self._changing() as scheduler:
            return _SimulatedApplication(self, scheduler.submit(self._api.new_id(), submission))

    def _reset(self, layout: Layout) -> None:
        self.heal()
        self._forget_applications()
        self.reconfigure(layout)
        self.start_resource_manager()
        self.requests.clear()

    def _forget_applications(self) -> None:
        with self._changing() as scheduler:
            for job in scheduler.jobs.values():
                job.end("KILLED", FORGOTTEN)
            scheduler.jobs.clear()

    def _update_workers(self) -> None:
        self.reconfigure(self.layout)

    def _answer(self, call: Call) -> Reply:
        with self._lock:
            self.requests[call.path] += 1
        self._responsive.wait()
        if override := self._overrides.get(call.path) or self._overrides.get(None):
            return override
        if self._api.standby and call.path not in _ANSWERED_ON_STANDBY:
            return self._redirect(call)
        with self._lock:
            return self._api.answer(call)

    def _redirect(self, call: Call) -> Reply:
        plain = {"Content-Type": "text/plain"}
        if self._active_url is None:
            retry = {"Refresh": f"3;url={call.target}", **plain}
            return Reply(307, b"Can not find any active RM. Will retry in next 3 seconds.", retry)
        location = f"{self._active_url}{call.target}"
        text = f"This is standby RM. The redirect url is: {location}"
        return Reply(307, text.encode(), {"Location": location, **plain})


class _SimulatedApplication(Application):
    def __init__(self, cluster: SimulatedCluster, job: Job) -> None:
        super().__init__(job.id, job.submission)
        self._cluster, self._job = cluster, job

    def status(self) -> ApplicationStatus:
        with self._cluster._lock:
            job = self._job
            return ApplicationStatus(
                state=job.state,
                diagnostics=job.diagnostics,
                rejected=job.rejected,
                driver_started=bool(job.containers),
                executors=len(job.containers[1:]),
                preempted=job.preempted,
                allocated=job.used,
            )

    def settle(self, quiet_seconds: float = 1) -> ApplicationStatus:
        return self.status()

    def kill(self) -> None:
        with self._cluster._changing():
            self._job.end("KILLED", f"Application {self.id} was killed by user.")
