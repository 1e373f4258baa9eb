"""Fixtures that run the function check in the test's own process."""

import io
import socket
import sqlite3
import sys
import textwrap
import types
from contextlib import ExitStack, closing

import dill
import pytest

from jupyter_capacity.functions.kernel.check import check_expression
from jupyter_capacity.functions.kernel.options import CheckOptions
from tests.support.environments import make_environment

_IMPORTS = "import collections, dataclasses, functools, logging, os, sqlite3, sys, threading, types"


class Notebook:
    """Cells that run in a `__main__` of their own, as in a kernel."""

    def __init__(self, module, folder):
        self.names = vars(module)
        self.folder = folder
        self._cells = 0
        self.run(_IMPORTS)

    def run(self, source):
        self._cells += 1
        file = self.folder / f"cell-{self._cells}.py"
        file.write_text(textwrap.dedent(source))
        exec(compile(file.read_text(), file, "exec"), self.names)

    def check(self, cell="", expression="job", **options):
        self.run(cell)
        return check_expression(expression, self.names, CheckOptions(**options))


@pytest.fixture
def opened(monkeypatch):
    """Closes what it is given, and each SQLite connection, however deep a test buries it."""
    connect = sqlite3.connect
    with ExitStack() as stack:
        monkeypatch.setattr(
            sqlite3, "connect", lambda name: stack.enter_context(closing(connect(name)))
        )
        yield stack


@pytest.fixture
def notebook(tmp_path, monkeypatch, opened):
    module = types.ModuleType("__main__")
    monkeypatch.setitem(sys.modules, "__main__", module)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    yield Notebook(module, tmp_path)
    for value in vars(module).values():
        if isinstance(value, (io.IOBase, socket.socket)):
            opened.callback(value.close)
    for name, each in list(sys.modules.items()):
        if str(tmp_path) in str(vars(each).get("__file__")):
            del sys.modules[name]


@pytest.fixture(scope="session")
def bare_python(tmp_path_factory):
    """An environment with the picklers and nothing else."""
    return make_environment(tmp_path_factory.mktemp("bare"), "cloudpickle", "dill")


@pytest.fixture
def working_dill():
    try:
        dill.dumps(compile("", "", "exec"))
    except AttributeError as error:  # As dill 0.4.1 does on Python 3.15.
        pytest.xfail(f"dill {dill.__version__} dumps no code on this Python: {error}")


@pytest.fixture(params=["cloudpickle", "dill"])
def serializer(request):
    if request.param == "dill":
        request.getfixturevalue("working_dill")
    return request.param
