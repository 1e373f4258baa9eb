"""Real virtual environments, filled by copying so that they need no registry."""

import importlib.util
import shutil
import sys
import venv
from pathlib import Path


def site_packages(python):
    return (
        Path(python).parents[1] / "lib" / "python{}.{}".format(*sys.version_info) / "site-packages"
    )


def make_environment(folder, *packages):
    venv.create(folder, symlinks=True)
    python = str(folder / "bin" / "python")
    for name in packages:
        source = importlib.util.find_spec(name).submodule_search_locations[0]
        shutil.copytree(source, site_packages(python) / name)
    return python


def install(folder, module, distribution, version, source=""):
    (folder / f"{module}.py").write_text(source)
    record = folder / f"{distribution}-{version}.dist-info"
    record.mkdir()
    (record / "METADATA").write_text(f"Name: {distribution}\nVersion: {version}\n")
    (record / "RECORD").write_text(f"{module}.py,,\n")
