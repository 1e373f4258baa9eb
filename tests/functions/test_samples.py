"""Calling a function on arguments or rows, without an engine."""

import pytest


def test_arguments_make_one_call(notebook):
    notebook.run("def job(a, b=1): return a / b")
    assert notebook.check(args=(1, 2)).summary == "`job` ships, loads and runs in the target."
    assert notebook.check(args="(1, 0)").call_ending == "failed"
    assert notebook.check("", "lambda pair: pair[1]", args="(1, 0),").ok


@pytest.mark.parametrize(
    ("function", "sample", "how", "row"),
    [
        ("def job(n): 1 / n", [1, 0, 2], "once for each row, on", "2 of the sample: `0`"),
        ("def job(a, b): a / b", [(1, 1), (1, 0)], "with its values", "2 of the sample: `(1, 0)`"),
        (
            "def job(b): 1 / b",
            [{"a": 0, "b": 1}, {"a": 1, "b": 0}],
            "with `b`",
            "2 of the sample: `b=0`",
        ),
        ("def job(row): 1 / row['b']", [{"b": 1}, {"b": 0}], "once for each row, on", "2 of"),
        ("def job(xs):\n for x in xs: yield 1 / x", [1, 1, 0, 1], "one partition", "3 of"),
        ("def job(rows): return map(int, rows)", ["1", "x"], "one partition", "2 of"),
        (
            "def job(rows): yield [1 / n for n in list(rows)]",
            [1, 1, 0, 1, 1],
            "Further calls",
            "3 of",
        ),
        ("def job(a, b): return a / b", [4, 2, 0], "two values at a time", "3 of"),
        ("def job(n):\n yield 1\n yield 1 / n", [1, 0], "once for each row", "2 of"),
        ("def job(n): n or os._exit(1)", [1, 1, 0], "once for each row", "3 of"),
    ],
)
def test_the_failing_row_is_named(notebook, function, sample, how, row):
    report = notebook.check(function, sample=sample)
    assert how in report.call_summary
    assert f" row {row}" in report.problems[0].message


def test_a_function_that_writes_its_partition_is_called_only_once(notebook):
    log = notebook.folder / "log"
    source = f"def job(rows):\n print(list(rows), file=open({str(log)!r}, 'a'), flush=True)\n 1 / 0"
    assert not notebook.check(source, sample=[1, 2, 3]).ok
    assert log.read_text() == "[1, 2, 3]\n"


def test_a_wrong_guess_is_said_and_can_be_overruled(notebook):
    report = notebook.check("def job(values): return sum(values)", sample=[1, 2])
    assert (report.ok, report.rows, "one partition" in report.call_summary) == (True, 2, True)
    assert "Called once for each row, `job` raised TypeError" in report.warnings[0].message
    assert not notebook.check(sample=[1, 2], by="row").ok


@pytest.mark.parametrize(
    "function",
    [
        "def job(n):\n while True: yield n",
        "import time\ndef job(n): time.sleep(1)",
        "import time\ndef job(rows):\n for _ in rows: time.sleep(1)",
    ],
)
def test_a_limit_stops_a_call_without_blaming_it(notebook, function):
    report = notebook.check(function, sample=range(100), timeout_seconds=5)
    assert (report.ok, report.call_ending) == (True, "stopped")
    assert report.rows < 100


def test_a_long_sample_is_cut_and_says_so(notebook):
    report = notebook.check("def job(n): pass", sample=range(10**12))
    assert (report.rows, "the first 10,000 rows" in report.call_summary) == (10_000, True)


@pytest.mark.parametrize(
    ("sample", "words"),
    [
        ("[]", "no rows"),
        ("'ab'", "Give a list of rows"),
        ("iter([(1, 2)])", "Give a list of rows"),
        ("[(1, 2, 3)]", "takes `a`, `b`, but the sample has"),
        ("[(1, threading.Lock())]", "cannot be sent"),
        ("[(1, Unloadable())]", "does not load in the target"),
    ],
)
def test_a_bad_sample_says_nothing_about_the_function(notebook, sample, words):
    source = "class Unloadable:\n def __reduce__(self): return int, ('x',)\ndef job(a, b): pass"
    with pytest.raises(ValueError, match=words):
        notebook.check(source, sample=sample)


@pytest.mark.parametrize(
    ("body", "fails"),
    [("yield max(rows)", True), ("next(rows)", True), ("yield max(rows, default=0)", False)],
)
def test_a_partition_function_is_tried_on_an_empty_one_too(notebook, body, fails):
    report = notebook.check(f"def job(rows): {body}", sample=[1, 2])
    assert (report.ok, report.rows) == (True, 2)
    assert ["On an empty partition" in each.message for each in report.warnings] == [True] * fails
