"""Runs a script's definitions and checks one of them, in a process that exists for that alone."""

import ast
import json
import os
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from jupyter_capacity.functions.kernel.answer import answer
from jupyter_capacity.functions.report import error_text

_MAIN_GUARDS = ("__name__ == '__main__'", "'__main__' == __name__")


def _define(file: Path) -> dict[str, Any]:
    """As `__main__`, so that it pickles as in a real run, but without its main block."""
    tree = ast.parse(file.read_bytes(), str(file))
    tree.body = [
        node
        for node in tree.body
        if not (isinstance(node, ast.If) and ast.unparse(node.test) in _MAIN_GUARDS)
    ]
    module = sys.modules["__main__"] = ModuleType("__main__")
    module.__file__ = str(file)
    sys.argv[:] = [str(file)]
    sys.path[:0] = [str(file.parent), os.getcwd()]
    exec(compile(tree, str(file), "exec", dont_inherit=True), vars(module))
    return vars(module)


def main() -> None:
    """Reads a request from the first argument, and writes the reply to standard output."""
    request = json.loads(sys.argv[1])
    file = Path(request["file"])
    with os.fdopen(os.dup(1), "w") as replies:
        os.dup2(2, 1)  # What the script prints must not mix with the report.
        try:
            reply = answer(request, _define(file))
        except (Exception, SystemExit) as error:
            message = f"{file} stopped before its functions could be checked: {error_text(error)}"
            reply = {"code": "script_failed", "message": message}
        replies.write(json.dumps(reply) + "\n")
    sys.stdout.flush()
    os._exit(0)  # Without waiting for threads that the script started.
