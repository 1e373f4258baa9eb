"""The record of which starts went ahead and which did not."""

import time
from collections import deque
from collections.abc import Callable

from msgspec import Struct

from jupyter_capacity.model.log import Log
from jupyter_capacity.model.verdict import Outcome, Result, Verdict, result_of

MAX_DECISIONS = 200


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


class DecisionLog:
    def __init__(self, log: Log) -> None:
        self.latest: deque[Decision] = deque(maxlen=MAX_DECISIONS)
        """Newest first."""
        self.observers: list[Callable[[Decision], None]] = []
        self._log = log

    def record(self, user: str | None, kernel_name: str, verdict: Verdict, waited: float) -> None:
        if not verdict.allowed:
            self._log.info("Refused a kernel (%s): %s", verdict.code, verdict.message)
        elif verdict.warning:
            self._log.warning("Starting a kernel anyway (%s): %s", verdict.code, verdict.message)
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
        )
        self.latest.appendleft(decision)
        for observe in self.observers:
            try:
                observe(decision)
            except Exception:
                self._log.exception("Recording a decision failed.")
