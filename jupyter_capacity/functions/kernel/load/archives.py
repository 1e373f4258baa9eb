"""Unpacks a conda-pack or venv-pack archive once, into the user's cache."""

from __future__ import annotations

import hashlib
import os
import shutil
import stat
import tarfile
import tempfile
import zipfile
import zlib
from pathlib import Path
from typing import Any

from ...report import CheckError


def unpacked(archive: Path) -> Path:
    """As on a YARN node, the files are unpacked and nothing in them is rewritten."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    name = hashlib.sha256(os.fsencode(archive.resolve())).hexdigest()[:16]
    versions = cache / "jupyter_capacity" / "environments" / name
    status = archive.stat()
    folder = versions / f"{status.st_size}-{status.st_mtime_ns}"
    try:
        if not folder.is_dir():
            _unpack_atomically(archive, folder)
    except (OSError, EOFError, tarfile.TarError, zipfile.BadZipFile, zlib.error) as error:
        message = f"{archive} cannot be unpacked into {versions}: {error}."
        raise CheckError("bad_environment", message) from None
    return folder


def _unpack_atomically(archive: Path, folder: Path) -> None:
    folder.parent.mkdir(parents=True, exist_ok=True)
    staging = Path(tempfile.mkdtemp(prefix=".", dir=folder.parent)).resolve()
    try:
        (_untar if tarfile.is_tarfile(archive) else _unzip)(archive, staging)
        try:
            staging.rename(folder)
        except OSError:
            if not folder.is_dir():  # Otherwise another kernel was quicker.
                raise
    finally:
        shutil.rmtree(staging, ignore_errors=True)
    for other in folder.parent.iterdir():
        if other != folder and not other.name.startswith("."):
            shutil.rmtree(other, ignore_errors=True)


def _inside(folder: Path, name: str) -> Path:
    path = Path(os.path.realpath(folder / name))
    if path != folder and folder not in path.parents:
        raise OSError(f"its entry {name} leads out of the folder")
    return path


def _untar(archive: Path, folder: Path) -> None:
    # The stricter filter refuses a virtual environment's link to its base interpreter.
    options: dict[str, Any] = {"filter": "tar"} if hasattr(tarfile, "tar_filter") else {}
    with tarfile.open(archive) as tar:
        for member in tar:
            _inside(folder, member.name)
            if member.islnk():
                _inside(folder, member.linkname)
            if not member.isdev():
                tar.extract(member, folder, set_attrs=not member.isdir(), **options)


def _unzip(archive: Path, folder: Path) -> None:
    """`zipfile` restores neither links nor the right to execute."""
    with zipfile.ZipFile(archive) as bundle:
        for member in bundle.infolist():
            path, mode = _inside(folder, member.filename), member.external_attr >> 16
            if stat.S_ISLNK(mode):
                path.parent.mkdir(parents=True, exist_ok=True)
                path.symlink_to(os.fsdecode(bundle.read(member)))
            else:
                bundle.extract(member, folder)
                if mode & stat.S_IXUSR:
                    path.chmod(0o755)
