"""The service in front of real Hadoop, with real PySpark in a user's kernel."""

from contextlib import ExitStack
from dataclasses import replace

import pytest

from jupyter_capacity.testing import DEFAULT_LAYOUT, GIB, Resources
from jupyter_capacity.testing.spark import spark_variables
from tests.support.hub import SIX, Hub, at_once, call
from tests.support.notebook import Notebook, until
from tests.support.server import running_server
from tests.support.spark import (
    COUNT,
    SMALL,
    applications,
    building,
    require_pyspark,
)

pytestmark = pytest.mark.timeout(900)

THIRD = {"queue": "sandbox", "executors": 2, "executor_memory": "8g"}


@pytest.fixture(scope="module")
def hub(shared_hadoop_cluster, tmp_path_factory):
    settings = {"user": "operator", "refresh_seconds": 0.5, "reservation_seconds": 600}
    home, url = tmp_path_factory.mktemp("hub"), shared_hadoop_cluster.url
    with Hub(home, url, users=SIX, settings=settings) as hub:
        yield hub


def asking(pick):
    return {"inquiry": {"job": {"request": pick}}, "submits_as": None}


def test_one_question_serves_an_open_queue_and_each_user_is_asked_about_a_closed_one(
    hub, hadoop_cluster
):
    closed = replace(DEFAULT_LAYOUT, submit_acl=" ", admin_acl="operator")
    hadoop_cluster.reset(
        closed.with_queue("etl", submit_acl="steward").with_queue("reports", submit_acl="*")
    )
    for name, queue, is_taken in (
        ("steward", "etl", True),
        ("admin", "etl", False),
        ("admin", "reports", True),
    ):
        assert hadoop_cluster.submit(queue, user=name).status().rejected is not is_taken
        token, question = hub.token_of(name), asking({"queue": queue})
        until(lambda: hub.verb(token, "verdict", question).body["allowed"] is is_taken)  # noqa: B023


def test_the_three_of_six_that_are_admitted_get_every_executor(hub, hadoop_cluster):
    tokens = {name: hub.token_of(name) for name in SIX}
    until(lambda: hub.verb(tokens["user1"], "verdict", asking(THIRD)).body["allowed"])
    replies = at_once(lambda name: hub.verb(tokens[name], "start", asking(THIRD)).body, SIX)
    tags = {n: e["admitted"]["tag"] for n, e in zip(SIX, replies, strict=True) if e["admitted"]}
    assert len(tags) == 3
    containers = {"executor": Resources(9 * GIB, 1), "executors": 2}
    jobs = [
        hadoop_cluster.submit("sandbox", user=n, tags=[tag], **containers)
        for n, tag in tags.items()
    ]
    assert [job.settle().executors for job in jobs] == [2, 2, 2]

    jobs[0].kill()
    until(lambda: hub.verb(tokens["user1"], "verdict", asking(THIRD)).body["outcome"] == "fits")


def test_a_session_goes_through_the_service(hub, hadoop_cluster, tmp_path):
    pyspark = require_pyspark()
    token, admin = {"JUPYTERHUB_API_TOKEN": hub.token_of("analyst")}, hub.token_of("admin")
    settings = {"service_url": hub.service_url, "user": "analyst"}

    def seen(route):
        return call("GET", f"{hub.service_url}capacity/v1/{route}", admin).body

    with ExitStack() as stack:
        server = stack.enter_context(running_server(None, token, CapacityApp=settings))
        server.add_kernelspec("pyspark", spark_variables(hadoop_cluster, pyspark, tmp_path, SMALL))
        hadoop_cluster.fill("sandbox")
        with Notebook(server, "pyspark", {"queue": "default"}) as notebook:
            cell = notebook.start("import jupyter_capacity as c; c.wait_for_room(queue='sandbox')")
            [wait] = until(lambda: seen("activity")["waits"])
            assert (wait["user"], wait["queue"]) == ("analyst", "root.sandbox")
            notebook.interrupt()
            cell.finish()

            cell = notebook.start(building(yarn_queue="sandbox") + COUNT)
            assert "Queue root.sandbox is 100% full" in cell.note("Spark is waiting")["message"]
            assert notebook.choose(queue="root.default")["state"] == "moving"
            assert cell.finish().printed.strip() == "100"
            until(lambda: notebook.ask("/session")["state"] == "running")
            until(lambda: seen("activity") == {"waits": [], "reservations": []})
            sessions = [
                e for e in seen("decisions?user=analyst")["decisions"] if e["moment"] == "session"
            ]
            assert [(e["queue"], e["result"]) for e in sessions] == [
                ("root.default", "allowed"),
                ("root.sandbox", "warned"),
            ]
            assert len(notebook.ask("/applications")["applications"]) == 2
            assert applications(hadoop_cluster, notebook)[-1]["state"] == "RUNNING"
