"""This machine's copy of the scheduler's file. Most ResourceManagers do not serve theirs."""

import os
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from jupyter_capacity.clusters.yarn.connection.hadoop_conf import HadoopConf
from jupyter_capacity.clusters.yarn.settings.capacity import PREFIX, CapacitySettings, below
from jupyter_capacity.clusters.yarn.settings.cluster import ClusterSettings

CAPACITY_FILE = "capacity-scheduler.xml"


def allocation_file_name(cluster: ClusterSettings) -> str:
    """Its folder is one on the ResourceManager's host."""
    path = PurePosixPath(cluster.text("yarn.scheduler.fair.allocation.file"))
    return path.name or "fair-scheduler.xml"


def find_file(directories: Sequence[Path], name: str) -> Path | None:
    return next((each / name for each in directories if os.path.lexists(each / name)), None)


def read_capacity_file(path: Path, cluster: ClusterSettings) -> CapacitySettings:
    conf = HadoopConf(path, cluster.values)
    values = {
        name: conf.get(PREFIX + name) if "${" in text else text
        for name, text in below(PREFIX, conf.values).items()
    }
    return CapacitySettings(values, is_copy=True)
