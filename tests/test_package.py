"""The package as a whole: its layers, and its wheel outside the checkout."""

import ast
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "jupyter_capacity"
MAY_IMPORT = {
    "core": set(),
    "spark": {"core"},
    "yarn": {"core", "spark"},
    "functions": set(),
    "server": {"core", "spark", "yarn", "functions"},
    "testing": {"core", "spark", "yarn", "functions", "server"},
}


def imported_folders(source):
    for node in ast.walk(ast.parse(source.read_text())):
        if isinstance(node, ast.ImportFrom) and node.level:
            package = source.relative_to(ROOT).parts[: -node.level]
            modules = [".".join((*package, node.module or node.names[0].name))]
        elif isinstance(node, ast.ImportFrom):
            modules = [f"{node.module}.{alias.name}" for alias in node.names]
        else:
            modules = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        yield from (name.split(".")[1] for name in modules if name.startswith("jupyter_capacity."))


@pytest.mark.parametrize("folder", MAY_IMPORT)
def test_a_folder_imports_only_from_those_below_it(folder):
    sources = list((PACKAGE / folder).rglob("*.py"))
    assert sources
    used = {name for source in sources for name in imported_folders(source)}
    assert used - {folder} <= MAY_IMPORT[folder]


def test_importing_the_package_loads_no_server():
    script = "import sys, jupyter_capacity; print(*{'tornado', 'jupyter_server'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""


def test_the_wheel_holds_every_file_and_enables_both_extensions(tmp_path):
    # The frontend is already built, and the browser tests may be using it.
    environment = {**os.environ, "SKIP_JUPYTER_BUILDER": "1"}
    build = [sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path, ROOT]
    subprocess.run(build, env=environment, check=True, capture_output=True)
    (wheel,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        names = {name.partition(".data/data/")[2] or name for name in archive.namelist()}
    sources = {
        path.relative_to(ROOT).as_posix()
        for path in PACKAGE.rglob("*")
        if path.is_file() and {"labextension", "__pycache__"}.isdisjoint(path.parts)
    }
    assert sources <= names
    assert "etc/jupyter/jupyter_server_config.d/jupyter_capacity.json" in names
    frontend = "share/jupyter/labextensions/jupyter-capacity"
    assert f"{frontend}/package.json" in names
    assert any(name.startswith(f"{frontend}/static/remoteEntry") for name in names)
