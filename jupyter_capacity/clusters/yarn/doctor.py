"""For `doctor`: whether the cluster can be read, what it hides, and how to open that up."""

from collections.abc import Iterable, Iterator, Mapping

from jupyter_capacity.clusters.yarn.connection.address import parse_address
from jupyter_capacity.clusters.yarn.connection.client import ResourceManagerClient
from jupyter_capacity.clusters.yarn.connection.settings import ConnectionSettings
from jupyter_capacity.clusters.yarn.doctor_applications import for_all_users
from jupyter_capacity.clusters.yarn.reader import ClusterReader
from jupyter_capacity.clusters.yarn.snapshot import YarnSnapshot
from jupyter_capacity.model.errors import ClusterError
from jupyter_capacity.model.finding import Finding
from jupyter_capacity.model.wording import listing

_CLUSTER_CHECKS = ("reachability", "authentication", "scheduler")
_DENIALS = ("authentication_failed", "forbidden", "login_page")
_WITH_SCHEDULER_SETTINGS = {
    "running_limits": "the max-parallel-apps that this version does not report",
    "ordering": "each queue's ordering policy and largest container",
    "new_queues": "which queues are made on first use",
}


def findings(
    client: ResourceManagerClient,
    settings: ConnectionSettings,
    problem: ClusterError | None,
    has_many_users: bool,
) -> Iterator[Finding]:
    if problem:
        yield Finding("configuration", "failed", problem.message)
        yield from _skipped(_CLUSTER_CHECKS)
        return
    yield Finding(
        "configuration",
        "ok",
        f"{', '.join(client.urls)}, from {settings.resource_managers_source}.",
    )
    for address in map(parse_address, filter(str.strip, settings.resource_managers)):
        if (address.password or settings.password_file) and not address.is_https:
            message = f"The password goes to {address.url} unencrypted. Use an https:// address."
            yield Finding("configuration", "warning", message)
    yield from _connection(client, settings.user, has_many_users)


def _connection(
    client: ResourceManagerClient, user: str, has_many_users: bool
) -> Iterator[Finding]:
    errors = client.survey()
    codes = {error.code if error else None for error in errors.values()}
    yield from _hosts(errors, has_active=None in codes)
    if not codes & {None, "standby"}:
        yield from _skipped(_CLUSTER_CHECKS[2 if codes.intersection(_DENIALS) else 1 :])
        return
    reader = ClusterReader(client)
    try:
        snapshot = reader.read()
    except ClusterError as error:
        if error.code in _DENIALS:
            yield Finding("authentication", "failed", error.message)
            yield from _skipped(["scheduler"])
        else:
            yield Finding("scheduler", "failed", error.message)
        return
    if client.active_url not in errors:
        yield Finding(
            "reachability",
            "warning",
            f"A standby redirects to {client.active_url}. Add it to CapacityApp.resource_managers.",
        )
    yield Finding("authentication", "ok", f"{client.active_url} lets this account read the queues.")
    leaves = sum(queue.is_leaf for queue in snapshot.queues.values())
    cluster = "a simulated cluster" if snapshot.simulated else f"Hadoop {snapshot.version or ''}"
    yield Finding(
        "scheduler",
        "ok",
        f"The {snapshot.scheduler} scheduler of {cluster.strip()}; "
        f"leaf queues: {leaves}, partitions: {len(snapshot.partitions)}.",
    )
    if not any(partition.node_sizes for partition in snapshot.partitions.values()):
        yield Finding(
            "scheduler",
            "warning",
            "No running workers are listed, so verdicts cannot tell whether a container fits on "
            "one. Check the NodeManagers, and that this account may read /ws/v1/cluster/nodes.",
        )
    for message in blind_spots(reader, snapshot, user):
        yield Finding("hidden", "warning", message)
    if has_many_users:
        yield from for_all_users(client, user, snapshot, reader.settings)


def _hosts(errors: Mapping[str, ClusterError | None], *, has_active: bool) -> Iterator[Finding]:
    denials = []
    for url, error in errors.items():
        if error is None or error.code == "standby":
            yield Finding("reachability", "ok", f"{url} is {'on standby' if error else 'active'}.")
        elif error.code in _DENIALS:
            yield Finding("reachability", "ok", f"{url} answers.")
            denials.append(error)
        else:
            yield Finding("reachability", "warning" if has_active else "failed", error.message)
    for error in denials:
        yield Finding("authentication", "warning" if has_active else "failed", error.message)


def _skipped(checks: Iterable[str]) -> Iterator[Finding]:
    for check in checks:
        yield Finding(check, "skipped", "Fix the failure above first.")


def blind_spots(reader: ClusterReader, snapshot: YarnSnapshot, user: str) -> Iterator[str]:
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


def _scheduler_settings(reader: ClusterReader, snapshot: YarnSnapshot) -> str:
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


def _access_lists(reader: ClusterReader, snapshot: YarnSnapshot, user: str) -> Iterator[str]:
    leaves = [queue for queue, _ in snapshot.places()]
    if not leaves or reader.answers_about_access(leaves[0].path, user):
        return
    until = "until the user's first Spark session, which asks YARN as that user"
    if reader.settings.has_own_authorizer:
        yield f"Another authorizer decides who may submit, so a closed queue looks open {until}."
    elif "scheduler_settings" in snapshot.hidden and not reader.shows_access_lists:
        yield (
            f"This cluster does not show who may submit, so a closed queue looks open {until}. "
            f"No right is needed to know sooner. {reader.settings_remedy}"
        )
    elif any(queue.submitters and queue.submitters.groups for queue in leaves):
        yield f"Some queues admit groups, whose members are not known {until}."
