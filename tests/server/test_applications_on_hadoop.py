"""A kernel's applications on real Hadoop, with its memory checks and preemption on."""

import asyncio
import os
from dataclasses import replace

import pytest
import requests

from jupyter_capacity.testing import DEFAULT_LAYOUT, GIB, Resources
from jupyter_capacity.testing.spark import spark_variables
from tests.support.harness import eventually
from tests.support.spark import lost_the_ui_race, require_pyspark
from tests.support.tagged_kernel import Kernel, listen_for_notices

LAYOUT = replace(
    DEFAULT_LAYOUT,
    # Fine rounding, so that an error in the arithmetic cannot hide.
    minimum_allocation=Resources(64, 1),
    preemption=True,
    properties={
        "yarn.nodemanager.pmem-check-enabled": "true",
        # Otherwise the check is left to cgroups, even where there are none.
        "yarn.nodemanager.resource.memory.enforced": "false",
        "yarn.nodemanager.container-monitor.interval-ms": "1000",
    },
)


@pytest.fixture
def cluster(shared_hadoop_cluster):
    shared_hadoop_cluster.reset(LAYOUT)
    return shared_hadoop_cluster


@pytest.fixture
def analysts_server(start_server, jp_asyncio_loop):
    async def start():
        return start_server(CapacityApp={"user": "analyst", "deadline_seconds": 60})

    return jp_asyncio_loop.run_until_complete(start())


def ask(cluster, path):
    url = f"{cluster.url}/ws/v1/cluster{path}?user.name=analyst"
    reply = requests.get(url, timeout=120)
    reply.raise_for_status()
    return reply.json()


async def test_waiting_is_explained_and_ends_with_the_kernel(analysts_server, cluster):
    notices = listen_for_notices(analysts_server)
    cluster.reconfigure(LAYOUT.with_queue("etl", am_percent=1))
    crowded = await Kernel.start(analysts_server, "etl")
    full = await Kernel.start(analysts_server, "sandbox")
    cluster.fill("sandbox")
    driver = Resources(2 * GIB, 1)
    untagged = cluster.submit("etl", driver=driver)
    behind_a_driver = cluster.submit("etl", driver=driver, tags=[crowded.tag])
    without_room = cluster.submit("sandbox", tags=[full.tag])
    someone_elses = cluster.submit("sandbox", tags=[full.tag], user="guest")

    assert "root.etl has used the share that it keeps for drivers" in await crowded.problem(
        "waiting"
    )
    assert "no room has been found for its driver in queue root.sandbox" in await full.problem(
        "waiting"
    )
    [shown] = (await full.report())["applications"]
    assert (shown["id"], shown["status"]) == (without_room.id, "Waiting")
    assert without_room.id in requests.get(shown["url"], timeout=120).text  # noqa: ASYNC210

    await crowded.shut_down()
    killed = behind_a_driver.wait_for(lambda status: status.state == "KILLED")
    assert "Its Jupyter kernel has ended." in killed.diagnostics
    assert without_room.status().state == "ACCEPTED"

    await full.shut_down()
    without_room.wait_for(lambda status: status.state == "KILLED")
    assert (untagged.settle().state, someone_elses.status().state) == ("RUNNING", "ACCEPTED")
    [notice] = await eventually(lambda: notices)
    assert f"{someone_elses.id} is still in queue root.sandbox" in notice
    assert "it belongs to guest" in notice


async def test_a_server_that_may_not_kill_says_so(start_server, cluster):
    server = start_server(CapacityApp={"user": "jupyter", "deadline_seconds": 60})
    notices = listen_for_notices(server)
    kernel = await Kernel.start(server, "sandbox")
    cluster.fill("sandbox")
    waiting = cluster.submit("sandbox", tags=[kernel.tag])
    await kernel.shut_down()
    [notice] = await eventually(lambda: notices)
    assert "does not let this server kill it" in notice
    assert notice.endswith(f"yarn application -kill {waiting.id}")
    assert waiting.status().state == "ACCEPTED"


async def test_preemption_is_reported_and_a_running_application_ends(analysts_server, cluster):
    kernel = await Kernel.start(analysts_server, "research")
    executor = Resources(39 * GIB, 1)
    borrower = cluster.submit("research", executor=executor, executors=5, tags=[kernel.tag])
    borrower.wait_for(lambda status: status.executors == 5)
    assert (await kernel.report())["applications"][0]["problems"] == []
    cluster.submit("etl", executor=executor, executors=1, user="batch")
    assert (await kernel.problem("preempted")).startswith("YARN preempted 1 executor ")
    await kernel.shut_down()
    borrower.wait_for(lambda status: status.state == "KILLED")


@pytest.fixture
def spark_environment(cluster, tmp_path):
    pyspark = require_pyspark()
    find_gpu = tmp_path / "find-gpu"
    find_gpu.write_text("""#!/bin/sh\necho '{"name": "gpu", "addresses": ["0"]}'\n""")
    find_gpu.chmod(0o755)
    defaults = {"executor.resource.gpu.discoveryScript": find_gpu, "ui.enabled": "true"}
    return {
        **spark_variables(cluster, pyspark, tmp_path, defaults),
        "PYSPARK_SUBMIT_ARGS": (
            "--queue etl --executor-memory 9g --conf spark.yarn.tags=mine pyspark-shell"
        ),
    }


async def execute(server, kernel, code):
    """The name of the exception that the code raised, if any."""
    client = server.kernels.get_kernel(kernel.id).client()
    client.start_channels()
    try:
        await client.wait_for_ready(timeout=120)
        reply = await client.execute(code, reply=True, timeout=500)
    finally:
        client.stop_channels()
    content = reply["content"]
    return f"{content['ename']}: {content['evalue']}" if content["status"] == "error" else None


SESSION = """
from pyspark.sql import SparkSession
spark = SparkSession.builder.master("yarn").getOrCreate()
assert spark.sparkContext.parallelize(range(100), 1).sum() == 4950
"""
TOO_GREEDY = """
import time
spark.sparkContext.parallelize([1], 1).foreach(lambda _: (b"x" * 2**31, time.sleep(600)))
"""


@pytest.mark.timeout(900)
async def test_a_pyspark_session_lands_where_picked_at_the_size_predicted(
    analysts_server, cluster, spark_environment
):
    server = analysts_server
    pick = {
        "queue": "adhoc",
        "partition": "gpu",
        "executors": 1,
        "executor_memory": "1.25 GiB",
        "executor_offheap_memory": "100m",
        "executor_cores": 2,
        "executor_gpus": 1,
        "driver_memory": "1g",
    }
    predicted = (await server.verdict(pick))["footprint"]
    assert predicted == {"memory_mib": 896 + 1792, "vcores": 3, "gpus": 1}
    server.add_python_kernelspec("pyspark", env=spark_environment)
    kernel = await Kernel.started(server, await server.start_kernel(pick, "pyspark"))
    retries = 0
    while lost_the_ui_race(error := await execute(server, kernel, SESSION)):
        retries += 1
    assert not error

    shown, *earlier = (await kernel.report())["applications"]
    assert len(earlier) <= retries
    assert (shown["status"], shown["problems"]) == ("Running", [])
    application = ask(cluster, f"/apps/{shown['id']}")["app"]
    assert application["queue"] == "root.analytics.adhoc"
    assert {"mine", kernel.tag} < set(application["applicationTags"].split(","))
    assert application["allocatedMB"] == predicted["memory_mib"]
    assert application["allocatedVCores"] == predicted["vcores"]
    usage = application["resourceInfo"]["resourceUsagesByPartition"]
    used = {each["partitionName"]: each["used"]["memory"] for each in usage}
    assert used == {"": 0, "gpu": predicted["memory_mib"]}
    assert (await server.row("root.analytics.adhoc", "gpu"))["free"]["gpus"] == 7

    assert "Py4JJavaError" in await execute(server, kernel, TOO_GREEDY)
    assert (await kernel.problem("killed_for_memory")).startswith("YARN killed 1 executor ")

    await kernel.shut_down()
    await eventually(lambda: ask(cluster, f"/apps/{shown['id']}")["app"]["finishedTime"])


@pytest.mark.timeout(900)
async def test_a_driver_killed_for_memory_is_reported(
    analysts_server, cluster, spark_environment, tmp_path
):
    kernel = await Kernel.start(analysts_server)
    (job := tmp_path / "greedy.py").write_text("import time; held = b'x' * 2**31; time.sleep(600)")
    options = f"--master yarn --deploy-mode cluster --queue etl -c spark.yarn.tags={kernel.tag}"
    submit = f"{spark_environment['SPARK_HOME']}/bin/spark-submit"
    process = await asyncio.create_subprocess_exec(
        submit, *options.split(), job, env=os.environ | spark_environment
    )
    await process.wait()
    assert "Raise spark.driver.memoryOverhead" in await kernel.problem("killed_for_memory")
