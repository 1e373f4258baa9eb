"""Decisions, policy changes and the state file's health, as events and Prometheus metrics."""

from pathlib import Path

import msgspec
from jupyter_events import EventLogger
from prometheus_client import Counter, Gauge

from jupyter_capacity.policy.store import Change
from jupyter_capacity.records.decisions import Decision
from jupyter_capacity.records.state import State

DECISION_EVENT = "https://events.jupyter.org/jupyter_capacity/decision/v1"
POLICY_EVENT = "https://events.jupyter.org/jupyter_capacity/policy/v1"

# Users choose queue names, so those would make a label without bounds. They are in the events.
_DECISIONS = Counter(
    "jupyter_capacity_decisions", "Starts, sessions and waits that were judged", ["result", "code"]
)
_CHANGES = Counter(
    "jupyter_capacity_policy_changes", "Changes of the policy file seen here", ["action"]
)
_BROKEN = Gauge("jupyter_capacity_policy_broken", "1 if the policy file was broken when last read")
_STATE_BROKEN = Gauge("jupyter_capacity_state_broken", "1 while the state file cannot be used")


class Monitoring:
    def __init__(self, events: EventLogger) -> None:
        self._events = events
        for schema in Path(__file__).with_name("event_schemas").glob("*.yaml"):
            events.register_event_schema(schema)

    def watch(self, state: State) -> None:
        state.decisions.observers.append(self._record_decision)
        _STATE_BROKEN.set_function(lambda: state.database.problem is not None)

    def _record_decision(self, decision: Decision) -> None:
        _DECISIONS.labels(decision.result, decision.code).inc()
        data = msgspec.structs.asdict(decision)
        del data["when"]  # An event has a time of its own.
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
