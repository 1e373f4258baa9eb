"""The expressions that put `hook/` into a kernel and call it. They add no name to the notebook."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

from jupyter_capacity.spark.settings import READ_SETTINGS
from jupyter_capacity.spark.tags import MAX_TAGS, detached_tag, session_prefix

PACKAGE = "_jupyter_capacity_hook"

_SESSION_MODULE = f"__import__('sys').modules['{PACKAGE}.session']"
ACTIVITY_EXPRESSION = f"{_SESSION_MODULE}.activity()"

_BOOTSTRAP = f"""
import sys, types
if {PACKAGE!r} not in sys.modules:
    package, link = types.ModuleType({PACKAGE!r}), types.ModuleType("{PACKAGE}.link")
    package.__path__, package.link, link.__package__ = [], link, {PACKAGE!r}
    exec(compile(sources.pop("link"), "<{PACKAGE}.link>", "exec"), vars(link))
    sys.modules.update({{each.__name__: each for each in (package, link)}})
    link.install(setup, sources)
"""


@cache
def hook_sources() -> dict[str, str]:
    files = Path(__file__).with_name("hook").glob("[!_]*.py")
    return {file.stem: file.read_text(encoding="utf-8") for file in files}


def install_expression(kernel_id: str, tag: str, environments: Mapping[str, str]) -> str:
    setup = {
        "kernel_id": kernel_id,
        "tag": tag,
        "detached_tag": detached_tag(tag),
        "session_prefix": session_prefix(tag),
        "max_tags": MAX_TAGS,
        "settings": sorted(READ_SETTINGS),
        "environments": dict(environments),
    }
    scope = {"setup": setup, "sources": hook_sources()}
    return f"__import__('builtins').exec({_BOOTSTRAP!r}, {scope!r})"


def stop_expression(session_id: str) -> str:
    return f"{_SESSION_MODULE}.stop_session({session_id!r})"
