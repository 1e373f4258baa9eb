"""The `%check_function` magic."""

import argparse
import re
import shlex
from typing import Any, NoReturn

from jupyter_capacity.functions.constants import CHOICES, SERIALIZER_MODULES, TIMEOUT_SECONDS
from jupyter_capacity.functions.kernel.check import check_expression
from jupyter_capacity.functions.kernel.options import CheckOptions
from jupyter_capacity.functions.report import Report
from jupyter_capacity.kernel.function_check import with_named_environment

_VALUE = r"""(?:"[^"]*"|'[^']*'|\S+)"""
_OPTION = re.compile(
    rf"(?<!\S)--(?:(?:python|serializer|provided|timeout|args|sample|by)(?:=|\s+){_VALUE}"
    r"|[a-z][\w-]*(?!\S))"
)


def add_options(parser: argparse.ArgumentParser) -> None:
    """The options that the magic and the command line share."""
    parser.add_argument(
        "--python",
        metavar="TARGET",
        help="the name of a configured environment, an interpreter, a PEX file, or a conda-pack "
        "or venv-pack archive (default: the Python of a live Spark session's workers, or this one)",
    )
    parser.add_argument(
        "--serializer",
        metavar="NAME",
        help=f"one of {', '.join(SERIALIZER_MODULES)} (default: the engine's own, or cloudpickle)",
    )
    parser.add_argument("--run", action="store_true", help="also call it there, with no arguments")
    parser.add_argument("--args", metavar="PYTHON", help="call it there with these arguments")
    parser.add_argument(
        "--sample",
        metavar="PYTHON",
        help="call it there on these rows: a list, a pandas DataFrame, or a Spark DataFrame or RDD",
    )
    parser.add_argument(
        "--by",
        choices=CHOICES,
        metavar="WAY",
        help=f"how it gets the sample: {', '.join(CHOICES)} (default: as the engine would call it)",
    )
    parser.add_argument(
        "--provided",
        action="append",
        default=[],
        metavar="NAMES",
        help="globals that the workers supply themselves, separated by commas",
    )
    parser.add_argument(
        "--timeout",
        type=float,
        default=TIMEOUT_SECONDS,
        metavar="SECONDS",
        help="the time limit for loading, and again for the call (default: %(default)s)",
    )


def options_from(args: argparse.Namespace) -> CheckOptions:
    provided = ",".join(args.provided).replace(",", " ").split()
    data = {"args": args.args, "sample": args.sample, "by": args.by}
    options = CheckOptions(args.python, args.serializer, args.run, provided, args.timeout, **data)
    return with_named_environment(options)


def _words(option: str) -> list[str]:
    """Quotes inside an expression are Python's, as in `--sample df[["a"]]`."""
    name, *value = re.split(r"=|\s+", option, maxsplit=1)
    if name in ("--args", "--sample") and value and value[0][:1] not in "'\"":
        return [f"{name}={value[0]}"]
    return shlex.split(option)


def register(shell: Any) -> None:
    from IPython.core.error import UsageError
    from IPython.core.magic import no_var_expand

    class Parser(argparse.ArgumentParser):
        def error(self, message: str) -> NoReturn:
            raise UsageError(f"{message}. See %check_function?")

    parser = Parser(
        "%check_function",
        usage="%%check_function [options] EXPRESSION",
        description="Say whether a function can be shipped, and name the objects at fault.",
        add_help=False,
        allow_abbrev=False,
    )
    add_options(parser)

    def check_function(line: str) -> Report:
        expression = _OPTION.sub("", line).strip()
        if not expression:
            parser.error("Name the function to check")
        try:
            args = parser.parse_args([word for e in _OPTION.findall(line) for word in _words(e)])
            return check_expression(expression, shell.user_ns, options_from(args))
        except ValueError as error:
            raise UsageError(str(error)) from None

    check_function.__doc__ = parser.format_help()
    # Braces and dollar signs belong to the expression.
    shell.register_magic_function(no_var_expand(check_function), "line")
