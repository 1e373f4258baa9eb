"""`jupyter capacity run`: waits for room, then runs a command with the pick in its environment."""

import argparse
import asyncio
import json
import os
import shlex
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from jupyter_client.kernelspec import KernelSpecManager

from jupyter_capacity.admission.interface import (
    Admission,
    Caller,
    Inquiry,
    NotAdmitted,
    for_program,
)
from jupyter_capacity.cli.asking import add_options, caller_of, request_from
from jupyter_capacity.cli.notebooks import StoredChoice, read_notebook
from jupyter_capacity.cli.output import print_json, say
from jupyter_capacity.clusters.base import Scheduler
from jupyter_capacity.hub.standalone import open_admissions
from jupyter_capacity.kernel.sent_source import write_startup_module
from jupyter_capacity.kernel.starts import Changes, Start
from jupyter_capacity.model.errors import CapacityError, InvalidInput
from jupyter_capacity.model.wording import printable, quoted
from jupyter_capacity.server.sparkmagic_copies import SparkmagicCopies, remove_abandoned_copies
from jupyter_capacity.spark.commands.command import read_command
from jupyter_capacity.spark.commands.expansion import Word
from jupyter_capacity.spark.launch import Route
from jupyter_capacity.spark.layers.job import job_of, with_queue
from jupyter_capacity.spark.layers.reading import Files, command_layers
from jupyter_capacity.spark.layers.stack import Layers
from jupyter_capacity.spark.settings import SITE_VARIABLES
from jupyter_capacity.spark.tags import MAX_TAGS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [--wait SECONDS] [--notebook FILE] [options] -- COMMAND..."
    parser.add_argument(
        "--wait",
        type=float,
        metavar="SECONDS",
        help="how long to wait for room; inf has no limit (default: the policy's wait_seconds)",
    )
    parser.add_argument(
        "--notebook",
        type=Path,
        metavar="FILE",
        help="take the pick and the kernelspec from this notebook; the options override its pick",
    )
    add_options(parser)
    parser.add_argument("command", nargs=argparse.REMAINDER, help="what to run once there is room")


def run(args: argparse.Namespace) -> int:
    words = args.command[1:] if args.command[:1] == ["--"] else args.command
    if not words:
        raise InvalidInput("Give the command to run after --.")
    if not shutil.which(words[0]):
        raise InvalidInput(f"There is no command {quoted(words[0])}.")
    if args.wait is not None and not args.wait >= 0:
        raise InvalidInput("--wait must be 0 or more seconds.")
    stored = read_notebook(args.notebook) if args.notebook else StoredChoice()
    kernelspecs = KernelSpecManager().get_all_specs()
    spec = kernelspecs.get(stored.kernel_name, {}).get("spec", {})
    start = Start.of(stored.kernel_name, os.environ, spec)
    pick = request_from(args, stored.pick or start.pick())

    # spark-submit reads none of our variables, so it is judged and routed by its own options.
    submit = read_command([Word(each) for each in words], {})
    if submit:
        layers = command_layers(submit, "code", os.environ, Files(directory=Path.cwd()))
        layers = replace(layers, is_spark=True)
    else:
        layers = start.layers(Path.cwd())
    job = job_of(layers, pick)
    if not (job.request.queue or submit):
        raise InvalidInput("Pass --queue, or a --notebook that has a pick.")
    job = with_queue(job, layers, "Pass --queue")

    inquiry = Inquiry(job, start.kernel_name, start.threshold_percent())
    caller = caller_of(args, start.account_for(layers))
    try:
        admission, scheduler = asyncio.run(_admit(args.url, caller, inquiry, args.wait))
    except NotAdmitted as refusal:
        if args.json:
            print_json(refusal.verdict)
        _say(f"Refused. {refusal.message}")
        return 1
    _say(f"{admission.verdict.message} Its applications are tagged {admission.tag}.")
    route_over = partial(scheduler.route, pick, admission.judgement, admission.tag)
    route = route_over(layers)
    if submit:
        at = len(words) - len(submit.arguments)
        words = [*words[:at], *shlex.split(route.options("", is_driven=True)), *words[at:]]
    remove_abandoned_copies()
    copies = SparkmagicCopies()
    with tempfile.TemporaryDirectory(prefix="jupyter-capacity-") as scratch, ExitStack() as stack:
        stack.callback(copies.remove, route)
        changes = Start("", os.environ).routed(route)
        changes |= copies.write(start, route)
        changes |= _routed_kernelspecs(kernelspecs, route_over, Path(scratch))
        changes |= _routed_python(route, os.environ, Path(scratch, "python"))
        status = _call(words, _changed(os.environ, changes))
    asyncio.run(_release(args.url, caller, admission.tag))
    return status


async def _admit(
    urls: list[str], caller: Caller, inquiry: Inquiry, wait_seconds: float | None
) -> tuple[Admission, Scheduler[Any]]:
    async with open_admissions(urls) as admissions:
        verdict, view = await admissions.verdict(caller, inquiry), await admissions.view(caller)
        if (error := view.reading.error) and error.code == "bad_configuration":
            raise error
        if wait_seconds is None:
            wait_seconds = view.policy.for_queue(*verdict.place).wait_seconds
        if verdict.waiting_may_help and wait_seconds:
            _say(f"Waiting for room. {verdict.message}")
        admission = await admissions.admit(caller, for_program(inquiry, wait_seconds))
        return admission, admissions.cluster.scheduler


async def _release(urls: list[str], caller: Caller, tag: str) -> None:
    """Only a Hub's service still holds the room. The command's status is what matters."""
    with suppress(CapacityError):
        async with open_admissions(urls) as admissions:
            await admissions.release(caller, tag)


def _routed_kernelspecs(
    kernelspecs: Mapping[str, Any], route_over: Callable[[Layers], Route], directory: Path
) -> Changes:
    """A kernelspec's variables would replace ours, so papermill is given copies with the pick."""
    for name, found in kernelspecs.items():
        own = found["spec"].get("env") or {}
        start = Start.of(name, os.environ, found["spec"])
        changes = start.routed(route := route_over(start.layers(Path.cwd())))
        if own.keys() & {*changes, *SITE_VARIABLES, "PYTHONPATH"}:
            changes |= _routed_python(route, os.environ | own, directory / "python" / name)
            copy = shutil.copytree(
                found["resource_dir"], directory / "kernels" / name, copy_function=shutil.copyfile
            )
            Path(copy).chmod(0o700)
            spec = found["spec"] | {"env": _changed(own, changes)}
            Path(copy, "kernel.json").write_text(json.dumps(spec))
    return {
        "JUPYTER_PATH": os.pathsep.join(filter(None, [str(directory), os.getenv("JUPYTER_PATH")]))
    }


def _routed_python(route: Route, variables: Mapping[str, str], directory: Path) -> Changes:
    """A program may assign PYSPARK_SUBMIT_ARGS itself, so the pick also goes into Python."""
    directory.mkdir(parents=True, exist_ok=True)
    write_startup_module(directory, "install_for_run", route.picked, route.tag, MAX_TAGS)
    paths = (str(directory), variables.get("PYTHONPATH"))
    return {"PYTHONPATH": os.pathsep.join(filter(None, paths))}


def _changed(environment: Mapping[str, str], changes: Changes) -> dict[str, str]:
    return {name: text for name, text in {**environment, **changes}.items() if text is not None}


def _call(words: list[str], environment: Mapping[str, str]) -> int:
    with subprocess.Popen(words, env=environment) as process:
        # A scheduler signals us alone. A terminal's Ctrl+C reaches the command by itself.
        earlier = {
            signal.SIGTERM: signal.signal(signal.SIGTERM, lambda *_: process.terminate()),
            signal.SIGINT: signal.signal(signal.SIGINT, signal.SIG_IGN),
        }
        status = process.wait()
    for number, handler in earlier.items():
        signal.signal(number, handler)
    return status if status >= 0 else 128 - status


def _say(message: str) -> None:
    """Standard output is the command's."""
    say(f"jupyter capacity: {printable(message)}")
