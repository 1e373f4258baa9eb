"""`dumps` and `loads`."""

import pickle
from pathlib import Path

import pytest

from jupyter_capacity import check_function, dumps, loads
from tests.functions.cells import USES_PROVIDED


def test_loads_binds_what_dumps_left_out(notebook, serializer):
    notebook.run(USES_PROVIDED)
    names = dict(notebook.names)
    data = dumps(names["job"], provided=["db", "settings"], serializer=serializer)
    assert notebook.names == names
    assert loads(data, provided={"db": names["db"], "settings": {"scale": 7}})() == 42
    with pytest.raises(pickle.UnpicklingError, match="settings was left out"):
        loads(data, {"db": None})
    with pytest.raises(pickle.UnpicklingError, match=r"jupyter_capacity\.loads"):
        pickle.loads(data)


def test_a_provided_helper_takes_its_own_globals_with_it(notebook, serializer):
    notebook.run(USES_PROVIDED)
    data = dumps(notebook.names["job"], ["fetch", "settings"], serializer=serializer)
    assert loads(data, {"fetch": lambda: 2, "settings": {"scale": 3}})() == 6


def test_what_release_0_1_stored_still_loads(serializer):
    # Its `dumps` made these from `lambda: (rate * 6, check_function, dumps, loads, report)`.
    # The code object alone was saved as source, so that they load on any Python.
    stored = Path(__file__).with_name("released") / f"{serializer}.pickle"
    *values, report = loads(stored.read_bytes(), {"rate": 7})()
    assert values == [42, check_function, dumps, loads]
    assert (report.ok, report.problems[0].path) == (False, "guard")


def test_a_pickle_names_our_functions_as_every_release_exports_them(serializer):
    data = dumps([check_function, dumps, loads], serializer=serializer)
    assert b"jupyter_capacity." not in data
    assert pickle.loads(data) == [check_function, dumps, loads]
