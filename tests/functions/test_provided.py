"""Globals that the workers supply themselves."""

import pytest

from tests.functions.cells import USES_PROVIDED


def test_the_check_leaves_them_out(notebook, serializer, bare_python):
    options = {"serializer": serializer, "python": bare_python}
    assert notebook.check(USES_PROVIDED, provided=["db"], **options).problems[0].path == "settings"
    report = notebook.check(provided=["db", "settings", "bd"], run=True, **options)
    assert (report.ok, report.called) == (True, True)
    assert [each.path for each in report.warnings] == ["bd", "db"]
    assert "stand-in for `db`, `settings`" in report.warnings[1].message


def test_only_the_global_is_left_out_and_a_stand_in_is_never_blamed(notebook):
    notebook.run(f"{USES_PROVIDED}\n    pool = [db]")
    assert notebook.check("", "lambda: (db, pool)", provided="db").problems[0].path == "pool[0]"
    stopped = notebook.check("", "lambda: os.fspath(db)", provided=["db"], run=True)
    assert (stopped.ok, stopped.called, stopped.call_ending) == (True, True, "stopped")
    assert "needed the real value" in stopped.warnings[0].message
    assert notebook.check("", "lambda: (db.commit(), 1 / 0)", provided=["db"], run=True).problems


@pytest.mark.parametrize(
    "body",
    [
        "1 / len(db.rows)",
        "max(db.rows)",
        "first, second = db.pair()",
        "{'a': 1}[db.key]",
        "assert isinstance(db.size, int)",
        "assert db.state == 'open'",
        "str(db.name).split(',')[1]",
        "while db.poll(): pass",
    ],
)
def test_nor_is_what_follows_from_a_value_that_a_stand_in_made_up(notebook, body):
    mark = notebook.folder / "written"
    source = f"def job():\n    open({str(mark)!r}, 'w').close()\n    {body}"
    report = notebook.check(source, provided=["db"], run=True, timeout_seconds=5)
    assert (report.ok, report.called, mark.exists()) == (True, True, True)
    assert report.summary.endswith("It was called, but not to the end.")
