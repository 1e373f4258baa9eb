"""For `doctor`: whether the service answers, accepts this server and can do its work."""

import asyncio
import os
from collections.abc import Iterator

from jupyter_capacity.admission.interface import NOTHING_OWN
from jupyter_capacity.admission.view import View
from jupyter_capacity.clusters.kinds import submitting_account
from jupyter_capacity.hub.client.link import ServiceLink
from jupyter_capacity.hub.client.views import RemoteViews
from jupyter_capacity.hub.configuration import Configuration
from jupyter_capacity.hub.messages import Health, Nothing, Profile
from jupyter_capacity.hub.standalone import UNHEARD
from jupyter_capacity.model.errors import CapacityError
from jupyter_capacity.model.finding import Finding
from jupyter_capacity.records.database import Database


async def service_findings(settings: Configuration) -> list[Finding]:
    database, cluster = Database(None, UNHEARD), settings.open_cluster()
    link = ServiceLink(settings.service_url, database, UNHEARD)
    try:
        profile = await link.call("profile", Nothing(), Profile)
        account = await asyncio.to_thread(submitting_account, os.environ)
        view = await RemoteViews(link, cluster.scheduler).get(account, False, NOTHING_OWN)
        health = await link.call("health", Nothing(), Health)
        cluster.use_addresses(lambda: profile.resource_managers)
        own = await asyncio.to_thread(lambda: list(cluster.application_findings()))
    except CapacityError as error:
        return [Finding("service", "failed", error.message)]
    finally:
        await link.close()
        await database.close()
        cluster.close()
    if account not in (None, view.user):
        message = (
            f"Hadoop takes a kernel here for {account}, but the service judges it as "
            f"{view.user or 'a new user'}. Set that right in its CapacityApp.yarn_users."
        )
        own.append(Finding("account", "warning", message))
    elif account not in (None, profile.account):
        message = (
            f"Only what this server's kernels submit counts as yours. If {account} is yours "
            "alone, the service's CapacityApp.yarn_users can say so."
        )
        own.append(Finding("account", "ok", message))
    return [*_findings(profile, view, health), *own]


def _findings(profile: Profile, view: View, health: Health) -> Iterator[Finding]:
    rights = "an administrator."
    if profile.why_not_admin:
        rights = f"not an administrator. {profile.why_not_admin}"
    message = (
        f"It knows you as {profile.name}, who is {view.user or 'unknown'} in YARN and {rights}"
    )
    yield Finding("service", "ok", message)
    if error := view.reading.error:
        yield Finding("service", "failed", f"It cannot read the cluster. {error.message}")
    else:
        yield Finding("service", "ok", f"It reads {', '.join(profile.resource_managers)}.")
        for each in health.cluster_findings:
            if each.status != "ok" or each.check in ("applications", "drivers"):
                yield each._replace(message=f"In the service: {each.message}")
    for warning in health.configuration_warnings:
        yield Finding("configuration", "warning", f"In the service: {warning}")
    yield _policy(profile, health.policy_file)
    if health.state_loss:
        yield Finding("state", "warning", f"In the service: {health.state_loss}")
    if health.state_problem:
        yield Finding("state", "failed", f"In the service: {health.state_problem}")
    else:
        yield Finding("state", "ok", "The service keeps its records in its state file.")


def _policy(profile: Profile, file: str) -> Finding:
    if profile.policy_problem:
        message = f"The service cannot use {file}. {profile.policy_problem}"
        return Finding("policy", "failed", message)
    if not profile.policy_text.strip():
        message = (
            f"The service finds no policy in {file}, so the defaults apply. "
            "Save one, or correct its CapacityApp.policy_file."
        )
        return Finding("policy", "warning", message)
    return Finding("policy", "ok", f"The service reads {file}.")
