"""The record of which starts and sessions went ahead and which did not."""

import time
from collections import deque
from collections.abc import Callable
from typing import Literal

from msgspec import Struct

from jupyter_capacity.model.log import Log
from jupyter_capacity.model.verdict import Outcome, Result, Verdict, result_of

MAX_DECISIONS = 200

Moment = Literal["start", "session", "wait"]
_SUBJECTS = {"start": "a kernel", "session": "a Spark session", "wait": "a job"}


class Decision(Struct, frozen=True):
    when: float
    """Seconds since the epoch."""
    user: str | None
    kernel_name: str
    queue: str
    partition: str | None
    result: Result
    outcome: Outcome
    code: str
    message: str
    waited_seconds: float
    moment: Moment
    """A kernel's start, a Spark session being built, or `wait_for_room`."""


class DecisionLog:
    def __init__(self, log: Log) -> None:
        self.latest: deque[Decision] = deque(maxlen=MAX_DECISIONS)
        """Newest first."""
        self.observers: list[Callable[[Decision], None]] = []
        self._log = log

    def record(
        self, user: str | None, kernel_name: str, verdict: Verdict, waited: float, moment: Moment
    ) -> None:
        facts = _SUBJECTS[moment], verdict.code, verdict.message
        if not verdict.allowed:
            self._log.info("Refused %s (%s): %s", *facts)
        elif verdict.warning:
            self._log.warning("Starting %s anyway (%s): %s", *facts)
        decision = Decision(
            time.time(),
            user,
            kernel_name,
            verdict.queue,
            verdict.partition,
            result_of(allowed=verdict.allowed, warning=verdict.warning),
            verdict.outcome,
            verdict.code,
            verdict.message,
            round(waited, 1),
            moment,
        )
        self.latest.appendleft(decision)
        for observe in self.observers:
            try:
                observe(decision)
            except Exception:
                self._log.exception("Recording a decision failed.")
