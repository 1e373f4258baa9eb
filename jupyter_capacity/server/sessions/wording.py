"""What the note under a cell says."""

from jupyter_capacity.model.application import Application
from jupyter_capacity.model.verdict import Verdict
from jupyter_capacity.model.wording import count
from jupyter_capacity.spark.request import Request

MESSAGE_BY_STATE = {
    "judging": "The cluster is being asked about this session.",
    "moving": "Withdrawing this application, to build the session as you chose.",
    "stopped": "The session will be built as you chose when its cell runs again.",
    "ended": "This session has ended.",
}
INTERRUPTED = "The cell was interrupted, so its application is withdrawn."
STILL_BUSY = (
    "The session will be built as you chose once the kernel is free. Interrupt it to go on."
)
AS_CHOSEN = "This differs from the code, as you chose."


def not_started(verdict: Verdict, is_held: bool, was_tried: bool) -> str:
    if is_held:
        return f"Spark waits for room before it submits. {verdict.message}"
    lead = "Spark could not start the session." if was_tried else "Spark has submitted nothing."
    return f"{lead} {verdict.message}"


def under_way(verdict: Verdict, application: Application | None, executors: int) -> str:
    if application and application.is_running:
        if (started := application.executors) is None:
            return f"The session has started. {verdict.message}"
        # What has started is known, so the forecast's own count is left out.
        wanted = count(executors, "executor")
        forecast = f"{verdict.executors_now:,} of {wanted} would start now. "
        reason = verdict.message.removeprefix(forecast)
        remark = "" if verdict.outcome == "fits" else " This session's own room counts as free."
        return f"Started: {started:,} of {wanted}. {reason}{remark}"
    if verdict.outcome == "wait":
        return f"Spark is waiting for room. {verdict.message}"
    if verdict.outcome == "never":
        return f"YARN cannot run this session. {verdict.message}"
    return why_yarn_holds(application) or f"Spark is starting the session. {verdict.message}"


def why_yarn_holds(application: Application | None) -> str | None:
    problems = application.problems if application else ()
    return next((each.message for each in problems if each.code == "waiting"), None)


def running(verdict: Verdict, application: Application, request: Request) -> str:
    size = (
        "" if application.executors is None else f" with {count(application.executors, 'executor')}"
    )
    size = " with dynamic allocation" if request.dynamic_allocation else size
    text = f"The session is running in queue {application.queue}{size}."
    if verdict.warning and verdict.preemption == "borrowed":
        return f"{text} Part of that is borrowed, and YARN may take it back at any time."
    return text
