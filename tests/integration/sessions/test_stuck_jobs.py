"""A few of benchmarks/stuck's jobs, and giving room back, with real PySpark on real Hadoop."""

import socket
import time
from dataclasses import replace

import pytest

from jupyter_capacity.testing import GIB
from tests.support.notebook import until
from tests.support.spark import (
    Installation,
    applications,
    building,
    require_oldest_spark,
    require_pyspark,
    require_pyspark_3,
)
from tests.support.stuck.cases import HELPERS, Case
from tests.support.stuck.development import case
from tests.support.stuck.evidence import SparkData
from tests.support.stuck.experiment import (
    LAYOUT,
    await_finding,
    build_session,
    problems,
    spark_server,
)

pytestmark = pytest.mark.timeout(900)

WEB_PROXY = "org.apache.hadoop.yarn.server.webproxy.WebAppProxyServer"
SMALL = Case("", None, "", session={"executor.memory": "512m", "executor.cores": 2})


@pytest.fixture
def cluster(shared_hadoop_cluster):
    require_pyspark()
    return shared_hadoop_cluster


def test_starved_names_executors_that_then_start(cluster, stack, open_notebook):
    cluster.reset(LAYOUT)
    cluster.fill("sandbox", 85)
    notebook = open_notebook(stack.enter_context(spark_server(cluster)), "pyspark")
    too_large = case("four executors of 12 GiB")
    build_session(notebook, too_large)
    starved = await_finding(notebook, "starved")
    assert starved["message"].startswith(
        "0 of 4 executors have started: each needs 12 GiB and queue root.sandbox on the default "
        "partition has 8,320 MiB free. 2 executors of 3g would start now."
    )
    notebook.run("spark.stop()")
    build_session(notebook, too_large, starved["fix"])
    assert notebook.run(f"print({too_large.work})") == "1000"


def test_spark_3_behind_a_web_proxy_of_its_own(cluster, stack, open_notebook):
    spark = Installation(require_pyspark_3())
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    proxied = {"yarn.web-proxy.address": address, "yarn.web-proxy.bind-host": "127.0.0.1"}
    cluster.reset(replace(LAYOUT, properties={**LAYOUT.properties, **proxied}))
    arguments = [*cluster._classpath_arguments(cluster.conf_dir), WEB_PROXY]
    stack.callback(cluster._launch("web proxy", arguments).stop)
    server = stack.enter_context(spark_server(cluster, spark))
    notebook = open_notebook(server, "pyspark")
    build_session(notebook, SMALL)
    cell = notebook.start("run(slow(keyed(100_000, 95).repartition(8, 'k'), 100_000, 600))")

    skew = await_finding(notebook, "skew")
    assert "7 of 8 tasks are done" in skew["message"]
    assert (skew["fix"], len(skew["tasks"]["done"])) == ("df = df.repartition(10)", 7)
    assert f":{address.partition(':')[2]}/proxy/{skew['id']}/stages/stage/?id=" in skew["url"]
    kernel = f"capacity/v1/kernels/{notebook.id}"
    assert server.call("DELETE", f"{kernel}/session", expect=409)["code"] == "session_busy"
    server.call("DELETE", f"{kernel}/applications/{skew['id']}/jobs/{skew['job']}", expect=204)
    assert "cancelled" in cell.finish().error
    assert problems(notebook) == []

    # A thread's job is there on purpose, and the interrupted cell's is not.
    data = SparkData(f"http://{address}", skew["id"])
    notebook.run("in_background(sc.parallelize([600], 1).map(time.sleep).count)")
    until(lambda: data.running_jobs() == [1])
    cell = notebook.start("run(slow(keyed(100_000, 0), 100_000, 600))")
    until(lambda: 8 in data.running_jobs())
    time.sleep(4)  # A job that begins with the interrupt could be the thread's, sent again.
    notebook.interrupt()
    assert cell.finish().error.startswith("KeyboardInterrupt")
    left = await_finding(notebook, "left_running")
    assert problems(notebook) == [left]
    server.call("DELETE", f"{kernel}/applications/{left['id']}/jobs/{left['job']}", expect=204)
    assert set(data.running_jobs()) == {1}

    notebook.run("sc.cancelAllJobs()")
    notebook.start("padded(1_500_000, 8).collect()").finish()
    assert "The driver ran out of heap" in await_finding(notebook, "driver_memory")["message"]


def test_the_oldest_spark_is_checked_moved_and_given_a_cure_that_it_has(
    cluster, stack, open_notebook
):
    cluster.reset(LAYOUT)
    cluster.fill("sandbox")
    server = stack.enter_context(spark_server(cluster, require_oldest_spark()))
    pick = {"queue": "etl", "executors": 1, "executor_cores": 2, "executor_memory": "512m"}
    notebook = open_notebook(server, "pyspark", pick | {"executor_memory_overhead_factor": 1})
    cell = notebook.start(building(yarn_queue="sandbox", sql_adaptive_enabled="true"))
    cell.note("Queue root.sandbox is 100% full")
    until(lambda: applications(cluster, notebook))
    notebook.choose(queue="root.etl")
    assert (cell.finish().error, "ERROR" in cell.logged) == (None, False), cell
    assert notebook.run("print(spark.version)") == "3.1.1"
    footprint = notebook.ask("/session")["verdict"]["footprint"]["memory_mib"]
    assert applications(cluster, notebook)[-1]["allocatedMB"] == footprint == 896 + 1024

    notebook.run(f"{HELPERS}\nsc = spark.sparkContext")
    notebook.start("run(slow(keyed(100_000, 95).repartition(8, 'k'), 100_000, 600))")
    assert await_finding(notebook, "skew")["fix"] == "df = df.repartition(10)"


def test_room_is_given_back_and_the_variables_stay(cluster, stack, open_notebook):
    cluster.reset(LAYOUT)
    server = stack.enter_context(spark_server(cluster))
    server.set_policy('idle_minutes = 0.05\nwhen_idle = "always"')
    notebook = open_notebook(server, "pyspark")
    build_session(notebook, SMALL)
    notebook.run("kept = spark.range(42).count()")

    # Another SparkSession's query is not in `spark.streams`, and one without data runs no job.
    (empty := server.directory / "empty").mkdir()
    reading = f"spark.newSession().readStream.text('file://{empty}')"
    writing = f"writeStream.format('noop').option('checkpointLocation', 'file://{empty}.state')"
    notebook.run(f"query = {reading}.{writing}.queryName('clicks').start(); time.sleep(4)")
    [running] = notebook.ask("/applications")["applications"]
    assert (running["problems"], running["blind_spot"]) == ([], None)
    assert server.call("GET", "capacity/v1/idle-holders") == {"holders": [], "unknown": 0}
    refused = server.call("DELETE", f"capacity/v1/kernels/{notebook.id}/session", expect=409)
    assert "streaming query 'clicks'" in refused["message"]
    assert notebook.run("print(query.isActive); query.stop()") == "True"

    idle = await_finding(notebook, "idle")
    assert idle["message"].startswith("This notebook has held 3.4 GiB for ")
    cluster.fill("etl", 100 * (1 - 3456 / (200 * GIB)))
    for user in ("one", "two", "three"):
        cluster.submit("etl", user=user)
    until(lambda: "and 3 are waiting." in await_finding(notebook, "idle")["message"])
    cluster.drain()
    [holder] = until(lambda: server.call("GET", "capacity/v1/idle-holders")["holders"])
    assert holder["application"] == idle["id"]

    server.call("DELETE", f"capacity/v1/kernels/{notebook.id}/session", expect=204)
    assert server.call("GET", "capacity/v1/holders?queue=etl")["holders"] == []
    build_session(notebook, SMALL)
    assert notebook.run("print(kept)") == "42"

    # Stopping it from the list of holders also works while the kernel is busy.
    cell = notebook.start("sc.parallelize([600], 1).map(time.sleep).count()")
    [holder] = until(lambda: server.call("GET", "capacity/v1/holders?queue=etl")["holders"])
    assert (holder["mine"], holder["kernel_id"]) == (True, notebook.id)
    server.call("DELETE", f"capacity/v1/holders/{holder['application']}", expect=204)
    assert cell.finish().error
    assert notebook.run("print(kept, SparkSession._instantiatedSession)") == "42 None"
