"""Runs the launcher in a target, under the supervisor."""

from __future__ import annotations

import importlib.util
import json
import os
import selectors
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from ...constants import SERIALIZER_MODULES
from ...report import CheckError, one_line, shorten
from .targets import Target, find_target, start_command

_POLL_SECONDS = 0.2
_LARGEST_COPY_BYTES = 32 * 2**20
_FUNCTIONS_PACKAGE = __name__.rsplit(".", 3)[0]
_INHERITED = ("PATH", "HOME", "USER", "LOGNAME", "LANG", "LC_ALL", "LC_CTYPE", "TZ")
_INHERITED_TO_START = ("LD_LIBRARY_PATH", "XDG_CACHE_HOME", "PEX_ROOT", "PYENV_ROOT")

Checkpoint = Callable[[], None]
"""Called often during a long wait. It raises if the check has been cancelled."""


@dataclass(frozen=True)
class TargetRun:
    """What the target reported, and how its process ended."""

    events: dict[str, Any]
    row: int | None
    """The index of the sample's row that the function had when the process ended."""
    timeout_seconds: float
    ending: str
    status: int
    output: str
    output_bytes: int


@dataclass(frozen=True)
class Probe:
    python: str
    version: str
    serializers: list[str]


def probe(python: str) -> Probe:
    """Starts a target, of any Python version, to see what it is."""
    plan = {"probe": list(SERIALIZER_MODULES), "timeout_seconds": 30, "modules": [], "files": {}}
    events = launch(Target(find_target(python), python), plan, lambda: None).events
    return Probe(events["python"], events["version"], events["modules"])


def launch(target: Target, plan: dict[str, Any], checkpoint: Checkpoint) -> TargetRun:
    """`plan` is the loader's. Its `modules` are sent, and its open `files` are inherited."""
    command = start_command(target.path)  # It may take long, so it comes before the folder.
    checkpoint()
    with tempfile.TemporaryDirectory(prefix="function-check-") as name:
        folder = Path(name)
        _prepare(folder, plan, target)
        orders = {
            "command": [*command, str(folder / "launcher.py")],
            "directory": target.directory or str(folder / "work"),
            "descriptors": list(plan["files"].values()),
            "events": str(folder / "events"),
            "timeout_seconds": plan["timeout_seconds"],
        }
        with _supervisor(folder, orders, target) as replies:
            outcome = _outcome(replies, checkpoint)
            lines, row = ((folder / each).read_text() for each in ("events", "row"))
    events: dict[str, Any] = {}
    for line in lines.splitlines():
        with suppress(ValueError):  # The target was stopped in the middle of a line.
            events.update(json.loads(line))
    if "version" not in events:
        reason = one_line(outcome["output"], 600) or "it reported nothing"
        raise CheckError(
            "bad_environment",
            f"The target environment {target.path} does not start as Python: {reason}",
        )
    return TargetRun(events, int(row) if row.strip() else None, plan["timeout_seconds"], **outcome)


def _source_of(module: str) -> str:
    """Asks the importer, since in a kernel this package may exist only in memory."""
    name = f"{_FUNCTIONS_PACKAGE}.{module}"
    spec: Any = importlib.util.find_spec(name)
    return str(spec.loader.get_source(name))


def _prepare(folder: Path, plan: dict[str, Any], target: Target) -> None:
    for name in ("work", "tmp", "_function_check/target", "_function_check/results"):
        (folder / name).mkdir(parents=True)
    files = {
        "supervisor.py": _source_of("kernel.load.supervisor"),
        "launcher.py": _source_of("target.launcher"),
        "plan.json": json.dumps(plan),
        **dict.fromkeys(("events", "row"), ""),
        **{f"_function_check/{each}__init__.py": "" for each in ("", "target/", "results/")},
    }
    for module in plan["modules"]:
        files[f"_function_check/{module.replace('.', '/')}.py"] = _source_of(module)
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")
    for name, source in target.files.items():
        # A copy, where that is quick, so that a call cannot write to the user's own file.
        if source.is_file() and source.stat().st_size <= _LARGEST_COPY_BYTES:
            shutil.copy(source, folder / "work" / name)
        else:
            (folder / "work" / name).symlink_to(source)


@contextmanager
def _supervisor(folder: Path, orders: dict[str, Any], target: Target) -> Iterator[IO[bytes]]:
    """When the block ends, so has every process of the target."""
    inherited = os.environ.keys() & {*_INHERITED, *_INHERITED_TO_START}
    environment = {name: os.environ[name] for name in inherited}
    environment |= {**target.variables, "TMPDIR": str(folder / "tmp"), "PEX_INTERPRETER": "1"}
    with subprocess.Popen(
        [sys.executable, "-I", "-S", str(folder / "supervisor.py"), json.dumps(orders)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        pass_fds=orders["descriptors"],
        cwd=folder,
        env=environment,
        start_new_session=True,  # An interrupt must not stop it before it has cleaned up.
    ) as supervisor:
        assert supervisor.stdin
        assert supervisor.stdout
        try:
            yield supervisor.stdout
        finally:
            supervisor.stdin.close()
            supervisor.wait()


def _outcome(replies: IO[bytes], checkpoint: Checkpoint) -> dict[str, Any]:
    with selectors.DefaultSelector() as selector:
        selector.register(replies, selectors.EVENT_READ)
        while not selector.select(_POLL_SECONDS):
            checkpoint()
    reply = replies.readline()
    try:
        return dict(json.loads(reply))
    except ValueError:
        reason = shorten((reply + replies.read()).decode(errors="replace").strip(), 600)
        message = f"The process that watches the target ended early: {reason or 'it was killed'}"
        raise CheckError("check_failed", message) from None
