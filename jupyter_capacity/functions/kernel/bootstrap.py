"""The first code that a kernel runs: imports `functions/` from memory, and removes it again."""

from __future__ import annotations

import json
import sys
import time
from importlib import import_module
from importlib.machinery import ModuleSpec
from typing import Any

_PACKAGE = "_jupyter_capacity_check"
_STAMP_SECONDS = 5


class _Importer:
    def __init__(self, package: str, sources: dict[str, str]) -> None:
        named = {f"{package}.{name}": source for name, source in sources.items()}
        self.sources = {name.removesuffix(".__init__"): source for name, source in named.items()}
        self._packages = self.sources.keys() - named.keys()

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name not in self.sources:
            return None
        loader: Any = self
        return ModuleSpec(name, loader, is_package=name in self._packages)

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: Any) -> None:
        name = module.__name__
        exec(compile(self.sources[name], f"<{name}>", "exec", dont_inherit=True), vars(module))

    def get_source(self, name: str) -> str:
        return self.sources[name]


def serve(message: str, sources: dict[str, str], namespace: dict[str, Any]) -> str:
    """The reply as hexadecimal JSON, which no display formatter will alter."""
    request = json.loads(message)
    reply: dict[str, Any] = {"late": True}
    if _is_current(**request["stamp"]):
        package = f"{_PACKAGE}_{id(request)}"
        importer = _Importer(package, sources)
        sys.meta_path.insert(0, importer)
        try:
            reply = import_module(f"{package}.kernel.answer").answer(request, namespace)
        finally:
            sys.meta_path.remove(importer)
            for name in importer.sources:
                sys.modules.pop(name, None)
    return json.dumps(reply).encode().hex()


def _is_current(issued: float, cells_run: int | None) -> bool:
    """False if a cell has run or much time has passed: the request may have been cancelled."""
    ipython = sys.modules.get("IPython")
    count = getattr(ipython and ipython.get_ipython(), "execution_count", None)
    return count == cells_run and 0 <= time.monotonic() - issued < _STAMP_SECONDS
