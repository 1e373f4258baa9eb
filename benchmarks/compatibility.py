"""python -m benchmarks.compatibility [oldest] [collaboration]

Installs the package beside other versions and extensions, and runs browser tests there.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import venv
from importlib.metadata import requires
from pathlib import Path

from packaging.requirements import Requirement

from tests.support.server import ROOT

_MAIN_WALKS = (
    "simulated: a full queue|outlast a reload|by keyboard when narrow|drafted"
    "|saved outputs stay|named during its wait"
)


def _oldest() -> list[str]:
    declared = map(Requirement, requires("jupyter-capacity") or [])
    return [
        f"{each.name}=={bound.version}"
        for each in declared
        for bound in each.specifier
        if bound.operator == ">=" and not each.marker
    ]


SETUPS = {"oldest": _oldest(), "collaboration": ["jupyter-collaboration"]}


def walk(requirements: list[str]) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        venv.create(folder, with_pip=True)
        programs = Path(folder, "bin")
        environment = os.environ | {
            "SKIP_JUPYTER_BUILDER": "1",
            "PYTHON": str(programs / "python"),
            "PATH": os.pathsep.join([str(programs), os.environ["PATH"]]),
        }
        install = [programs / "pip", "install", "--quiet", ROOT, *requirements]
        subprocess.run(install, env=environment, check=True)
        subprocess.run([programs / "jupyter", "labextension", "list"], env=environment, check=True)
        tests = [ROOT / "node_modules/.bin/playwright", "test", "--config", "ui-tests"]
        return not subprocess.run([*tests, "-g", _MAIN_WALKS], cwd=ROOT, env=environment).returncode


def main() -> int:
    parser = argparse.ArgumentParser(description="Run the main browser walks in other set-ups.")
    parser.add_argument("setups", nargs="*", help=f"any of {', '.join(SETUPS)}; all by default")
    names = parser.parse_args().setups or list(SETUPS)
    if unknown := set(names) - SETUPS.keys():
        parser.error(f"there is no set-up named {', '.join(sorted(unknown))}")
    passed = [walk(SETUPS[name]) for name in names]
    return int(not all(passed))


if __name__ == "__main__":
    sys.exit(main())
