"""What YARN's diagnostics say about an application, in plain words."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal

from jupyter_capacity.model.verdict import Advice
from jupyter_capacity.model.wording import count
from jupyter_capacity.yarn.applications import Application

# An application waits a moment even on an idle cluster.
_USUAL_WAIT_SECONDS = 3
_QUOTED_CHARACTERS = 300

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
_MEMORY_KILL = re.compile(
    r"running (\d+B )?beyond (the ')?(physical|virtual)'? memory limit"
    r"|exceeding (physical |virtual )?memory limits|exitCode: -10[34]\b",
    re.IGNORECASE,
)
ApplicationStatus = Literal["Starting", "Waiting", "Running", "Finished", "Failed", "Killed"]
_STATUS: dict[str, ApplicationStatus] = {
    "RUNNING": "Running",
    "FINISHED": "Finished",
    "FAILED": "Failed",
    "KILLED": "Killed",
}


def status_of(application: Application) -> ApplicationStatus:
    if application.state == "FINISHED" and application.final_status in _STATUS:
        return _STATUS[application.final_status]
    return _STATUS.get(application.state) or ("Waiting" if _waits(application) else "Starting")


def problems_of(application: Application, lost_executors: Sequence[str] = ()) -> Iterator[Advice]:
    """`lost_executors` holds Spark's reason for each executor that it lost."""
    if _waits(application):
        yield Advice("waiting", _why_waiting(application))
    if application.preempted_drivers or application.preempted_executors:
        yield Advice("preempted", _preempted(application))
    if killed := sum(bool(_MEMORY_KILL.search(reason)) for reason in lost_executors):
        yield Advice(
            "killed_for_memory",
            f"YARN killed {count(killed, 'executor')} for using more memory than was asked for. "
            "Raise spark.executor.memoryOverhead, or split the data into more partitions.",
        )
    if status_of(application) == "Failed":
        yield _failure(application)


def _waits(application: Application) -> bool:
    return (
        application.state == "ACCEPTED"
        and not application.allocated.memory_mib
        and not _DRIVER_STARTING.search(application.diagnostics)
        and not 0 < application.elapsed_seconds < _USUAL_WAIT_SECONDS
    )


def _why_waiting(application: Application) -> str:
    for pattern, reason in _WAITING_REASONS.items():
        if re.search(pattern, application.diagnostics):
            return f"The application is waiting: {reason.format(queue=application.queue)}"
    message = f"The application is waiting in queue {application.queue}. {_quote(application)}"
    if not application.diagnostics:
        message += " One cause that it never names is a limit on applications running at once."
    return message


def _preempted(application: Application) -> str:
    lost = ["the driver's container"] if application.preempted_drivers else []
    if application.preempted_executors:
        lost.append(count(application.preempted_executors, "executor"))
    return (
        f"YARN preempted {' and '.join(lost)} to make room for other work, and what they held in "
        "memory is lost. Ask for less, or choose a queue that is protected from preemption."
    )


def _failure(application: Application) -> Advice:
    if _MEMORY_KILL.search(application.diagnostics):
        return Advice(
            "killed_for_memory",
            "The application failed because YARN killed one of its containers for using more "
            f"memory than was asked for. Raise {_overhead_setting(application)}.",
        )
    return Advice("failed", f"The application failed. {_quote(application)}")


def _overhead_setting(application: Application) -> str:
    if "AM Container" in application.diagnostics:
        return "spark.driver.memoryOverhead (in client mode, spark.yarn.am.memoryOverhead)"
    return "spark.executor.memoryOverhead"


def _quote(application: Application) -> str:
    text = " ".join(application.diagnostics[: 2 * _QUOTED_CHARACTERS].split())
    if len(text) > _QUOTED_CHARACTERS:
        text = f"{text[:_QUOTED_CHARACTERS]}..."
    return f"YARN says: {text}" if text else "YARN gives no reason."
