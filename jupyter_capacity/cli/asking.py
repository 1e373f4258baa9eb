"""What `queues`, `check` and `run` share: the options of a request, and who is asking."""

import argparse
import os
import re
from collections.abc import Collection
from dataclasses import replace

from msgspec.inspect import BoolType, FloatType, IntType

from jupyter_capacity.admission.interface import Caller
from jupyter_capacity.kernel.starts import Start
from jupyter_capacity.model.errors import InvalidInput
from jupyter_capacity.model.validation import Field, fields_of
from jupyter_capacity.spark.request import Request, parse_size

_SPARK_SPELLINGS = {"executors": ["--num-executors"]}
_PLACEHOLDERS: dict[object, str] = {IntType: "N", FloatType: "N", BoolType: "BOOL"}


def add_url_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--url",
        action="append",
        default=[],
        help="a ResourceManager's address; repeat it for a standby (default: as the server)",
    )


def add_options(parser: argparse.ArgumentParser, *, without: Collection[str] = ()) -> None:
    add_url_argument(parser)
    parser.add_argument("--json", action="store_true", help="print the HTTP API's reply")
    parser.add_argument("--user", help="the account that will submit (default: yours)")
    group = parser.add_argument_group("request")
    for each in fields_of(Request).values():
        if each.name not in (*without, "unread"):
            flags = [_flag(each.name), *_SPARK_SPELLINGS.get(each.name, [])]
            group.add_argument(*flags, metavar=_placeholder(each), help=each.description)


def request_from(args: argparse.Namespace, base: Request | None = None) -> Request:
    """`base`, with the options in place of its fields."""
    options = {name: getattr(args, name, None) for name in fields_of(Request)}
    given = {name: value for name, value in options.items() if value is not None}
    try:
        return parse_size((base.to_dict() if base else {}) | given)
    except InvalidInput as error:
        name = error.field or ""
        raise InvalidInput(error.message.replace(name, _flag(name), 1), field=name) from None


def caller_of(args: argparse.Namespace, user: str | None = None) -> Caller:
    caller = Start("", os.environ).caller()
    return replace(caller, account=args.user or user or caller.account)


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _placeholder(field: Field) -> str:
    if re.search(r"(memory|overhead|size)$", field.name):
        return "SIZE"
    return _PLACEHOLDERS.get(type(field.kind), "NAME")
