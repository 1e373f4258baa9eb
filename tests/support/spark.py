"""Real PySpark for the tests: where it is, and the code that builds a session on YARN."""

import sys
from pathlib import Path
from typing import NamedTuple

import requests

from jupyter_capacity.testing.spark import installed_pyspark
from tests.support.requirements import require

SMALL = {
    "executor.instances": 1,
    "executor.memory": "512m",
    "yarn.tags": "cost-centre=7",
}
COUNT = "print(spark.sparkContext.parallelize(range(100), 1).count())"


def building(**settings):
    calls = "".join(f".config('spark.{k.replace('_', '.')}', {v!r})" for k, v in settings.items())
    builder = f"SparkSession.builder.master('yarn'){calls}"
    return f"from pyspark.sql import SparkSession\nspark = {builder}.getOrCreate()\n"


def applications(cluster, notebook):
    """The kernel's own, oldest first."""
    query = {"applicationTags": notebook.ask()["tag"], "user.name": "analyst"}
    reply = requests.get(f"{cluster.url}/ws/v1/cluster/apps", query, timeout=120).json()
    return sorted((reply["apps"] or {}).get("app", []), key=lambda each: each["id"])


def require_pyspark():
    """The package's folder."""
    require(pyspark := installed_pyspark(), "PySpark", "pip install --group cluster")
    return pyspark


def require_pyspark_3():
    pyspark = Path(sys.prefix, "pyspark3", "pyspark")
    require(pyspark.is_dir(), "PySpark 3.5", "make install-tests")
    return pyspark


class Installation(NamedTuple):
    pyspark: Path
    python: Path = Path(sys.executable)
    java: Path | None = None


def require_oldest_spark():
    home = Path(sys.prefix, "oldest-spark")
    require(home.is_dir(), "PySpark 3.1", "install micromamba, then make install-tests")
    [pyspark] = home.glob("lib/python3.8/site-packages/pyspark")
    return Installation(pyspark, home / "bin/python", home / "lib/jvm")


def lost_the_ui_race(error):
    """Spark 4 sometimes fails when YARN adds its filter to the UI while that is starting."""
    return any(each in (error or "") for each in ("ConcurrentModification", "No filter named"))
