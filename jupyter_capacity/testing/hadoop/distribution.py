"""Finding Java, and Hadoop's jars: in HADOOP_HOME, in the cache, or on Maven Central."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from jupyter_capacity.testing.application import ControlError

DEFAULT_VERSION = "3.4.2"
KDC_VERSION = "2.0.3"
VERSION_VARIABLE = "JUPYTER_CAPACITY_HADOOP_VERSION"

Progress = Callable[[str], None]

# Found at import, because test fixtures often point HOME at a folder that does not last.
_USER_CACHES = os.path.expanduser("~/.cache")
_COPY_DEPENDENCIES = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies"
_TITLES = {"hadoop": "Hadoop", "kdc": "Apache Kerby"}
_JAR_FOLDERS = ("common", "common/lib", "hdfs", "yarn", "yarn/lib", "yarn/timelineservice")


def java_home() -> Path | None:
    """A JDK, not just a runtime: the controller is run from its source."""
    configured = os.environ.get("JAVA_HOME")
    compiler = shutil.which("javac", path=f"{configured}/bin" if configured else None)
    return Path(compiler).resolve().parent.parent if compiler else None


def missing_prerequisite(version: str | None = None) -> str | None:
    """What real Hadoop still needs on this machine and how to get it, or None."""
    if os.name != "posix":
        return "real Hadoop needs Linux or macOS"
    if java_home() is None:
        return (
            "real Hadoop needs a JDK 17: install one (apt install openjdk-17-jdk-headless, "
            "brew install openjdk@17) and put it on PATH or in JAVA_HOME"
        )
    has_hadoop = _installation(version) or _cache("hadoop", _release(version)).is_dir()
    if not (shutil.which("mvn") or (has_hadoop and _cache("kdc", KDC_VERSION).is_dir())):
        return (
            "real Hadoop is downloaded with Maven: install it (apt install maven, "
            "brew install maven)"
        )
    return None


def find_jars(version: str | None, progress: Progress) -> list[Path]:
    if missing := missing_prerequisite(version):
        raise ControlError(f"Cannot start: {missing}.")
    if home := _installation(version):
        folders = [home / "share/hadoop" / folder for folder in _JAR_FOLDERS]
        jars = [jar for folder in folders for jar in sorted(folder.glob("*.jar"))]
        if not any("yarn-server-resourcemanager" in jar.name for jar in jars):
            raise ControlError(f"HADOOP_HOME is {home}, but its share/hadoop/yarn holds no YARN.")
        return jars
    return _jars("hadoop", _release(version), progress)


def find_kdc_jars(progress: Progress) -> list[Path]:
    return _jars("kdc", KDC_VERSION, progress)


def _jars(program: str, release: str, progress: Progress) -> list[Path]:
    cache = _cache(program, release)
    if not cache.is_dir():
        with _locked(cache.with_name(f"{cache.name}.lock")):
            if not cache.is_dir():
                _download(program, release, cache, progress)
    return sorted(cache.glob("*.jar"))


def _release(version: str | None) -> str:
    return _chosen(version) or DEFAULT_VERSION


def _chosen(version: str | None) -> str | None:
    version = version or os.environ.get(VERSION_VARIABLE)
    if version and not re.fullmatch(r"\d+(\.\d+)+", version):
        raise ControlError(f"{version!r} is not a Hadoop version such as {DEFAULT_VERSION}.")
    return version


def _installation(version: str | None) -> Path | None:
    home = os.environ.get("HADOOP_HOME")
    return Path(home) if home and not _chosen(version) else None


def _cache(program: str, release: str) -> Path:
    caches = Path(os.environ.get("XDG_CACHE_HOME") or _USER_CACHES)
    return caches / "jupyter-capacity" / f"{program}-{release}"


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    import fcntl  # Absent on Windows, where the simulated cluster must still import.

    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def _download(program: str, release: str, cache: Path, progress: Progress) -> None:
    title = f"{_TITLES[program]} {release}"
    progress(f"Downloading {title} to {cache}")
    partial = cache.with_name(f"{cache.name}.partial")
    shutil.rmtree(partial, ignore_errors=True)
    command = [
        *("mvn", "--batch-mode", "--file", str(Path(__file__).with_name(f"{program}-pom.xml"))),
        *(f"-Drelease={release}", "-DincludeScope=runtime", f"-DoutputDirectory={partial}"),
        _COPY_DEPENDENCIES,
    ]
    errors, files = [], 0
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace"
    ) as maven:
        try:
            for line in maven.stdout or ():
                if "Downloaded from" in line and (files := files + 1) % 25 == 0:
                    progress(f"Downloaded {files} files")
                if "[INFO]" not in line:
                    errors.append(line)
        except BaseException:
            maven.kill()
            raise
    if maven.returncode:
        raise ControlError(f"Maven could not download {title}:\n{''.join(errors[:5])}")
    partial.rename(cache)
