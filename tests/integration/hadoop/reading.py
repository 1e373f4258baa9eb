"""One read of a real cluster."""

from jupyter_capacity.clusters.yarn.connection.client import ResourceManagerClient
from jupyter_capacity.clusters.yarn.reader import ClusterReader


def snapshot_of(cluster):
    client = ResourceManagerClient([cluster.url], deadline_seconds=60)
    try:
        return ClusterReader(client).read()
    finally:
        client.close()
