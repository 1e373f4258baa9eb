"""Hadoop's configuration files for a layout, with every address on 127.0.0.1."""

from __future__ import annotations

import random
import socket
from collections.abc import Iterable, Mapping
from pathlib import Path
from xml.etree import ElementTree

from jupyter_capacity.testing.hadoop.daemon import ACCOUNT
from jupyter_capacity.testing.hadoop.realm import Realm
from jupyter_capacity.testing.layout import Layout, Worker
from jupyter_capacity.testing.properties import (
    CAPACITY,
    GPU,
    as_text,
    capacity_queue_properties,
    fair_allocations,
    scheduler_properties,
)

HOST = "127.0.0.1"
HEARTBEAT_MS = 200

_DAY_MS = 86_400_000
_RM_SERVICES = ("", "scheduler.", "resource-tracker.", "admin.", "webapp.")
_FILE_BY_PREFIX = {
    f"{CAPACITY}.": "capacity-scheduler.xml",
    "yarn.": "yarn-site.xml",
    "ssl.": "ssl-server.xml",
    "": "core-site.xml",
}
_LOGGING = """\
log4j.rootLogger=WARN,console
log4j.appender.console=org.apache.log4j.ConsoleAppender
log4j.appender.console.target=System.err
log4j.appender.console.layout=org.apache.log4j.PatternLayout
log4j.appender.console.layout.ConversionPattern=%d{ABSOLUTE} %p %c{1}: %m%n
"""
_COMMON = {
    "fs.defaultFS": "file:///",
    "hadoop.security.group.mapping": "org.apache.hadoop.security.NullGroupsMapping",
    "ipc.client.connect.max.retries": 0,
    # The controller submits in its users' names.
    f"hadoop.proxyuser.{ACCOUNT}.hosts": HOST,
    f"hadoop.proxyuser.{ACCOUNT}.users": "*",
    "yarn.admin.acl": ACCOUNT,
    # The web port believes `user.name`, so it must not start anything.
    "yarn.webapp.enable-rest-app-submissions": False,
    # Applications hold their containers without running anything in them.
    "yarn.am.liveness-monitor.expiry-interval-ms": _DAY_MS,
}
_RESOURCE_MANAGER = {
    "hostname": HOST,
    "bind-host": HOST,
    "connect.max-wait.ms": 900_000,
    "connect.retry-interval.ms": 250,
    "nodemanagers.heartbeat-interval-ms": HEARTBEAT_MS,
    "client.thread-count": 4,
    "scheduler.client.thread-count": 4,
    "resource-tracker.client.thread-count": 2,
    "rm.container-allocation.expiry-interval-ms": _DAY_MS,
    "am-rm-tokens.master-key-rolling-interval-secs": 30 * 86_400,
    "am-scheduling.node-blacklisting-enabled": False,
    "recovery.enabled": True,
    "store.class": "org.apache.hadoop.yarn.server.resourcemanager.recovery.FileSystemRMStateStore",
    "state-store.max-completed-applications": 0,
    "work-preserving-recovery.scheduling-wait-ms": 0,
    "monitor.capacity.preemption.monitoring_interval": 500,
    "monitor.capacity.preemption.max_wait_before_kill": 500,
    "monitor.capacity.preemption.total_preemption_per_round": 1,
    "monitor.capacity.preemption.natural_termination_factor": 1,
}
_SCHEDULERS = {
    "capacity.per-node-heartbeat.maximum-offswitch-assignments": 1000,
    "fair.assignmultiple": True,
    "fair.dynamic.max.assign": False,
    "fair.update-interval-ms": HEARTBEAT_MS,
    "fair.waitTimeBeforeKill": 500,
    "fair.waitTimeBeforeNextStarvationCheck": 1000,
}
_NODE_MANAGER = {
    "hostname": HOST,
    "bind-host": HOST,
    "localizer.address": f"{HOST}:0",
    "webapp.address": f"{HOST}:0",
    "webapp.https.address": f"{HOST}:0",
    "container-manager.thread-count": 2,
    "pmem-check-enabled": False,
    "vmem-check-enabled": False,
    "resource-monitor.interval-ms": 0,
    "disk-health-checker.max-disk-utilization-per-disk-percentage": 100,
    "log-container-debug-info.enabled": False,
    "sleep-delay-before-sigkill.ms": 50,
}


class SiteFiles:
    def __init__(self, directory: Path, resource_managers: int, kerberos: bool) -> None:
        self.directory = directory
        self.conf_dir = directory / "conf"
        self.scheduler_conf_dir = directory / "conf-scheduler"
        self.state_dir = directory / "state"
        self.labels_dir = directory / "labels"
        self.gpu_conf_dir = directory / "conf-gpu"
        """Declares GPUs to processes that outlive a change of calculator."""
        self._taken_ports: set[int] = set()
        self._worker_ports: dict[str, int] = {}
        self.ports = {
            f"rm{number + 1}": {service: self._free_port() for service in _RM_SERVICES}
            for number in range(resource_managers)
        }
        self.realm = Realm(directory, HOST, self._free_port()) if kerberos else None
        for folder in (self.conf_dir, self.scheduler_conf_dir, self.gpu_conf_dir):
            folder.mkdir()
        (self.conf_dir / "log4j.properties").write_text(_LOGGING)
        # How long /jmx may show an old count of heartbeats.
        (self.conf_dir / "hadoop-metrics2.properties").write_text("*.periodMillis=100\n")
        _write(self.gpu_conf_dir / "resource-types.xml", _xml({"yarn.resource-types": GPU}))

    def write(self, layout: Layout, removed_queues: Iterable[str] = ()) -> None:
        properties = {
            **self._daemon_properties(),
            **scheduler_properties(layout),
            # Capacity Scheduler removes only the queues that are stopped.
            **{f"{CAPACITY}.{path}.state": "STOPPED" for path in removed_queues},
            **(capacity_queue_properties(layout) if layout.scheduler == "capacity" else {}),
            **layout.properties,
        }
        for prefix, name in _FILE_BY_PREFIX.items():
            own = {key: properties.pop(key) for key in list(properties) if key.startswith(prefix)}
            folder = self.scheduler_conf_dir if "scheduler" in name else self.conf_dir
            _write(folder / name, _xml(own))
        _write(self.scheduler_conf_dir / "fair-scheduler.xml", fair_allocations(layout))

    def worker_port(self, name: str) -> int:
        if name not in self._worker_ports:
            self._worker_ports[name] = self._free_port()
        return self._worker_ports[name]

    def worker_arguments(self, worker: Worker) -> list[str]:
        port = self.worker_port(worker.name)
        settings = {
            "address": f"{HOST}:{port}",
            "local-dirs": self.directory / f"worker-{port}/local",
            "log-dirs": self.directory / f"worker-{port}/logs",
            "resource.memory-mb": worker.memory_mib,
            "resource.cpu-vcores": worker.vcores,
            f"resource-type.{GPU}": worker.gpus,
        }
        return [f"-Dyarn.nodemanager.{name}={value}" for name, value in settings.items()]

    def _daemon_properties(self) -> dict[str, str]:
        paired = len(self.ports) > 1
        manager: dict[str, object] = {
            **_RESOURCE_MANAGER,
            "fs.state-store.uri": f"file://{self.state_dir}",
        }
        if paired:
            manager |= {
                "cluster-id": "test",
                "ha.enabled": True,
                "ha.automatic-failover.enabled": False,
                "ha.rm-ids": ",".join(self.ports),
            }
        for rm_id, ports in self.ports.items():
            suffix = f".{rm_id}" if paired else ""
            manager[f"hostname{suffix}"] = HOST
            for service, port in {**ports, "webapp.https.": ports["webapp."]}.items():
                manager[f"{service}address{suffix}"] = f"{HOST}:{port}"
        return {
            **as_text(_COMMON),
            **as_text(manager, "yarn.resourcemanager."),
            **as_text(_SCHEDULERS, "yarn.scheduler."),
            **as_text(_NODE_MANAGER, "yarn.nodemanager."),
            "hadoop.tmp.dir": str(self.directory / "tmp"),
            **(self.realm.properties if self.realm else {}),
            "yarn.node-labels.fs-store.root-dir": f"file://{self.labels_dir}",
            "yarn.node-attribute.fs-store.root-dir": f"file://{self.directory}/attributes",
        }

    def _free_port(self) -> int:
        """A port below the ephemeral range, so no connection takes it while its daemon is down."""
        while True:
            port = random.SystemRandom().randrange(15_000, 32_000)
            with socket.socket() as probe:
                try:
                    probe.bind((HOST, port))
                except OSError:
                    continue
            if port not in self._taken_ports:
                self._taken_ports.add(port)
                return port


def _xml(properties: Mapping[str, str]) -> ElementTree.Element:
    configuration = ElementTree.Element("configuration")
    for name, value in properties.items():
        entry = ElementTree.SubElement(configuration, "property")
        ElementTree.SubElement(entry, "name").text = name
        ElementTree.SubElement(entry, "value").text = value
    return configuration


def _write(path: Path, root: ElementTree.Element) -> None:
    """Replace the file in one step, because a daemon may be reading it."""
    ElementTree.indent(root)
    partial = path.with_suffix(".partial")
    partial.write_bytes(ElementTree.tostring(root))
    partial.replace(path)
