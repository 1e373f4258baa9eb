"""Checks one cell as the panel does, in a real kernel, and then lets Spark run it."""

import json
import re
from dataclasses import dataclass
from typing import Any

from tests.support.notebook import Notebook
from tests.support.spark_functions.cases import Case

SETTINGS = {
    "ui.enabled": "false",
    "ui.showConsoleProgress": "false",
    "sql.shuffle.partitions": 1,
    # Otherwise one case's imports and patches would stay for the next.
    "python.worker.reuse": "false",
}
_PRELUDE = """
%reset -f
import datetime, decimal, functools, json, math, os, pathlib, re, sqlite3, tempfile, threading
from typing import Iterator, Tuple
import numpy as np, pandas as pd
from pyspark import SparkContext, SparkFiles, TaskContext
from pyspark.sql import Row, SparkSession, functions as F, types as T
from pyspark.sql.functions import pandas_udf, udf, udtf

spark = SparkSession.builder.getOrCreate()
sc = spark.sparkContext
sc.setLogLevel("OFF")

def _table(rows, schema):
    return spark.createDataFrame(sc.parallelize(rows, 1), schema)

trips = _table(
    [
        (n, ["Oslo", "Lima", "Pune"][n % 3], 4.5 + n * 1.25, n % 4, datetime.date(2024, 3, n + 1),
         datetime.datetime(2024, 3, n + 1, 8 + n), ["cash", "night"][: n % 3])
        for n in range(12)
    ],
    "id long, city string, fare double, riders int, day date, at timestamp, tags array<string>",
)
people = _table(
    [
        ("Ana Ruiz", "ana@example.org", 34, '{"plan": "pro"}'),
        ("Bo", "bo@example.org", 51, '{"plan": "free"}'),
        ("Chen Wei", None, None, '{"plan": "pro"}'),
        ("Dee Ola", "dee@example.com", 28, "{plan: free}"),
    ],
    "name string, email string, age int, profile string",
)
lines = sc.parallelize(["to be or", "not to be", "that is 42"], 1)
pairs = sc.parallelize([("a", 1), ("b", 2), ("a", 3)], 1)
scratch = pathlib.Path(tempfile.mkdtemp(dir="."))
"""
_JOB = """
def _flaws(value):
    if isinstance(value, (list, tuple, dict)):
        parts = value.values() if isinstance(value, dict) else value
        return {{flaw for part in parts for flaw in _flaws(part)}}
    is_garbled = isinstance(value, str) and value.startswith(("[Ljava.", "java.util.", "[B@"))
    return {{"garbled"}} if is_garbled else {{"nulls"}} if value is None else set()
try:
    _result = {job}
    _seen = sorted(set() if _result is None else _flaws(_result))
except Exception as _error:
    _seen = ["error", str(_error).strip()[-300:]]
print(json.dumps(_seen))
"""
_RAY = """
import io, ray.util
_printed = io.StringIO()
try:
    _is_ok = ray.util.inspect_serializability(({}), print_file=_printed)[0]
except Exception as _error:
    _is_ok = False
sc._pickled_broadcast_vars.clear()  # Pickling a broadcast has entered it for the next job.
print(json.dumps([_is_ok, _printed.getvalue()]))
"""


@dataclass(frozen=True)
class Answer:
    ok: bool | None
    """None if no check could be made."""
    text: str


@dataclass(frozen=True)
class Result:
    case: Case
    function: str
    answers: dict[str, Answer]
    flaws: list[str]
    """What was wrong with the job or its output."""

    @property
    def works(self) -> bool:
        return not self.flaws

    def names_the_culprits(self, measure: str) -> bool:
        return all(each in self.answers[measure].text for each in self.case.culprits)


def run(notebook: Notebook, case: Case, measures: list[str]) -> Result:
    definitions, job = case.split()
    notebook.run(_PRELUDE)
    notebook.run(definitions)
    cursor = len(case.source.partition("  # checked")[0])
    function = post(notebook, "cell-functions", source=case.source, cursor=cursor)["functions"][0]
    choices = post(notebook, "sample-choices", expression=function, sources=[case.source])
    data = _data_for(job, choices)
    options: dict[str, dict[str, Any]] = {
        "with a sample": {**data, "source": case.source},
        "with a sample, without the cell": data,
        "in a chosen target": {**data, "source": case.source, "environment": "kernel"},
        "without a sample": {"source": case.source},
    }
    answers = {
        each: check(notebook, function, options[each]) for each in measures if each in options
    }
    if "Ray" in measures:
        answers["Ray"] = Answer(*json.loads(notebook.run(_RAY.format(function)).splitlines()[-1]))
    seen = json.loads(notebook.run(_JOB.format(job=job)).splitlines()[-1])
    return Result(
        case, function, answers, [] if seen == ["nulls"] and case.may_give_nulls else seen
    )


def _data_for(job: str, choices: Any) -> dict[str, str]:
    """What the panel suggests, or else what a user would pick: the job's DataFrame or literals."""
    named = [each["name"] for each in choices["frames"] if re.search(rf"\b{each['name']}\b", job)]
    if sample := choices["suggested"] or next(iter(named), None):
        return {"sample": sample}
    return {"args": ", ".join(re.findall(r"F\.lit\((.*?)\)", job))}


def check(notebook: Notebook, function: str, options: dict[str, Any]) -> Answer:
    reply = post(notebook, "function-checks", expression=function, **options)
    if "problems" not in reply:
        return Answer(None, reply["message"])
    return Answer(reply["ok"], " ".join(f"{e['path']}: {e['message']}" for e in reply["problems"]))


def post(notebook: Notebook, route: str, **fields: object) -> Any:
    body = {"kernel_id": notebook.id, **fields}
    return json.loads(notebook.server.send("POST", f"capacity/v1/{route}", body).body)
