"""Waiting for room on behalf of a program, which has no page to poll for it."""

import asyncio
import math
import time
from dataclasses import replace

from jupyter_capacity.admission.interface import Admission, Admissions, Caller, Inquiry, Refused
from jupyter_capacity.admission.lines import FOR_WANT_OF_WORKERS, HOPE_SECONDS
from jupyter_capacity.clusters.snapshots import BRIEF_OUTAGE_SECONDS
from jupyter_capacity.model.verdict import Verdict

_RECHECK_SECONDS = 1


async def admit_when_free(
    admissions: Admissions, caller: Caller, inquiry: Inquiry, timeout_seconds: float | None
) -> Admission:
    """Waits in line while waiting may help; the policy then decides. Raises `Refused`."""
    inquiry = replace(inquiry, moment="wait", wait_seconds=0)
    give_up_at = time.monotonic() + (math.inf if timeout_seconds is None else timeout_seconds)

    def has_time() -> bool:
        return time.monotonic() < give_up_at

    # A policy that only warns would end the wait at once, with no room to be had.
    full_at = -math.inf
    while has_time():
        verdict = await admissions.verdict(caller, inquiry)
        if verdict.allowed and verdict.waiting_may_help:
            full_at = time.monotonic()
        elif not (verdict.allowed and time.monotonic() - full_at < _patience_seconds(verdict)):
            break
        await asyncio.sleep(_RECHECK_SECONDS)

    wait = await admissions.join(caller, inquiry, in_line=True)
    try:
        while True:
            while wait.state == "waiting" and has_time():
                wait = await admissions.poll(caller, wait.id, hold=True)
            if wait.state == "refused":
                raise Refused(wait.verdict)
            try:
                return await admissions.admit(caller, inquiry, replaces=wait.id)
            except Refused as refusal:
                if not (refusal.verdict.waiting_may_help and has_time()):
                    raise
            wait = await admissions.poll(caller, wait.id, hold=True)
    finally:
        await admissions.leave(caller, wait.id)


def _patience_seconds(verdict: Verdict) -> float:
    """Neither an outage nor a lack of workers is news of room."""
    if verdict.code in FOR_WANT_OF_WORKERS:
        return HOPE_SECONDS
    return BRIEF_OUTAGE_SECONDS if verdict.outcome == "unknown" else 0
