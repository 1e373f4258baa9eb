"""`jupyter capacity`: finds the subcommand, and turns every failure into a message and a status."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from jupyter_capacity.cli.output import print_json
from jupyter_capacity.model.errors import CapacityError, InvalidInput
from jupyter_capacity.model.wording import printable

# Each is a module beside this one, with `add_arguments(parser)` and `run(args) -> int`.
_SUBCOMMANDS = {
    "queues": "list the queues and how full they are",
    "check": "say whether a request or a spark-submit command would start",
    "run": "wait for room, then run a command on a pick",
    "function": "say whether a function can be shipped to another Python",
    "doctor": "check the set-up and say how to fix what is wrong",
    "service": "serve a whole JupyterHub's reservations, waiting lines and policy",
    "demo": "open JupyterLab on a test cluster",
}
_ERROR = 2
_INTERRUPTED = 130
_PIPE_CLOSED = 141


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InvalidInput(f"{message}. See '{self.prog} --help'.")


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status = _run(words)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        # Python flushes again on exit, and would complain again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _PIPE_CLOSED
    except CapacityError as error:
        return _report(error, words)
    except Exception as error:
        return _report(CapacityError("internal_error", f"{type(error).__name__}: {error}"), words)
    return status


def _run(words: list[str]) -> int:
    parser = _Parser(
        prog="jupyter capacity",
        description="Ask a YARN cluster whether a job would start, before submitting it.",
        epilog="Exit status: 0 allowed or ok, 1 refused or failing, 2 bad input or an error.",
    )
    parser.add_argument("--version", action="store_true", help="print the version")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name, summary in _SUBCOMMANDS.items():
        subparser = subparsers.add_parser(
            name,
            help=summary,
            description=f"{summary[0].upper()}{summary[1:]}.",
            allow_abbrev=False,
        )
        if words[:1] == [name]:  # Importing the others would only slow the start.
            module = import_module(f"jupyter_capacity.cli.{name}")
            module.add_arguments(subparser)
            return int(module.run(_parse(subparser, words[1:])))
    if parser.parse_args(words).version:
        print(import_module("importlib.metadata").version("jupyter-capacity"))
        return 0
    parser.print_help(sys.stderr)
    return _ERROR


def _parse(parser: argparse.ArgumentParser, words: list[str]) -> argparse.Namespace:
    """A subcommand that has a default for `other_arguments` gets the unknown ones there."""
    if parser.get_default("other_arguments") is None:
        return parser.parse_args(words)
    args, others = parser.parse_known_args(words)
    args.other_arguments = others
    return args


def _report(error: CapacityError, words: list[str]) -> int:
    if "--json" in (words[: words.index("--")] if "--" in words else words):
        print_json({"message": error.message, "code": error.code})
    lines = map(printable, error.message.split("\n"))
    print("jupyter capacity:", "\n  ".join(lines), file=sys.stderr)
    return _ERROR
