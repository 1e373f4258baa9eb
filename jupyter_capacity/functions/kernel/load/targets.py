"""Target environments, and running the launcher in one."""

from __future__ import annotations

import importlib.util
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...report import CheckError, shorten
from ..serializers import SERIALIZER_MODULES

_START_SECONDS = 120  # A PEX file unpacks itself on its first start.
_ARCHIVE_SUFFIXES = (".zip", ".tar", ".tgz", ".tbz2", ".gz", ".bz2", ".xz")
_FUNCTIONS_PACKAGE = __name__.rsplit(".", 3)[0]
_LOADER_MODULES = (
    *("markers", "origins", "target.file_guard", "target.loader", "target.stand_in"),
    "target.tolerant_unpickler",
)
_INHERITED = ("PATH", "HOME", "USER", "LOGNAME", "LANG", "LC_ALL", "LC_CTYPE", "TZ")
_INHERITED_TO_START = ("LD_LIBRARY_PATH", "XDG_CACHE_HOME", "PEX_ROOT", "PYENV_ROOT")


@dataclass(frozen=True)
class TargetRun:
    """What the target reported, and how its process ended."""

    events: dict[str, Any]
    ending: str
    status: int
    output: str
    output_bytes: int


@dataclass(frozen=True)
class Probe:
    python: str
    version: str
    serializers: list[str]


def find_target(python: str | os.PathLike[str] | None) -> Path:
    if os.name != "posix":
        raise CheckError("unsupported_system", "The function check needs Linux or macOS.")
    name = sys.executable if python is None else os.path.expanduser(os.fspath(python))
    if not os.path.exists(name):
        name = shutil.which(name) or name
    if not os.path.exists(name):
        raise CheckError(
            "bad_environment",
            f"The target environment {name} does not exist. Give the path of an interpreter, "
            "a PEX file, or a conda-pack or venv-pack archive.",
        )
    return Path(os.path.abspath(name))  # Resolving links would leave a virtual environment.


def probe(python: str) -> Probe:
    """Starts a target, of any Python version, to see what it is."""
    with scratch_folder() as folder:
        events = launch(find_target(python), folder, {"probe": list(SERIALIZER_MODULES)}, 30).events
    return Probe(events["python"], events["version"], events["modules"])


@contextmanager
def scratch_folder() -> Iterator[Path]:
    folder = tempfile.mkdtemp(prefix="function-check-")
    try:
        yield Path(folder)
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def launch(target: Path, folder: Path, plan: dict[str, Any], timeout_seconds: float) -> TargetRun:
    command = [*_command(target), str(folder / "launcher.py")]
    _prepare(folder, plan)
    limits = {"start_seconds": _START_SECONDS, "timeout_seconds": timeout_seconds}
    outcome = _supervise(folder, {"command": command, "events": str(folder / "events"), **limits})
    events: dict[str, Any] = {}
    for line in (folder / "events").read_text().splitlines():
        with suppress(ValueError):  # The target was stopped in the middle of a line.
            events.update(json.loads(line))
    if "version" not in events:
        reason = shorten(" ".join(outcome["output"].split()), 600) or "it reported nothing"
        raise CheckError(
            "bad_environment",
            f"The target environment {target} does not start as Python: {reason}",
        )
    return TargetRun(events, **outcome)


def _command(target: Path) -> list[str]:
    if _is_pex(target):
        return [str(target)] if _can_start(target) else [sys.executable, str(target)]
    folder = target
    if target.is_file():
        if not target.name.lower().endswith(_ARCHIVE_SUFFIXES):
            return [str(target)]
        from .archives import unpacked

        folder = unpacked(target)
    for pattern in ("bin/python", "bin/python3", "*/bin/python"):
        for python in sorted(folder.glob(os.path.dirname(pattern))):
            python /= os.path.basename(pattern)
            if python.exists():
                return [str(python)]
            if python.is_symlink():
                raise CheckError(
                    "bad_environment",
                    f"The interpreter of {target} is a link to {os.readlink(python)}, which does "
                    "not exist here. A packed virtual environment needs its base Python.",
                )
    raise CheckError("bad_environment", f"The target environment {target} has no bin/python.")


def _is_pex(target: Path) -> bool:
    return target.suffix.lower() == ".pex" or (target / "PEX-INFO").exists()


def _can_start(pex: Path) -> bool:
    """Whether the interpreter that a PEX file asks for is here, as a worker would start it."""
    if not (pex.is_file() and os.access(pex, os.X_OK)):
        return False
    with pex.open("rb") as file:
        line = os.fsdecode(file.readline(500))
    words = line[2:].split() if line.startswith("#!") else []
    return bool(words and shutil.which(words[-1] if words[0].endswith("/env") else words[0]))


def _source_of(module: str) -> str:
    """Asks the importer, since in a kernel this package may exist only in memory."""
    name = f"{_FUNCTIONS_PACKAGE}.{module}"
    spec: Any = importlib.util.find_spec(name)
    return str(spec.loader.get_source(name))


def _prepare(folder: Path, plan: dict[str, Any]) -> None:
    for name in ("work", "tmp"):
        (folder / name).mkdir()
    files = {
        "supervisor.py": _source_of("kernel.load.supervisor"),
        "launcher.py": _source_of("target.launcher"),
        "plan.json": json.dumps(plan),
        "events": "",
    }
    if "probe" not in plan:  # The launcher answers a probe by itself.
        files |= {"_function_check/__init__.py": "", "_function_check/target/__init__.py": ""}
        for module in _LOADER_MODULES:
            files[f"_function_check/{module.replace('.', '/')}.py"] = _source_of(module)
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")


def _supervise(folder: Path, plan: dict[str, Any]) -> dict[str, Any]:
    inherited = os.environ.keys() & {*_INHERITED, *_INHERITED_TO_START}
    environment = {name: os.environ[name] for name in inherited}
    environment |= {"TMPDIR": str(folder / "tmp"), "PEX_INTERPRETER": "1"}
    with subprocess.Popen(
        [sys.executable, "-I", "-S", str(folder / "supervisor.py"), json.dumps(plan)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        cwd=folder / "work",
        env=environment,
        start_new_session=True,  # An interrupt must not stop it before it has cleaned up.
    ) as supervisor:
        assert supervisor.stdin
        assert supervisor.stdout
        try:
            reply = supervisor.stdout.read()
        finally:
            supervisor.stdin.close()
            supervisor.wait()
    try:
        return dict(json.loads(reply))
    except ValueError:
        reason = shorten(reply.decode(errors="replace").strip(), 600) or "it was killed"
        message = f"The process that watches the target ended early: {reason}"
        raise CheckError("check_failed", message) from None
