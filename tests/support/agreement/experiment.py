"""Asks for one scenario's verdict, then submits it for real."""

from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any

import requests
from yarn_api_client import ResourceManager

from jupyter_capacity.clusters.index import SnapshotIndex
from jupyter_capacity.clusters.yarn.reader import ClusterReader
from jupyter_capacity.clusters.yarn.scheduler import YarnScheduler
from jupyter_capacity.model.experience import Experience
from jupyter_capacity.model.verdict import Judgement, Verdict
from jupyter_capacity.policy.rules import Policy, QueuePolicy
from jupyter_capacity.spark.containers import demand_of
from jupyter_capacity.spark.layers.job import Job
from jupyter_capacity.testing import Application, ApplicationStatus, HadoopCluster
from tests.support.agreement.recording import SCHEDULER_FILES, RecordingClient
from tests.support.agreement.trees import OPERATOR, Scenario

STARTS = ("fits", "partial")
_GATEWAY_THRESHOLD_PERCENT = 95
# With no threshold, the verdict's code names the scheduler's own limit.
_POLICY = Policy(QueuePolicy(threshold_percent=100))


@dataclass(frozen=True)
class Result:
    scenario: Scenario
    verdict: Verdict
    verdict_over_http: Verdict
    """Of a server that has no copy of the scheduler's file."""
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
    for load in scenario.loads:
        named = replace(load, queue=load.queue.rpartition(".")[2]) if by_short_name else load
        cluster.submit(**vars(named)).settle(quiet_seconds)
    replies: dict[str, str] = {}
    job = Job(scenario.request, has_picked_queue=scenario.is_pick)
    with closing(RecordingClient(cluster.url, OPERATOR, replies)) as client:
        over_http = judge(ClusterReader(client, []), job, scenario.user).verdict
        judgement = judge(ClusterReader(client, [cluster.scheduler_conf_dir]), job, scenario.user)
    file = SCHEDULER_FILES.get(scenario.layout.scheduler)
    files = {file: (cluster.scheduler_conf_dir / file).read_text()} if file else {}
    verdict = judgement.verdict
    gateway_allows = _gateway_allows(cluster, verdict)
    name = (judgement.submit_name or verdict.queue) if scenario.is_pick else scenario.request.queue
    application = _submit(cluster, scenario, name)
    status = application.settle(quiet_seconds)
    observed = _start(scenario, status)
    queue = _queue_of(cluster, application) if observed else ""
    if observed is None:
        # Only an empty cluster tells a wait from a request that can never run.
        cluster.drain()
        alone = _submit(cluster, scenario, name).settle(quiet_seconds) if scenario.loads else status
        observed = "wait" if _start(scenario, alone) else "never"
    return Result(
        scenario, verdict, over_http, gateway_allows, observed, status, queue, replies, files
    )


def judge(reader: ClusterReader, job: Job, user: str) -> Judgement:
    index = SnapshotIndex(YarnScheduler(), reader.read(), _POLICY)
    judgement = index.assess(job, user=user)
    path = judgement.verdict.queue
    if (judgement.claim or path in index.snapshot.queues) and reader.may_submit(
        path, user
    ) is False:
        return index.assess(job, user=user, experience=Experience(frozenset([path])))
    return judgement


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
