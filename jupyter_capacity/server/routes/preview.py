"""The route that shows what a draft policy would do."""

import asyncio
from dataclasses import replace
from typing import ClassVar

from msgspec import Struct

from jupyter_capacity.admission.interface import Admissions
from jupyter_capacity.admission.view import View
from jupyter_capacity.clusters.snapshots import Status
from jupyter_capacity.judging.preview import (
    Comparison,
    PreviewRow,
    compare_policies,
    default_queue_problem,
)
from jupyter_capacity.judging.rows import Row, listed_places
from jupyter_capacity.model.demand import Demand
from jupyter_capacity.model.experience import NO_EXPERIENCE
from jupyter_capacity.model.snapshot import Snapshot
from jupyter_capacity.policy.document import (
    Document,
    InvalidPolicy,
    PolicyDocument,
    check_document,
    policy_of,
)
from jupyter_capacity.policy.rules import Policy, names_kernel
from jupyter_capacity.queues.table import judged_rows
from jupyter_capacity.records.replay import PastWeek
from jupyter_capacity.server.handler import ServerHandler
from jupyter_capacity.server.jupyter_internals import kernelspec_names
from jupyter_capacity.web.route import Route, operation


class Preview(Struct):
    status: Status
    rows: list[PreviewRow]
    """One per leaf queue and partition, hidden ones included."""
    unmatched_rules: list[int]
    """Indexes of the rules that match no row."""
    default_queue_problem: str | None
    past_week: PastWeek | None
    """With the service, only for an administrator."""
    unmatched_kernels: list[str]
    """The entries of `require_pick` that match none of this server's kernelspecs."""


class PreviewRoute(Route):
    path = "policy/preview"
    auth_actions: ClassVar = {"POST": "read"}
    admissions: Admissions

    @operation(body=PolicyDocument, raises=[InvalidPolicy])
    async def post(self, handler: ServerHandler) -> Preview:
        """What a draft would do to a start without a size, beside the policy in force."""
        draft = check_document(handler.json_object())
        view = await self.admissions.view(handler.caller())
        past_week, globs = await self.admissions.past_week(draft), draft["require_pick"]
        names = await kernelspec_names(handler.kernel_manager) if globs else []
        unmatched = [g for g in globs if names and not any(names_kernel(g, e) for e in names)]
        preview = Preview(view.reading.status, [], [], None, past_week, unmatched)
        if index := view.index:
            comparison = await asyncio.to_thread(_compare, index.snapshot, view, draft)
            preview.rows, preview.unmatched_rules = comparison
            forecaster = index.forecaster(Demand(""))
            preview.default_queue_problem = default_queue_problem(
                forecaster, draft["default_queue"]
            )
        return preview


def _compare(snapshot: Snapshot, view: View, draft: Document) -> Comparison:
    """For anybody. Hidden queues count too: they can be asked for by name, and so be refused."""
    places, view = (
        listed_places(snapshot, None),
        replace(view, user=None, experience=NO_EXPERIENCE),
    )

    def rows_under(policy: Policy) -> list[Row]:
        return judged_rows(replace(view, policy=policy), Demand(""), places)

    return compare_policies(rows_under, view.policy, policy_of(draft))
