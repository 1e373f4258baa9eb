"""What the check takes from a live session, and the job that takes a sample."""

import json
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from jupyter_capacity.testing.spark import spark_variables
from tests.support.environments import make_environment
from tests.support.notebook import Notebook, until
from tests.support.server import running_server
from tests.support.spark import require_pyspark
from tests.support.spark_functions.sites import local_site

PYSPARK = require_pyspark()
pytestmark = pytest.mark.timeout(900)

_START = """
import os, time, pandas
from pyspark import SparkFiles
from pyspark.sql import SparkSession, functions as F
spark = SparkSession.builder.config("spark.executorEnv.REGION", "eu").getOrCreate()
sc = spark.sparkContext
"""


def check(notebook, expression, **fields):
    body = {"kernel_id": notebook.id, "expression": expression, **fields}
    server = replace(notebook.server)  # With a connection of its own.
    try:
        return json.loads(server.send("POST", "capacity/v1/function-checks", body).body)
    finally:
        server.connection.close()


@pytest.fixture(scope="module")
def server():
    with running_server(None, CapacityApp={"function_timeout_seconds": 20}) as server:
        yield server


@pytest.fixture(scope="module")
def workers(tmp_path_factory):
    return make_environment(tmp_path_factory.mktemp("workers"))


@pytest.fixture(scope="module")
def local(server, workers, tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    (folder / "shipped.py").write_text("RATE = 2")
    options = f"--py-files {folder / 'shipped.py'} pyspark-shell"
    variables = {"PYSPARK_PYTHON": workers, "PYSPARK_SUBMIT_ARGS": options}
    server.add_kernelspec("local", local_site(PYSPARK, folder) | variables)
    with Notebook(server, "local") as notebook:
        notebook.run(_START)
        yield notebook


def test_the_workers_python_is_the_default_and_a_choice_wins(local, workers):
    local.run("import shipped\ndef job(): return shipped.RATE, os.environ['REGION']")
    report = check(local, "job", run=True)
    assert (report["ok"], report["serializer"], report["python"]) == (True, "pyspark", workers)
    assert report["environment"] == f"the Spark session's {workers}"
    chosen = check(local, "job", run=True, environment="kernel", serializer="dill")
    assert (chosen["ok"], chosen["serializer"], chosen["python"]) == (True, "dill", sys.executable)


def test_the_workers_need_what_spark_imports_for_the_kind_of_udf(local):
    local.run(
        "vector = F.pandas_udf(lambda n: n, 'long')\n"
        "arrow, plain = (F.udf(lambda n: n, 'long', useArrow=each) for each in (True, False))"
    )
    for name, lacking in [("vector", ["pandas", "pyarrow"]), ("arrow", ["pyarrow"]), ("plain", [])]:
        assert [each["path"] for each in check(local, name)["problems"]] == lacking
        failure = local.start(f"spark.range(1).select({name}('id')).collect()").finish().error
        assert bool(failure) == bool(lacking)


def test_a_module_beside_the_notebook_works_only_under_a_local_master(local):
    local.run("open('beside.py', 'w').write('def job(n): return n')\nfrom beside import job")
    report = check(local, "job", sample=[1])
    assert (report["ok"], [each["path"] for each in report["warnings"]]) == (True, ["beside"])
    assert local.run("print(sc.parallelize([1]).map(job).collect())") == "[1]"
    assert not check(local, "job", environment="kernel")["ok"]


def test_a_pandas_sample_has_sparks_nulls(local):
    local.run("ages = pandas.DataFrame({'age': [3, None]})")
    report = check(local, "F.udf(lambda age: age + 1, 'double', useArrow=False)", sample="ages")
    assert "row 2 of the sample: `age=None`" in report["problems"][0]["message"]


def test_a_job_runs_only_for_a_sample_and_is_bounded(local):
    jobs = "print(sc._jsc.sc().dagScheduler().numTotalJobs())"
    local.run("huge = spark.range(10**12)\ndouble = F.udf(lambda id: id, 'long', useArrow=False)")
    before = local.run(jobs)
    asked = {
        "kernel_id": local.id,
        "expression": "double",
        "sources": ["huge.select(double('id'))"],
    }
    choices = local.server.call("POST", "capacity/v1/sample-choices", asked)
    assert {"name": "huge", "kind": "spark", "columns": ["id"]} in choices["frames"]
    assert (choices["suggested"], check(local, "double")["ok"]) == ("huge", True)
    assert local.run(jobs) == before
    assert check(local, "double", sample="huge")["rows"] == 1000


def test_cancelling_ends_the_samples_job_and_not_the_users(local, tmp_path):
    started, gate = tmp_path / "started", tmp_path / "gate"
    local.run(
        f"""
from concurrent.futures import ThreadPoolExecutor
def slow(n):
    open('{started}', 'w').close()
    while not os.path.exists('{gate}'): time.sleep(0.1)
    return n
"""
    )
    with ThreadPoolExecutor() as pool:
        sample = "sc.parallelize([1], 1).map(slow)"
        reply = pool.submit(check, local, "abs", sample=sample, id="slow")
        until(started.exists)
        local.server.call("DELETE", "capacity/v1/function-checks/slow", expect=204)
        assert reply.result()["code"] == "cancelled"
    active = "print(len(sc.statusTracker().getActiveJobsIds()))"
    until(lambda: local.run(active) == "0")

    # The one core is taken, so a sample waits behind the user's own job.
    local.run(f"own = ThreadPoolExecutor().submit({sample}.collect)")
    until(lambda: local.run(active) == "1")
    assert "no rows within 20 seconds" in check(local, "abs", sample="spark.range(1)")["message"]
    gate.touch()
    assert local.run("print(own.result())") == "[1]"


def test_what_yarn_itself_delivers(server, hadoop_cluster, workers, tmp_path):
    archive = shutil.make_archive(
        str(tmp_path / "env"), "gztar", workers.removesuffix("/bin/python")
    )
    (tmp_path / "rates.txt").write_text("2")
    (tmp_path / "shipped.py").write_text("RATE = 2")
    defaults = {"master": "yarn", "executor.instances": 1}
    options = (
        f"--archives {archive}#env --files {tmp_path}/rates.txt --py-files {tmp_path}/shipped.py"
    )
    variables = {
        "PYSPARK_PYTHON": "env/bin/python",
        "PYSPARK_SUBMIT_ARGS": f"{options} pyspark-shell",
    }
    site = spark_variables(hadoop_cluster, PYSPARK, tmp_path, defaults)
    server.add_kernelspec("yarn", site | variables | {"XDG_CACHE_HOME": str(tmp_path / "cache")})
    with Notebook(server, "yarn") as notebook:
        notebook.run(_START)
        notebook.run(
            "def job(n):\n import shipped\n return open('rates.txt').read() * shipped.RATE"
        )
        report = check(notebook, "job", sample=[1])
        assert (report["ok"], "env/bin/python" in report["environment"]) == (True, True), report
        assert notebook.run("print(sc.parallelize([1], 1).map(job).collect())") == "['22']"
        assert check(notebook, "lambda n: pandas")["problems"][0]["path"] == "pandas"

        notebook.run("sc.pythonExec = '/only/on/the/nodes/python'")
        unknown = check(notebook, "job")
        assert (unknown["ok"], unknown["environment"]) == (True, "kernel")
        assert "cannot be had here" in unknown["warnings"][0]["message"]
