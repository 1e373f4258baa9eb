"""The real cluster: ResourceManagers and NodeManagers, each in a JVM of its own."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from jupyter_capacity.testing.application import (
    Application,
    ControlError,
    Submission,
    wait_until,
)
from jupyter_capacity.testing.control import Cluster
from jupyter_capacity.testing.hadoop import distribution, web
from jupyter_capacity.testing.hadoop.application import HadoopApplication
from jupyter_capacity.testing.hadoop.daemon import Controller, Daemon
from jupyter_capacity.testing.hadoop.site_files import HOST, SiteFiles
from jupyter_capacity.testing.layout import DEFAULT_LAYOUT, Layout, QueueSpec, Worker
from jupyter_capacity.testing.properties import CAPACITY, scheduler_properties

_RESOURCE_MANAGER = "org.apache.hadoop.yarn.server.resourcemanager.ResourceManager"
_NODE_MANAGER = "org.apache.hadoop.yarn.server.nodemanager.NodeManager"


class HadoopCluster(Cluster):
    """Apache Hadoop YARN. With `standby`, a second ResourceManager waits for `activate(1)`.

    Without `kerberos`, any account on the machine can have it run a command as you.
    """

    def __init__(
        self,
        layout: Layout = DEFAULT_LAYOUT,
        *,
        version: str | None = None,
        standby: bool = False,
        kerberos: bool = True,
        java_options: Sequence[str] = (),
        progress: distribution.Progress = lambda _message: None,
    ) -> None:
        super().__init__(layout)
        self.java_options = list(java_options)
        """A change applies only to the daemons that start after it."""
        self._version, self._standby, self._progress = version, standby, progress
        self._kerberos = kerberos
        self._active: int | None = 0
        self._managers: list[Daemon] = []
        self._workers: dict[str, Daemon] = {}
        self._started: tuple[SiteFiles, Controller] | None = None

    @property
    def urls(self) -> list[str]:
        secure = self.layout.properties.get("yarn.http.policy") == "HTTPS_ONLY"
        scheme = "https" if secure else "http"
        return [f"{scheme}://{HOST}:{ports['webapp.']}" for ports in self._files.ports.values()]

    @property
    def url(self) -> str:
        return self.urls[0]

    @property
    def conf_dir(self) -> Path:
        """A client's HADOOP_CONF_DIR. The daemons' logs are in the folder above."""
        return self._files.conf_dir

    @property
    def scheduler_conf_dir(self) -> Path:
        """Holds the scheduler's file, which a site's clients seldom have."""
        return self._files.scheduler_conf_dir

    @property
    def client_java_options(self) -> list[str]:
        """What every JVM that calls the cluster needs."""
        return [self._files.realm.java_option] if self._files.realm else []

    def log_in(self, user: str) -> dict[str, str]:
        """The environment variables that make a client this user."""
        if self._files.realm:
            return self._files.realm.log_in(self._controller, user)
        return {"HADOOP_USER_NAME": user}

    def queue_access(self, user: str) -> dict[str, bool]:
        """Whether each queue admits them, as their own Spark session would be told."""
        return dict(self._controller.call("list access", user=user))

    def start(self) -> None:
        jars = distribution.find_jars(self._version, self._progress)
        kdc_jars = distribution.find_kdc_jars(self._progress)
        self.classpath = os.pathsep.join(map(str, jars))
        self._is_hadoop_2 = any(jar.name.startswith("hadoop-common-2.") for jar in jars)
        self._java_home = distribution.java_home() or Path()
        self._progress("Starting Hadoop")
        directory = Path(tempfile.mkdtemp(prefix="yarn-"))
        files = SiteFiles(directory, 2 if self._standby else 1, self._kerberos)
        files.write(self.layout)
        classpath = (*kdc_jars, *jars, files.conf_dir, files.gpu_conf_dir)
        arguments = ["-cp", os.pathsep.join(map(str, classpath))]
        arguments += [files.realm.java_option] if files.realm else []
        self._started = files, Controller(self._java_home, arguments, directory)
        if files.realm:
            files.realm.start(self._controller)
        self._controller.call("connect")
        self.start_resource_manager()

    def close(self) -> None:
        if self._started:
            for daemon in (*self._workers.values(), *self._managers, self._controller):
                daemon.stop()
            shutil.rmtree(self._files.directory, ignore_errors=True)
            self._started, self._workers, self._managers = None, {}, []

    def stop_resource_manager(self) -> None:
        while self._managers:
            self._managers.pop().stop()

    def start_resource_manager(self, *, recover: bool = True) -> None:
        if self._managers:
            return
        if not recover:
            shutil.rmtree(self._files.state_dir, ignore_errors=True)
        for rm_id in self._files.ports:
            identity = [f"-Dyarn.resourcemanager.ha.id={rm_id}"] if self._standby else []
            classpath = self._classpath_arguments(self.conf_dir, self.scheduler_conf_dir)
            arguments = [*classpath, _RESOURCE_MANAGER, *identity]
            self._managers.append(self._launch(f"ResourceManager {rm_id}", arguments))
        self._launch_workers()
        if self._standby:
            self.activate(self._active or 0)
        else:
            self._await_active()
        for url in self.urls:
            web.warm_up(url)

    def activate(self, index: int | None) -> None:
        """Make `urls[index]` of a standby pair the active one; None puts both on standby."""
        if not self._standby:
            raise ControlError("There is one ResourceManager; pass standby=True for a pair.")
        ids = list(self._files.ports)
        active = None if index is None else ids[index]
        for rm_id in sorted(ids, key=lambda each: each == active):
            self._insist("switch", id=rm_id, active=rm_id == active)
        self._active = index
        if active:
            self._await_active()

    def reconfigure(self, layout: Layout) -> None:
        same_tree = layout.by_path.keys() == self.layout.by_path.keys()
        acls: dict[str, Any] = {"submit_acl": layout.submit_acl, "admin_acl": layout.admin_acl}
        if same_tree and replace(self.layout, queues=layout.queues, **acls) == layout:
            with suppress(ControlError):  # Some limits cannot be lowered on a live queue.
                self._refresh(layout)
                return
        self.reset(layout)

    @property
    def _files(self) -> SiteFiles:
        return self._running()[0]

    @property
    def _controller(self) -> Controller:
        return self._running()[1]

    def _running(self) -> tuple[SiteFiles, Controller]:
        if self._started is None:
            raise ControlError("The cluster is not started.")
        return self._started

    def _submit(self, submission: Submission) -> Application:
        return HadoopApplication(self._controller, submission, self._kill, self._scheduling_rounds)

    def _kill(self, only: str | None = None) -> None:
        top = "default" if self.layout.scheduler == "fifo" else "root"

        def all_gone() -> bool:
            listed = self._controller.call("list applications", queue=top)
            doomed = [each for each in listed if only in (None, each)]
            for application_id in doomed:
                self._controller.call("kill", id=application_id)
            return not doomed

        wait_until(all_gone, "applications to end")

    def _reset(self, layout: Layout) -> None:
        crashed = any(daemon.has_exited() for daemon in self._workers.values())
        if crashed or _worker_settings(layout) != _worker_settings(self.layout):
            self._stop_workers()
        elif self._managers and _start_settings(layout) == _start_settings(self.layout):
            with suppress(ControlError):  # A restart does whatever a refresh cannot.
                self._renew_queues(layout)
                return
        if self._is_hadoop_2:  # Its workers may not come back to a new ResourceManager.
            self._stop_workers()
        self.stop_resource_manager()
        self.layout, self._active = layout, 0
        self._files.write(layout)
        shutil.rmtree(self._files.labels_dir, ignore_errors=True)
        self._update_workers()  # So that no surplus worker registers with the new ResourceManager.
        self.start_resource_manager(recover=False)

    def _renew_queues(self, layout: Layout) -> None:
        """Replace every queue, so that no figure left by earlier applications shows."""
        if self._active != 0:
            self.activate(0)
        self._kill()
        if layout.scheduler == "capacity":
            self._prepare_removal()
            self._refresh(_with_placeholder(layout))
            self._prepare_removal()
        removed, self.layout = self.layout.by_path, layout
        self._update_workers()
        self._files.write(layout, removed.keys() - layout.by_path.keys())
        self._controller.call("refresh queues")

    def _prepare_removal(self) -> None:
        """Hadoop 2 removes only the queues that an earlier refresh has stopped."""
        if self._is_hadoop_2:
            stopped = tuple(replace(queue, state="STOPPED") for queue in self.layout.queues)
            self._refresh(replace(self.layout, queues=stopped))

    def _stop_workers(self) -> None:
        while self._workers:
            self._workers.popitem()[1].stop()

    def _refresh(self, layout: Layout) -> None:
        self._files.write(layout, self.layout.by_path.keys() - layout.by_path.keys())
        self._controller.call("refresh queues")
        self.layout = layout

    def _classpath_arguments(self, *folders: Path) -> list[str]:
        return ["-cp", os.pathsep.join([self.classpath, *map(str, folders)])]

    def _launch(self, name: str, arguments: list[str]) -> Daemon:
        options = [*self.client_java_options, *self.java_options]
        return Daemon(name, self._java_home, [*options, *arguments], self._files.directory)

    def _launch_workers(self) -> None:
        classpath = self._classpath_arguments(self.conf_dir, self._files.gpu_conf_dir)
        for worker in self._running_workers():
            if worker.name not in self._workers:
                arguments = [*classpath, _NODE_MANAGER, *self._files.worker_arguments(worker)]
                port = self._files.worker_port(worker.name)
                self._workers[worker.name] = self._launch(f"NodeManager {port}", arguments)

    def _update_workers(self) -> None:
        surplus = self._workers.keys() - {worker.name for worker in self._running_workers()}
        leaving = [self._workers.pop(name) for name in surplus]
        try:
            self._launch_workers()
            if self._managers and self._active is not None:
                # A NodeManager unregisters first. The rest of its shutdown can take 20 s.
                for daemon in leaving:
                    daemon.terminate()
                self._insist("set labels", labels=self.layout.exclusivity)
                self._await(self._correct_nodes, "the workers to register")
        finally:
            for daemon in leaving:
                daemon.stop()

    def _correct_nodes(self) -> bool:
        """Give each node its worker's size and label. True if there was nothing left to do."""
        nodes = self._controller.call("list nodes")
        workers = {str(self._files.worker_port(w.name)): w for w in self._running_workers()}
        if nodes.keys() != workers.keys():
            return False
        correct = [self._correct_node(nodes[port], worker) for port, worker in workers.items()]
        return all(correct)

    def _correct_node(self, node: dict[str, Any], worker: Worker) -> bool:
        size, label = list(self.layout.size_of(worker)), self.layout.partition_of(worker)
        if node["size"] != size:
            self._controller.call("resize node", id=node["id"], size=size)
        elif node["label"] != label:
            self._controller.call("label node", id=node["id"], label=label)
        return bool(node["size"] == size and node["label"] == label)

    def _await_active(self) -> None:
        self._update_workers()
        for application in self._applications:  # Recovered ones ask for their executors again.
            application.settle()

    def _scheduling_rounds(self) -> float | None:
        heartbeats = web.heartbeats_handled(self.urls[self._active or 0])
        return heartbeats / len(self._workers) if heartbeats is not None and self._workers else None

    def _insist(self, command: str, **arguments: object) -> None:
        self._await(lambda: self._controller.call(command, **arguments), "the ResourceManager")

    def _await(self, done: Callable[[], object], what: str) -> None:
        """Wait through the errors of daemons that are starting, but not for one that has exited."""
        errors: list[ControlError] = []

        def probe() -> object:
            for daemon in (self._controller, *self._managers, *self._workers.values()):
                if daemon.has_exited():
                    raise daemon.failure()
            try:
                return done()
            except ControlError as error:
                errors[:] = [error]
                return None

        try:
            wait_until(probe, what)
        except ControlError as error:
            raise error from (errors[0] if errors else None)


def _with_placeholder(layout: Layout) -> Layout:
    """One queue, and none of the labels and mappings that refer to the others."""
    kept = {key: text for key, text in layout.properties.items() if not key.startswith(CAPACITY)}
    queues = (QueueSpec("placeholder", 100),)
    return replace(layout, queues=queues, workers=(), labels={}, properties=kept)


def _worker_settings(layout: Layout) -> dict[str, str]:
    """The raw properties that a NodeManager may have read."""
    others = ("yarn.scheduler.", "yarn.resourcemanager.")
    return {key: value for key, value in layout.properties.items() if not key.startswith(others)}


def _start_settings(layout: Layout) -> dict[str, str]:
    return {**scheduler_properties(layout), **layout.properties}
