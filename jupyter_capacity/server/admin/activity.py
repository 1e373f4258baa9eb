"""Decisions and policy changes, for the admin page, Jupyter events and Prometheus."""

from __future__ import annotations

from collections import deque
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jupyter_events import EventLogger
from prometheus_client import Counter, Gauge

from jupyter_capacity.judging.preview import result_of
from jupyter_capacity.policy.store import Change

if TYPE_CHECKING:
    from jupyter_capacity.server.gate import Decision

MAX_DECISIONS = 200
DECISION_EVENT = "https://events.jupyter.org/jupyter_capacity/decision/v1"
POLICY_EVENT = "https://events.jupyter.org/jupyter_capacity/policy/v1"

# Users choose queue names, so those would make a label without bounds. They are in the events.
_DECISIONS = Counter(
    "jupyter_capacity_decisions", "Kernel starts that the gate judged", ["result", "code"]
)
_CHANGES = Counter(
    "jupyter_capacity_policy_changes", "Changes of the policy file seen here", ["action"]
)
_BROKEN = Gauge("jupyter_capacity_policy_broken", "1 if the policy file was broken when last read")


class Activity:
    def __init__(self, events: EventLogger) -> None:
        self.decisions: deque[dict[str, Any]] = deque(maxlen=MAX_DECISIONS)
        """Newest first."""
        self._events = events
        for schema in (Path(__file__).parents[1] / "event_schemas").glob("*.yaml"):
            events.register_event_schema(schema)

    def record_decision(self, decision: Decision) -> None:
        verdict = decision.verdict
        result = result_of(allowed=verdict.allowed, warning=verdict.warning)
        data = {
            "user": decision.user,
            "kernel_name": decision.kernel_name,
            "queue": verdict.queue,
            "partition": verdict.partition,
            "result": result,
            "outcome": verdict.outcome,
            "code": verdict.code,
            "message": verdict.message,
            "waited_seconds": round(decision.waited_seconds, 1),
        }
        self.decisions.appendleft({"when": decision.when, **data})
        _DECISIONS.labels(result, verdict.code).inc()
        self._events.emit(schema_id=DECISION_EVENT, data=data)

    def record_change(self, change: Change) -> None:
        before, after = change.before.document, change.after.document
        _CHANGES.labels(change.action).inc()
        _BROKEN.set(change.after.problem is not None)
        data = {
            "action": change.action,
            "user": change.user,
            "changed_keys": [key for key in after if after[key] != before[key]],
            "policy": after,
            "problem": change.after.problem_message,
        }
        self._events.emit(schema_id=POLICY_EVENT, data=data)
