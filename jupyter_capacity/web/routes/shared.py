"""The routes that belong where admission runs: in the service if there is one, else the server."""

from jupyter_capacity.admission.local import LocalAdmissions
from jupyter_capacity.policy.store import PolicyStore
from jupyter_capacity.queues.holders import HolderLists
from jupyter_capacity.web.route import Route
from jupyter_capacity.web.routes import cluster, policy, records

_OF_THE_POLICY = (
    policy.PolicyRoute,
    policy.PolicyStatusRoute,
    policy.HistoryRoute,
    policy.RestoreRoute,
)
_OF_ADMISSIONS = (
    records.DecisionsRoute,
    records.ExportRoute,
    records.ActivityRoute,
    records.ActivityEntryRoute,
    records.UsageRoute,
    cluster.ConnectionRoute,
)
SHARED_ROUTES = (*_OF_THE_POLICY, *_OF_ADMISSIONS, cluster.IdleHoldersRoute)


def shared_routes(
    admissions: LocalAdmissions, holders: HolderLists, policies: PolicyStore
) -> list[Route]:
    return [
        *(route(policies) for route in _OF_THE_POLICY),
        *(route(admissions) for route in _OF_ADMISSIONS),
        cluster.IdleHoldersRoute(holders),
    ]
