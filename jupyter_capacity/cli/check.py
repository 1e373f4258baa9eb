"""`jupyter capacity check`: the verdict on a request or a spark-submit command."""

import argparse
import asyncio
import shutil
import sys
import textwrap

from msgspec.structs import astuple, replace

from jupyter_capacity.admission.interface import Inquiry
from jupyter_capacity.cli.asking import add_options, open_site, request_from
from jupyter_capacity.cli.output import print_json, printable
from jupyter_capacity.model.errors import InvalidInput
from jupyter_capacity.model.text import decode_text
from jupyter_capacity.model.verdict import Advice, Verdict
from jupyter_capacity.model.wording import count, memory, partition_name
from jupyter_capacity.spark.containers import demand_of
from jupyter_capacity.spark.request import Request
from jupyter_capacity.spark.submit import MAX_COMMAND_CHARACTERS, ParsedCommand, parse_spark_submit

_SPARKS_DEFAULT_QUEUE = "default"
_NO_QUEUE = Advice(
    "no_queue",
    "The command names no queue, so it was judged on Spark's default, the queue named default. "
    "Pass --queue to judge another.",
)
_PREEMPTION = {
    "protected": "protected: this queue cannot be preempted",
    "guaranteed": "guaranteed: the request stays within the queue's guarantee",
    "borrowed": "borrowed: other queues may take this capacity back",
}
_LABEL_WIDTH = 12


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [options] --queue NAME\n       %(prog)s [options] -- spark-submit ..."
    add_options(parser)
    parser.add_argument(
        "command",
        nargs=argparse.REMAINDER,
        help="a spark-submit, pyspark or spark-shell command, or - to read a script from standard "
        "input; it is never run, and the options above override what it says",
    )


def run(args: argparse.Namespace) -> int:
    submission = _submission(args.command)
    request = request_from(args, submission.request if submission else None)
    notes = submission.notes if submission else ()
    if not request.queue:
        if submission is None:
            raise InvalidInput("Pass --queue, or a spark-submit command after --.")
        if submission.queue_is_hidden:
            raise InvalidInput("The command takes its queue from a variable. Pass --queue.")
        request, notes = replace(request, queue=_SPARKS_DEFAULT_QUEUE), (_NO_QUEUE, *notes)
    admissions, caller = open_site(args, submission.user if submission else None)
    verdict = asyncio.run(admissions.verdict(caller, Inquiry(request)))
    reading = admissions.snapshots.latest
    if reading.error and reading.error.code == "bad_configuration":
        raise reading.error
    if args.json:
        print_json(replace(verdict, advice=verdict.advice + notes))
    else:
        _print_verdict(verdict, request, bool(reading.snapshot and reading.snapshot.simulated))
        for note in notes:
            _print_line("Note", note.message)
    return 0 if verdict.allowed else 1


def _submission(words: list[str]) -> ParsedCommand | None:
    words = words[1:] if words[:1] == ["--"] else words
    if words == ["-"]:
        script = sys.stdin.buffer.read(4 * MAX_COMMAND_CHARACTERS + 4)
        return parse_spark_submit(decode_text(script))
    return parse_spark_submit(words) if words else None


def _print_verdict(verdict: Verdict, request: Request, simulated: bool) -> None:
    _print_line("Allowed" if verdict.allowed else "Refused", verdict.message)
    cause = "" if verdict.code == verdict.outcome else f" ({verdict.code})"
    if verdict.outcome == "unknown" and verdict.allowed:
        cause += ", which the policy allows"
    _print_line("Outcome", verdict.outcome + cause)
    if simulated:
        _print_line("Cluster", "simulated")
    if request.has_size:
        _print_line("Footprint", _footprint(verdict))
    if (wanted := demand_of(request).executors) and verdict.outcome != "unknown":
        _print_line("Executors", f"{verdict.executors_now:,} of {wanted:,} would start now")
    if verdict.preemption in _PREEMPTION:
        _print_line("Preemption", _PREEMPTION[verdict.preemption])
    for each in verdict.alternatives:
        place = f"{each.queue} on {partition_name(each.partition)}"
        free = "" if each.free_memory_mib is None else f" ({memory(each.free_memory_mib)} free)"
        _print_line("Instead", place + free)
    if not verdict.allowed and (verdict.note or verdict.contact_url):
        _print_line("Contact", " ".join([*verdict.note.split(), verdict.contact_url]))
    for advice in verdict.advice:
        _print_line("Advice", advice.message)


def _footprint(verdict: Verdict) -> str:
    memory_mib, vcores, gpus = astuple(verdict.footprint)
    text = f"{memory_mib:,} MiB ({memory_mib / 1024:,.1f} GiB), {count(vcores, 'core')}"
    return f"{text}, {count(gpus, 'GPU')}" if gpus else text


def _print_line(label: str, text: str) -> None:
    line = f"{label:<{_LABEL_WIDTH}}{printable(text)}"
    if sys.stdout.isatty():  # A pipe gets one line each, for grep.
        width = max(shutil.get_terminal_size().columns, 40)
        line = textwrap.fill(
            line, width, subsequent_indent=" " * _LABEL_WIDTH, break_on_hyphens=False
        )
    print(line)
