"""From a request to a verdict: the one call that HTTP, the command line and the gate make."""

from dataclasses import replace

from jupyter_capacity.judging.judge import judge, unknown_verdict
from jupyter_capacity.model.demand import Demand
from jupyter_capacity.model.errors import ClusterError
from jupyter_capacity.model.resources import NOTHING
from jupyter_capacity.model.snapshot import Snapshot
from jupyter_capacity.model.verdict import Verdict
from jupyter_capacity.policy.rules import Policy
from jupyter_capacity.spark.advice import advise
from jupyter_capacity.spark.containers import (
    executor_container,
    initial_executors,
    master_container,
)
from jupyter_capacity.spark.request import Request


def demand_of(request: Request, user: str | None = None) -> Demand:
    if not request.has_size:
        return Demand(request.queue, request.partition, user)
    executors = initial_executors(request)
    # Dynamic allocation may start with none, yet Spark still refuses an executor that is too big.
    executor = executor_container(request) if executors or request.dynamic_allocation else NOTHING
    return Demand(
        request.queue, request.partition, user, master_container(request), executor, executors
    )


def assess(
    snapshot: Snapshot,
    request: Request,
    policy: Policy,
    *,
    user: str | None = None,
    denied_queues: frozenset[str] = frozenset(),
) -> Verdict:
    demand = replace(demand_of(request, user), denied_queues=denied_queues)
    return _with_advice(judge(snapshot, demand, policy), request)


def assess_unknown(request: Request, policy: Policy, error: ClusterError) -> Verdict:
    """The verdict when the cluster cannot be read. Advice needs no cluster."""
    return _with_advice(unknown_verdict(demand_of(request), policy, error), request)


def _with_advice(verdict: Verdict, request: Request) -> Verdict:
    advice = advise(request)
    return replace(verdict, advice=verdict.advice + advice) if advice else verdict
