"""What is offered to an application that lacks executors."""

import json
from dataclasses import replace

import pytest
from msgspec import structs

from jupyter_capacity.admission.interface import Caller, Inquiry, Own
from jupyter_capacity.model.application import Application
from jupyter_capacity.model.resources import NOTHING
from jupyter_capacity.model.verdict import Alternative, Verdict
from jupyter_capacity.server.sessions.offers import better_places, fewer_executors
from jupyter_capacity.server.sessions.wording import under_way
from jupyter_capacity.spark.layers.job import Job
from jupyter_capacity.spark.request import Request
from jupyter_capacity.testing import GIB, Resources
from jupyter_capacity.testing.layout import DEFAULT_LAYOUT, QueueSpec, Worker
from tests.support.spark_driver import Driver
from tests.support.tagged_kernel import Kernel


def forecast(now):
    """For four executors."""
    outcome = {0: "wait", 4: "fits"}.get(now, "partial")
    message = f"{now} of 4 executors would start now. The queue is full."
    places = tuple(Alternative(f"root.{n}", "", None, "unknown", n) for n in (None, 3, 2))
    return Verdict(
        outcome, True, "", message, "root.own", "", alternatives=places, executors_now=now
    )


def running(executors):
    named = "application_1_1", "", True, "analyst", "root.own", frozenset()
    return Application(*named, "RUNNING", "Running", (), None, 1, NOTHING, executors, {})


def test_the_number_on_offer_stays_while_executors_arrive():
    offered = fewer_executors(forecast(2), structs.replace(running(0), status="Starting"), None)
    for now, started in ((2, 0), (3, 1), (4, 2), (2, 2)):
        assert (offered := fewer_executors(forecast(now), running(started), offered)) == 2
    assert fewer_executors(forecast(3), running(3), offered) == 3


@pytest.mark.parametrize(("now", "started"), [(2, 3), (0, 2), (1, 0)])
def test_a_number_that_the_cluster_has_overtaken_is_not_offered(now, started):
    assert fewer_executors(forecast(now), running(started), 2) is None


def test_the_note_gives_one_count():
    expected = (
        "Started: 3 of 4 executors. The queue is full. This session's own room counts as free."
    )
    assert under_way(forecast(2), running(3), 4) == expected


@pytest.mark.parametrize(
    ("now", "started", "offered"),
    [(0, 0, [None, 3, 2]), (2, 0, [None, 3]), (2, 3, [None]), (4, 1, [])],
)
def test_another_queue_must_give_more(now, started, offered):
    places = better_places(forecast(now), running(started))
    assert [each.executors_now for each in places] == offered


async def test_smaller_executors_come_with_all_that_would_undo_them(server, cluster):
    kernel = await Kernel.start(server)
    cluster.fill("sandbox", 100 * 51 / 60)
    driver = Driver(cluster, [kernel.tag], "sandbox", executors=0, driver=Resources(GIB, 1))
    counts = {"enabled": "true", "minExecutors": "3", "initialExecutors": "4", "maxExecutors": "9"}
    driver.settings = {f"spark.dynamicAllocation.{key}": text for key, text in counts.items()}
    driver.settings["spark.executor.memory"] = "11g"
    driver.run_stage(600, numTasks=8)
    capability = {"memory": 13 * GIB, "vCores": 1}
    request = {"resourceName": "*", "numContainers": 4, "capability": capability}
    reply = json.dumps({"app": {"resourceRequests": [request]}})
    cluster.reply_with(reply, path=f"/apps/{driver.id}")
    await kernel.problem("starved")
    problems = (await kernel.report())["applications"][0]["problems"]
    [problem] = [each for each in problems if each["code"] == "starved"]
    assert set(problem["fix"].splitlines()) == {
        '.config("spark.executor.instances", "2")',
        '.config("spark.executor.memory", "3g")',
        '.config("spark.dynamicAllocation.initialExecutors", "2")',
        '.config("spark.dynamicAllocation.minExecutors", "2")',
    }


async def test_a_running_session_is_not_offered_what_no_node_can_hold(server, cluster):
    workers = Worker("a", 10 * GIB, 20), Worker("b", 10 * GIB, 20)
    queues = QueueSpec("default", 50), QueueSpec("etl", 50)
    cluster.reset(replace(DEFAULT_LAYOUT, workers=workers, queues=queues))
    sizes = {"driver": Resources(GIB, 1), "executor": Resources(6 * GIB, 1), "executors": 2}
    own = Own(None, "own", frozenset([cluster.submit("default", tags=["own"], **sizes).id]))
    job = Job(Request("default", executors=3, executor_memory="5g"))
    inquiry = Inquiry(job, moment="session", is_submitted=True, own=own)
    verdict = await server.app.admissions.verdict(Caller("", "analyst"), inquiry)
    assert (verdict.outcome, verdict.executors_now, verdict.alternatives) == ("partial", 2, ())
