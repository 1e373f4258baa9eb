"""The package as a whole: what importing it loads, and its wheel outside the checkout."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "jupyter_capacity"


def test_importing_the_package_loads_no_server():
    script = "import sys, jupyter_capacity; print(*{'tornado', 'jupyter_server'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""


def test_the_frontend_asks_jupyterlab_for_the_versions_that_it_declares():
    # Otherwise the builder asks for the newest, and an older JupyterLab warns of each package.
    package = json.loads((ROOT / "package.json").read_text())
    for name, version in package["dependencies"].items():
        if name.startswith(("@jupyterlab/", "@lumino/")):
            assert package["jupyterlab"]["sharedPackages"][name] == {"requiredVersion": version}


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
