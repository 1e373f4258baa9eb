"""The one pure function whose answer the picker, the command line and the gate all show."""

from jupyter_capacity.judging.alternatives import describe_alternative, find_alternatives
from jupyter_capacity.judging.ruling import Ruling, rule_on
from jupyter_capacity.model.demand import Demand
from jupyter_capacity.model.errors import CapacityError
from jupyter_capacity.model.snapshot import DEFAULT_PARTITION, Rounding, Snapshot
from jupyter_capacity.model.verdict import Claim, Verdict
from jupyter_capacity.policy.rules import Policy, QueuePolicy
from jupyter_capacity.yarn.forecast.lookup import find_queue, submit_name
from jupyter_capacity.yarn.forecast.placement import Containers, Placement, Trial


def judge(snapshot: Snapshot, demand: Demand, policy: Policy) -> Verdict:
    trial = Trial(snapshot, demand)
    try:
        queue = find_queue(snapshot, demand.queue)
    except CapacityError as error:
        return _without_queue(demand, policy, error, trial)

    placement = Placement(trial, queue, demand.partition)
    partition = placement.partition
    settings = policy.for_queue(queue.path, partition)
    ruling = rule_on(placement, settings)
    has_better = ruling.objects or ruling.cautions
    alternatives = find_alternatives(trial, policy, (queue.path, partition)) if has_better else ()
    message = ruling.message
    if ruling.objects and alternatives:
        message += f" {describe_alternative(snapshot, alternatives[0])}"
    elif ruling.objects and ruling.outcome != "never":
        message += " No other queue can start this now; try again later."
    driver, executor, executors = placement.billed
    if ruling.outcome == "partial":
        executors = ruling.executors_now
    return Verdict(
        outcome=ruling.outcome,
        allowed=ruling.allowed(settings),
        code=ruling.code,
        message=message,
        queue=queue.path,
        partition=partition,
        warning=ruling.warning(settings),
        waiting_may_help=ruling.objects and _can_improve(placement, ruling),
        alternatives=alternatives,
        footprint=placement.billed.total,
        executors_now=ruling.executors_now,
        applications_ahead=queue.waiting_applications,
        preemption=ruling.preemption,
        note=settings.note,
        contact_url=settings.contact_url,
        submit_name=submit_name(snapshot, queue),
        claim=None
        if ruling.outcome == "never"
        else Claim(queue.path, partition, demand.user, driver, executor, executors),
    )


def unknown_verdict(demand: Demand, policy: Policy, error: CapacityError) -> Verdict:
    """The verdict when the cluster could not be read."""
    return _without_queue(demand, policy, error, None)


def _can_improve(placement: Placement, ruling: Ruling) -> bool:
    if ruling.code == "borrowed_capacity" and placement.share.guarantee is not None:
        return placement.total.fits_in(placement.share.guarantee)
    return ruling.outcome != "never"


def _without_queue(
    demand: Demand, policy: Policy, error: CapacityError, trial: Trial | None
) -> Verdict:
    settings = policy.for_queue(demand.queue, demand.partition or DEFAULT_PARTITION)
    ruling = _rule_without_queue(error, settings, trial)
    rounding = trial.snapshot.rounding if trial else Rounding()
    asked = (demand.queue, demand.partition or DEFAULT_PARTITION)
    return Verdict(
        outcome=ruling.outcome,
        allowed=ruling.allowed(settings),
        code=ruling.code,
        message=ruling.message,
        queue=demand.queue,
        partition=demand.partition,
        warning=ruling.warning(settings),
        alternatives=find_alternatives(trial, policy, asked) if trial else (),
        footprint=Containers.rounded(demand, rounding).total,
        note=settings.note,
        contact_url=settings.contact_url,
    )


def _rule_without_queue(error: CapacityError, settings: QueuePolicy, trial: Trial | None) -> Ruling:
    # Where a bare name means a child of the root, the scheduler may create it instead.
    if error.code == "ambiguous_queue" and trial and not trial.snapshot.names_start_below_root:
        return Ruling("never", error.code, error.message, objects=True)
    if settings.when_unknown == "refuse":
        message = f"{error.message} The policy refuses a start that cannot be checked."
        return Ruling("unknown", error.code, message, objects=True)
    return Ruling("unknown", error.code, error.message, cautions=True)
