"""`jupyter capacity doctor`: each thing that the extension needs, and how to fix it."""

import argparse
import asyncio
import difflib
import os
from collections.abc import Iterator
from concurrent import futures
from contextlib import closing
from pathlib import Path

from traitlets import TraitError
from traitlets.config import Config

from jupyter_capacity.cli.asking import add_url_argument
from jupyter_capacity.cli.doctor_service import service_findings
from jupyter_capacity.cli.output import print_json
from jupyter_capacity.concurrency import start_in_daemon_thread
from jupyter_capacity.functions.kernel.load.launch import probe
from jupyter_capacity.functions.report import CheckError
from jupyter_capacity.hub.configuration import Configuration, load_settings
from jupyter_capacity.model.errors import CapacityError, ClusterError
from jupyter_capacity.model.finding import Finding
from jupyter_capacity.model.wording import printable
from jupyter_capacity.policy.state import load_policy
from jupyter_capacity.records.storage import diagnose
from jupyter_capacity.server.app import CapacityApp
from jupyter_capacity.server.function_check.settings import FunctionSettings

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


def _examine(urls: list[str]) -> Iterator[Finding]:
    try:
        settings = load_settings(urls)
    except ClusterError as error:
        yield Finding("configuration", "failed", error.message)
        return
    yield from unknown_settings(settings)
    of_cluster = []
    if settings.service_url:
        yield from asyncio.run(service_findings(settings))
        yield from _fallback(settings)
    else:
        for finding in _cluster(settings):
            of_cluster.append(finding.status)
            yield finding
        yield _policy(settings.policy_file)
    yield _state(settings.state_path)
    yield from _environments(settings)
    if of_cluster and "failed" not in of_cluster:
        with closing(settings.open_cluster()) as cluster:
            yield from cluster.application_findings()


def unknown_settings(settings: Configuration) -> Iterator[Finding]:
    known = CapacityApp.class_trait_names(config=True)
    for name in sorted(settings.section.keys() - known):
        nearest = difflib.get_close_matches(name, known, n=1)
        fix = f"Did you mean {nearest[0]}?" if nearest else "Remove it."
        yield Finding("configuration", "warning", f"CapacityApp.{name} is not a setting. {fix}")
    for name in sorted(settings.all_sections.keys() - {"CapacityApp"}):
        if difflib.get_close_matches(name.lower(), ["capacityapp"], cutoff=0.8):
            message = f"Nothing reads c.{name}. Did you mean c.CapacityApp?"
            yield Finding("configuration", "warning", message)


def _fallback(settings: Configuration) -> Iterator[Finding]:
    if not settings.resource_managers:
        message = (
            "This server reads no cluster itself, so without the service verdicts are unknown."
        )
        yield Finding("fallback", "ok", message)
    elif failed := next((each for each in _cluster(settings) if each.status == "failed"), None):
        yield Finding("fallback", "warning", f"Its own reading fails. {failed.message}")
    else:
        yield Finding("fallback", "ok", "This server can also read the cluster by itself.")


def _cluster(settings: Configuration) -> Iterator[Finding]:
    with closing(settings.open_cluster()) as cluster:
        yield from cluster.findings()


def _policy(path: str) -> Finding:
    try:
        policy = load_policy(path)
    except CapacityError as error:
        return Finding("policy", "failed", error.message)
    if not os.path.exists(os.path.expanduser(path)):
        return Finding("policy", "ok", f"There is no {path}, so the defaults apply.")
    return Finding(
        "policy",
        "ok",
        f"{path}: mode {policy.defaults.mode}, threshold {policy.defaults.threshold_percent:g}%, "
        f"rules: {len(policy.rules)}.",
    )


def _state(path: Path) -> Finding:
    try:
        problem = start_in_daemon_thread(lambda: diagnose(path)).result(_DISK_PATIENCE_SECONDS)
    except futures.TimeoutError:
        problem = f"The state file {path} does not answer."
    if problem:
        remedy = "Repair it, move it away, or set CapacityApp.state_file."
        return Finding("state", "failed", f"{problem} {remedy}")
    return Finding("state", "ok", f"A server can keep its records in {path}.")


def _environments(settings: Configuration) -> Iterator[Finding]:
    section = {"target_environments": settings.section.get("target_environments", {})}
    try:
        paths = FunctionSettings(config=Config(FunctionSettings=section)).target_environments
    except TraitError as error:
        yield Finding("environments", "failed", str(error))
        return
    if not paths:
        message = "None are configured, so functions are checked in the kernel's own."
        yield Finding("environments", "ok", message)
    elif settings.has_gateway:
        message = "They are on the gateway's machine. Try `jupyter capacity function` there."
        yield Finding("environments", "skipped", message)
    else:
        yield from (_environment(name, path) for name, path in paths.items())


def _environment(name: str, path: str) -> Finding:
    try:
        found = probe(path)
    except CheckError as error:
        return Finding("environments", "failed", f"{name}: {error.message}")
    summary = f"{name}: Python {found.version} with"
    if found.serializers:
        return Finding("environments", "ok", f"{summary} {', '.join(found.serializers)}.")
    message = f"{summary} no serializer. Install the one that your jobs use, such as cloudpickle."
    return Finding("environments", "warning", message)
