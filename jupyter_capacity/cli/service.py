"""`jupyter capacity service`: the JupyterHub service."""

import argparse
import ctypes
import logging
import os
import platform
from importlib.util import find_spec
from pathlib import Path

from jupyter_capacity.admission.configuration import load_settings
from jupyter_capacity.cli.doctor import unknown_settings
from jupyter_capacity.model.errors import CapacityError, InvalidInput
from jupyter_capacity.policy.settings import POLICY_FILE_NAME

_M_MMAP_THRESHOLD = -3


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--config",
        type=Path,
        metavar="FILE",
        help="a .py or .json file that sets CapacityApp (default: Jupyter's configuration)",
    )


def run(args: argparse.Namespace) -> int:
    if not find_spec("jupyterhub"):
        raise CapacityError("no_jupyterhub", "Install jupyter-capacity[hub] to run the service.")
    from jupyter_capacity.service.app import serve

    if args.config and not args.config.is_file():
        raise InvalidInput(f"There is no file {args.config}.")
    logging.basicConfig(format="[%(levelname).1s %(asctime)s capacity] %(message)s", level="INFO")
    settings = load_settings(file=args.config)
    settings.log = logging.getLogger("jupyter_capacity")
    for finding in unknown_settings(settings):
        settings.log.warning("%s", finding.message)
    if "policy_file" not in settings.section and not os.path.exists(settings.policy_file):
        settings.policy_file = POLICY_FILE_NAME  # In the working folder, like the Hub's own files.
    _give_back_large_buffers()
    serve(settings)
    return 0


def _give_back_large_buffers() -> None:
    """glibc would keep one scheduler reply's memory in each of its many pools."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, 1024 * 1024)
