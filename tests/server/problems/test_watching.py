"""Watching a simulated Spark driver. test_stuck_jobs.py has the real one."""

import asyncio
import json

import pytest

from jupyter_capacity.server.applications import starvation
from jupyter_capacity.server.routes.sessions import KernelActivityRoute
from jupyter_capacity.spark.driver import results
from jupyter_capacity.spark.driver.api import MAX_REQUESTS_A_MINUTE
from jupyter_capacity.spark.tags import detached_tag
from jupyter_capacity.testing import GIB, Resources
from jupyter_capacity.testing.simulated.transport import Reply
from tests.support import spark_driver
from tests.support.spark_driver import TWO_TASKS, Driver, ago, epoch_ago, said, shown
from tests.support.tagged_kernel import Kernel


async def test_a_finding_waits_until_it_matters_and_clears_with_its_cause(kernel, driver):
    driver.run_stage(3, **TWO_TASKS)
    assert await said(kernel) == {}
    driver.end_job()
    driver.run_stage(130, **TWO_TASKS)
    [problem] = (await shown(kernel))["problems"]
    assert problem["message"].startswith("Stage 1 has 2 tasks for 8 slots, and has run for 2 min.")
    assert (problem["fix"], problem["job"]) == ("rdd = rdd.repartition(24)", 1)
    assert "hunter2" not in json.dumps(await kernel.report())
    driver.end_job()
    assert await said(kernel) == {}


async def test_a_driver_that_does_not_give_its_age_is_timed_by_our_clock(
    kernel, driver, monkeypatch
):
    monkeypatch.setattr(spark_driver, "_AHEAD_SECONDS", 0)
    monkeypatch.setattr(Driver, "attempt", driver.attempt | {"duration": 0})
    driver.run_stage(130, **TWO_TASKS)
    assert "has run for 2 min" in (await said(kernel))["too_few_partitions"]


async def tell(server, kernel, **body):
    """As a kernel does when a cell ends. test_stuck_jobs.py has a real one do so."""
    routes = (arguments["route"] for _, _, arguments in server.app.handlers)
    checks = next(each for each in routes if isinstance(each, KernelActivityRoute)).checks
    await checks.hook(kernel.id).questions.handlers["cell"]("cell", body)


async def interrupt(server, kernel, waiting_threads=0):
    times = {"began_at": epoch_ago(30), "at": epoch_ago(10)}
    await tell(server, kernel, type="Interruption", **times, waiting_threads=waiting_threads)


@pytest.mark.parametrize(
    ("ages", "threads", "left"),
    [
        ([20], 0, [0]),
        ([20], 1, []),
        ([90, 20], 1, [1]),
        ([25, 20], 1, []),
        ([90, 5], 0, []),
        ([90, 20, 11], 1, [1]),
    ],
)
async def test_a_job_is_left_running_only_if_it_must_be_the_interrupted_cells(
    server, kernel, driver, ages, threads, left
):
    for seconds in ages:
        driver.run_stage(seconds, numTasks=8)
    assert await said(kernel) == {}
    await interrupt(server, kernel, threads)
    problems = (await shown(kernel))["problems"]
    assert [(e["code"], e["job"]) for e in problems] == [("left_running", job) for job in left]
    assert not any("kill" in path for path, _ in driver.calls)


async def test_a_left_query_is_followed_from_job_to_job_and_a_stream_is_not(server, kernel, driver):
    driver.run_stage(20, numTasks=8)
    driver.jobs[0]["description"] = "clicks\nid = 1f3f\nrunId = d164\nbatch = 3"
    driver.run_stage(4, numTasks=8)
    driver.query = {"id": 0, "runningJobIds": [1], "submissionTime": ago(25)}
    await interrupt(server, kernel)
    assert [each["job"] for each in (await shown(kernel))["problems"]] == [1]


OVER = "Job aborted: Total size of serialized results of 4 tasks ({}) is bigger than spark.driver."
MORE_HEAP = '.config("spark.driver.memory", "{0}")\n.config("spark.driver.maxResultSize", "{0}")'


@pytest.mark.parametrize(
    ("error", "says", "fix"),
    [
        (": java.lang.OutOfMemoryError: Java heap space", "which is 1 GiB", MORE_HEAP.format("4g")),
        ("Job aborted: TaskResultLost (result lost", "could not fetch", MORE_HEAP.format("4g")),
        (OVER.format("1.5 GiB"), "about 3 GiB", MORE_HEAP.format("12g")),
        (OVER.format("50.0 MiB"), "about 100 MiB", '.config("spark.driver.maxResultSize", "200m")'),
        ("", "kernel's Python", ""),
        ("Job aborted: Lost task 0.0: java.lang.OutOfMemoryError: Java heap space", None, None),
    ],
)
async def test_a_driver_without_memory_is_told_until_the_next_job(
    server, kernel, driver, error, says, fix
):
    driver.run_stage(9, numTasks=8)
    driver.failed_stages = [driver.stages[0] | {"failureReason": error}]
    driver.end_job(6)
    about = {"application": driver.id, "at": epoch_ago(5), "heap_mib": 1024}
    await tell(server, kernel, type="MemoryFailure", error=error, **about)
    found = [(says in e["message"], e["fix"]) for e in (await shown(kernel))["problems"]]
    assert found == ([(True, fix)] if says else [])
    driver.run_stage(1)
    assert await said(kernel) == {}


async def test_results_that_nobody_fetches_are_a_driver_without_memory(kernel, driver, monkeypatch):
    monkeypatch.setattr(results, "_LOOK_EVERY_SECONDS", 0)
    driver.run_stage(60, numTasks=8, numActiveTasks=8, name="toPandas at cell.py:1")
    driver.stack = "org.apache.spark.scheduler.TaskResultGetter$$anon$3.run"
    assert [await said(kernel) for _ in range(2)] == [{}, {}]
    driver.stack = "java.util.concurrent.LinkedBlockingQueue.take"
    assert await said(kernel) == {}
    [problem] = (await shown(kernel))["problems"]
    assert (problem["code"], problem["job"]) == ("driver_memory", 0)


async def test_many_tabs_cost_the_driver_one_look(server, cluster):
    kernel = await Kernel.start(server)
    driver = Driver(cluster, [kernel.tag])
    await asyncio.sleep(0.5)
    assert driver.calls == []
    await asyncio.gather(*(kernel.report() for _ in range(20)))
    assert [path for path, _ in driver.calls].count("/allexecutors") == 1


async def test_requests_and_replies_are_bounded_on_a_huge_stage(kernel, driver):
    driver.tasks = [{"executorId": "1", "launchTime": ago(1), "duration": 1000}]
    huge = {"numTasks": 100_000, "numCompleteTasks": 50_000, "numActiveTasks": 8}
    driver.run_stage(600, **huge, executorRunTime=100_000, jvmGcTime=54_000)
    assert "lost 50% of its task time (54 s)" in (await said(kernel))["garbage_collection"]
    assert {query["length"] for path, query in driver.calls if "taskList" in path} == {"50"}
    for _ in range(MAX_REQUESTS_A_MINUTE // 3):
        await kernel.report()
    assert len(driver.calls) <= MAX_REQUESTS_A_MINUTE
    assert (await shown(kernel))["blind_spot"] is None


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (Reply(302, b"", {"Location": "/cluster/app/1"}), "spark.ui.enabled"),
        (Reply(200, b"<html>Spark is starting up.</html>"), "spark.ui.enabled"),
        (Reply(200, b'[{"id": 1}]'), "spark.ui.enabled"),
        (Reply(403, b""), "spark.ui.view.acls"),
        (Reply(200, b"[" + b" " * 17 * 2**20 + b"]"), "too large"),
    ],
    ids=["turned off", "starting", "another shape", "forbidden", "huge"],
)
async def test_a_ui_that_cannot_be_read_is_no_problem_of_the_job(kernel, driver, fault, cause):
    driver.run_stage(60, **TWO_TASKS)
    assert await said(kernel)
    driver.fault = fault
    application = await shown(kernel)
    assert (application["problems"], cause in application["blind_spot"]) == ([], True)
    driver.fault = None
    assert (await shown(kernel))["blind_spot"] is None


@pytest.mark.parametrize(
    ("reason", "says", "fix"),
    [
        ("java.lang.OutOfMemoryError: Java heap space", "ran out of heap", 'memory", "8g"'),
        ("Container from a bad node. Exit status: 52.", "ran out of heap", 'memory", "8g"'),
        ("Exit status: 143. Killed by external signal", "could not be read", 'memory", "8g"'),
        ("killed by YARN for exceeding memory limits.", "YARN killed", 'Overhead", "2g"'),
        ("Container from a bad node. Exit status: 137.", "status 137", 'Overhead", "2g"'),
        ("PythonException: Traceback\nMemoryError", "Python worker", 'Overhead", "2g"'),
    ],
)
async def test_each_memory_has_its_cure_until_the_next_job(kernel, driver, reason, says, fix):
    driver.run_stage(5)
    driver.lose_executor(reason)
    driver.end_job()
    [problem] = (await shown(kernel))["problems"]
    assert problem["code"] == "killed_for_memory"
    assert says in problem["message"]
    assert fix in problem["fix"]
    driver.run_stage(0)
    assert await said(kernel) == {}
    driver.end_job()
    assert await said(kernel) == {}


async def test_a_memory_error_counts_when_the_stages_reason_names_no_executor(kernel, driver):
    reason = "[PYTHON_EXCEPTION] An exception was thrown from the Python worker: MemoryError"
    driver.run_stage(5)
    driver.failed_stages = [driver.stages[0] | {"completionTime": ago(1), "failureReason": reason}]
    driver.tasks = [{"executorId": "1", "launchTime": ago(2), "errorMessage": reason}]
    driver.executors[0]["failedTasks"] = 1
    driver.settings |= {"spark.executor.pyspark.memory": "1g", "spark.executor.cores": "4"}
    driver.end_job()
    message = (await said(kernel))["killed_for_memory"]
    assert "(MemoryError) on 1 executor, where each may use 256 MiB." in message
    assert "spark.executor.pyspark.memory=5g" in message


async def test_more_heap_is_not_advised_for_another_of_the_jvms_errors(kernel, driver):
    driver.run_stage(5)
    driver.lose_executor("Exit status: 52. java.lang.OutOfMemoryError: unable to create thread")
    [problem] = (await shown(kernel))["problems"]
    assert ("not about the heap" in problem["message"], problem["fix"]) == (True, "")


async def test_an_application_that_failed_keeps_the_reason_for_its_losses(kernel, driver, cluster):
    driver.run_stage(5)
    driver.lose_executor("java.lang.OutOfMemoryError: Java heap space")
    assert await said(kernel)
    driver.fault = Reply(500, b"")
    assert await said(kernel) == {}
    cluster.crash(driver, "Max number of executor failures (3) reached")
    assert list(await said(kernel)) == ["failed", "killed_for_memory"]


async def test_executors_on_their_way_are_no_alarm_until_that_lasts(kernel, cluster, monkeypatch):
    driver = Driver(cluster, [kernel.tag], executors=0)
    driver.run_stage(600, numTasks=8)
    request = {"resourceName": "*", "numContainers": 2, "capability": {"memory": 5120, "vCores": 1}}
    cluster.reply_with(
        json.dumps({"app": {"resourceRequests": [request]}}), path=f"/apps/{driver.id}"
    )
    assert await said(kernel) == {}
    monkeypatch.setattr(starvation, "PATIENCE_SECONDS", 0)
    assert "each needs 5 GiB, and YARN has not placed" in (await said(kernel))["starved"]


async def test_other_losses_are_not_blamed_on_memory(kernel, driver):
    driver.run_stage(5)
    for reason in ("Executor killed by driver.", "Container was preempted.", "Exit status: 1.", ""):
        driver.lose_executor(reason)
    assert await said(kernel) == {}


async def test_a_log_is_sought_only_on_a_node_that_yarn_knows(kernel, driver, cluster):
    driver.run_stage(5)
    place = {"NM_HOST": "127.0.0.1", "NM_PORT": cluster.url.rpartition(":")[2]}
    driver.lose_executor("Exit status: 143.", attributes={**place, "CONTAINER_ID": "container_1"})
    assert "could not be read" in (await said(kernel))["killed_for_memory"]
    assert not any("/logs/" in path for path in cluster.requests)


async def test_an_idle_session_is_told_as_the_policy_says(server, cluster, without_pauses):
    kernel = await Kernel.start(server, "sandbox")
    driver = Driver(cluster, [kernel.tag], "sandbox", executor=Resources(36 * GIB, 1))
    driver.run_stage(7300)
    driver.end_job(7200)
    assert await said(kernel) == {}
    server.set_policy('when_idle = "always"')
    assert await said(kernel) == {"idle": "This notebook has held 37 GiB for 2 h without a job."}

    server.set_policy()
    cluster.fill("sandbox")
    assert "queue root.sandbox has no room for others" in (await said(kernel))["idle"]
    for user in ("one", "two"):
        cluster.submit("sandbox", user=user)
    await server.fetch("POST", "capacity/v1/waits", {"queue": "sandbox"})
    assert (await said(kernel))["idle"].endswith("without a job, and 3 are waiting.")
    whole_lists = [
        query for path, query in driver.calls if path == "/jobs" and "status" not in query
    ]
    assert len(whole_lists) == 1

    for quiet in ('when_idle = "off"', '[[rules]]\nqueue = "sandbox"\nidle_minutes = 121'):
        server.set_policy(quiet)
        assert await said(kernel) == {}
    server.set_policy()
    driver.run_stage(1)
    driver.end_job()
    assert await said(kernel) == {}


@pytest.mark.parametrize(
    "thread",
    [
        "stream execution thread for clicks [id = 1f3f-a840, runId = d164-8ab5]",
        "stream execution thread for [id = 1f3f-a840, runId = d164-8ab5]",
        "JobGenerator",
    ],
)
async def test_a_stream_that_waits_for_data_is_not_idle(server, kernel, driver, thread):
    server.set_policy('when_idle = "always"')
    driver.threads.append(thread)
    assert await said(kernel) == {}
    listed = (await server.fetch("GET", "capacity/v1/idle-holders")).body
    assert listed == {"holders": [], "unknown": 0}


async def test_a_restart_ends_the_findings_of_its_session_alone(server, cluster, kernel, driver):
    detached = Driver(cluster, [kernel.tag, detached_tag(kernel.tag)])
    for each in (driver, detached):
        each.run_stage(130, **TWO_TASKS)

    async def noted():
        listed = (await kernel.report())["applications"]
        return {each["id"] for each in listed if each["problems"] and not each["before_restart"]}

    assert await noted() == {driver.id, detached.id}
    await server.fetch("POST", f"api/kernels/{kernel.id}/restart", {})
    assert await noted() == {detached.id}


async def test_idle_holders_are_listed_without_any_page_of_theirs(server, cluster):
    idle, recent, _, mute = (Driver(cluster, user=name) for name in ("away", "back", "new", "mute"))
    Driver(cluster, user="young", age_seconds=60)
    for driver, seconds in ((idle, 4000), (recent, 60)):
        driver.run_stage(seconds + 1)
        driver.end_job(seconds)
    mute.fault = Reply(500, b"")
    for _ in range(2):
        listed = (await server.fetch("GET", "capacity/v1/idle-holders")).body
    minutes = {each["user"]: each["idle_seconds"] // 600 * 10 for each in listed["holders"]}
    assert (minutes, listed["unknown"]) == ({"away": 60, "new": 150}, 1)
    assert len(mute.calls) == 1


async def test_a_job_that_spark_will_not_cancel_says_what_to_do(server, cluster, kernel, driver):
    driver.run_stage(60, **TWO_TASKS)
    jobs = f"capacity/v1/kernels/{kernel.id}/applications/{driver.id}/jobs"
    reply = await server.fetch("DELETE", f"{jobs}/0")
    assert (reply.status, reply.body["code"]) == (409, "not_cancelled")
    assert (await server.fetch("DELETE", f"{jobs}/7")).status == 204
    assert (await server.fetch("DELETE", f"{jobs}/x")).status == 404
    assert [query["id"] for path, query in driver.calls if "kill" in path] == ["0"]

    theirs = Driver(cluster, [kernel.tag], user="guest")
    assert (await server.fetch("DELETE", f"{jobs.replace(driver.id, theirs.id)}/0")).status == 404
    assert theirs.calls == []
