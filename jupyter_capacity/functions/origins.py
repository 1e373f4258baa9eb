"""Tells the user's own code from installed code."""

from __future__ import annotations

import importlib.util
import os
import sys
from types import FunctionType

_STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep
_INSTALL_FOLDERS = {"site-packages", "dist-packages", "installed_wheels", "pyspark", "py4j"}


def is_installed(file: str) -> bool:
    in_install_folder = not _INSTALL_FOLDERS.isdisjoint(file.split(os.sep)[:-1])
    return in_install_folder or file.startswith((_STANDARD_LIBRARY, "<frozen "))


def is_users_class(kind: type) -> bool:
    name = str(getattr(kind, "__module__", ""))
    if name == "__main__":
        return True
    if name not in sys.modules:  # Extension types often name a module that does not exist.
        is_heap_type = kind.__flags__ & (1 << 9)
        return bool(is_heap_type) and name.partition(".")[0] not in sys.modules
    file = module_attribute(name, "__file__")
    if file is None:
        return module_attribute(name, "__spec__") is None
    return not is_installed(str(file))


def is_users_function(function: FunctionType) -> bool:
    return not is_installed(function.__code__.co_filename)


def module_attribute(module: str, name: str) -> object:
    """Reads an attribute without importing the module or making a lazy one load."""
    try:
        return object.__getattribute__(sys.modules[module], "__dict__").get(name)
    except (KeyError, AttributeError):
        return None


def module_location(name: str) -> str | None:
    """The file or folder of a top-level module, which is not imported to find it."""
    try:
        spec = importlib.util.find_spec(name)
    except (ImportError, ValueError):
        return None
    if spec is None:
        return None
    return next(iter(spec.submodule_search_locations or ()), None) or spec.origin


def class_names(obj: object, package: str) -> set[str]:
    """The names of the classes of `obj` that `package` defines. It need not be imported."""
    return {each.__name__ for each in type(obj).__mro__ if package_of(each) == package}


def package_of(defined: object) -> str:
    """The top-level package of a class or a function."""
    return str(getattr(defined, "__module__", "")).partition(".")[0]
