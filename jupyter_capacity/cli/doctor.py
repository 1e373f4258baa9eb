"""`jupyter capacity doctor`: each thing that the extension needs, and how to fix it."""

import argparse
import asyncio
import difflib
import os
from collections.abc import Iterable, Iterator, Mapping
from concurrent import futures
from contextlib import closing
from pathlib import Path

from traitlets import TraitError
from traitlets.config import Config

from jupyter_capacity.cli.asking import add_url_argument
from jupyter_capacity.cli.blind_spots import blind_spots
from jupyter_capacity.cli.doctor_service import service_findings
from jupyter_capacity.cli.output import CheckResult, print_json
from jupyter_capacity.clusters.yarn.connection.address import parse_address
from jupyter_capacity.clusters.yarn.connection.client import ResourceManagerClient
from jupyter_capacity.clusters.yarn.reader import ClusterReader
from jupyter_capacity.concurrency import start_in_daemon_thread
from jupyter_capacity.functions.kernel.load.launch import probe
from jupyter_capacity.functions.report import CheckError
from jupyter_capacity.hub.configuration import Configuration, load_settings
from jupyter_capacity.model.errors import CapacityError, ClusterError
from jupyter_capacity.model.wording import printable
from jupyter_capacity.policy.state import load_policy
from jupyter_capacity.records.storage import diagnose
from jupyter_capacity.server.app import CapacityApp
from jupyter_capacity.server.function_check.settings import FunctionSettings

_CLUSTER_CHECKS = ("reachability", "authentication", "scheduler")
_DENIALS = ("authentication_failed", "forbidden", "login_page")
_DISK_PATIENCE_SECONDS = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_url_argument(parser)
    parser.add_argument("--json", action="store_true", help="print the findings as JSON")


def run(args: argparse.Namespace) -> int:
    findings = []
    for finding in _examine(args.url):
        findings.append(finding)
        if not args.json:
            check, status, message = finding
            label = status.upper() if status == "failed" else status
            print(f"{label:8} {check:15} {printable(message)}", flush=True)
    is_ok = all(finding.status != "failed" for finding in findings)
    if args.json:
        print_json({"ok": is_ok, "findings": [finding._asdict() for finding in findings]})
    return 0 if is_ok else 1


def _examine(urls: list[str]) -> Iterator[CheckResult]:
    try:
        settings = load_settings(urls)
    except ClusterError as error:
        yield CheckResult("configuration", "failed", error.message)
        return
    yield from unknown_settings(settings)
    if settings.service_url:
        yield from asyncio.run(service_findings(settings))
        yield from _fallback(settings)
    else:
        yield from _cluster(settings)
        yield _policy(settings.policy_file)
    yield _state(settings.state_path)
    yield from _environments(settings)


def unknown_settings(settings: Configuration) -> Iterator[CheckResult]:
    known = CapacityApp.class_trait_names(config=True)
    for name in sorted(settings.section.keys() - known):
        nearest = difflib.get_close_matches(name, known, n=1)
        fix = f"Did you mean {nearest[0]}?" if nearest else "Remove it."
        yield CheckResult("configuration", "warning", f"CapacityApp.{name} is not a setting. {fix}")
    for name in sorted(settings.all_sections.keys() - {"CapacityApp"}):
        if difflib.get_close_matches(name.lower(), ["capacityapp"], cutoff=0.8):
            message = f"Nothing reads c.{name}. Did you mean c.CapacityApp?"
            yield CheckResult("configuration", "warning", message)


def _fallback(settings: Configuration) -> Iterator[CheckResult]:
    if not settings.resource_managers:
        message = (
            "This server reads no cluster itself, so without the service verdicts are unknown."
        )
        yield CheckResult("fallback", "ok", message)
    elif failed := next((each for each in _cluster(settings) if each.status == "failed"), None):
        yield CheckResult("fallback", "warning", f"Its own reading fails. {failed.message}")
    else:
        yield CheckResult("fallback", "ok", "This server can also read the cluster by itself.")


def _cluster(settings: Configuration) -> Iterator[CheckResult]:
    try:
        client = settings.require_client()
    except ClusterError as error:
        yield CheckResult("configuration", "failed", error.message)
        yield from _skipped(_CLUSTER_CHECKS)
        return
    yield CheckResult(
        "configuration",
        "ok",
        f"{', '.join(client.urls)}, from {settings.resource_managers_source}.",
    )
    for address in map(parse_address, filter(str.strip, settings.resource_managers)):
        if (address.password or settings.password_file) and not address.is_https:
            message = f"The password goes to {address.url} unencrypted. Use an https:// address."
            yield CheckResult("configuration", "warning", message)
    with closing(client):
        yield from _connection(client, settings.user)


def _connection(client: ResourceManagerClient, user: str) -> Iterator[CheckResult]:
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
            yield CheckResult("authentication", "failed", error.message)
            yield from _skipped(["scheduler"])
        else:
            yield CheckResult("scheduler", "failed", error.message)
        return
    if client.active_url not in errors:
        yield CheckResult(
            "reachability",
            "warning",
            f"A standby redirects to {client.active_url}. Add it to CapacityApp.resource_managers.",
        )
    yield CheckResult(
        "authentication", "ok", f"{client.active_url} lets this account read the queues."
    )
    leaves = sum(queue.is_leaf for queue in snapshot.queues.values())
    cluster = "a simulated cluster" if snapshot.simulated else f"Hadoop {snapshot.version or ''}"
    yield CheckResult(
        "scheduler",
        "ok",
        f"The {snapshot.scheduler} scheduler of {cluster.strip()}; "
        f"leaf queues: {leaves}, partitions: {len(snapshot.partitions)}.",
    )
    if not any(partition.node_sizes for partition in snapshot.partitions.values()):
        yield CheckResult(
            "scheduler",
            "warning",
            "No running workers are listed, so verdicts cannot tell whether a container fits on "
            "one. Check the NodeManagers, and that this account may read /ws/v1/cluster/nodes.",
        )
    for message in blind_spots(reader, snapshot, user):
        yield CheckResult("hidden", "warning", message)


def _hosts(errors: Mapping[str, ClusterError | None], *, has_active: bool) -> Iterator[CheckResult]:
    denials = []
    for url, error in errors.items():
        if error is None or error.code == "standby":
            yield CheckResult(
                "reachability", "ok", f"{url} is {'on standby' if error else 'active'}."
            )
        elif error.code in _DENIALS:
            yield CheckResult("reachability", "ok", f"{url} answers.")
            denials.append(error)
        else:
            yield CheckResult("reachability", "warning" if has_active else "failed", error.message)
    for error in denials:
        yield CheckResult("authentication", "warning" if has_active else "failed", error.message)


def _policy(path: str) -> CheckResult:
    try:
        policy = load_policy(path)
    except CapacityError as error:
        return CheckResult("policy", "failed", error.message)
    if not os.path.exists(os.path.expanduser(path)):
        return CheckResult("policy", "ok", f"There is no {path}, so the defaults apply.")
    return CheckResult(
        "policy",
        "ok",
        f"{path}: mode {policy.defaults.mode}, threshold {policy.defaults.threshold_percent:g}%, "
        f"rules: {len(policy.rules)}.",
    )


def _state(path: Path) -> CheckResult:
    try:
        problem = start_in_daemon_thread(lambda: diagnose(path)).result(_DISK_PATIENCE_SECONDS)
    except futures.TimeoutError:
        problem = f"The state file {path} does not answer."
    if problem:
        remedy = "Repair it, move it away, or set CapacityApp.state_file."
        return CheckResult("state", "failed", f"{problem} {remedy}")
    return CheckResult("state", "ok", f"A server can keep its records in {path}.")


def _environments(settings: Configuration) -> Iterator[CheckResult]:
    section = {"target_environments": settings.section.get("target_environments", {})}
    try:
        paths = FunctionSettings(config=Config(FunctionSettings=section)).target_environments
    except TraitError as error:
        yield CheckResult("environments", "failed", str(error))
        return
    if not paths:
        message = "None are configured, so functions are checked in the kernel's own."
        yield CheckResult("environments", "ok", message)
    elif settings.has_gateway:
        message = "They are on the gateway's machine. Try `jupyter capacity function` there."
        yield CheckResult("environments", "skipped", message)
    else:
        yield from (_environment(name, path) for name, path in paths.items())


def _environment(name: str, path: str) -> CheckResult:
    try:
        found = probe(path)
    except CheckError as error:
        return CheckResult("environments", "failed", f"{name}: {error.message}")
    summary = f"{name}: Python {found.version} with"
    if found.serializers:
        return CheckResult("environments", "ok", f"{summary} {', '.join(found.serializers)}.")
    message = f"{summary} no serializer. Install the one that your jobs use, such as cloudpickle."
    return CheckResult("environments", "warning", message)


def _skipped(checks: Iterable[str]) -> Iterator[CheckResult]:
    for check in checks:
        yield CheckResult(check, "skipped", "Fix the failure above first.")
