"""The reply of /scheduler, in the shape and at the size that Hadoop 3.4 gives it."""

from __future__ import annotations

from collections import defaultdict
from functools import lru_cache
from typing import Any

import msgspec

from jupyter_capacity.model.resources import NOTHING, Resources
from jupyter_capacity.testing.layout import lineage
from jupyter_capacity.testing.simulated.scheduler import Job, Scheduler, total

Json = dict[str, Any]

_NO_LIMIT = 2**31 - 1


@lru_cache(maxsize=4096)
def resource_json(amount: Resources, with_gpus: bool) -> msgspec.Raw:
    """Encoded once, because these few values make up most of a large reply."""
    kinds = [("memory-mb", "Mi"), ("vcores", ""), ("yarn.io/gpu", "")][: 3 if with_gpus else 2]
    details = [
        {
            "attributes": {},
            "maximumAllocation": 2**63 - 1,
            "minimumAllocation": 0,
            "name": name,
            "resourceType": "COUNTABLE",
            "units": units,
            "value": value,
        }
        for (name, units), value in zip(kinds, amount, strict=False)
    ]
    reply = {
        "memory": amount.memory_mib,
        "vCores": amount.vcores,
        "resourceInformations": {"resourceInformation": details},
    }
    return msgspec.Raw(msgspec.json.encode(reply))


class QueueReplies:
    def __init__(self, scheduler: Scheduler) -> None:
        self._scheduler = scheduler
        self._layout = scheduler.layout
        self._jobs: dict[str, list[Job]] = defaultdict(list)
        for job in scheduler.live_jobs():
            for path in lineage(job.path):
                self._jobs[path].append(job)

    def scheduler(self) -> Json:
        root = {"type": "capacityScheduler", **self._common("root"), **self._children("root")}
        return {"scheduler": {"schedulerInfo": root}}

    def _json(self, amount: Resources) -> msgspec.Raw:
        return resource_json(amount, self._scheduler.dominant)

    def _partitions(self, path: str) -> list[str]:
        queue = self._layout.by_path[path]
        return [name for name in ("", *self._layout.exclusivity) if queue.may_use(name)]

    def _common(self, path: str) -> Json:
        queue = self._layout.by_path[path]
        capacities = [self._capacities(path, partition) for partition in self._partitions(path)]
        acls = {
            "ADMINISTER_QUEUE": queue.admin_acl,
            "APPLICATION_MAX_PRIORITY": "*",
            "SUBMIT_APP": queue.submit_acl,
        }
        parallel = queue.max_parallel_applications
        return {
            "queueName": queue.name,
            "queuePath": path,
            **_pick(capacities[0], "capacity", "usedCapacity", "maxCapacity", "weight"),
            "normalizedWeight": 0.0,
            "maxParallelApps": _NO_LIMIT if parallel is None else parallel,
            "isAbsoluteResource": False,
            "capacities": {"queueCapacitiesByPartition": capacities},
            "maximumAllocation": self._json(self._scheduler.largest_container(path)),
            "queueAcls": {
                "queueAcl": [
                    {"accessType": kind, "accessControlList": acl} for kind, acl in acls.items()
                ]
            },
            "queuePriority": 0,
            "orderingPolicyInfo": "utilization" if queue.children else "fifo",
            "mode": "percentage",
            "queueType": "parent" if queue.children else "leaf",
            "creationMethod": "static",
            "autoCreationEligibility": "off",
        }

    def _children(self, path: str) -> Json:
        children = self._layout.by_path[path].children
        return {"queues": {"queue": [self._queue(f"{path}.{child.name}") for child in children]}}

    def _queue(self, path: str) -> Json:
        queue, jobs = self._layout.by_path[path], self._jobs[path]
        common = self._common(path)
        default = common["capacities"]["queueCapacitiesByPartition"][0]
        stopped = "DRAINING" if jobs else "STOPPED"
        return {
            **(self._children(path) if queue.children else self._leaf(path)),
            **common,
            **_pick(default, "absoluteCapacity", "absoluteMaxCapacity", "absoluteUsedCapacity"),
            "state": "RUNNING" if self._layout.is_running(path) else stopped,
            "numApplications": len(jobs),
            "resourcesUsed": self._json(total(job.used for job in jobs if not job.partition)),
            **({"nodeLabels": queue.accessible_labels} if queue.accessible_labels else {}),
            "allocatedContainers": sum(len(job.containers) for job in jobs if not job.partition),
            "reservedContainers": 0,
            "pendingContainers": sum(len(job.pending) for job in jobs if not job.partition),
            "resources": self._usages(path, jobs),
            "minEffectiveCapacity": default["effectiveMinResource"],
            "maxEffectiveCapacity": default["effectiveMaxResource"],
        }

    def _leaf(self, path: str) -> Json:
        queue, jobs = self._layout.by_path[path], self._jobs[path]
        limit = self._scheduler.max_applications(path)
        per_user = limit * queue.user_limit_percent / 100 * queue.user_limit_factor
        am_limit = self._json(self._scheduler.am_limit(path, ""))
        users = [self._user(path, name) for name in sorted({job.submission.user for job in jobs})]
        preemptable = self._layout.preemption and all(
            self._layout.by_path[step].preemptable for step in lineage(path)
        )
        label = {"defaultNodeLabelExpression": queue.default_label} if queue.default_label else {}
        return {
            "type": "capacitySchedulerLeafQueueInfo",
            **_counts(jobs),
            "numContainers": sum(len(job.containers) for job in jobs),
            "maxApplications": limit,
            "maxApplicationsPerUser": min(limit, int(per_user)) if per_user >= 0 else limit,
            "userLimit": queue.user_limit_percent,
            "userLimitFactor": queue.user_limit_factor,
            "users": {"user": users} if users else {},
            "configuredMaxAMResourceLimit": queue.am_percent / 100,
            "AMResourceLimit": am_limit,
            "usedAMResource": self._json(_drivers(jobs, "")),
            "userAMResourceLimit": am_limit,
            "preemptionDisabled": not preemptable,
            "intraQueuePreemptionDisabled": not (
                preemptable and self._layout.intra_queue_preemption
            ),
            "isAutoCreatedLeafQueue": False,
            **label,
        }

    def _user(self, path: str, name: str) -> Json:
        jobs = [job for job in self._jobs[path] if job.submission.user == name]
        return {
            "username": name,
            **_counts(jobs),
            "resourcesUsed": self._json(total(job.used for job in jobs)),
            "AMResourceUsed": self._json(_drivers(jobs, "")),
            "userResourceLimit": self._json(self._current_user_limit(path, jobs[-1].partition)),
            "resources": self._usages(path, jobs, of_user=True),
            "userWeight": 1.0,
            "isActive": any(job.active and job.pending for job in jobs),
        }

    def _current_user_limit(self, path: str, partition: str) -> Resources:
        """Hadoop reports a limit that starts at the guarantee and grows with the queue's use."""
        scheduler = self._scheduler
        guarantee = scheduler.part_of(partition, scheduler.fractions(path, partition)[0])
        grown = scheduler.used(path, partition).plus(self._layout.minimum_allocation)
        return max(guarantee, grown).least(scheduler.user_limit(path, partition))

    def _capacities(self, path: str, partition: str) -> Json:
        scheduler, queue = self._scheduler, self._layout.by_path[path]
        guarantee, cap = scheduler.fractions(path, partition)
        used = total(job.used for job in self._jobs[path] if job.partition == partition)
        used_percent = 100 * scheduler.share(used, scheduler.totals[partition])
        return {
            "partitionName": partition,
            "capacity": queue.capacities.get(partition, 0),
            "usedCapacity": used_percent / guarantee if guarantee else 0.0,
            "maxCapacity": queue.maxima.get(partition, 100),
            "absoluteCapacity": 100 * guarantee,
            "absoluteUsedCapacity": used_percent,
            "absoluteMaxCapacity": 100 * cap,
            "maxAMLimitPercentage": 0.0 if queue.children else queue.am_percent,
            "weight": -1.0,
            "normalizedWeight": 0.0,
            "configuredMinResource": self._json(NOTHING),
            "configuredMaxResource": self._json(NOTHING),
            "effectiveMinResource": self._json(scheduler.part_of(partition, guarantee)),
            "effectiveMaxResource": self._json(scheduler.part_of(partition, cap)),
        }

    def _usages(self, path: str, jobs: list[Job], *, of_user: bool = False) -> Json:
        partitions = self._partitions(path)
        if self._layout.by_path[path].children:  # A parent lists a label only once it is used.
            partitions = sorted({"", *(job.partition for job in jobs)})
        usages = [self._usage(path, partition, jobs, of_user) for partition in partitions]
        return {"resourceUsagesByPartition": usages}

    def _usage(self, path: str, partition: str, jobs: list[Job], of_user: bool) -> Json:
        here = [job for job in jobs if job.partition == partition]
        usage = {
            "used": total(job.used for job in here),
            "reserved": NOTHING,
            "pending": NOTHING if of_user else total(size for job in here for size in job.pending),
        }
        if not self._layout.by_path[path].children:
            limit = self._scheduler.am_limit(path, partition)
            usage |= {"amUsed": _drivers(here, partition), "amLimit": limit, "userAmLimit": limit}
        amounts = {name: self._json(amount) for name, amount in usage.items()}
        return {"partitionName": partition, **amounts}


def _pick(source: Json, *names: str) -> Json:
    return {name: source[name] for name in names}


def _drivers(jobs: list[Job], partition: str) -> Resources:
    return total(job.driver for job in jobs if job.active and job.partition == partition)


def _counts(jobs: list[Job]) -> Json:
    active = sum(job.active for job in jobs)
    return {"numActiveApplications": active, "numPendingApplications": len(jobs) - active}
