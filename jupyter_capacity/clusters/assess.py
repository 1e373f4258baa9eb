"""From a Spark job to a judgement, by YARN's rules."""

from dataclasses import replace

from msgspec import structs

from jupyter_capacity.clusters.yarn.forecast.forecaster import YarnForecaster
from jupyter_capacity.clusters.yarn.forecast.lookup import find_queue
from jupyter_capacity.clusters.yarn.forecast.rounding import DEFAULT_ROUNDING, rounded_containers
from jupyter_capacity.judging.judge import judge, unforecast_verdict
from jupyter_capacity.model.demand import Demand
from jupyter_capacity.model.errors import ClusterError
from jupyter_capacity.model.forecast import NoForecast, QueueNotFound
from jupyter_capacity.model.snapshot import Queue, Snapshot
from jupyter_capacity.model.validation import must_be
from jupyter_capacity.model.verdict import Judgement
from jupyter_capacity.model.wording import quoted
from jupyter_capacity.policy.rules import Policy
from jupyter_capacity.spark.advice import advise
from jupyter_capacity.spark.containers import demand_of
from jupyter_capacity.spark.layers.job import Job
from jupyter_capacity.spark.request import is_plain


def assess(
    snapshot: Snapshot,
    job: Job,
    policy: Policy,
    *,
    user: str | None = None,
    denied_queues: frozenset[str] = frozenset(),
    is_brief: bool = False,
) -> Judgement:
    if job.contradiction:
        error = NoForecast("settings_conflict", job.contradiction, is_rejected=True)
        return _explained(Judgement(unforecast_verdict(demand_of(job.request), policy, error)), job)
    demand = replace(_demand(job, user), denied_queues=denied_queues)
    return _explained(judge(YarnForecaster(snapshot, demand), policy, is_brief=is_brief), job)


def queue_of(snapshot: Snapshot, job: Job, user: str | None) -> Queue:
    """The one that the job would end up in. Raises `QueueNotFound`."""
    return YarnForecaster(snapshot, _demand(job, user)).landing().queue


def check_odd_name(snapshot: Snapshot, job: Job) -> None:
    """A picked name that needs quoting has to be one that the cluster lists."""
    name = job.request.queue
    if job.has_picked_queue and not is_plain(name):
        try:
            find_queue(snapshot, name)
        except QueueNotFound:
            expected = (
                "a plain name (letters, digits and . _ - @) or a queue that the cluster lists"
            )
            raise must_be("queue", expected, quoted(name)) from None


def assess_unknown(job: Job, policy: Policy, error: ClusterError) -> Judgement:
    """For when the cluster cannot be read. Advice needs no cluster."""
    demand = demand_of(job.request)
    footprint = rounded_containers(demand, DEFAULT_ROUNDING).total
    verdict = unforecast_verdict(demand, policy, error, footprint)
    return _explained(Judgement(verdict, is_from_outage=True), job)


def _demand(job: Job, user: str | None) -> Demand:
    return replace(demand_of(job.request, user), is_pick=job.has_picked_queue)


def _explained(judgement: Judgement, job: Job) -> Judgement:
    advice = advise(job.request) + job.notes + judgement.verdict.advice
    verdict = structs.replace(judgement.verdict, advice=advice, settings=job.settings)
    return judgement._replace(verdict=verdict)
