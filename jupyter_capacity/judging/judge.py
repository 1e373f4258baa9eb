"""The one pure function whose answer the picker, the command line and the gate all show."""

from jupyter_capacity.judging.alternatives import describe_alternative, find_alternatives
from jupyter_capacity.judging.ruling import Ruling, rule_on
from jupyter_capacity.judging.threshold import fullest_percent
from jupyter_capacity.model.demand import Demand
from jupyter_capacity.model.errors import CapacityError
from jupyter_capacity.model.forecast import (
    Forecast,
    Forecaster,
    NoForecast,
    Prediction,
    QueueNotFound,
)
from jupyter_capacity.model.resources import NOTHING, Resources
from jupyter_capacity.model.snapshot import DEFAULT_PARTITION
from jupyter_capacity.model.verdict import Alternative, Amount, Claim, Judgement, Verdict
from jupyter_capacity.policy.rules import Policy


def judge(forecaster: Forecaster, policy: Policy, *, is_brief: bool = False) -> Judgement:
    """A brief one skips the search for alternatives, which is most of a refusal's cost."""
    demand = forecaster.demand
    try:
        forecast = forecaster.forecast_as_asked()
    except QueueNotFound as error:
        asked = demand.queue, demand.partition or DEFAULT_PARTITION
        others = find_alternatives(forecaster, policy, asked, error.meant)
        return Judgement(unforecast_verdict(demand, policy, error, forecaster.footprint(), others))

    queue = forecast.destination.queue
    place = queue.path, forecast.destination.partition
    queue_policy = policy.for_queue(*place)
    ruling = rule_on(forecast, queue_policy)
    prediction, is_refusal = ruling.prediction, ruling.refuses_if_enforced
    is_searched = ruling.has_concern and not is_brief
    here = 0 if is_refusal else prediction.executors_now
    alternatives = (
        find_alternatives(forecaster, policy, place, executors_here=here) if is_searched else ()
    )
    message = prediction.message
    if is_refusal and alternatives:
        message += f" {describe_alternative(forecaster.snapshot, alternatives[0])}"
    elif is_refusal and is_searched and prediction.outcome != "never":
        message += " No other queue can start this now; try again later."
    verdict = Verdict(
        prediction.outcome,
        ruling.allowed(queue_policy),
        prediction.code,
        message,
        *place,
        warning=ruling.warning(queue_policy),
        waiting_may_help=is_refusal and _can_improve(forecast, prediction),
        alternatives=alternatives,
        footprint=Amount(*forecast.containers.total),
        executors_now=prediction.executors_now,
        applications_ahead=queue.waiting_applications,
        preemption=forecast.preemption,
        advice=forecast.notes,
        note=queue_policy.note,
        contact_url=queue_policy.contact_url,
    )
    driver, executor, executors = forecast.containers
    filled = forecast.lender or forecast.destination
    if prediction.outcome == "partial":
        executors = prediction.executors_now
    elif prediction.outcome != "fits" and filled.free is not None:
        # A job that waits cannot pass its queue's cap, so it takes no more from the parents.
        executors = min(executors, forecaster.snapshot.counted(executor).count_in(filled.free))
    partition = filled.partition
    claim = Claim(
        queue.path, partition, demand.user, driver, executor, executors, forecast.driver_partition
    )
    return Judgement(
        verdict,
        None if prediction.outcome == "never" else claim,
        forecast.submit_name,
        not forecast.destination.needs_label,
        fullest_percent(forecast),
    )


def unforecast_verdict(
    demand: Demand,
    policy: Policy,
    error: CapacityError,
    footprint: Resources = NOTHING,
    alternatives: tuple[Alternative, ...] = (),
) -> Verdict:
    """For a cluster that cannot be read, a queue that it lacks, or a job that is at fault."""
    queue_policy = policy.for_queue(demand.queue, demand.partition or DEFAULT_PARTITION)
    prediction = Prediction("unknown", error.code, error.message)
    if isinstance(error, NoForecast) and error.is_rejected:
        ruling = Ruling(prediction._replace(outcome="never"), refuses_if_enforced=True)
    elif queue_policy.when_unknown == "refuse":
        message = f"{error.message} The policy refuses a start that cannot be checked."
        ruling = Ruling(prediction._replace(message=message), refuses_if_enforced=True)
    else:
        ruling = Ruling(prediction, refuses_if_enforced=False, needs_caution=True)
    return Verdict(
        ruling.prediction.outcome,
        ruling.allowed(queue_policy),
        error.code,
        ruling.prediction.message,
        demand.queue,
        demand.partition,
        warning=ruling.warning(queue_policy),
        alternatives=alternatives,
        footprint=Amount(*footprint),
        note=queue_policy.note,
        contact_url=queue_policy.contact_url,
    )


def _can_improve(forecast: Forecast, prediction: Prediction) -> bool:
    guarantee = forecast.destination.share.guarantee
    if prediction.code == "borrowed_capacity" and guarantee is not None:
        return forecast.added.fits_in(guarantee)
    return prediction.outcome != "never"
