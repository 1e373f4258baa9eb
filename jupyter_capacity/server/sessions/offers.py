"""The ways forward for a session, held against what YARN has really given it."""

from jupyter_capacity.model.application import Application
from jupyter_capacity.model.verdict import Alternative, Verdict


def fewer_executors(
    verdict: Verdict, application: Application | None, offered: int | None
) -> int | None:
    """The number to offer, given the one that has been `offered` so far.

    While executors arrive, the queue's figures lag behind the application's and the forecast
    swings. So a running session gets a new number only when the two agree.
    """
    now, is_partial = verdict.executors_now, verdict.outcome == "partial"
    started = application.executors if application and application.is_running else None
    if started is None or started == now:
        return now if is_partial else None
    return offered if offered and started <= offered <= now else None


def better_places(verdict: Verdict, application: Application | None) -> tuple[Alternative, ...]:
    """For a session that has been submitted, and so has a share of its queue to lose."""
    if verdict.outcome == "fits":
        return ()
    here = max(verdict.executors_now, (application.executors if application else None) or 0)
    return tuple(each for each in verdict.alternatives if each.starts_more_than(here))
