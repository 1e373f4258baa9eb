"""What a draft policy would do to the cluster as it is now, beside today's policy."""

from dataclasses import replace
from typing import Any

from jupyter_capacity.judging.rows import overview
from jupyter_capacity.model.demand import Demand
from jupyter_capacity.model.errors import CapacityError
from jupyter_capacity.model.snapshot import Snapshot
from jupyter_capacity.policy.rules import Policy
from jupyter_capacity.yarn.forecast.lookup import find_queue


def preview(snapshot: Snapshot, today: Policy, draft: Policy) -> dict[str, Any]:
    """For a start without a size, as the picker first shows it."""
    if unchanged := draft == today:
        draft = today  # Which has its rules resolved already.
    rows_today = _every_row(snapshot, today)
    rows_draft = rows_today if unchanged else _every_row(snapshot, draft)
    rows = [
        {
            "queue": before["queue"],
            "partition": before["partition"],
            "used_percent": before["used_percent"],
            "today": _effect(before, today),
            "draft": _effect(after, draft),
        }
        for before, after in zip(rows_today, rows_draft, strict=True)
    ]
    return {
        "rows": rows,
        "unmatched_rules": [
            index
            for index, rule in enumerate(draft.rules)
            if not any(rule.matches(row["queue"], row["partition"]) for row in rows)
        ],
        "default_queue_problem": _lookup_problem(snapshot, draft.default_queue),
    }


def _every_row(snapshot: Snapshot, policy: Policy) -> list[dict[str, Any]]:
    """Hidden queues too: they can still be asked for by name, and so be refused."""
    if policy.defaults.hidden or any(rule.overrides.get("hidden") for rule in policy.rules):
        rules = (
            replace(rule, overrides=rule.overrides | {"hidden": False}) for rule in policy.rules
        )
        policy = replace(
            policy, defaults=replace(policy.defaults, hidden=False), rules=tuple(rules)
        )
    return overview(snapshot, Demand(""), policy)


def _effect(row: dict[str, Any], policy: Policy) -> dict[str, Any]:
    return {
        "result": result_of(allowed=row["allowed"], warning=row["warning"]),
        "status": row["status"],
        "hidden": policy.for_queue(row["queue"], row["partition"]).hidden,
    }


def result_of(*, allowed: bool, warning: bool) -> str:
    return "refused" if not allowed else "warned" if warning else "allowed"


def _lookup_problem(snapshot: Snapshot, name: str) -> str | None:
    try:
        if name:
            find_queue(snapshot, name)
    except CapacityError as error:
        return error.message
    return None
