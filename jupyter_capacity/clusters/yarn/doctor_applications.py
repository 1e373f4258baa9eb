"""For `doctor`: tries what notes, holders and clean-up need, on the applications that run now."""

import os
from collections.abc import Iterator

from jupyter_capacity.clusters.drivers import why_unseen
from jupyter_capacity.clusters.yarn.account import hadoop_account
from jupyter_capacity.clusters.yarn.applications import applications_in_states
from jupyter_capacity.clusters.yarn.connection.client import ResourceManagerClient
from jupyter_capacity.clusters.yarn.proxy import ProxiedDriver
from jupyter_capacity.clusters.yarn.settings.cluster import ClusterSettings
from jupyter_capacity.clusters.yarn.snapshot import YarnSnapshot
from jupyter_capacity.model.application import Application
from jupyter_capacity.model.errors import ClusterError
from jupyter_capacity.model.finding import Finding
from jupyter_capacity.spark.driver.api import SparkApi

_CHECK = "applications"
_DRIVERS_TRIED = 3


def as_one_user(client: ResourceManagerClient, reader: str) -> Iterator[Finding]:
    """`reader` is the name that this server gives to the web port."""
    try:
        listed = applications_in_states(client, "ACCEPTED,RUNNING")
    except ClusterError as error:
        lost = "so it explains no slow stage, and ends nothing that a kernel leaves"
        yield Finding(_CHECK, "warning", f"This server cannot list them, {lost}. {error.message}")
        return
    submitter = hadoop_account(os.environ)
    own = [each for each in listed if each.user == submitter]
    yield from _own(own, submitter, reader)
    yield _drivers(client, own)


def for_all_users(
    client: ResourceManagerClient, user: str, snapshot: YarnSnapshot, settings: ClusterSettings
) -> Iterator[Finding]:
    try:
        listed = applications_in_states(client, "ACCEPTED,RUNNING")
    except ClusterError as error:
        yield Finding(
            _CHECK,
            "warning",
            f"They cannot be listed, so there are no notes or holders. {error.message}",
        )
        return
    has_ticket = settings.text("hadoop.http.authentication.type") == "kerberos"
    reader = (hadoop_account(os.environ) if has_ticket else None) or user
    yield _others(listed, reader, snapshot, settings)
    yield _drivers(client, listed)


def _own(own: list[Application], submitter: str | None, reader: str) -> Iterator[Finding]:
    if submitter is None:
        message = "Hadoop wants a Kerberos ticket, and there is none. Run kinit."
        yield Finding("account", "warning", message)
        return
    yield Finding("account", "ok", f"Hadoop takes a kernel here for {submitter}.")
    if not own:
        message = f"{submitter} runs none. Build a Spark session, and run this again."
        yield Finding(_CHECK, "skipped", message)
    elif all(each.is_viewable for each in own):
        yield Finding(_CHECK, "ok", f"This server may view those of {submitter}.")
    else:
        remedy = f"Set CapacityApp.user to {submitter}, or add {reader}"
        if reader == submitter:
            remedy = "The web port ignores this server's name. Add hadoop.http.staticuser.user"
        message = (
            f"This server may not view or end those of {submitter}. {remedy} to "
            "spark.ui.view.acls and spark.modify.acls."
        )
        yield Finding(_CHECK, "warning", message)


def _others(
    listed: list[Application], reader: str, snapshot: YarnSnapshot, settings: ClusterSettings
) -> Finding:
    others = [each for each in listed if each.user != reader]
    remedy = (
        f"Add {reader} to spark.ui.view.acls in the site's spark-defaults.conf. That lets it view "
        "Spark's applications, and kill none."
    )
    in_queues = sum(queue.applications for queue in snapshot.queues.values() if queue.is_leaf)
    if settings.lists_only_viewable and len(listed) < in_queues:
        lost = "The others get no notes, are not among the holders, and count twice at first"
        message = f"YARN lists {len(listed):,} of {in_queues:,} to {reader}. {lost}. {remedy}"
    elif not others:
        return Finding(_CHECK, "skipped", "No other user runs one. Try again when one does.")
    elif unsized := sum(not each.has_size for each in others):
        message = f"YARN hides the size of {unsized:,} from {reader}, so holders lack it. {remedy}"
    elif hidden := sum(not each.is_viewable for each in others):
        message = f"YARN hides the age of {hidden:,} from {reader}, so holders lack it. {remedy}"
    else:
        return Finding(_CHECK, "ok", f"{reader} may view those of other users.")
    return Finding(_CHECK, "warning", message)


def _drivers(client: ResourceManagerClient, listed: list[Application]) -> Finding:
    finding = Finding("drivers", "skipped", "No Spark application runs whose UI could be tried.")
    for application in [each for each in listed if each.is_running_spark][:_DRIVERS_TRIED]:
        try:
            SparkApi(ProxiedDriver(lambda: client, application.id), application.id).running_jobs()
        except ClusterError as error:
            finding = Finding("drivers", "warning", why_unseen(error))
        else:
            return Finding("drivers", "ok", "Spark's UI answers through YARN's web proxy.")
    return finding
