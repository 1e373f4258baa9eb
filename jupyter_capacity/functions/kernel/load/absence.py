"""Says why the target lacks a module, and the way out."""

from __future__ import annotations

import os

from ...constants import SERIALIZER_MODULES
from ...origins import is_installed, module_location
from ..dump.kinds import SIX_MOVES
from ..engines import Engine
from .versions import distribution_of

ADDED_TO_A_MODULE = (
    "A module ships by name, without what was added to it here. Make that a plain global, and "
    "check that the target has the same version of the module."
)
# For a package that the kernel lacks too, so that no metadata has its name.
_DISTRIBUTIONS = {
    "bs4": "beautifulsoup4",
    "cv2": "opencv-python",
    "Crypto": "pycryptodome",
    "dateutil": "python-dateutil",
    "docx": "python-docx",
    "dotenv": "python-dotenv",
    "fitz": "PyMuPDF",
    "jwt": "PyJWT",
    "PIL": "pillow",
    "skimage": "scikit-image",
    "sklearn": "scikit-learn",
    "yaml": "PyYAML",
}
_SHIP_A_FILE = {
    "ray": "name it in the `py_modules` of Ray's `runtime_env`",
    "dask": "ship it with `client.upload_file`",
}


class Absences:
    def __init__(self, engine: Engine | None, serializer: str) -> None:
        self.engine = engine
        self._serializer = serializer

    def explain(self, module: str, may_ship_by_value: bool = True) -> tuple[str, str]:
        """An import statement needs the module itself, whatever the serializer is told."""
        package = module.partition(".")[0]
        location = module_location(package)
        if location and os.path.isabs(location) and not is_installed(location):
            what = f"the module `{module}`, which exists only on this machine, at {location}"
            return what, self._for_own_module(package, location, may_ship_by_value)
        if module != package:
            what = f"`{module}`, which the target's `{package}` does not have"
            return what, install(package, same_version=True)
        fix = install(package) + (f" {SIX_MOVES}" if package == "six" else "")
        return f"the package `{package}`, which is not installed in the target", fix

    def _for_own_module(self, package: str, location: str, may_ship_by_value: bool) -> str:
        what = "a zip of it" if os.path.isdir(location) else "it"
        ways = [
            "Install it in the target environment",
            _SHIP_A_FILE.get(self.engine or "", f"ship {what} with `sc.addPyFile`"),
        ]
        if may_ship_by_value and self._serializer != "dill":
            pickler = SERIALIZER_MODULES[self._serializer]
            ways.append(f"call `{pickler}.register_pickle_by_value({package})` before dumping")
        return f"{', '.join(ways[:-1])}, or {ways[-1]}."


def install(package: str, *, same_version: bool = False) -> str:
    location = module_location(package)
    found = distribution_of(package, location) if location else None
    name = found.metadata["Name"] if found else _DISTRIBUTIONS.get(package, package)
    what = f"the same version of `{name}`" if same_version else f"`{name}`"
    return f"Install {what} in the target environment."
