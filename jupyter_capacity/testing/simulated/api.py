"""The part of the ResourceManager's REST API that the simulated cluster answers."""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable
from typing import Any
from xml.sax.saxutils import escape

import msgspec

from jupyter_capacity.model.resources import NOTHING, Resources, sum_of
from jupyter_capacity.testing.application import ENDED_STATES, Submission
from jupyter_capacity.testing.layout import Worker
from jupyter_capacity.testing.properties import scheduler_properties
from jupyter_capacity.testing.simulated.queue_replies import Json, QueueReplies, resource_json
from jupyter_capacity.testing.simulated.scheduler import Job, Scheduler, now_ms, total
from jupyter_capacity.testing.simulated.transport import Call, Reply

_VERSION = "3.4.2"
_application_numbers = itertools.count(1)


def json_reply(value: Any, status: int = 200) -> Reply:
    return Reply(status, msgspec.json.encode(value))


def _quoted_reply(value: Any) -> Reply:
    """Some endpoints of Hadoop 3.4 write every number and boolean as a string."""
    return Reply(200, re.sub(rb'(?<=":)(\d+|true|false)\b', rb'"\1"', msgspec.json.encode(value)))


def _error(status: int, exception: str, message: str) -> Reply:
    return json_reply({"RemoteException": {"exception": exception, "message": message}}, status)


class Api:
    def __init__(self, scheduler: Scheduler) -> None:
        self.scheduler = scheduler
        self.started_ms = now_ms()
        self.standby = False
        self._queues: Reply | None = None
        self._routes: dict[str, Callable[..., Reply]] = {
            "GET (?:/info|/)?": self._info,
            "GET /cluster": self._front_page,
            "GET /scheduler": self._scheduler,
            "GET /scheduler-overview": self._overview,
            "GET /nodes": self._nodes,
            "GET /get-node-labels": self._labels,
            "GET /queues/([^/]+)/access": self._access,
            "GET /scheduler-conf": self._scheduler_conf,
            "GET /conf": self._conf,
            "GET /apps": self._applications,
            "POST /apps/new-application": self._new_application,
            "POST /apps": self._submit,
            "GET /apps/([^/]+)(/state)?": self._application,
            "PUT /apps/([^/]+)/state": self._kill,
        }

    def changed(self) -> None:
        self.scheduler.allocate()
        self._queues = None

    def new_id(self) -> str:
        return f"application_{self.started_ms}_{next(_application_numbers):04}"

    def answer(self, call: Call) -> Reply:
        for pattern, handler in self._routes.items():
            if match := re.fullmatch(pattern, f"{call.method} {call.path}"):
                try:
                    return handler(call, *match.groups())
                except (LookupError, TypeError, ValueError, msgspec.DecodeError) as error:
                    return _error(400, "BadRequestException", repr(error))
        return _error(404, "NotFoundException", f"No route for {call.method} {call.path}")

    def _json(self, amount: Resources) -> msgspec.Raw:
        return resource_json(amount, self.scheduler.dominant)

    def _info(self, _call: Call) -> Reply:
        info = {
            "id": self.started_ms,
            "startedOn": self.started_ms,
            "state": "STARTED",
            "haState": "STANDBY" if self.standby else "ACTIVE",
            "resourceManagerVersion": _VERSION,
            "hadoopVersion": _VERSION,
            "simulated": True,
        }
        return json_reply({"clusterInfo": info})

    def _front_page(self, _call: Call) -> Reply:
        """yarn-api-client takes this page as the sign of a live ResourceManager."""
        return Reply(200, b"<h1>Simulated cluster</h1>", {"Content-Type": "text/html"})

    def _scheduler(self, _call: Call) -> Reply:
        self._queues = self._queues or json_reply(QueueReplies(self.scheduler).scheduler())
        return self._queues

    def _overview(self, _call: Call) -> Reply:
        kinds = "memory-mb (unit=Mi),vcores" + ",yarn.io/gpu" * self.scheduler.dominant
        overview = {
            "schedulerType": "Capacity Scheduler",
            "schedulingResourceType": kinds,
            "minimumAllocation": self._json(self.scheduler.layout.minimum_allocation),
            "maximumAllocation": self._json(self.scheduler.largest_allowed("root")),
        }
        return _quoted_reply(overview)

    def _nodes(self, call: Call) -> Reply:
        nodes = [self._node(worker) for worker in self.scheduler.layout.workers]
        if states := call.values("states"):
            nodes = [node for node in nodes if node["state"].lower() in states]
        return json_reply({"nodes": {"node": nodes} if nodes else {}})

    def _node(self, worker: Worker) -> Json:
        running = worker in self.scheduler.workers
        containers = self.scheduler.containers_on(worker)
        size, used = self.scheduler.layout.size_of(worker), total(containers)
        free = size.minus(used) if running else NOTHING
        return {
            "rack": "/default-rack",
            "state": "RUNNING" if running else "SHUTDOWN",
            "id": f"{worker.name}:8041",
            "nodeHostName": worker.name,
            "numContainers": len(containers),
            "usedMemoryMB": used.memory_mib,
            "availMemoryMB": free.memory_mib,
            "usedVirtualCores": used.vcores,
            "availableVirtualCores": free.vcores,
            **({"nodeLabels": [worker.label]} if worker.label else {}),
            "usedResource": self._json(used),
            "availableResource": self._json(free),
            "totalResource": self._json(size),
        }

    def _labels(self, _call: Call) -> Reply:
        labels = [
            {
                "name": name,
                "exclusivity": exclusive,
                "partitionInfo": {"resourceAvailable": self._json(self.scheduler.totals[name])},
            }
            for name, exclusive in self.scheduler.layout.exclusivity.items()
        ]
        if not labels:
            return json_reply(None)
        return _quoted_reply({"nodeLabelInfo": labels if len(labels) > 1 else labels[0]})

    def _access(self, call: Call, queue: str) -> Reply:
        path, user = self.scheduler.layout.path_of(queue), call.query["user"]
        if not self.scheduler.allows(path, call.user, "admin_acl"):
            return _error(403, "ForbiddenException", f"User={call.user} may not ask about {queue}")
        administer = call.query.get("queue-acl-type") == "ADMINISTER_QUEUE"
        allowed = self.scheduler.allows(path, user, "admin_acl" if administer else "submit_acl")
        diagnostics = "" if allowed else f"User={user} doesn't have access to queue={queue}"
        return json_reply(
            {"allowed": str(allowed).lower(), "user": user, "diagnostics": diagnostics}
        )

    def _conf(self, call: Call) -> Reply:
        values = {**self._settings(), "yarn.scheduler.configuration.store.class": "memory"}
        if (name := call.query.get("name")) is None:
            return json_reply({"properties": [{"key": k, "value": v} for k, v in values.items()]})
        if (value := values.get(name)) is None:
            return Reply(404, b"Property not found", {"Content-Type": "text/html"})
        if "json" in call.accept:
            return json_reply({"property": {"key": name, "value": value, "isFinal": False}})
        xml = f"<property><name>{escape(name)}</name><value>{escape(value)}</value></property>"
        return Reply(200, xml.encode(), {"Content-Type": "text/xml"})

    def _scheduler_conf(self, _call: Call) -> Reply:
        """Without the queues' own settings, which the scheduler's reply has."""
        return json_reply(
            {"property": [{"name": k, "value": v} for k, v in self._settings().items()]}
        )

    def _settings(self) -> dict[str, str]:
        return {**scheduler_properties(self.scheduler.layout), **self.scheduler.layout.properties}

    def _applications(self, call: Call) -> Reply:
        states = call.values("states") | call.values("state")
        tags, queue = call.values("applicationTags"), call.query.get("queue")
        found = [
            self._job(job, call.user)
            for job in self.scheduler.jobs.values()
            if (not states or job.state.lower() in states)
            and (not tags or tags & {tag.lower() for tag in job.submission.tags})
            and queue in (None, job.path, job.path.rpartition(".")[2])
            and call.query.get("user") in (None, job.submission.user)
        ][: int(call.query["limit"]) if "limit" in call.query else None]
        return json_reply({"apps": {"app": found} if found else {}})

    def _job(self, job: Job, viewer: str) -> Json:
        ended = job.state in ENDED_STATES
        usage = {
            "partitionName": job.partition,
            "used": self._json(job.used),
            "pending": self._json(sum_of(job.pending)),
            "amUsed": self._json(job.driver if job.containers else NOTHING),
        }
        private = {
            "startedTime": job.started_ms,
            "elapsedTime": now_ms() - job.started_ms,
            "allocatedMB": -1 if ended else job.used.memory_mib,
            "allocatedVCores": -1 if ended else job.used.vcores,
            "runningContainers": -1 if ended else len(job.containers),
        }
        is_owner = viewer == job.submission.user
        may_view = is_owner or self.scheduler.allows(job.path or "root", viewer, "admin_acl")
        return {
            "id": job.id,
            "user": job.submission.user,
            "name": job.submission.name,
            "queue": job.path,
            "state": job.state,
            "finalStatus": job.state if ended else "UNDEFINED",
            "diagnostics": job.diagnostics,
            "applicationType": "YARN",
            "applicationTags": ",".join(job.submission.tags).lower(),
            "priority": 0,
            **(private if may_view else dict.fromkeys(private, 0)),
            **({} if ended else {"resourceInfo": {"resourceUsagesByPartition": [usage]}}),
            "preemptedResourceMB": job.preempted * job.executor.memory_mib,
            "numNonAMContainerPreempted": job.preempted,
            "numAMContainerPreempted": 0,
            "amNodeLabelExpression": job.partition,
        }

    def _application(self, call: Call, job_id: str, only_state: str | None) -> Reply:
        if (job := self.scheduler.jobs.get(job_id)) is None:
            return _error(404, "NotFoundException", f"app with id: {job_id} not found")
        return json_reply(
            {"state": job.state} if only_state else {"app": self._job(job, call.user)}
        )

    def _new_application(self, _call: Call) -> Reply:
        largest = self._json(self.scheduler.largest_allowed("root"))
        return json_reply({"application-id": self.new_id(), "maximum-resource-capability": largest})

    def _submit(self, call: Call) -> Reply:
        body = msgspec.json.decode(call.body, type=dict[str, Any])
        submission = Submission(
            queue=body.get("queue", "default"),
            user=call.user,
            partition=body.get("am-container-node-label-expression"),
            driver=Resources(int(body["resource"]["memory"]), int(body["resource"]["vCores"])),
            executor=NOTHING,
            executors=0,
            tags=tuple(body.get("application-tags", {}).get("tag", ())),
            name=body.get("application-name", ""),
        )
        self.scheduler.submit(body["application-id"], submission)
        self.changed()
        return Reply(202, b"")

    def _kill(self, call: Call, job_id: str) -> Reply:
        if (job := self.scheduler.jobs.get(job_id)) is None:
            return _error(404, "NotFoundException", f"app with id: {job_id} not found")
        if msgspec.json.decode(call.body)["state"] != "KILLED":
            raise ValueError("Only 'KILLED' is allowed as a target state.")
        if job.state not in ENDED_STATES:
            owner = call.user == job.submission.user
            if not (owner or self.scheduler.allows(job.path, call.user, "admin_acl")):
                return _error(403, "ForbiddenException", f"{call.user} may not kill {job_id}")
            job.end("KILLED", f"Application {job_id} was killed by user {call.user}")
            self.changed()
        return json_reply({"state": job.state})
