"""An ordinary user's day where RPC and the web port both want Kerberos, and queues admit groups."""

import json
import os
import subprocess
import sys
from dataclasses import replace

import pytest

from jupyter_capacity.testing import DEFAULT_LAYOUT, GIB, Resources
from jupyter_capacity.testing.spark import spark_variables
from tests.support.hub import Hub
from tests.support.kerberos import SPNEGO, require_gssapi
from tests.support.notebook import until
from tests.support.server import running_server
from tests.support.spark import COUNT, building, lost_the_ui_race, require_pyspark

pytestmark = pytest.mark.timeout(900)

_SETTINGS = {
    "hadoop.user.group.static.mapping.overrides": "jovyan=science",
    "yarn.scheduler.capacity.queue-mappings": "u:jovyan:research",
}
LAYOUT = replace(DEFAULT_LAYOUT, submit_acl=" ", properties={**SPNEGO, **_SETTINGS})
for _queue, _list in {
    "default": "*",
    "sandbox": "*",
    "etl": "batch",
    "analytics": " finance",
    "research": "batch science",
}.items():
    LAYOUT = LAYOUT.with_queue(_queue, submit_acl=_list)
DEFAULTS = {"executor.memory": "512m", "ui.enabled": "true"}


@pytest.fixture
def cluster(shared_hadoop_cluster):
    require_gssapi()
    shared_hadoop_cluster.reset(LAYOUT)
    return shared_hadoop_cluster


@pytest.fixture
def variables(cluster, tmp_path):
    """Under Kerberos, Hadoop ignores the name."""
    site = spark_variables(cluster, require_pyspark(), tmp_path, DEFAULTS, "jovyan")
    return site | {"HADOOP_USER_NAME": "someone", "JUPYTERHUB_USER": "analyst"}


@pytest.fixture(params=["alone", "under the service"])
def server(request, cluster, variables, stack, tmp_path_factory):
    url, settings = cluster.url, {"refresh_seconds": 0.5}
    if request.param != "alone":
        home, ticket = tmp_path_factory.mktemp("hub"), cluster.log_in("capacity")
        hub = stack.enter_context(Hub(home, url, settings=settings, service_environment=ticket))
        url, settings = None, {"service_url": hub.service_url, **settings}
        variables["JUPYTERHUB_API_TOKEN"] = hub.token_of("analyst")
    server = stack.enter_context(running_server(url, variables, CapacityApp=settings))
    server.add_kernelspec("pyspark", {})
    return server


def verdict(server, queue):
    return server.call("POST", "capacity/v1/verdicts", {"queue": queue})


def doctor(server, variables):
    command = [sys.executable, "-m", "jupyter_capacity", "doctor", "--json"]
    folders = {f"JUPYTER_{name}_DIR": str(server.directory) for name in ("CONFIG", "DATA")}
    found = json.loads(subprocess.check_output(command, env=os.environ | variables | folders))
    return [(each["check"], each["status"], each["message"]) for each in found["findings"]]


def build(notebook, **settings):
    while lost_the_ui_race((cell := notebook.start(building(**settings)).finish()).error):
        pass
    return cell


def test_from_the_verdict_to_the_clean_up(server, cluster, variables, open_notebook):
    closed = verdict(server, "etl")
    assert (closed["outcome"], closed["code"]) == ("never", "access_denied")
    assert closed["message"].startswith("User jovyan may not submit to queue root.etl.")
    assert closed["alternatives"][0]["queue"] in ("root.default", "root.sandbox")
    assert "You must be in the group finance" in verdict(server, "reports")["message"]

    notebook = open_notebook(server, "pyspark")
    error = build(notebook, yarn_queue="reports").error
    assert error.startswith("Refused: User jovyan may not submit to queue root.analytics.reports.")
    assert len(error) < 300
    assert verdict(server, "adhoc")["code"] == "access_denied"
    assert "group" not in verdict(server, "research")["message"]

    # A mapping that cannot be read moves it.
    assert build(notebook, yarn_queue="default").error is None
    assert notebook.run(COUNT) == "100"
    until(lambda: notebook.ask("/session")["state"] == "running")
    assert verdict(server, "default")["queue"] == "root.research"

    colleague = cluster.submit("research", user="batch", driver=Resources(4 * GIB, 1))
    colleague.wait_for(lambda status: status.driver_started)
    route = "capacity/v1/holders?queue=research"
    until(lambda: len(server.call("GET", route)["holders"]) == 2)
    holders = server.call("GET", route)
    sizes = {each["mine"]: each["memory_mib"] for each in holders["holders"]}
    assert (sizes, holders["used_mib"]) == ({False: 4 * GIB, True: 2 * GIB}, 6 * GIB)

    findings = doctor(server, variables)
    assert ("account", "ok", "Hadoop takes a kernel here for jovyan.") in findings
    tried = [status for check, status, _ in findings if check == "drivers"]
    assert set(tried) == {"ok"}, findings
    assert not any("administer" in message for *_, message in findings)

    greedy = "spark.sparkContext.parallelize([1], 1).foreach(lambda _: exec('raise MemoryError'))"
    assert notebook.start(greedy).finish().error
    until(lambda: "A Python worker ran out of memory" in str(notebook.ask("/applications")))

    # One that still waits for its ApplicationMaster does not end with its kernel's process.
    notebook.run("spark.stop()")
    cluster.fill("sandbox")
    notebook.start(building(yarn_queue="sandbox")).note("Spark is waiting")
    listed = until(
        lambda: [
            e for e in notebook.ask("/applications")["applications"] if e["status"] == "Waiting"
        ]
    )
    server.call("DELETE", f"api/kernels/{notebook.id}", expect=204)
    until(lambda: f"Killed {listed[0]['id']}" in server.log)


def test_a_driver_in_cluster_mode_is_watched(cluster, variables, stack, open_notebook, tmp_path):
    server = stack.enter_context(running_server(cluster.url, variables))
    server.add_kernelspec("pyspark", {})
    notebook = open_notebook(server, "pyspark", {"queue": "sandbox", "executor_cores": 4})
    (job := tmp_path / "job.py").write_text(
        "import time, pyspark\n"
        "pyspark.SparkContext().parallelize([1, 2], 2).foreach(lambda _: time.sleep(600))"
    )
    options = "--master yarn --deploy-mode cluster -c spark.yarn.submit.waitAppCompletion=false"
    notebook.run(f"!$SPARK_HOME/bin/spark-submit $KERNEL_EXTRA_SPARK_OPTS {options} {job}")
    listed = until(
        lambda: [e for e in notebook.ask("/applications")["applications"] if e["problems"]]
    )
    assert listed[0]["problems"][0]["message"].startswith("Stage 0 has 2 tasks for 4 slots")
