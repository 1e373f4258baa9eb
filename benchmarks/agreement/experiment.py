"""Asks for one scenario's verdict, then submits it for real."""

from dataclasses import dataclass

from yarn_api_client import ResourceManager

from benchmarks.agreement.scenarios import OPERATOR, Scenario
from jupyter_capacity.admission.assess import assess
from jupyter_capacity.model.verdict import Verdict
from jupyter_capacity.policy.rules import Policy, QueuePolicy
from jupyter_capacity.spark.containers import demand_of
from jupyter_capacity.spark.layers.job import Job
from jupyter_capacity.testing import ApplicationStatus, Cluster
from jupyter_capacity.yarn.connection.client import ResourceManagerClient
from jupyter_capacity.yarn.reader import ClusterReader

STARTS = ("fits", "partial")
_GATEWAY_THRESHOLD_PERCENT = 95
# With no threshold, the verdict's code names the scheduler's own limit.
_POLICY = Policy(QueuePolicy(threshold_percent=100))


@dataclass(frozen=True)
class Result:
    scenario: Scenario
    verdict: Verdict
    gateway_allows: bool
    observed: str
    status: ApplicationStatus

    @property
    def agrees(self) -> bool:
        return self.verdict.outcome == self.observed


def run(cluster: Cluster, scenario: Scenario, quiet_seconds: float) -> Result:
    cluster.reset(scenario.layout)
    for load in scenario.loads:
        cluster.submit(**vars(load)).settle(quiet_seconds)
    verdict = _verdict(cluster, scenario)
    gateway_allows = _gateway_allows(cluster, verdict)
    status = _submit(cluster, scenario, quiet_seconds)
    observed = _start(scenario, status)
    if observed is None:
        # Only an empty cluster tells a wait from a request that can never run.
        cluster.drain()
        alone = _submit(cluster, scenario, quiet_seconds) if scenario.loads else status
        observed = "wait" if _start(scenario, alone) else "never"
    return Result(scenario, verdict, gateway_allows, observed, status)


def _verdict(cluster: Cluster, scenario: Scenario) -> Verdict:
    client = ResourceManagerClient([cluster.url], user=OPERATOR, deadline_seconds=60)
    reader, queue = ClusterReader(client), scenario.request.queue
    denied = frozenset([queue] if reader.may_submit(queue, scenario.user) is False else [])
    snapshot = reader.read()
    client.close()
    judgement = assess(
        snapshot, Job(scenario.request), _POLICY, user=scenario.user, denied_queues=denied
    )
    return judgement.verdict


def _gateway_allows(cluster: Cluster, verdict: Verdict) -> bool:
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


def _submit(cluster: Cluster, scenario: Scenario, quiet_seconds: float) -> ApplicationStatus:
    demand = demand_of(scenario.request)
    return cluster.submit(
        demand.queue,
        user=scenario.user,
        partition=demand.partition,
        driver=demand.driver,
        executor=demand.executor,
        executors=demand.executors,
    ).settle(quiet_seconds)


def _start(scenario: Scenario, status: ApplicationStatus) -> str | None:
    if status.rejected or not status.driver_started:
        return None
    if status.executors == demand_of(scenario.request).executors:
        return "fits"
    return "partial" if status.executors else None
