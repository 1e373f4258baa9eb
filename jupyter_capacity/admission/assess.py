"""From a Spark request to a judgement, by YARN's rules."""

from dataclasses import replace

from msgspec import structs

from jupyter_capacity.judging.judge import judge, unforecast_verdict
from jupyter_capacity.model.errors import ClusterError
from jupyter_capacity.model.snapshot import Snapshot
from jupyter_capacity.model.verdict import Judgement
from jupyter_capacity.policy.rules import Policy
from jupyter_capacity.spark.advice import advise
from jupyter_capacity.spark.containers import demand_of
from jupyter_capacity.spark.request import Request
from jupyter_capacity.yarn.forecast.forecaster import YarnForecaster
from jupyter_capacity.yarn.forecast.rounding import DEFAULT_ROUNDING, rounded_containers


def assess(
    snapshot: Snapshot,
    request: Request,
    policy: Policy,
    *,
    user: str | None = None,
    denied_queues: frozenset[str] = frozenset(),
) -> Judgement:
    demand = replace(demand_of(request, user), denied_queues=denied_queues)
    return _with_advice(judge(YarnForecaster(snapshot, demand), policy), request)


def assess_unknown(request: Request, policy: Policy, error: ClusterError) -> Judgement:
    """For when the cluster cannot be read. Advice needs no cluster."""
    demand = demand_of(request)
    footprint = rounded_containers(demand, DEFAULT_ROUNDING).total
    return _with_advice(Judgement(unforecast_verdict(demand, policy, error, footprint)), request)


def _with_advice(judgement: Judgement, request: Request) -> Judgement:
    if advice := advise(request):
        return judgement._replace(verdict=structs.replace(judgement.verdict, advice=advice))
    return judgement
