"""What the kernel's live Spark session gives its Python workers."""

from __future__ import annotations

import os
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from ...origins import module_attribute
from ...report import CheckError
from ..load.targets import Target

_CONTEXT_MODULES = ("pyspark.core.context", "pyspark.context")
# A larger archive is unpacked only for its interpreter.
_LARGEST_ARCHIVE_BYTES = 64 * 2**20


def live_context() -> Any:
    for module in _CONTEXT_MODULES:
        context = getattr(module_attribute(module, "SparkContext"), "_active_spark_context", None)
        if is_running(context):
            return context
    return None


def is_running(context: Any) -> bool:
    with suppress(Exception):  # There is none, it was stopped, or its JVM has died.
        return not context._jsc.sc().isStopped()
    return False


def connect_session() -> Any:
    session = module_attribute("pyspark.sql.connect.session", "SparkSession")
    return getattr(session, "_default_session", None)


@dataclass(frozen=True)
class Workers:
    python: str
    """The command that starts one."""
    variables: dict[str, str]
    root: Path
    """The driver's folder of `SparkFiles`."""
    files: dict[str, Path]
    """What a worker finds through `SparkFiles`, by name. An archive is a folder."""
    python_files: list[str]
    """The names of those that Spark puts on `sys.path`."""
    out_of_reach: list[str]
    """The names of files that only the cluster can fetch."""
    local: tuple[str, dict[str, str]] | None
    """Under a local master, the directory and the variables that a worker inherits."""

    def own_target(self) -> Target | None:
        """None if the workers' interpreter cannot be had on this machine."""
        first, *rest = Path(self.python).parts
        if os.sep in self.python and first in self.files:
            path = self.files[first].joinpath(*rest)
            label = f"the Spark session's {self.python}, from the files that it ships"
            return self.in_container(path, label) if path.exists() else None
        label = f"the Spark session's {self.python}"
        if self.local is None:
            is_here = os.path.isabs(self.python) and os.path.exists(self.python)
            return self.in_container(Path(self.python), label) if is_here else None
        directory, inherited = self.local
        command = os.path.join(directory, self.python) if os.sep in self.python else self.python
        found = shutil.which(command, path=inherited.get("PATH"))
        if found is None:
            raise CheckError(
                "bad_environment",
                f"The Spark session starts its workers with {self.python}, which does not exist. "
                "Set PYSPARK_PYTHON, and start a new session.",
            )
        variables = {**inherited, **self.variables}
        return Target(Path(os.path.abspath(found)), label, variables, directory)

    def in_container(self, python: Path, label: str) -> Target:
        return Target(python, label, self.variables, None, self.files)


def workers_of(context: Any) -> Workers:
    settings = dict(context.getConf().getAll())
    from pyspark import SparkFiles

    root = Path(SparkFiles.getRootDirectory())
    files = {each.name: each for each in root.iterdir() if not each.name.startswith(".")}
    out_of_reach = []
    # YARN delivers these itself, so the driver has no copy.
    for kind in ("files", "archives") if context.master == "yarn" else ():
        for entry in filter(None, settings.get(f"spark.yarn.dist.{kind}", "").split(",")):
            name, path = _named(entry.strip())
            if path and kind == "archives":
                path = _unpacked(path, is_needed=name in Path(context.pythonExec).parts[:1])
            if path:
                files.setdefault(name, path)
            elif name not in files:
                out_of_reach.append(name)
    local = None
    if context.master.partition("[")[0] == "local":
        system = context._jvm.java.lang.System
        local = system.getProperty("user.dir"), dict(system.getenv())
    variables = {str(name): str(value) for name, value in context.environment.items()}
    python_files = list(context._python_includes)
    return Workers(context.pythonExec, variables, root, files, python_files, out_of_reach, local)


def _named(entry: str) -> tuple[str, Path | None]:
    """The name that a container knows an entry by, and its path if it is on this machine."""
    address = urlsplit(entry)
    path = Path(unquote(address.path)).absolute()
    is_here = address.scheme in ("", "file", "local") and path.exists()
    return address.fragment or path.name, path if is_here else None


def _unpacked(archive: Path, is_needed: bool) -> Path | None:
    from ..load.archives import unpacked

    if is_needed:
        return unpacked(archive)
    with suppress(CheckError):
        return unpacked(archive) if archive.stat().st_size <= _LARGEST_ARCHIVE_BYTES else None
    return None
