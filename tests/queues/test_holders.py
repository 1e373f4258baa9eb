"""Who holds a queue, and stopping one's own."""

import asyncio
from dataclasses import replace

import pytest

from jupyter_capacity.queues.holders import MOST_LISTED
from jupyter_capacity.spark.tags import detached_tag
from jupyter_capacity.testing import DEFAULT_LAYOUT, GIB, Resources


@pytest.fixture(params=["simulated", pytest.param("hadoop", marks=pytest.mark.hadoop)])
def cluster(request):
    return request.getfixturevalue(f"{request.param}_cluster")


simulated = pytest.mark.parametrize("cluster", ["simulated"], indirect=True)
real = pytest.mark.parametrize(
    "cluster", [pytest.param("hadoop", marks=pytest.mark.hadoop)], indirect=True
)


def hold(cluster, queue, gib, **options):
    executor = Resources((gib - 1) * GIB, 1)
    application = cluster.submit(queue, executor=executor, executors=1, **options)
    application.wait_for(lambda status: status.executors == 1)
    return application


async def holders(server, query):
    reply = await server.fetch("GET", f"capacity/v1/holders?{query}")
    assert reply.status == 200, reply
    return reply.body


async def own_tags(server):
    kernel_id = (await server.start_kernel({"queue": "research"})).body["id"]
    return [(await server.pick_of(kernel_id))["tag"]]


def facts(listed, *names):
    return [tuple(each[name] for name in names) for each in listed["holders"]]


async def test_holders_are_listed_and_only_ones_own_can_be_stopped(start_server, cluster):
    server = start_server(CapacityApp={"user": "analyst", "deadline_seconds": 60})
    kernel_id = (await server.start_session({"queue": "adhoc"}, path="a/b.ipynb")).body["kernel"][
        "id"
    ]
    tags = [(await server.pick_of(kernel_id))["tag"]]
    theirs = hold(cluster, "adhoc", 9, user="batch", name="<b>nightly</b>", tags=tags)
    mine = hold(cluster, "adhoc", 5, tags=tags, name="model")
    hold(cluster, "reports", 3, name="forgotten")
    hold(cluster, "adhoc", 20, partition="gpu", user="other")
    hold(cluster, "training", 2, user="other")

    listed = await holders(server, "queue=adhoc&partition=")
    assert facts(listed, "application", "user", "name", "memory_mib", "mine", "notebook") == [
        (theirs.id, "batch", "<b>nightly</b>", 9 * GIB, False, None),
        (mine.id, "analyst", "model", 5 * GIB, True, "a/b.ipynb"),
    ]
    assert (listed["queue"], listed["used_mib"]) == ("root.analytics.adhoc", 14 * GIB)
    for query, gibs in {
        "queue=analytics": [9, 5, 3],
        "queue=root&partition=gpu": [20, 2],
        "queue=training": [2],
        "queue=training&partition=": [],
    }.items():
        assert facts(await holders(server, query), "memory_mib") == [(n * GIB,) for n in gibs]

    refused = await server.fetch("DELETE", f"capacity/v1/holders/{theirs.id}")
    assert (refused.status, refused.body["code"]) == (403, "not_yours")
    for _ in range(2):
        assert (await server.fetch("DELETE", f"capacity/v1/holders/{mine.id}")).status == 204
    assert (mine.status().state, theirs.status().state) == ("KILLED", "RUNNING")
    unknown = await server.fetch("DELETE", f"capacity/v1/holders/{mine.id}99")
    assert unknown.body["code"] == "no_such_application"


@real
async def test_names_follow_yarns_access_lists(start_server, cluster, monkeypatch):
    """The server reads as an account that may see everything."""
    monkeypatch.setenv("JUPYTERHUB_USER", "analyst")
    layout = replace(
        DEFAULT_LAYOUT.with_queue("research", admin_acl="analyst"),
        admin_acl="jupyter",
        properties={"yarn.webapp.filter-entity-list-by-user": "true"},
    )
    cluster.reset(layout)
    server = start_server(CapacityApp={"user": "jupyter", "deadline_seconds": 60})
    for queue, gib, user in (("etl", 3, "batch"), ("etl", 2, "analyst"), ("research", 2, "batch")):
        hold(cluster, queue, gib, user=user, name="job")
    assert facts(await holders(server, "queue=etl"), "user", "name", "mine") == [
        (None, None, False),
        ("analyst", "job", True),
    ]
    assert facts(await holders(server, "queue=research"), "user") == [("batch",)]


@simulated
async def test_the_site_can_hide_names(start_server, cluster):
    server = start_server(CapacityApp={"user": "analyst", "share_names": False})
    hold(cluster, "etl", 3, user="batch", name="secret")
    hold(cluster, "etl", 2, name="own", tags=await own_tags(server))
    listed = await holders(server, "queue=etl")
    assert facts(listed, "user", "name") == [(None, None), ("analyst", "own")]


@simulated
async def test_an_account_that_a_hub_shares_makes_nothing_mine(start_server, cluster, monkeypatch):
    monkeypatch.setenv("JUPYTERHUB_USER", "scientist")
    monkeypatch.setenv("HADOOP_USER_NAME", "analyst")
    server = start_server(CapacityApp={"user": "analyst"})
    colleagues = hold(cluster, "etl", 3)
    assert facts(await holders(server, "queue=etl"), "mine") == [(False,)]
    assert (await server.fetch("DELETE", f"capacity/v1/holders/{colleagues.id}")).status == 403


@simulated
async def test_outside_a_hub_only_what_a_kernel_started_is_mine(start_server, cluster):
    server = start_server(CapacityApp={"user": "analyst"})
    kernel_id = (await server.start_kernel({"queue": "etl"})).body["id"]
    tag = (await server.pick_of(kernel_id))["tag"]
    colleagues = hold(cluster, "etl", 3, user="analyst")
    left = hold(cluster, "etl", 2, user="analyst", tags=[tag, detached_tag(tag)])
    await server.fetch("DELETE", f"api/kernels/{kernel_id}")
    listed = await holders(server, "queue=etl")
    assert facts(listed, "mine", "kernel_id") == [(False, None), (True, None)]
    for application, status in ((colleagues, 403), (left, 204)):
        reply = await server.fetch("DELETE", f"capacity/v1/holders/{application.id}")
        assert reply.status == status
    assert (colleagues.status().state, left.status().state) == ("RUNNING", "KILLED")


@simulated
async def test_a_crowd_is_cut_short_and_read_once(start_server, cluster):
    server = start_server(CapacityApp={"user": "analyst", "refresh_seconds": 600})
    for _ in range(MOST_LISTED + 10):
        cluster.submit("etl", user="batch", driver=Resources(2 * GIB, 1))
    cluster.submit("etl", tags=await own_tags(server))
    cluster.requests.clear()
    listed, *_ = await asyncio.gather(*(holders(server, "queue=etl") for _ in range(10)))
    assert facts(listed, "mine") == [(False,)] * MOST_LISTED + [(True,)]
    assert (listed["used_mib"], cluster.requests["/apps"]) == (121 * GIB, 1)


@simulated
async def test_bad_input_and_an_outage_are_named(server, cluster):
    for method, route, status, code in (
        ("GET", "holders", 400, "invalid_request"),
        ("GET", f"holders?queue={'x' * 5000}", 400, "invalid_request"),
        ("GET", "holders?queue=elt", 404, "unknown_queue"),
        ("GET", "holders?queue=etl&partition=tpu", 404, "unknown_partition"),
        ("DELETE", "holders/..%2Fscheduler", 404, "no_such_application"),
    ):
        reply = await server.fetch(method, f"capacity/v1/{route}")
        assert (reply.status, reply.body["code"]) == (status, code)
    cluster.fail(500, path="/apps")
    assert (await server.fetch("GET", "capacity/v1/holders?queue=etl")).status == 503
