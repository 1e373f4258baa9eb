"""Reads a test cluster's JSON directly, without the parsers that the clusters help to test."""

import requests


def get(cluster, path, **params):
    params.setdefault("user.name", "analyst")
    reply = requests.get(f"{cluster.url}/ws/v1/cluster/{path}", params, timeout=120)
    reply.raise_for_status()
    return reply.json()


def queues(cluster):
    found, pending = {}, [get(cluster, "scheduler")["scheduler"]["schedulerInfo"]]
    while pending:
        current = pending.pop()
        found[current["queuePath"]] = current
        pending += current.get("queues", {}).get("queue", [])
    return found


def queue(cluster, path):
    return queues(cluster)[path]


def used_gib(cluster, path, partition=""):
    usages = queue(cluster, path)["resources"]["resourceUsagesByPartition"]
    return (
        sum(each["used"]["memory"] for each in usages if each["partitionName"] == partition) / 1024
    )


def running_nodes(cluster):
    nodes = get(cluster, "nodes", states="RUNNING")["nodes"]["node"]
    return sorted(
        ("".join(node.get("nodeLabels", [])), node["totalResource"]["memory"] / 1024)
        for node in nodes
    )
