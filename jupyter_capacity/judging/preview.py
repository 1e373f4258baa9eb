"""What a draft policy would do to the cluster as it is now, beside the policy in force."""

from collections.abc import Callable
from typing import NamedTuple

from msgspec import Struct

from jupyter_capacity.judging.rows import Row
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
    """Under the policy in force."""
    draft: PolicyEffect


class Comparison(NamedTuple):
    rows: list[PreviewRow]
    unmatched_rules: list[int]


def compare_policies(
    rows_under: Callable[[Policy], list[Row]], today: Policy, draft: Policy
) -> Comparison:
    if unchanged := draft == today:
        draft = today  # It has already matched its rules to every queue.
    rows_today = rows_under(today)
    rows_draft = rows_today if unchanged else rows_under(draft)
    rows = [
        PreviewRow(
            row.queue, row.partition, row.used_percent, _effect(row, today), _effect(after, draft)
        )
        for row, after in zip(rows_today, rows_draft, strict=True)
    ]
    return Comparison(rows, draft.unmatched_rules((row.queue, row.partition) for row in rows))


def _effect(row: Row, policy: Policy) -> PolicyEffect:
    result = result_of(allowed=row.allowed, warning=row.warning)
    return PolicyEffect(result, row.status, policy.for_queue(row.queue, row.partition).hidden)


def default_queue_problem(forecaster: Forecaster, name: str) -> str | None:
    """Why no job could ever start there."""
    if not name:
        return None
    try:
        prediction = forecaster.forecast(forecaster.find_queue(name), None).prediction
    except QueueNotFound as error:
        return error.message
    return prediction.message if prediction.outcome == "never" else None
