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
from tests.support.spark_functions.experiment import post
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


def test_a_sample_that_fails_gives_its_cause(local):
    message = check(local, "abs", sample="sc.parallelize(['x']).map(int)")["message"]
    assert message.startswith("Spark could not take the sample: ValueError: invalid literal")


def test_spark_answers_unless_a_target_is_chosen(local, workers, tmp_path):
    log = tmp_path / "log"
    local.run(
        f"""
from pyspark import TaskContext
seen, numbers = sc.accumulator(5), sc.parallelize([1, 2], 1)
def job(n):
    seen.add(1)
    print(n, TaskContext.get().taskAttemptId() > 0, file=open('{log}', 'a'), flush=True)
"""
    )
    cell = {"sample": "numbers", "source": "numbers.foreach(job)"}
    report = check(local, "job", **cell)
    assert report["summary"] == "`job` ships, loads and runs on 2 rows on Spark's executors."
    assert (report["python"], report["warnings"]) == (workers, [])
    assert report["call_summary"] == "Spark ran `foreach(job)` on 2 rows."
    assert (log.read_text(), local.run("print(seen.value)")) == ("1 True\n2 True\n", "5")
    assert check(local, "job", **cell, environment="kernel")["environment"] == "kernel"
    assert log.read_text().endswith("2 True\n1 False\n2 False\n")


def test_nothing_that_follows_the_use_is_run(local, tmp_path):
    local.run("one, same = spark.range(1), F.udf(lambda n: n, 'long', useArrow=False)")
    local.run("one.createOrReplaceTempView('one'); spark.udf.register('same', same)")
    for source in (
        f"one.select(same('id')).write.csv('{tmp_path}/out')",
        f"spark.udf.register('same', same)\nspark.sql(\"insert overwrite directory '{tmp_path}/out'"
        ' using csv select same(id) from one")',
    ):
        report = check(local, "same", sample="one", source=source)
        assert (report["ok"], "same(" in report["call_summary"]) == (True, True), report
    assert not (tmp_path / "out").exists()
    assert local.run("print([each.name for each in spark.catalog.listTables()])") == "['one']"


def test_a_later_step_is_run_only_if_it_has_no_effect(local, tmp_path):
    local.run(
        "words = sc.parallelize(['a', 'bb'], 1)\ndef size(word): return len(word)\n"
        f"def is_long(n): return n > 1\ndef save(n): open('{tmp_path}/out', 'w')"
    )
    source = "words.map(size).filter(is_long).map(save).count()"
    report = check(local, "size", sample="words", source=source)
    assert report["call_summary"] == "Spark ran `map(size).filter(is_long)` on 2 rows."
    assert (report["ok"], list(tmp_path.iterdir())) == (True, [])


@pytest.mark.parametrize(
    ("rows", "suggested"),
    [
        ("sc.parallelize(sorted(waiting))", "sc.parallelize(sorted(waiting))"),
        ("sc.parallelize(waiting.pop())", None),
        ("sc.parallelize(list(items))", None),
        ("load()", None),
        ("words.union(sc.parallelize(items))", "words"),
    ],
)
def test_the_check_uses_nothing_up(local, rows, suggested):
    local.run(
        "waiting, items, words = ['ab'], iter('ab'), sc.parallelize(['a'], 1)\n"
        "def load(): return sc.parallelize(waiting.pop())"
    )
    source = f"{rows}.map(len).count()"
    choices = post(local, "sample-choices", expression="len", sources=[source])
    assert choices["suggested"] == suggested
    assert check(local, "len", sample=suggested or "words", source=source)["ok"]
    assert local.run("print(waiting, *items)") == "['ab'] a b"


def test_an_earlier_steps_accumulator_gets_its_value_back(local):
    local.run(
        "seen, words = sc.accumulator(0), sc.parallelize(['a'], 1)\n"
        "def counted(word): return seen.add(1) or word"
    )
    report = check(local, "len", sample="words", source="words.map(counted).map(len).sum()")
    assert (report["ok"], local.run("print(seen.value)")) == (True, "0")


def test_a_failure_says_when_the_call_was_a_guess(local):
    report = check(local, "lambda text: text.upper()", sample="sc.parallelize([1], 1)")
    assert (report["ok"], "is a guess" in report["warnings"][0]["message"]) == (False, True)


def test_a_udf_that_spark_has_kept_must_be_made_again(local):
    helper = "def scaled(n): return n * rate"
    make = "@F.udf('long', useArrow=False)\ndef job(n): return scaled(n)"
    job, cell = "print(one.select(job('id')).first()[0])", {"sample": "one"}
    local.run(f"one, rate = spark.range(1, 2), 2\ndef scaled(n): return -n\n{make}")
    assert check(local, "job", **cell)["ok"]
    local.run(helper)
    assert local.run(job) == "2", "The check was the UDF's first use."

    local.run(f"# The same, on another line.\n{helper}")
    assert check(local, "job")["warnings"] == []
    local.run("rate = 3")
    assert "`rate` has changed" in check(local, "job")["warnings"][0]["message"]
    local.run("def scaled(n): return n + 9")
    for data in ({}, cell):
        (problem,) = check(local, "job", **data)["problems"]
        assert "`scaled` has changed" in problem["message"]
        assert "Run the cell that makes the UDF `job` again" in problem["fix"]
    assert local.run(job) == "2"
    local.run(make)
    assert (check(local, "job", **cell)["ok"], local.run(job)) == (True, "10")


@pytest.mark.parametrize(
    "make",
    [
        "spark.udf.register('in_sql', F.udf(job, useArrow=False))",
        "wrapped = F.udf(job, useArrow=False)",
        "large = 'x' * 2**21\ndef job(n): return large[scaled(n)]\n"
        "u = F.udf(job, useArrow=False); u('id')",
    ],
)
def test_so_must_one_of_a_plain_function(local, make):
    local.run(f"def scaled(n): return n\ndef job(n): return scaled(n)\n{make}")
    assert check(local, "job", other_sources=[make])["ok"]
    local.run("def job(n): return 2" if "wrapped" in make else "def scaled(n): return 2")
    assert "has changed" in check(local, "job", other_sources=[make])["problems"][0]["message"]


def test_an_empty_partition_that_the_sample_lacks_is_a_warning(local):
    local.run("numbers = sc.parallelize([1, 2], 2)\ndef job(rows): yield max(rows)")
    cell = {"sample": "numbers", "source": "numbers.mapPartitions(job)"}
    report = check(local, "job", **cell)
    assert (report["ok"], "empty partition" in report["warnings"][0]["message"]) == (True, True)
    local.run("def job(rows): yield max(rows, default=0)")
    assert check(local, "job", **cell)["warnings"] == []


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
    sample = "sc.parallelize([1], 1).map(slow)"
    active = "print(len(sc.statusTracker().getActiveJobsIds()))"
    for function, rows in (("abs", sample), ("slow", "sc.parallelize([1])")):
        with ThreadPoolExecutor() as pool:
            reply = pool.submit(check, local, function, sample=rows, by="row", id="slow")
            until(started.exists)
            local.server.call("DELETE", "capacity/v1/function-checks/slow", expect=204)
            assert reply.result()["code"] == "cancelled"
        until(lambda: local.run(active) == "0")
        started.unlink()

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
        broken = check(notebook, "job", sample=[1])
        assert "cannot run Python" in broken["problems"][0]["message"]

        # A path that only a container can resolve.
        notebook.run("sc.pythonExec = '/proc/self/cwd/env/bin/python'")
        notebook.run("def job(n):\n import yaml\n return n")
        assert check(notebook, "job")["ok"]
        for data in ({"sample": "sc.parallelize([1])"}, {"sample": [1]}, {"args": [1]}):
            assert check(notebook, "job", **data)["problems"][0]["path"] == "yaml"
