"""The routes that belong where admission runs: in the service if there is one, else the server."""

from jupyter_capacity.admission.local import LocalAdmissions
from jupyter_capacity.policy.store import PolicyStore
from jupyter_capacity.queues.holders import HolderLists
from jupyter_capacity.web.handler import JsonHandler
from jupyter_capacity.web.routes import cluster, policy, records

_OF_THE_POLICY = (
    policy.PolicyHandler,
    policy.PolicyStatusHandler,
    policy.HistoryHandler,
    policy.RestoreHandler,
)
_OF_THE_RECORDS = (
    records.DecisionsHandler,
    records.ExportHandler,
    records.ActivityHandler,
    records.ActivityEntryHandler,
    records.UsageHandler,
)
SHARED_HANDLERS = (
    *_OF_THE_POLICY,
    *_OF_THE_RECORDS,
    cluster.ConnectionHandler,
    cluster.IdleHoldersHandler,
)


def shared_routes(
    admissions: LocalAdmissions,
    holders: HolderLists,
    policies: PolicyStore,
    administrators: policy.Administrators,
) -> dict[type[JsonHandler], dict[str, object]]:
    """Each of `SHARED_HANDLERS`, with its collaborators."""
    return {
        **{
            each: {"policies": policies, "administrators": administrators}
            for each in _OF_THE_POLICY
        },
        **{each: {"admissions": admissions} for each in _OF_THE_RECORDS},
        cluster.ConnectionHandler: {
            "cluster": admissions.cluster,
            "database": admissions.state.database,
        },
        cluster.IdleHoldersHandler: {"holders": holders},
    }
