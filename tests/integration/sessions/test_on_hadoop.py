"""Sessions that real PySpark builds on real Hadoop."""

import os
import re
import subprocess
import sys

import psutil
import pytest
import requests

from jupyter_capacity.testing import GIB, Resources, SimulatedCluster
from jupyter_capacity.testing.spark import spark_variables
from tests.support.gateway import enterprise_gateway  # noqa: F401
from tests.support.notebook import until
from tests.support.server import IPYKERNEL
from tests.support.spark import (
    COUNT,
    SMALL,
    applications,
    building,
    require_pyspark,
    require_pyspark_3,
)

pytestmark = pytest.mark.timeout(900)


def used_percent(server, *place):
    """Reservations count as use."""
    rows = server.call("GET", "capacity/v1/queues")["queues"]
    return next(row["used_percent"] for row in rows if (row["queue"], row["partition"]) == place)


def reach(cluster, notebook, *states):
    until(lambda: [each["state"] for each in applications(cluster, notebook)] == list(states))


@pytest.fixture
def site(hadoop_cluster, tmp_path):
    pyspark = require_pyspark()
    return spark_variables(hadoop_cluster, pyspark, tmp_path, SMALL)


@pytest.fixture
def site_of_spark_3(hadoop_cluster, tmp_path):
    pyspark = require_pyspark_3()
    variables = spark_variables(hadoop_cluster, pyspark, tmp_path, SMALL)
    return variables | {"PYTHONPATH": str(pyspark.parent)}


@pytest.fixture
def server(start_server, hadoop_cluster, site):
    server = start_server(hadoop_cluster)
    server.add_kernelspec("pyspark", site)
    return server


def test_a_full_queue_named_in_code_is_explained_and_left(server, open_notebook, hadoop_cluster):
    hadoop_cluster.fill("sandbox")
    # The picked queue has a default label, which the queue in the code may not use.
    notebook = open_notebook(server, "pyspark", {"queue": "training", "partition": "gpu"})
    notebook.run("kept = 42")
    assert used_percent(server, "root.training", "gpu") > 0
    cell = notebook.start(building(yarn_queue="sandbox"))
    assert "Queue root.sandbox is 100% full" in cell.note("Spark is waiting")["message"]
    reach(hadoop_cluster, notebook, "ACCEPTED")
    assert notebook.ask()["row"]["queue"] == "root.sandbox"
    assert used_percent(server, "root.training", "gpu") == 0
    verdict = notebook.ask("/session")["verdict"]
    sources = {each["key"]: each["source"] for each in verdict["settings"]}
    assert sources["spark.yarn.queue"] == "code"
    assert sources["spark.executor.memory"] == "site"
    assert sources["spark.executor.cores"] == "default"

    assert notebook.choose(queue="root.etl", partition="")["state"] == "moving"
    assert cell.finish().error is None
    assert "ERROR" not in cell.logged
    assert "Another SparkContext" not in cell.logged
    assert notebook.run(f"print(kept); {COUNT}").split() == ["42", "100"]
    seen = "print(*(s.conf.get('spark.yarn.queue') for s in (spark, spark.newSession())))"
    assert notebook.run(seen) == "root.etl root.etl"
    assert notebook.run(building(yarn_queue="sandbox") + seen) == "root.etl root.etl"
    assert "running in queue root.etl with dynamic" in notebook.ask("/session")["message"]
    withdrawn, running = applications(hadoop_cluster, notebook)
    assert (withdrawn["state"], running["queue"]) == ("KILLED", "root.etl")
    assert "cost-centre=7" in running["applicationTags"].split(",")
    assert notebook.ask()["row"]["queue"] == "root.etl"
    decisions = server.call("GET", "capacity/v1/decisions")["decisions"]
    assert [(each["moment"], each["queue"], each["result"]) for each in decisions][:2] == [
        ("session", "root.etl", "allowed"),
        ("session", "root.sandbox", "warned"),
    ]


def test_an_interrupt_or_a_restart_withdraws(server, open_notebook, hadoop_cluster):
    hadoop_cluster.fill("sandbox")
    notebook = open_notebook(server, "pyspark", {"queue": "etl"})
    notebook.run("import os; os.environ['PYSPARK_SUBMIT_ARGS'] = '--queue sandbox pyspark-shell'")
    cell = notebook.start(building())
    reach(hadoop_cluster, notebook, "ACCEPTED")
    notebook.interrupt()
    assert cell.finish().error.startswith("KeyboardInterrupt")
    assert "its application is withdrawn" in cell.notes[-1]["message"]
    reach(hadoop_cluster, notebook, "KILLED")

    notebook.start(building())
    reach(hadoop_cluster, notebook, "KILLED", "ACCEPTED")
    notebook.restart()
    reach(hadoop_cluster, notebook, "KILLED", "KILLED")

    # The check is back, and explains what Spark raises.
    cell = notebook.start(building(yarn_queue="retired")).finish()
    assert cell.notes[-1]["message"].startswith("Spark could not start the session. Queue root.re")
    session = notebook.ask("/session")
    assert (session["state"], bool(session["verdict"]["alternatives"])) == ("refused", True)

    # It says nothing when all is well.
    cell = notebook.start(building(yarn_queue="etl")).finish()
    assert (cell.error, cell.notes) == (None, [])
    notebook.run("spark.stop()")
    until(lambda: notebook.ask("/session")["state"] == "ended")


def test_enforce_with_spark_3_in_a_kernel_without_the_package_or_a_pick(
    start_server,
    open_notebook,
    hadoop_cluster,
    site_of_spark_3,
    enterprise_gateway,  # noqa: F811
):
    server = start_server(hadoop_cluster, {"PYTHONPATH": ""})
    argv = [str(enterprise_gateway.python), *IPYKERNEL]
    server.add_kernelspec("bare", site_of_spark_3, argv=argv)
    server.set_policy('[[rules]]\nqueue = "sandbox"\nat_session = "enforce"', wait_seconds=2)
    hadoop_cluster.fill("sandbox")
    notebook = open_notebook(server, "bare")
    # Spark 3 has no such setting, so it must not be counted.
    code = building(yarn_queue="sandbox", executor_minMemoryOverhead="5g")
    cell = notebook.start(code).finish()
    assert cell.error.startswith("Refused: Queue root.sandbox is 100% full")
    assert cell.notes[0]["message"].startswith("Spark waits for room before it submits.")
    assert cell.notes[-1]["message"].startswith("Spark has submitted nothing.")
    listing = f"{hadoop_cluster.url}/ws/v1/cluster/apps?user=analyst&states=ACCEPTED"
    assert not requests.get(listing, timeout=120).json()["apps"]

    assert notebook.choose(queue="root.etl")["state"] == "stopped"
    assert notebook.run(f"{code}print(spark.version[:3]); {COUNT}").split() == ["3.5", "100"]
    [running] = applications(hadoop_cluster, notebook)
    footprint = notebook.ask("/session")["verdict"]["footprint"]
    assert (running["queue"], running["allocatedMB"]) == ("root.etl", footprint["memory_mib"])
    assert notebook.start("import jupyter_capacity").finish().error.startswith("ModuleNotFound")


def test_behind_a_gateway_a_starved_session_is_built_again_with_fewer_executors(
    start_server,
    open_notebook,
    hadoop_cluster,
    site_of_spark_3,
    enterprise_gateway,  # noqa: F811
):
    variables = {"KERNEL_USERNAME": "analyst"}
    server = start_server(hadoop_cluster, variables, GatewayClient={"url": enterprise_gateway.url})
    server.set_policy("threshold_percent = 100")
    # Of the sandbox's 60 GiB, this leaves room for the ApplicationMaster and one executor.
    hadoop_cluster.fill("sandbox", 100 * 58 / 60)
    notebook = open_notebook(server, "remote")
    notebook.restart()
    notebook.run(f"import os; os.environ.update({site_of_spark_3})")
    notebook.run(f"import sys; sys.path.insert(0, {site_of_spark_3['PYTHONPATH']!r})")
    code = building(
        yarn_queue="sandbox", executor_instances=3, scheduler_maxRegisteredResourcesWaitingTime="1s"
    )
    # Busy with Spark, and deaf to an interrupt, so that only the application's end frees it.
    deaf = "import signal, time; signal.signal(signal.SIGINT, signal.SIG_IGN)"
    endless = "spark.range(1).rdd.foreach(lambda _: time.sleep(600))"
    cell = notebook.start(f"{code}{deaf}; print('built', flush=True); {endless}")
    cell.note("1 of 3 executors would start now")
    until(lambda: cell.printed)
    until(lambda: "Started: 1 of 3 executors" in notebook.ask("/session")["message"])
    until(lambda: notebook.ask("/session")["fewer_executors"] == 1)

    route, choice = f"capacity/v1/kernels/{notebook.id}/session", {"executors": 1}
    choice["id"] = notebook.ask("/session")["id"]
    assert server.call("POST", route, choice, expect=409)["code"] == "session_busy"
    assert (cell.is_done.is_set(), notebook.ask("/session")["cell_waits"]) == (False, False)

    notebook.choose(executors=1, interrupt=True)
    until(lambda: notebook.ask("/session")["state"] == "stopped")
    assert notebook.run(code + COUNT) == "100"
    assert notebook.run("print(spark.conf.get('spark.executor.instances'))") == "1"
    assert notebook.ask("/session")["state"] == "running"
    reach(hadoop_cluster, notebook, "KILLED", "RUNNING")


def test_room_that_is_taken_after_the_verdict_brings_a_note(server, open_notebook, hadoop_cluster):
    notebook = open_notebook(server, "pyspark")
    kernel = psutil.Process(int(notebook.run("import os; print(os.getpid())")))
    # With this ratio Spark goes on once it has one executor, and not after 30 s.
    ratio = {"scheduler_minRegisteredResourcesRatio": "0.3"}
    cell = notebook.start(building(yarn_queue="sandbox", executor_instances=3, **ratio))
    [decision] = until(lambda: server.call("GET", "capacity/v1/decisions")["decisions"])
    [jvm] = [each for each in kernel.children() if each.name() == "java"]
    jvm.suspend()
    try:
        assert (decision["result"], cell.notes) == ("allowed", [])
        sizes = {"driver": Resources(2 * GIB, 1), "executor": Resources(28 * GIB, 1)}
        hadoop_cluster.submit("sandbox", executors=2, **sizes).settle()
    finally:
        jvm.resume()
    assert "Started: 1 of 3 executors" in cell.finish().notes[-1]["message"]


def test_a_slow_server_lets_spark_go_ahead(start_server, open_notebook, hadoop_cluster, site):
    with SimulatedCluster() as hung:
        server = start_server(hung)
        server.add_kernelspec("pyspark", site)
        server.set_policy('at_session = "enforce"\nwhen_unknown = "refuse"')
        hung.hang()
        notebook = open_notebook(server, "pyspark")
        assert notebook.run(building(yarn_queue="etl") + COUNT) == "100"
        hung.heal()
        [decision] = until(lambda: server.call("GET", "capacity/v1/decisions")["decisions"])
        assert decision["result"] != "refused"
        assert [each["queue"] for each in applications(hadoop_cluster, notebook)] == ["root.etl"]
        server.call("DELETE", f"api/kernels/{notebook.id}", expect=204)


def test_a_job_from_a_cell_outlives_the_kernel_and_its_session_does_not(
    server, open_notebook, hadoop_cluster, tmp_path
):
    hadoop_cluster.fill("sandbox")
    server.set_policy('mode = "warn"\nat_session = "off"')
    (tmp_path / "job.py").touch()
    notebook = open_notebook(server, "pyspark", {"queue": "sandbox"})
    notebook.run(f"script = '{tmp_path}/job.py'")
    options = "--master yarn --deploy-mode cluster --conf spark.yarn.submit.waitAppCompletion=false"
    notebook.run(f"!$$SPARK_HOME/bin/spark-submit $$KERNEL_EXTRA_SPARK_OPTS {options} {{script}}")
    cell = notebook.start(building())
    reach(hadoop_cluster, notebook, "ACCEPTED", "ACCEPTED")
    detached, session = applications(hadoop_cluster, notebook)
    assert (detached["queue"], cell.notes) == ("root.sandbox", [])
    assert "cost-centre=7" in detached["applicationTags"].split(",")
    assert len(server.call("GET", "capacity/v1/decisions")["decisions"]) == 1

    def state(application):
        url = f"{hadoop_cluster.url}/ws/v1/cluster/apps/{application['id']}/state"
        return requests.get(url, timeout=120).json()["state"]

    server.call("DELETE", f"api/kernels/{notebook.id}", expect=204)
    until(lambda: state(session) == "KILLED")
    assert state(detached) == "ACCEPTED"


def test_what_a_kernel_holds_is_free_for_its_replacement(server, open_notebook, hadoop_cluster):
    notebook = open_notebook(server, "pyspark", {"queue": "sandbox"})
    sizes = {"driver": Resources(2 * GIB, 1), "executor": Resources(28 * GIB, 1), "executors": 2}
    hadoop_cluster.submit("sandbox", tags=[notebook.ask()["tag"]], **sizes).settle()
    smaller = {"queue": "sandbox", "executors": 2, "executor_memory": "20g"}
    assert server.call("POST", "capacity/v1/verdicts", smaller)["outcome"] == "wait"
    replacing = server.call("POST", f"capacity/v1/verdicts?replaces_kernel={notebook.id}", smaller)
    assert (replacing["outcome"], replacing["allowed"]) == ("fits", True)


FIRST_CELL = "import os; os.environ['PYSPARK_SUBMIT_ARGS'] = '--executor-memory 600m pyspark-shell'"


def test_a_first_cell_keeps_the_pick_and_dynamic_allocation_needs_an_executor(
    start_server, open_notebook, hadoop_cluster, tmp_path
):
    server = start_server(hadoop_cluster)
    server.add_kernelspec(
        "pyspark", spark_variables(hadoop_cluster, require_pyspark(), tmp_path, {})
    )
    server.set_policy('threshold_percent = 100\nmode = "warn"')
    hadoop_cluster.fill("sandbox", 100 * 59 / 60)
    pick = {"queue": "sandbox", "executor_cores": 2, "executor_memory": "8g"}
    notebook = open_notebook(server, "pyspark", pick)
    assert notebook.ask()["verdict"]["outcome"] == "wait"
    notebook.run(FIRST_CELL)
    cell = notebook.start(building() + COUNT)
    cell.note("Spark is waiting for room")
    until(lambda: "Started: 0 of 1 executor" in notebook.ask("/session")["message"])
    hadoop_cluster.drain()
    assert cell.finish().printed.strip() == "100"
    [running] = applications(hadoop_cluster, notebook)
    held = running["queue"], running["allocatedMB"], running["allocatedVCores"]
    assert held == ("root.sandbox", 2 * GIB, 3)

    # Others take the room of an executor that it has given back.
    until(lambda: notebook.ask("/session")["state"] == "running")
    notebook.run("spark.sparkContext._jsc.sc().schedulerBackend().killExecutor('1')")
    until(lambda: applications(hadoop_cluster, notebook)[0]["allocatedVCores"] == 1)
    hadoop_cluster.fill("sandbox", 100 * 59 / 60)
    notebook.start(COUNT)
    until(lambda: "Started: 0 of 1 executor" in notebook.ask("/session")["message"])
    assert notebook.ask("/session")["verdict"]["alternatives"]


def test_run_keeps_the_pick_for_a_script_that_assigns_the_arguments(hadoop_cluster, site):
    script = f"{FIRST_CELL}\n{building(yarn_tags='own')}print(spark.sparkContext.applicationId)"
    run = ["-m", "jupyter_capacity", "run", "--url", hadoop_cluster.url, "--queue", "etl", "--"]
    command = [sys.executable, *run, sys.executable, "-c", script]
    done = subprocess.run(
        command, env=os.environ | site, capture_output=True, text=True, check=True
    )
    tag = re.search(r"tagged (\S+)\.", done.stderr)[1]
    url = f"{hadoop_cluster.url}/ws/v1/cluster/apps/{done.stdout.strip()}"
    ran = requests.get(url, timeout=120).json()["app"]
    assert (ran["queue"], set(ran["applicationTags"].split(","))) == ("root.etl", {"own", tag})
