"""Scheduler replies in the shapes of versions that the test cluster cannot be."""

import json

from jupyter_capacity.clusters.yarn.replies.details import ClusterDetails, parse_nodes
from jupyter_capacity.clusters.yarn.replies.scheduler import parse_scheduler


def resource(memory, cores=0):
    return {"memory": memory, "vCores": cores}


def old_leaf(name, used=0.0, cap=100.0, **more):
    return {
        "type": "capacitySchedulerLeafQueueInfo",
        "queueName": name,
        "state": "RUNNING",
        "absoluteCapacity": cap / 2,
        "absoluteUsedCapacity": used,
        "absoluteMaxCapacity": cap,
        **more,
    }


def capacity(*queues, **root):
    info = {"type": "capacityScheduler", "queueName": "root", "queues": {"queue": list(queues)}}
    return {"scheduler": {"schedulerInfo": {**info, **root}}}


def fair_queue(path, used=0, cap=8192, **more):
    return {
        "queueName": path,
        "usedResources": resource(used),
        "maxResources": resource(cap, 8),
        "clusterResources": resource(8192, 8),
        **more,
    }


def fair(children):
    root = fair_queue("root", childQueues=children)
    return {"scheduler": {"schedulerInfo": {"type": "fairScheduler", "rootQueue": root}}}


def node(used, available, **more):
    cores = {"usedVirtualCores": 0, "availableVirtualCores": 8}
    return {"usedMemoryMB": used, "availMemoryMB": available, **cores, **more}


def encoded(reply):
    return reply if isinstance(reply, bytes) else json.dumps(reply).encode()


def snapshot_of(reply, nodes=None, **details):
    if nodes is not None:
        details["nodes"] = parse_nodes(encoded({"nodes": {"node": nodes}}))
    return parse_scheduler(encoded(reply)).snapshot(ClusterDetails(**details))


def fullness(snapshot):
    return {
        (queue.path, partition): queue.shares[partition].used_percent
        for queue, partition in snapshot.places()
    }
