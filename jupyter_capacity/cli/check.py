"""`jupyter capacity check`: the verdict on a request or a spark-submit command."""

import argparse
import asyncio
import os
import shutil
import sys
import textwrap
from pathlib import Path

from jupyter_capacity.admission.interface import Caller, Inquiry
from jupyter_capacity.cli.asking import add_options, caller_of, request_from
from jupyter_capacity.cli.output import print_json
from jupyter_capacity.clusters.snapshots import Reading
from jupyter_capacity.hub.standalone import open_admissions
from jupyter_capacity.kernel.starts import Start
from jupyter_capacity.kernel.verdicts import verdict_lines
from jupyter_capacity.model.errors import InvalidInput
from jupyter_capacity.model.text import decode_text
from jupyter_capacity.model.verdict import Verdict
from jupyter_capacity.model.wording import printable
from jupyter_capacity.spark.containers import demand_of
from jupyter_capacity.spark.layers.job import job_of, with_queue
from jupyter_capacity.spark.layers.pasted import MAX_COMMAND_CHARACTERS, pasted_layers
from jupyter_capacity.spark.layers.reading import Files
from jupyter_capacity.spark.layers.stack import Layers

_LABEL_WIDTH = 12


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [options] --queue NAME\n       %(prog)s [options] -- spark-submit ..."
    add_options(parser)
    parser.add_argument(
        "command",
        nargs=argparse.REMAINDER,
        help="a spark-submit, pyspark or spark-shell command, or - to read a script, kernel.json, "
        "Livy body or EMR step from standard input; it is never run, and the options above "
        "override what it says",
    )


def run(args: argparse.Namespace) -> int:
    pasted = _pasted(args.command)
    layers = pasted or Start("", os.environ).layers(Path.cwd())
    job = job_of(layers, request_from(args))
    if not (job.request.queue or pasted):
        raise InvalidInput("Pass --queue, or a spark-submit command after --.")
    job = with_queue(job, layers, "Pass --queue")
    verdict, reading = asyncio.run(
        _ask(args.url, caller_of(args, Start("", os.environ).account_for(layers)), Inquiry(job))
    )
    if reading.error and reading.error.code == "bad_configuration":
        raise reading.error
    if args.json:
        print_json(verdict)
    else:
        is_simulated = bool(reading.snapshot and reading.snapshot.simulated)
        wanted = demand_of(job.request).executors if job.request.has_size else None
        for label, text in verdict_lines(verdict, wanted, job.notes, is_simulated=is_simulated):
            _print_line(label, text)
    return 0 if verdict.allowed else 1


async def _ask(urls: list[str], caller: Caller, inquiry: Inquiry) -> tuple[Verdict, Reading]:
    async with open_admissions(urls) as admissions:
        return await admissions.verdict(caller, inquiry), (await admissions.view(caller)).reading


def _pasted(words: list[str]) -> Layers | None:
    words = words[1:] if words[:1] == ["--"] else words
    if words == ["-"]:
        words = [decode_text(sys.stdin.buffer.read(4 * MAX_COMMAND_CHARACTERS + 4))]
    return pasted_layers(words, os.environ, Files(directory=Path.cwd())) if words else None


def _print_line(label: str, text: str) -> None:
    line = f"{label:<{_LABEL_WIDTH}}{printable(text)}"
    if sys.stdout.isatty():  # A pipe gets one line each, for grep.
        width = max(shutil.get_terminal_size().columns, 40)
        line = textwrap.fill(
            line, width, subsequent_indent=" " * _LABEL_WIDTH, break_on_hyphens=False
        )
    print(line)
