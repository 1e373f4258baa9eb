"""What a draft policy would do to the cluster as it is now, beside the policy in force."""

from typing import NamedTuple

from msgspec import Struct

from jupyter_capacity.judging.rows import Row, all_rows
from jupyter_capacity.model.forecast import Forecaster, QueueNotFound
from jupyter_capacity.model.verdict import Result, result_of
from jupyter_capacity.policy.rules import Policy


class PolicyEffect(Struct):
    result: Result
    status: str
    hidden: bool


class PreviewRow(Struct):
    queue: str
    partition: str
    used_percent: float | None
    today: PolicyEffect
    draft: PolicyEffect


class Comparison(NamedTuple):
    rows: list[PreviewRow]
    unmatched_rules: list[int]
    default_queue_problem: str | None


def compare_policies(forecaster: Forecaster, today: Policy, draft: Policy) -> Comparison:
    """Hidden queues count too: they can still be asked for by name, and so be refused."""
    if unchanged := draft == today:
        draft = today  # It has already matched its rules to every queue.
    rows_today = all_rows(forecaster, today, with_hidden=True)
    rows_draft = rows_today if unchanged else all_rows(forecaster, draft, with_hidden=True)
    rows = [
        PreviewRow(
            row.queue, row.partition, row.used_percent, _effect(row, today), _effect(after, draft)
        )
        for row, after in zip(rows_today, rows_draft, strict=True)
    ]
    unmatched = [
        index
        for index, rule in enumerate(draft.rules)
        if not any(rule.matches(row.queue, row.partition) for row in rows)
    ]
    return Comparison(rows, unmatched, _lookup_problem(forecaster, draft.default_queue))


def _effect(row: Row, policy: Policy) -> PolicyEffect:
    result = result_of(allowed=row.allowed, warning=row.warning)
    return PolicyEffect(result, row.status, policy.for_queue(row.queue, row.partition).hidden)


def _lookup_problem(forecaster: Forecaster, name: str) -> str | None:
    try:
        if name:
            forecaster.find_queue(name)
    except QueueNotFound as error:
        return error.message
    return None
