"""Imports a package from source held in memory. The server runs this file to call any other."""

from __future__ import annotations

import json
import sys
from contextlib import contextmanager
from importlib import import_module
from importlib.machinery import ModuleSpec
from typing import Any, Iterator


class _Importer:
    def __init__(self, package: str, sources: dict[str, str]) -> None:
        self._sources = {f"{package}.{name}": source for name, source in sources.items()}

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        loader: Any = self
        is_package = f"{name}.__init__" in self._sources
        found = is_package or name in self._sources
        return ModuleSpec(name, loader, is_package=is_package) if found else None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: Any) -> None:
        name = module.__name__
        exec(compile(self.get_source(name), f"<{name}>", "exec", dont_inherit=True), vars(module))

    def get_source(self, name: str) -> str:
        return self._sources[name if name in self._sources else f"{name}.__init__"]


@contextmanager
def imported(package: str, sources: dict[str, str], module: str) -> Iterator[Any]:
    """Gives `module`. The rest of its package can be imported until the block ends."""
    importer = _Importer(package, sources)
    sys.meta_path.insert(0, importer)
    try:
        yield import_module(f"{package}.{module}")
    finally:
        sys.meta_path.remove(importer)


def call(package: str, sources: dict[str, str], module: str, function: str, arguments: str) -> str:
    """Takes JSON, and returns JSON in hexadecimal, which no display formatter will alter."""
    with imported(package, sources, module) as found:
        return json.dumps(getattr(found, function)(*json.loads(arguments))).encode().hex()
