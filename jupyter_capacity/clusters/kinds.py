"""The one place that chooses a kind of cluster, and so the only one that imports a kind."""

from collections.abc import Mapping

from traitlets import Float

from jupyter_capacity.clusters.base import Cluster
from jupyter_capacity.clusters.yarn.account import hadoop_account
from jupyter_capacity.clusters.yarn.cluster import YarnCluster
from jupyter_capacity.clusters.yarn.connection.settings import ConnectionSettings


def submitting_account(variables: Mapping[str, str]) -> str | None:
    """Whom the cluster would take a process with these variables for. This blocks."""
    return hadoop_account(variables)


class ClusterSettings(ConnectionSettings):
    refresh_seconds = Float(
        3, min=0, help="How long one read of the cluster serves every caller."
    ).tag(config=True)

    def open_cluster(self, *, has_many_users: bool = False) -> Cluster:
        """Sends nothing and never raises: a bad configuration is the cluster's `problem`."""
        return YarnCluster(self, self.refresh_seconds, has_many_users)
