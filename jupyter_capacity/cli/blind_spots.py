"""For `doctor`: what this cluster does not show, what that costs, and how to open it up."""

from collections.abc import Iterator

from jupyter_capacity.clusters.yarn.reader import ClusterReader
from jupyter_capacity.clusters.yarn.versions import Release
from jupyter_capacity.model.snapshot import Snapshot
from jupyter_capacity.model.wording import listing

_WITH_SCHEDULER_SETTINGS = {
    "running_limits": "the max-parallel-apps that this version does not report",
    "ordering": "each queue's ordering policy and largest container",
    "new_queues": "which queues are made on first use",
}


def blind_spots(reader: ClusterReader, snapshot: Snapshot, user: str) -> Iterator[str]:
    if "settings" in snapshot.hidden:
        yield (
            "The ResourceManager's settings are hidden: a label for drivers, whether access lists "
            "are enforced, and the step of container sizes. Let this account read /conf, which "
            "Knox does not serve, and which hadoop.security.instrumentation.requires.admin closes."
        )
    if "labels" in snapshot.hidden:
        yield (
            "Which labels lend their idle room is hidden, so none is counted on. Let this account "
            "read /ws/v1/cluster/get-node-labels."
        )
    if "scheduler_settings" in snapshot.hidden:
        yield _scheduler_settings(reader, snapshot)
    elif snapshot.queue_rules and any(rule.unknowable for rule in snapshot.queue_rules.rules):
        yield (
            "Some queue rules depend on groups or the like, which YARN does not show. A job that "
            "reaches such a rule gets `unknown`. Rules by user name are followed."
        )
    if snapshot.scheduler != "fifo" and snapshot.enforces_access_lists:
        yield from _access_lists(reader, snapshot, user)


def _scheduler_settings(reader: ClusterReader, snapshot: Snapshot) -> str:
    if snapshot.scheduler == "fair":
        unknown = ["placement rules", "each queue's maxAMShare"]
    else:
        unknown = ["queue mappings", "each user's max-parallel-apps"]
        unknown += [
            text for name, text in _WITH_SCHEDULER_SETTINGS.items() if name in snapshot.hidden
        ]
    return (
        f"The scheduler's settings are hidden: {listing(unknown)}. A job that names a queue is "
        f"taken to stay in it. {reader.settings_remedy}"
    )


def _access_lists(reader: ClusterReader, snapshot: Snapshot, user: str) -> Iterator[str]:
    if not Release.of(snapshot.version).answers_access_checks:
        if "scheduler_settings" in snapshot.hidden:
            yield "This version does not say who may submit. The scheduler's settings would."
        else:
            yield "This version does not say who may submit, so lists with groups are not checked."
        return
    leaf = next((queue for queue, _ in snapshot.places()), None)
    if leaf and reader.may_submit(leaf.path, user) is None:
        yield (
            "Who may submit is hidden, so a queue may look open to a user whom it rejects. The "
            "ResourceManager tells only a queue's administrators: add this account to root's "
            "administer list, which also lets it kill any job."
        )
