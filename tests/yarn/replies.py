"""Scheduler replies in the shapes of versions that the test cluster cannot be."""

import json

from jupyter_capacity.yarn.schedulers.reply import parse_scheduler
from jupyter_capacity.yarn.surroundings import Surroundings, parse_nodes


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


def snapshot_of(reply, nodes=None, **surroundings):
    if nodes is not None:
        surroundings["nodes"] = parse_nodes(encoded({"nodes": {"node": nodes}}))
    return parse_scheduler(encoded(reply)).snapshot(Surroundings(**surroundings))


def fullness(snapshot):
    return {
        (queue.path, partition): queue.shares[partition].used_percent
        for queue, partition in snapshot.places()
    }
