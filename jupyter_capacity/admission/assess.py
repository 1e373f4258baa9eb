"""From a Spark job to a judgement, by YARN's rules."""

from dataclasses import replace

from msgspec import structs

from jupyter_capacity.judging.judge import judge, unforecast_verdict
from jupyter_capacity.model.errors import ClusterError
from jupyter_capacity.model.forecast import NoForecast
from jupyter_capacity.model.snapshot import Snapshot
from jupyter_capacity.model.verdict import Judgement
from jupyter_capacity.policy.rules import Policy
from jupyter_capacity.spark.advice import advise
from jupyter_capacity.spark.containers import demand_of
from jupyter_capacity.spark.layers.job import Job
from jupyter_capacity.yarn.forecast.forecaster import YarnForecaster
from jupyter_capacity.yarn.forecast.rounding import DEFAULT_ROUNDING, rounded_containers


def assess(
    snapshot: Snapshot,
    job: Job,
    policy: Policy,
    *,
    user: str | None = None,
    denied_queues: frozenset[str] = frozenset(),
) -> Judgement:
    if job.contradiction:
        error = NoForecast("settings_conflict", job.contradiction, is_rejected=True)
        return _explained(Judgement(unforecast_verdict(demand_of(job.request), policy, error)), job)
    demand = replace(demand_of(job.request, user), denied_queues=denied_queues)
    return _explained(judge(YarnForecaster(snapshot, demand), policy), job)


def assess_unknown(job: Job, policy: Policy, error: ClusterError) -> Judgement:
    """For when the cluster cannot be read. Advice needs no cluster."""
    demand = demand_of(job.request)
    footprint = rounded_containers(demand, DEFAULT_ROUNDING).total
    return _explained(Judgement(unforecast_verdict(demand, policy, error, footprint)), job)


def _explained(judgement: Judgement, job: Job) -> Judgement:
    advice = advise(job.request) + job.notes
    verdict = structs.replace(judgement.verdict, advice=advice, settings=job.settings)
    return judgement._replace(verdict=verdict)
