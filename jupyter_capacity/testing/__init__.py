"""Two YARN clusters for tests, a simulated one and real Hadoop, behind one control interface."""

from jupyter_capacity.model.resources import Resources
from jupyter_capacity.testing.application import (
    Application,
    ApplicationStatus,
    ControlError,
    wait_until,
)
from jupyter_capacity.testing.control import Cluster
from jupyter_capacity.testing.hadoop.cluster import HadoopCluster
from jupyter_capacity.testing.hadoop.distribution import missing_prerequisite
from jupyter_capacity.testing.layout import (
    DEFAULT_LAYOUT,
    GIB,
    Layout,
    QueueSpec,
    Worker,
    generated_layout,
)
from jupyter_capacity.testing.simulated.cluster import SimulatedCluster

__all__ = [
    "DEFAULT_LAYOUT",
    "GIB",
    "Application",
    "ApplicationStatus",
    "Cluster",
    "ControlError",
    "HadoopCluster",
    "Layout",
    "QueueSpec",
    "Resources",
    "SimulatedCluster",
    "Worker",
    "generated_layout",
    "missing_prerequisite",
    "wait_until",
]
