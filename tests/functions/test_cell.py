"""Finding the functions that a cell offers."""

import ast
import runpy

import pytest

from jupyter_capacity.functions.kernel.cell.functions import functions_in
from jupyter_capacity.functions.kernel.cell.purity import is_pure
from jupyter_capacity.functions.kernel.data.choices import data_choices

_FUNCTIONS = """
import functools, math, operator, os
Row, limit, client, round = dict, 3, object(), print
def is_number(text):
    try:
        return float(text) > limit
    except ValueError:
        return False
def sends(row):
    import requests
    return requests.get(row)
@functools.wraps(is_number)
def wrapped(text): print(text)
def endless(n): return endless(n)
"""


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("def one(): pass\ndef two():\n    def inner(): pass\nrate = 3|", ["two", "one"]),
        ("def one():\n    return len(x)|\nasync def two(): pass", ["one", "two"]),
        ("def new(): return ear|lier()", ["earlier", "new"]),
        ("def new(): return os.getc|wd()", ["new"]),
        ("%time x = 1\n!ls\nf = lambda: 1\ng = functools.partial(f)|", ["g", "f"]),
        ("model = Model()\nrate = 3|", ["model"]),
        ("model.pre|dict", ["model.predict"]),
        ("model.dan|ger", []),
        ("|rows.map(earlier)", ["earlier"]),
        ("rows.map(lambda row:\n row + 1)|", ["(lambda row:\n row + 1)"]),
        ("def unfinished(:|", ["unfinished"]),
        ("é = 1; rows.map(lambda ü: 'ß')\r\n|", ["lambda ü: 'ß'"]),
        ("_ = spark.udf.register('f', lambda n: n)|", ["lambda n: n"]),
        ("not_yet|", ["not_yet"]),
        ("rate = 3|", []),
        ("db = connect()|", []),
        ("def new(): pass\nsorted(rows, key=lambda r: r[0])|", ["new", "lambda r: r[0]"]),
        ("def one(): pass\ndef two(): pass\nrows.map(one)\n|", ["one", "two"]),
        ("rows.map(functools.partial(earlier))|", ["functools.partial(earlier)"]),
        ("class Model:\n    def predict(self): pass\nmodel = Model()|", ["model", "model.predict"]),
        ("def run(df):\n    return df.rdd.map(lambda r: r)|", ["lambda r: r", "run"]),
        ("def tidy(s):\n    return s.map(lambda r: r)|", ["tidy", "lambda r: r"]),
        ("def helper(): pass\n@udf('int')\ndef size(x): pass\n|", ["size", "helper"]),
        (
            "def run(n): rdd.map(lambda r: r * n * rate)|",
            ["lambda r, *, n=...: r * n * rate", "run"],
        ),
        ("[rows.map(lambda r: r[c]) for c in ['a', 'b']]|", ["lambda r, *, c='a': r[c]"]),
        ("[rows.map(lambda r, c=c: r[c]) for c in names]|", ["lambda r, c=names[0]: r[c]"]),
        (
            "class Model:\n    def _run(self): rdd.map(lambda r: self.rate)|",
            ["lambda r, *, self=model: self.rate"],
        ),
        ("class Model:\n    def _run(self): rdd.map(self.predict)|", ["model.predict"]),
    ],
)
def test_a_cells_functions_come_likeliest_first(notebook, cell, expected):
    notebook.run(
        """
        class Model:
            def predict(self): pass
            __call__ = predict
            @property
            def danger(self): raise SystemExit
        def earlier(): pass
        model, rate, names, db = Model(), 3, ["a"], sqlite3.connect(":memory:")
        """
    )
    assert functions_in(cell.replace("|", ""), cell.index("|"), notebook.names) == expected


def test_an_inner_lambda_is_not_blamed_for_the_variables_around_it(notebook):
    cell = "def run(rdd, scale):\n    return rdd.map(lambda row: row * scale / row)"
    notebook.run(cell)
    expression = functions_in(cell, None, notebook.names)[0]
    report = notebook.check("", expression, source=cell)
    assert (report.ok, [each.path for each in report.warnings]) == (True, ["scale"])
    assert notebook.check("", expression, sample=[1], source=cell).ok
    assert not notebook.check("", expression.replace("...", "2"), sample=[1, 0]).ok


@pytest.mark.parametrize(
    ("ran", "edited", "expression"),
    [
        ("def job(): return 1", "def job(): return 2", "job"),
        ("def job(): return 1", "def job(: return 1", "job"),
        ("job = lambda: 1", "job = lambda: 2", "job"),
        ("class J:\n def f(self): 1\nj = J()", "class J:\n def f(self): 2", "j.f"),
    ],
)
def test_no_answer_is_given_about_an_edit_that_has_not_run(notebook, ran, edited, expression):
    assert notebook.check(ran, expression, source=f"# A remark.\n{ran}").ok
    with pytest.raises(ValueError, match="Run the cell, and check again"):
        notebook.check("", expression, source=edited)


def test_an_edited_helper_is_a_warning(notebook):
    cell = "def helper(): return 1\ndef job(): return helper()"
    report = notebook.check(cell, source=cell.replace("1", "2"))
    assert (report.ok, [each.path for each in report.warnings]) == (True, ["helper"])


@pytest.mark.parametrize(
    ("cell", "suggested"),
    [
        ("out = trips.where('n > 0').rdd.map(job).collect()", "trips.where('n > 0')"),
        ("trips.groupBy('city').applyInPandas(job, 'n int')", "trips"),
        ("trips = trips.map(job)", None),
        ("def run(trips): trips.map(job)", None),
        ("def run(): trips.map(job)", "trips"),
        ("a.groupBy('k').cogroup(b.groupBy('k')).applyInPandas(job, 'n int')", "a"),
        ("spark.udf.register('f', job)\nspark.sql('select f(a) from t')", "spark.table('t')"),
        (
            "spark.udf.register('f', job)\nspark.sql('select f(a) from t where a')",
            "spark.table('t')",
        ),
        (
            "s.udf.register('f', job)\ns.sql('select f(extract(day from d)) from db.t')",
            "s.table('db.t')",
        ),
        ("s.udtf.register('f', job)\ns.sql('select * from t, lateral f(a)')", "s.table('t')"),
        ("s.udf.register('f', job)\ns.sql('select f(id) from range(3)')", None),
        ("by_city = trips.groupBy('city')\nby_city.applyInPandas(job, 'n int')", "trips"),
        ("s.udf.register(name='f', f=job)\ns.sql('select f(a) from t')", "s.table('t')"),
        ("sc.runJob(lines, job)", "lines"),
        ("lines.barrier().mapPartitions(job)", "lines"),
        ("trips.map(other)", None),
        ("def run(rows): rows.map(job)\nrun(trips.where('n'))", "trips.where('n')"),
        ("def run(rows, n=1): rows.limit(n).map(job)\ntrips.transform(run)", "trips"),
        ("def run(a):\n b = a.dropna()\n b.map(job)\nrun(a=trips)", "trips.dropna()"),
        ("rows = trips.cache()\nrows = rows.map(job)", "trips.cache()"),
        ("rows = load()\nrows = rows.map(job)", None),
    ],
)
def test_the_rows_that_a_cell_gives_the_function_are_suggested(notebook, cell, suggested):
    notebook.run("def job(row): pass")
    assert data_choices("job", [cell], notebook.names)["suggested"] == suggested


def test_a_method_without_its_object_says_what_to_check(notebook):
    report = notebook.check("class Job:\n def score(self, row): pass\njob = Job()", "Job.score")
    assert report.warnings[0].fix == "Check `job.score`."


@pytest.mark.parametrize(
    ("argument", "expected"),
    [
        ("lambda row: row.age > limit and row['name'].lower() in ('a', 'b')", True),
        ("lambda row: Row(root=math.sqrt(max(len(each) for each in row.split())))", True),
        ("operator.add", True),
        ("is_number", True),
        ("lambda row: print(row)", False),
        ("lambda row: row.save()", False),
        ("lambda row: row()", False),
        ("lambda row: row[0]()", False),
        ("lambda row: client.get(row)", False),
        ("lambda row: os.remove(row)", False),
        ("lambda row: round(row)", False),
        ("lambda row: not_yet(row)", False),
        ("os.remove", False),
        ("sends", False),
        ("wrapped", False),
        ("endless", False),
    ],
)
def test_only_a_function_without_effects_is_run_unasked(argument, expected, tmp_path):
    (module := tmp_path / "cell.py").write_text(_FUNCTIONS)
    assert is_pure(ast.parse(argument, mode="eval").body, runpy.run_path(str(module))) == expected
