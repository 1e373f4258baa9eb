"""PySpark's own pickler, and a real local Spark driver."""

import json
import shutil
import subprocess
import sys

from tests.support.requirements import require
from tests.support.spark import require_pyspark

require_pyspark()
require(shutil.which("java"), "Java", "install a JDK")

_DRIVER = """
import json, sys
sys.modules["cloudpickle"] = None  # As in a kernel that has only PySpark's copy.
from pyspark.sql import SparkSession
from jupyter_capacity import check_function

builder = SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false")
for name in ("host", "bindAddress"):
    builder = builder.config(f"spark.driver.{name}", "127.0.0.1")
spark = builder.getOrCreate()
sc = spark.sparkContext
tables = {"prices": spark.range(3), "rows": sc.parallelize([1])}
rates, total = sc.broadcast({"a": 1}), sc.accumulator(0)

def wrong(): return spark, sc, tables
def right(): total.add(1); return rates.value["a"]

reports = [check_function(each, python=sys.argv[1], run=True) for each in (wrong, right)]
assert not list(sc._pickled_broadcast_vars)
spark.stop()
print(json.dumps([each.to_dict() for each in reports]))
"""


def test_the_drivers_objects_are_named_and_a_broadcast_is_no_alarm(bare_python, tmp_path):
    output = subprocess.check_output([sys.executable, "-c", _DRIVER, bare_python], cwd=tmp_path)
    wrong, right = json.loads(output.splitlines()[-1])
    assert {
        each["path"]: each["message"].split(" is a ")[1].split(",")[0] for each in wrong["problems"]
    } == {
        "spark": "SparkSession",
        "sc": "SparkContext",
        "tables['prices']": "Spark DataFrame",
        "tables['rows']": "Spark RDD",
    }
    assert (right["serializer"], right["stage"], right["called"]) == ("pyspark", "ok", True), right
