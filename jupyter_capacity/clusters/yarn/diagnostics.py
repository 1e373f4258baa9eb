"""What YARN's diagnostics say about an application, in plain words."""

import re
from collections.abc import Iterator

from jupyter_capacity.clusters.yarn.failure_causes import quote, why_it_failed
from jupyter_capacity.clusters.yarn.replies.applications import AppJson
from jupyter_capacity.model.application import ApplicationStatus
from jupyter_capacity.model.problem import Problem
from jupyter_capacity.model.wording import count

# An application waits a moment even on an idle cluster.
_USUAL_WAIT_SECONDS = 3

_OTHER_QUEUE = "or choose another queue."
# The first match wins. Capacity and Fair Scheduler word the same limits differently.
_WAITING_REASONS = {
    r"Queue's AM resource limit exceeded|exceeds maximum AM resource allowed": (
        "queue {queue} has used the share that it keeps for drivers, however empty it looks. "
        f"Wait for another application there to end, {_OTHER_QUEUE}"
    ),
    r"User's AM resource limit exceeded": (
        "your drivers have used your share of queue {queue}. "
        f"Stop one of your other applications there, {_OTHER_QUEUE}"
    ),
    r"User capacity has reached its maximum limit": (
        f"you are at your limit in queue {{queue}}. Stop one of your applications, {_OTHER_QUEUE}"
    ),
    r"The user .{0,200} has reached the maximum limit of runnable": (
        "you have as many applications running as one user may. Stop one of them."
    ),
    r"The queue .{0,600} has reached the maximum limit of runnable": (
        f"queue {{queue}} runs as many applications as it may. Wait for one to end, {_OTHER_QUEUE}"
    ),
    r"cluster resource is empty": "the cluster has no running nodes. Tell its administrator.",
    r"exceeds current queue or its parents maximum": (
        f"queue {{queue}} or one above it is at its cap. Wait for room, {_OTHER_QUEUE}"
    ),
    r"exceeds the available resources of the node": (
        "no node has room for its driver. Wait for room, or ask for a smaller driver."
    ),
    r"waiting for resources to be assigned for AM": (
        f"no room has been found for its driver in queue {{queue}}. Wait for room, {_OTHER_QUEUE}"
    ),
}
_DRIVER_STARTING = re.compile(r"has assigned a container for AM|AM container is launched")
_STATUS: dict[str, ApplicationStatus] = {
    "RUNNING": "Running",
    "FINISHED": "Finished",
    "FAILED": "Failed",
    "KILLED": "Killed",
}


def status_of(application: AppJson) -> ApplicationStatus:
    if application.state == "FINISHED" and application.final_status in _STATUS:
        return _STATUS[application.final_status or ""]
    return _STATUS.get(application.state) or ("Waiting" if _waits(application) else "Starting")


def problems_of(application: AppJson) -> Iterator[Problem]:
    if _waits(application):
        yield Problem("waiting", _why_waiting(application))
    if application.preempted_drivers or application.preempted_executors:
        yield Problem("preempted", _preempted(application))
    if status_of(application) == "Failed":
        yield why_it_failed(application.diagnostics or "")


def _waits(application: AppJson) -> bool:
    return (
        application.state == "ACCEPTED"
        and application.allocated_mib <= 0
        and not application.unmanaged_application
        and not _DRIVER_STARTING.search(application.diagnostics or "")
        and not 0 < application.elapsed_time / 1000 < _USUAL_WAIT_SECONDS
    )


def _why_waiting(application: AppJson) -> str:
    for pattern, reason in _WAITING_REASONS.items():
        if re.search(pattern, application.diagnostics or ""):
            return f"The application is waiting: {reason.format(queue=application.queue)}"
    said = quote(application.diagnostics or "")
    message = f"The application is waiting in queue {application.queue}. {said}"
    if not application.diagnostics:
        message += " One cause that it never names is a limit on applications running at once."
    return message


def _preempted(application: AppJson) -> str:
    lost = ["the driver's container"] if application.preempted_drivers else []
    if application.preempted_executors:
        lost.append(count(application.preempted_executors, "executor"))
    return (
        f"YARN preempted {' and '.join(lost)} to make room for other work, and what they held in "
        "memory is lost. Ask for less, or choose a queue that is protected from preemption."
    )
