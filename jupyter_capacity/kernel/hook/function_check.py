"""Runs the function check from the source that comes with its request, and then unloads it."""

from __future__ import annotations

import base64
import json
import sys
import zlib
from typing import Any

from .channel import NoAnswer, ask, shell
from .importer import imported

_TIMEOUT_SECONDS = 5


def serve(request: dict[str, Any], token: str, bundle: str) -> Any:
    """The server answers the question `token` with whether it still wants the check.

    A request cannot be taken out of a kernel's queue, and an interrupt would make PySpark cancel
    all of the user's jobs. So the check asks before it starts, and again as it goes.
    """
    can_ask = getattr(getattr(shell(), "kernel", None), "stdin_socket", None) is not None

    def is_wanted() -> Any:
        try:
            return not can_ask or ask(token, {}, _TIMEOUT_SECONDS)
        except NoAnswer:
            return False

    namespace = getattr(shell(), "user_global_ns", vars(sys.modules["__main__"]))
    package = f"_jupyter_capacity_check_{token}"
    sources = json.loads(zlib.decompress(base64.b64decode(bundle)))
    try:
        with imported(package, sources, "kernel.answer") as module:
            return module.answer(request, namespace, is_wanted)
    finally:
        for name in sources:
            sys.modules.pop(f"{package}.{name}".removesuffix(".__init__"), None)
