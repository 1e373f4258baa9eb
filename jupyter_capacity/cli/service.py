"""`jupyter capacity service`: the JupyterHub service."""

import argparse
import ctypes
import gc
import logging
import os
import platform
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from jupyter_capacity.cli.doctor import unknown_settings
from jupyter_capacity.hub.configuration import Configuration, load_settings
from jupyter_capacity.model.errors import CapacityError, InvalidInput
from jupyter_capacity.policy.settings import POLICY_FILE_NAME

_M_MMAP_THRESHOLD = -3
_LOG = logging.getLogger("jupyter_capacity")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--config",
        type=Path,
        metavar="FILE",
        help="a .py or .json file that sets CapacityApp (default: Jupyter's configuration)",
    )
    parser.set_defaults(other_arguments=[])  # Exiting over a typo would stop the Hub.


def run(args: argparse.Namespace) -> int:
    if not find_spec("jupyterhub"):
        raise CapacityError("no_jupyterhub", "Install jupyter-capacity[hub] to run the service.")
    from jupyter_capacity.hub.service.app import serve

    logging.basicConfig(format="[%(levelname).1s %(asctime)s capacity] %(message)s", level="INFO")
    _give_back_large_buffers()
    gc.freeze()  # Each full collection would walk all that is imported, and stall every request.
    serve(partial(_load_settings, args, set()), _LOG)
    return 0


def _load_settings(args: argparse.Namespace, warned: set[str]) -> Configuration:
    """The service calls this again until it can serve."""
    if args.other_arguments:
        raise InvalidInput(f"Its command has an unknown argument: {args.other_arguments[0]}.")
    if args.config and not os.path.isfile(args.config):
        raise InvalidInput(f"There is no file {args.config}.")
    settings = load_settings(file=args.config)
    settings.log = _LOG
    settings.warnings = [finding.message for finding in unknown_settings(settings)]
    for message in settings.warnings:
        if message not in warned:
            _LOG.warning("%s", message)
            warned.add(message)
    if "policy_file" not in settings.section and not os.path.exists(settings.policy_file):
        settings.policy_file = POLICY_FILE_NAME  # In the working folder, like the Hub's own files.
    return settings


def _give_back_large_buffers() -> None:
    """glibc would keep one scheduler reply's memory in each of its many pools."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, 1024 * 1024)
