"""What `queues` and `check` share: the options of a request, and the server's own set-up."""

import argparse
import logging
import math
import os
import re
from collections.abc import Collection
from dataclasses import replace

from msgspec.inspect import BoolType, FloatType, IntType
from traitlets.config import Config

from jupyter_capacity.admission.interface import Caller
from jupyter_capacity.admission.local import LocalAdmissions
from jupyter_capacity.cli.settings import add_url_argument, load_settings
from jupyter_capacity.model.errors import InvalidInput
from jupyter_capacity.model.validation import Field, fields_of
from jupyter_capacity.policy.file import load_policy
from jupyter_capacity.policy.rules import Policy
from jupyter_capacity.policy.settings import configured_policy_file
from jupyter_capacity.server.starts import Start
from jupyter_capacity.spark.request import Request, parse_size

# A command prints its own errors, so the log would only repeat them.
_UNHEARD = logging.Logger(__name__, logging.CRITICAL)
_SPARK_SPELLINGS = {"executors": ["--num-executors"]}
_PLACEHOLDERS: dict[object, str] = {IntType: "N", FloatType: "N", BoolType: "BOOL"}


def add_options(parser: argparse.ArgumentParser, *, without: Collection[str] = ()) -> None:
    add_url_argument(parser)
    parser.add_argument("--json", action="store_true", help="print the HTTP API's reply")
    parser.add_argument("--user", help="the account that will submit (default: yours)")
    group = parser.add_argument_group("request")
    for each in fields_of(Request).values():
        if each.name not in without:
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


def open_site(args: argparse.Namespace, user: str | None = None) -> tuple[LocalAdmissions, Caller]:
    settings = load_settings(args.url)
    policy = load_policy(configured_policy_file(Config(CapacityApp=settings.section)))

    async def current_policy() -> Policy:
        return policy

    admissions = LocalAdmissions(
        settings.require_client(),
        current_policy,
        _UNHEARD,
        deadline_seconds=settings.deadline_seconds,
        refresh_seconds=math.inf,
        reservation_seconds=0,
    )
    caller = Start("", os.environ).caller()
    return admissions, replace(caller, account=args.user or user or caller.account)


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _placeholder(field: Field) -> str:
    if re.search(r"(memory|overhead|size)$", field.name):
        return "SIZE"
    return _PLACEHOLDERS.get(type(field.kind), "NAME")
