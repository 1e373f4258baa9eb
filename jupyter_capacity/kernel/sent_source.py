"""The expression that sends `hook/` into a kernel and calls it. It adds no name to the notebook."""

import json
import sys
from functools import cache
from pathlib import Path
from typing import Any

OLDEST_PYTHON = (3, 8)

_PACKAGE = "_jupyter_capacity_hook"
# Python imports the first sitecustomize that it finds, so this one hands on to the site's own.
_STARTUP_MODULE = """\
import sys

sys.path[:] = [each for each in sys.path if each != {directory!r}]
if sys.version_info >= {oldest}:
    {call}
ours = sys.modules.pop(__name__)
try:
    import sitecustomize
except ImportError:
    sys.modules[__name__] = ours
"""


def read_sources(folder: Path) -> dict[str, str]:
    """The source of every module under `folder`, by dotted name."""
    return {
        ".".join(file.relative_to(folder).with_suffix("").parts): file.read_text(encoding="utf-8")
        for file in folder.rglob("*.py")
    }


@cache
def hook_sources() -> dict[str, str]:
    return read_sources(Path(__file__).with_name("hook"))


def call_expression(module: str, function: str, *arguments: object) -> str:
    sources = dict(hook_sources())
    if module != "function_check":
        del sources["function_check"]
    call = _PACKAGE, sources, module, function, json.dumps(arguments)
    run_importer = f"__import__('builtins').exec({sources['importer']!r}, scope)"
    return f"(lambda scope: {run_importer} or scope['call']{call!r})({{}})"


def write_startup_module(directory: Path, function: str, *arguments: object) -> None:
    """Has each Python with `directory` on its PYTHONPATH call `hook/startup.py`, if it can."""
    call = call_expression("startup", function, *arguments)
    source = _STARTUP_MODULE.format(directory=str(directory), oldest=OLDEST_PYTHON, call=call)
    (directory / "sitecustomize.py").write_text(source, encoding="utf-8")


def installed_channel() -> Any:
    """`hook/channel.py`, in a kernel where a server has installed the session check. Else None."""
    channel = sys.modules.get(f"{_PACKAGE}.channel")
    return channel if channel and channel.setup else None
