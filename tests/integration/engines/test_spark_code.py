"""Code that works only in the driver, found without a session and without a call."""

import pytest

from jupyter_capacity.functions.kernel.cell.functions import functions_in
from tests.support.spark import require_pyspark

require_pyspark()

_IMPORTS = """
import pyspark
from pyspark.sql import SparkSession, Window, functions as F, types as T
from pyspark.sql.functions import round, sum
"""


@pytest.mark.parametrize(
    ("source", "problems", "warnings"),
    [
        ("def job(x): return pyspark.sql.functions.lit(x)", ["pyspark.sql.functions.lit"], []),
        ("def job(x):\n from pyspark.sql.functions import lit\n return lit(x)", ["lit"], []),
        ("def job(x):\n import pyspark.sql.functions as G\n return G.lit(x)", ["lit"], []),
        ("def helper(x): return F.lit(x)\ndef job(x): return helper(x)", ["F.lit"], []),
        ("def job(x): return Window.orderBy(x)", ["Window"], []),
        ("def job(x): return round(x) if x > 1 else 0", ["round"], []),
        ("def job(x): return F.lit(x) if x > 1 else 0", [], ["F.lit"]),
        ("def job(x): return SparkSession.getActiveSession()", [], ["SparkSession"]),
        ("def job(x): return SparkSession.getActiveSession().range(x)", ["SparkSession"], []),
        ("def job(x): return isinstance(x, SparkSession), T.Row(x=x)", [], []),
        ("def job(x):\n try: return F.lit(x)\n except Exception: return x", [], []),
        ("class J:\n def run(self): sum('a')\n def __call__(self, x): pass\njob = J()", [], []),
    ],
)
def test_only_what_a_worker_will_reach_is_a_problem(notebook, source, problems, warnings):
    report = notebook.check(_IMPORTS + source, serializer="pyspark")
    assert [each.path for each in report.problems] == problems
    assert [each.path for each in report.warnings] == warnings


def test_rows_that_make_no_batch_are_not_the_functions_fault(notebook):
    with pytest.raises(ValueError, match="does not load in the target"):
        notebook.check("def job(x): pass", serializer="pyspark", sample=[1, "a"], by="series")


def test_a_udf_is_offered_before_its_helpers_and_its_lambdas(notebook):
    cell = "@F.udf\ndef job(s): return tidy(s).map(lambda n: n)\ndef tidy(s): return s\n"
    notebook.run(_IMPORTS + cell)
    assert functions_in(cell, len(cell), notebook.names) == ["job", "tidy", "lambda n: n"]


def test_a_pair_taken_as_two_parameters_gets_advice(notebook):
    options = {"serializer": "pyspark", "sample": [(1, 2)], "source": "rows.map(job)"}
    report = notebook.check("import pyspark\ndef job(key, count): pass", **options)
    assert "A row or a pair is one argument" in report.problems[0].fix
