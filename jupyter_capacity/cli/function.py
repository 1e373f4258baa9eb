"""`jupyter capacity function`: the function check, for scripts and CI."""

import argparse
import json
import os
import subprocess
import sys
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from jupyter_capacity.cli.output import print_json
from jupyter_capacity.functions.kernel.load.targets import find_target
from jupyter_capacity.functions.kernel.serializers import serializer_name
from jupyter_capacity.functions.report import CheckError, Report
from jupyter_capacity.kernel.magic import add_options, options_from
from jupyter_capacity.model.errors import CapacityError, InvalidInput
from jupyter_capacity.model.wording import printable

# The check is imported before the script's folder joins the path, where a file of the user's
# could hide a standard module.
_RUNNER = (
    "import sys; sys.path[:] = filter(None, sys.path); "
    "import jupyter_capacity.functions.kernel.check; "
    "from jupyter_capacity.kernel.script import main; main()"
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "function",
        metavar="FILE:NAME",
        help="a Python script and a function in it; the script is run, except for its "
        "`if __name__ == '__main__':` block",
    )
    add_options(parser)
    parser.add_argument("--json", action="store_true", help="print the report as JSON")


def run(args: argparse.Namespace) -> int:
    file, name = _split(args.function)
    options = options_from(args)
    try:
        if options.serializer is not None:
            serializer_name(options.serializer)
        if options.python:  # The script may change the working directory.
            options = replace(options, python=str(find_target(options.python, options.environment)))
    except CheckError as error:
        raise CapacityError(error.code, error.message) from None
    reply = _ask({"file": str(file), "expression": name, "options": asdict(options)})
    if reply.get("code") == "not_defined" and not (options.args or options.sample):
        raise InvalidInput(f"{file} does not define {name} at its top level.", code="not_defined")
    if "code" in reply:
        raise CapacityError(reply["code"], reply["message"])
    if args.json:
        print_json(reply["result"])
    else:
        print(*map(printable, str(Report._from_dict(reply["result"])).split("\n")), sep="\n")
    return 0 if reply["result"]["ok"] else 1


def _split(argument: str) -> tuple[Path, str]:
    file, _, name = argument.rpartition(":")
    if not (file and name):
        raise InvalidInput("Name the function as FILE:NAME, for example train.py:fit.")
    if not os.path.isfile(file):
        raise InvalidInput(f"There is no file {file}.")
    if file.lower().endswith(".ipynb"):
        raise InvalidInput(f"{file} is a notebook. Export it with jupyter nbconvert --to script.")
    return Path(file).absolute(), name


def _ask(request: dict[str, Any]) -> dict[str, Any]:
    command = [sys.executable, "-c", _RUNNER, json.dumps(request)]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as runner:
        assert runner.stdout
        line = runner.stdout.readline()
    if not line:
        message = f"{request['file']} ended its process with status {runner.returncode}."
        raise CapacityError("script_failed", message)
    return dict(json.loads(line))
