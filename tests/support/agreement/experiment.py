"""Asks for one scenario's verdict, then submits it for real."""

import time
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any

import requests
from yarn_api_client import ResourceManager

from jupyter_capacity.admission.experiences import Experiences
from jupyter_capacity.admission.interface import Caller
from jupyter_capacity.clusters.index import SnapshotIndex
from jupyter_capacity.clusters.yarn.applications import read_application
from jupyter_capacity.clusters.yarn.connection.client import ResourceManagerClient
from jupyter_capacity.clusters.yarn.reader import ClusterReader
from jupyter_capacity.clusters.yarn.scheduler import YarnScheduler
from jupyter_capacity.model.experience import Experience
from jupyter_capacity.model.verdict import Judgement, Verdict
from jupyter_capacity.policy.rules import Policy, QueuePolicy
from jupyter_capacity.spark.containers import demand_of
from jupyter_capacity.spark.layers.job import Job
from jupyter_capacity.testing import Application, ApplicationStatus, HadoopCluster
from tests.support.agreement.recording import SCHEDULER_FILES, RecordingClient
from tests.support.agreement.trees import Scenario

STARTS = ("fits", "partial")
_GATEWAY_THRESHOLD_PERCENT = 95
_USUAL_WAIT_SECONDS = 3
# With no threshold, the verdict's code names the scheduler's own limit.
_POLICY = Policy(QueuePolicy(threshold_percent=100))


@dataclass(frozen=True)
class Result:
    scenario: Scenario
    verdict: Verdict
    """The user's first ever, over HTTP alone."""
    verdict_at_session: Verdict
    """Once their kernel has asked about access, and their earlier jobs have been seen to land."""
    verdict_with_file: Verdict
    """Of a server that has a copy of the scheduler's file."""
    is_explained: bool
    """If it is stuck, the note under its cell would say why."""
    gateway_allows: bool
    observed: str
    status: ApplicationStatus
    queue: str
    """Where YARN put it."""
    replies: dict[str, str]
    files: dict[str, str]

    @property
    def started(self) -> bool:
        return self.observed in STARTS

    @property
    def recording(self) -> dict[str, Any]:
        asked = self.scenario
        return {
            "number": asked.number,
            "kind": asked.kind,
            "user": asked.user,
            "request": asked.request.to_dict(),
            "is_pick": asked.is_pick,
            "replies": self.replies,
            "files": self.files,
            "outcome": self.observed,
            "queue": self.queue,
        }

    def agrees(self, verdict: Verdict) -> bool:
        return agrees(verdict, self.observed, self.queue)


def agrees(verdict: Verdict, outcome: str, queue: str) -> bool:
    """YARN names the queue of a job that started by its path, or by the end of it."""
    return verdict.outcome == outcome and (not queue or f".{verdict.queue}".endswith(f".{queue}"))


def run(cluster: HadoopCluster, scenario: Scenario, quiet_seconds: float) -> Result:
    cluster.reset(scenario.layout)
    by_short_name = scenario.layout.scheduler == "capacity"
    user, told = scenario.user, []
    for load in scenario.loads:
        named = replace(load, queue=load.queue.rpartition(".")[2]) if by_short_name else load
        earlier = cluster.submit(**vars(named))
        if not earlier.settle(quiet_seconds).rejected and load.user == user:
            told.append(Experience(landings=((named.queue, _queue_of(cluster, earlier)),)))
    access = cluster.queue_access(user)
    admitting = frozenset(name for name in access if access[name])
    told.append(Experience(frozenset(access) - admitting, admitting))
    replies: dict[str, str] = {}
    job = Job(scenario.request, has_picked_queue=scenario.is_pick)
    with closing(RecordingClient(cluster.url, user, replies)) as client:
        judgement = judge(ClusterReader(client, []), job, user)
        at_session = judge(ClusterReader(client, []), job, user, told).verdict
        with_file = judge(ClusterReader(client, [cluster.scheduler_conf_dir]), job, user).verdict
    file = SCHEDULER_FILES.get(scenario.layout.scheduler)
    files = {file: (cluster.scheduler_conf_dir / file).read_text()} if file else {}
    verdict = judgement.verdict
    gateway_allows = _gateway_allows(cluster, verdict)
    name = (judgement.submit_name or verdict.queue) if scenario.is_pick else scenario.request.queue
    application = _submit(cluster, scenario, name)
    status = application.settle(quiet_seconds)
    observed = _start(scenario, status)
    queue = _queue_of(cluster, application) if observed else ""
    is_explained = bool(observed) or at_session.warning or not at_session.allowed
    is_explained = is_explained or _is_explained(cluster, application, job)
    if observed is None:
        # Only an empty cluster tells a wait from a request that can never run.
        cluster.drain()
        alone = _submit(cluster, scenario, name).settle(quiet_seconds) if scenario.loads else status
        observed = "wait" if _start(scenario, alone) else "never"
    verdicts = verdict, at_session, with_file
    return Result(
        scenario, *verdicts, is_explained, gateway_allows, observed, status, queue, replies, files
    )


def judge(reader: ClusterReader, job: Job, user: str, told: Iterable[Experience] = ()) -> Judgement:
    index = SnapshotIndex(YarnScheduler(), reader.read(), _POLICY)
    caller, experiences = Caller("", user), Experiences()
    for each in told:
        experiences.add(caller, each, index)
    judgement = index.assess(job, user=user, experience=experiences.of(caller))
    if reader.may_submit(path := judgement.verdict.queue, user) is False:
        experiences.add(caller, Experience(frozenset([path])), index)
        return index.assess(job, user=user, experience=experiences.of(caller))
    return judgement


def _is_explained(cluster: HadoopCluster, application: Application, job: Job) -> bool:
    """By YARN's own reason, or by the verdict that the session gets once it is submitted."""
    user = application.submission.user
    if application.status().rejected:  # Spark raises YARN's reason in the cell.
        return True
    time.sleep(_USUAL_WAIT_SECONDS)
    with closing(ResourceManagerClient([cluster.url], user=user, deadline_seconds=60)) as client:
        seen = read_application(client, application.id)
        index = SnapshotIndex(YarnScheduler(), ClusterReader(client, []).read(), _POLICY)
    verdict = index.with_use([], [seen]).assess(job, user=user).verdict
    return bool(seen.problems) or verdict.outcome in ("wait", "partial")


def _gateway_allows(cluster: HadoopCluster, verdict: Verdict) -> bool:
    """Enterprise Gateway's check, which lets a start through when it finds nothing to check."""
    peer = ResourceManager([cluster.url])
    try:
        queue = peer.cluster_scheduler_queue(verdict.queue.rpartition(".")[2])
        partition = queue and peer.cluster_queue_partition(queue, verdict.partition)
    except KeyError:
        return True
    return not partition or bool(
        peer.cluster_scheduler_queue_availability(partition, _GATEWAY_THRESHOLD_PERCENT)
    )


def _submit(cluster: HadoopCluster, scenario: Scenario, queue: str) -> Application:
    demand = demand_of(scenario.request)
    return cluster.submit(
        queue,
        user=scenario.user,
        partition=demand.partition,
        driver=demand.driver,
        executor=demand.executor,
        executors=demand.executors,
    )


def _queue_of(cluster: HadoopCluster, application: Application) -> str:
    if cluster.layout.scheduler == "fifo":  # It reports whatever name the job gave.
        return "default"
    reply = requests.get(f"{cluster.url}/ws/v1/cluster/apps/{application.id}", timeout=60)
    return str(reply.json()["app"]["queue"])


def _start(scenario: Scenario, status: ApplicationStatus) -> str | None:
    if status.rejected or not status.driver_started:
        return None
    if status.executors == demand_of(scenario.request).executors:
        return "fits"
    return "partial" if status.executors else None
